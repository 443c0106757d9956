/* Makes the write-restricted token of a plan, and reads it back. */
#ifndef SBX_SANDBOX_WINDOWS_LAUNCH_TOKEN_H
#define SBX_SANDBOX_WINDOWS_LAUNCH_TOKEN_H

#include "base/windows/win32.h"
#include "windows_launch/token_plan.h"

struct sbx_logon_sids {
    const char *user;
    const char *logon;
    struct sbx_strings more_logons; /* usually none */
    uint32_t session;
};

struct sbx_restricted_token {
    HANDLE handle; /* the arena closes it */
    struct sbx_token_plan plan;
};

/* The SIDs of a token, of a process's token, and of this one's. */
bool sbx_token_sids(struct sbx_arena *arena, HANDLE token, struct sbx_logon_sids *sids,
                    struct sbx_error *err);
bool sbx_process_sids(struct sbx_arena *arena, HANDLE process, struct sbx_logon_sids *sids,
                      struct sbx_error *err);
bool sbx_own_sids(struct sbx_arena *arena, struct sbx_logon_sids *own, struct sbx_error *err);

/* A restricted copy of this process's token, which has passed the read-back. */
bool sbx_token_restrict(struct sbx_arena *arena, const struct sbx_token_inputs *inputs,
                        struct sbx_restricted_token *token, struct sbx_error *err);

/* Shows, without changing anything, that this machine restricts tokens at all. */
bool sbx_token_trial(const struct sbx_logon_sids *own, struct sbx_error *err);

/* Reads back the token that a new, suspended process really has, and lets that process open it. */
bool sbx_process_token_confirm(struct sbx_arena *arena, HANDLE process,
                               const struct sbx_token_plan *plan, struct sbx_error *err);

#endif
