/* Tokens for trials. A list of SIDs is text with spaces between them, as trial_expand takes it. */
#ifndef SBX_CONTRACTS_WINDOWS_TOKENS_H
#define SBX_CONTRACTS_WINDOWS_TOKENS_H

#include "contracts/windows/trial.h"

#define EVERYONE "S-1-1-0"
/* The restricting SIDs of a command that has one writable root, and its default DACL. */
#define COMMAND_SIDS EVERYONE " {logon} {marker} {root}"
#define COMMAND_DACL "D:(A;;GA;;;SY)(A;;GA;;;{user})(A;;GA;;;{root})"

enum {
    CHANGE_NOTIFY_PRIVILEGE = 23 /* its fixed LUID */
};

/* Every such token has that privilege alone, Administrators as deny-only, and Medium integrity at
 * most. */
struct trial_token {
    const char *restricting; /* NULL: none */
    const char *deny_only;   /* NULL: no more */
    bool restricts_reads;    /* without WRITE_RESTRICTED */
    HANDLE source;           /* NULL: this process's token */
};

/* The trial's arena closes all these handles. */
HANDLE trial_process_token(struct trial *trial, HANDLE process, DWORD rights);
HANDLE trial_own_token(struct trial *trial);
HANDLE trial_token(struct trial *trial, struct trial_token wish);
/* Write-restricted to these SIDs. */
HANDLE trial_restrict(struct trial *trial, const char *restricting);
/* Gives a token the owner and the DACLs that a process needs to run under it, and returns it. */
HANDLE trial_make_runnable(struct trial *trial, HANDLE token);
/* Both of the above. */
HANDLE trial_command_token(struct trial *trial, const char *restricting);

void *trial_token_query(struct trial *trial, HANDLE token, TOKEN_INFORMATION_CLASS which);
/* TokenUser, TokenOwner or TokenIntegrityLevel. */
const char *trial_token_sid(struct trial *trial, HANDLE token, TOKEN_INFORMATION_CLASS which);
/* The SIDs in TokenGroups or TokenRestrictedSids that have all of `attributes`, sorted; or "none",
 * or the error. */
const char *trial_token_groups(struct trial *trial, HANDLE token, TOKEN_INFORMATION_CLASS which,
                               DWORD attributes);
/* NULL if it has none. */
const char *trial_logon_sid(struct trial *trial, HANDLE token);
const char *trial_default_dacl(struct trial *trial, HANDLE token);

/* These return the error. */
DWORD trial_set_owner(struct trial *trial, HANDLE token, const char *sid);
DWORD trial_set_integrity(HANDLE token, DWORD level);
DWORD trial_set_default_dacl(struct trial *trial, HANDLE token, const char *sddl);

/* This thread acts as the token, and then as itself again. With NULL both do nothing. */
void trial_act_as(struct trial *trial, HANDLE token);
void trial_revert(struct trial *trial, HANDLE token);

#endif
