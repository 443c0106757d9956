/* The folder of failing ssh and scp stubs that goes first on PATH in the unelevated mode. */
#ifndef SBX_SANDBOX_WINDOWS_LAUNCH_DENYBIN_H
#define SBX_SANDBOX_WINDOWS_LAUNCH_DENYBIN_H

#include "base/error.h"

const char *sbx_denybin_folder(struct sbx_arena *arena, const char *state);

/* Writes the stubs that are missing or damaged. */
bool sbx_denybin_make(struct sbx_arena *arena, const char *state, struct sbx_error *err);

#endif
