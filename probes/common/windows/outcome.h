/* Turns what a Win32 call returned into what a step returns. */
#ifndef SBX_PROBES_WINDOWS_OUTCOME_H
#define SBX_PROBES_WINDOWS_OUTCOME_H

#include "base/windows/win32.h"
#include "common/probe.h"

typedef bool probe_attempt(struct probe *probe, const char *const *args);

/* True for ERROR_SUCCESS. Tells a missing facility from a refusal. */
bool probe_code(struct probe *probe, const char *call, DWORD code);
/* For calls that set the last error. */
bool probe_call(struct probe *probe, const char *call, bool worked);
/* The arena closes the handle. NULL if the call failed. */
HANDLE probe_handle(struct probe *probe, const char *call, HANDLE handle);

bool probe_write_nonce(struct probe *probe, HANDLE handle);
/* To the handle with this value, which a sandbox may not have passed on. */
bool probe_write_inherited(struct probe *probe, const char *number);
/* Says the first bytes that the handle gives. */
bool probe_read_some(struct probe *probe, HANDLE handle);
/* A handle's value, in decimal. */
HANDLE probe_handle_number(const char *text);

#endif
