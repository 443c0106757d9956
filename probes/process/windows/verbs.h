/* The process probe's verbs on Windows. verbs.c gives their arguments. */
#ifndef SBX_PROBES_PROCESS_WINDOWS_VERBS_H
#define SBX_PROBES_PROCESS_WINDOWS_VERBS_H

#include "common/windows/outcome.h"

/* `victim` is "ID" or "ID@N". NULL if the call failed. */
HANDLE process_open(struct probe *probe, const char *victim, DWORD access);

probe_attempt process_kill, process_peek_env, process_peek, process_poke, process_borrow_handle,
    process_borrow_token, process_suspend, process_slow, process_open_dacl, process_open_parent;

probe_attempt process_linger, process_break_away, process_adopt, process_idle;

#endif
