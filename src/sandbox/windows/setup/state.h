/* What `sbx setup` made for one user, as a launch needs it. SIDs are text ("S-1-5-..."). Nothing
 * here needs an administrator. A launch calls load, verify and password, in that order. */
#ifndef SBX_SANDBOX_WINDOWS_SETUP_STATE_H
#define SBX_SANDBOX_WINDOWS_SETUP_STATE_H

#include "base/json.h"

#include <wchar.h>

enum sbx_account_role {
    SBX_ACCOUNT_OFFLINE,
    SBX_ACCOUNT_ONLINE,
    SBX_ACCOUNT_ROLES,
};

extern const char *const sbx_account_role_names[SBX_ACCOUNT_ROLES]; /* "offline", "online" */

enum {
    /* Loopback ports that the offline account can never reach: the live check listens there. They
     * lie below the dynamic range, in which Hyper-V reserves blocks. */
    SBX_RESERVED_PORT_FIRST = 47200,
    SBX_RESERVED_PORT_LAST = 47327,
    /* Ports of 127.0.0.1 that it can always reach: each run's proxy takes one. */
    SBX_PROXY_PORT_FIRST = 47328,
    SBX_PROXY_PORT_LAST = 47455,
    SBX_SETUP_STATE_LIMIT = 64 * 1024, /* bytes of the state file */
    /* The filters that set-up makes. Those of revision 1 miss an AppContainer's token. Those of
     * revision 2 lack the permit for the proxies, and so serve a run with no list of hosts. */
    SBX_FILTER_REVISION = 3,
    SBX_OLDEST_SOUND_REVISION = 2,
};

struct sbx_setup_account {
    const char *name; /* "SbxOffline-<tag>", a local account: log on with the domain "." */
    /* Recorded by set-up. */
    const char *sid;
    const char *sealed_password; /* a DPAPI blob in hex */
    int64_t password_set;        /* Unix time, taken just after the password was set */
};

struct sbx_setup_state {
    /* These follow from the user's SID alone. */
    const char *user_sid;
    const char *tag; /* hex digits that tell this user's set-up from another's */
    const char *group_name;
    const char *folder;     /* under Program Files; only administrators can change it */
    const char *state_file; /* in it; only the user, SYSTEM and Administrators can read it */
    const char *runner;     /* in it */
    struct sbx_setup_account accounts[SBX_ACCOUNT_ROLES];
    /* Recorded by set-up. */
    const char *group_sid;
    bool allow_loopback;
    int filter_revision;
};

/* Fills in only what follows from the SID. NULL stands for this process's user. */
bool sbx_setup_state_name(struct sbx_arena *arena, const char *user_sid,
                          struct sbx_setup_state *state, struct sbx_error *err);
/* Adds what set-up recorded. With no set-up, the error names `sbx setup` and --mode unelevated. */
bool sbx_setup_state_read(struct sbx_arena *arena, struct sbx_setup_state *state,
                          struct sbx_error *err);
/* Both of the above, for this process's user. */
bool sbx_setup_state_load(struct sbx_arena *arena, struct sbx_setup_state *state,
                          struct sbx_error *err);
/* Whether its filters have the permit for the proxies' ports. Open loopback needs none. */
bool sbx_setup_has_permit(const struct sbx_setup_state *state);
/* The content of the state file. The arena owns it. */
json_t *sbx_setup_state_to_json(struct sbx_arena *arena, const struct sbx_setup_state *state);

/* Reads live state back: the installed files' owners and DACLs, the group, the account (SID, flags,
 * groups) and, for the offline account, every WFP filter. What Windows hides from this user is
 * taken from the record. It tries no logon. */
bool sbx_setup_state_verify(struct sbx_arena *arena, const struct sbx_setup_state *state,
                            enum sbx_account_role role, struct sbx_error *err);

/* The arena wipes *password when it is freed. Fails for a password that was refused before. */
bool sbx_setup_password(struct sbx_arena *arena, const struct sbx_setup_state *state,
                        enum sbx_account_role role, const wchar_t **password,
                        struct sbx_error *err);
/* Call after ERROR_LOGON_FAILURE. No later launch tries that password, so the account is not locked
 * out, and the next `sbx setup` replaces it. */
void sbx_setup_password_note_refusal(struct sbx_arena *arena, const struct sbx_setup_state *state,
                                     enum sbx_account_role role);
bool sbx_setup_password_was_refused(struct sbx_arena *arena, const struct sbx_setup_state *state,
                                    enum sbx_account_role role);
bool sbx_setup_password_forget_refusals(struct sbx_arena *arena, struct sbx_error *err);
/* Encrypts a password for the state file. */
bool sbx_setup_password_seal(struct sbx_arena *arena, struct sbx_setup_state *state,
                             enum sbx_account_role role, const wchar_t *password,
                             struct sbx_error *err);
/* Decrypts it, refused or not. */
bool sbx_setup_password_unseal(struct sbx_arena *arena, const struct sbx_setup_state *state,
                               enum sbx_account_role role, const wchar_t **password,
                               struct sbx_error *err);

#endif
