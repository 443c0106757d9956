/* The live state of one user's set-up, as data, for `sbx setup` and `sbx doctor`. */
#ifndef SBX_SETUP_INSPECTION_H
#define SBX_SETUP_INSPECTION_H

#include "base/item_status.h"
#include "base/json.h"

/* Ids, with ROLE "offline" or "online", and their facts (absent where they could not be read):
 *   account.ROLE   disabled, locked_out, password_expired, password_never_expires, sid_matches
 *                  (booleans); password_age_seconds, bad_password_count; groups (names)
 *   password.ROLE  decrypts, changed_since_setup, refused (booleans)
 *   rights.ROLE    rights (names of the logon rights given to the account itself)
 *   profile.ROLE   registered, has_backup_key, folder_exists (booleans)
 *   hidden.ROLE, group, folder, state
 *   runner         same_as_shipped (boolean)
 *   firewall       local_rules_apply, enabled_domain, enabled_private, enabled_public (booleans)
 *   filters */
struct sbx_setup_item {
    const char *id;
    const char *title; /* "account SbxOffline-1a2b3c4d5" */
    enum sbx_item_status status;
    const char *detail; /* why it is not present, or NULL; may hold paths and SIDs */
    uint32_t code;      /* the native code behind an unknown item, or 0 */
    json_t *facts;      /* an object that the arena owns */
    bool is_optional;   /* the sandbox keeps its promises without it */
};

struct sbx_setup_inspection {
    struct sbx_setup_item *items;
    size_t count;
    bool allow_loopback; /* the setting that the filters were judged against */
    bool domain_controller;
    /* What code acts on. The items' facts are for the doctor's rules and for people. */
    bool has_refused_password;
    bool risks_lockout;              /* one more wrong password might lock an account out */
    struct sbx_strings firewall_off; /* of "domain", "private" and "public" */
};

enum sbx_loopback_wish {
    SBX_LOOPBACK_AS_RECORDED,
    SBX_LOOPBACK_BLOCKED,
    SBX_LOOPBACK_ALLOWED,
};

/* Windows only. Changes nothing, tries no logon and needs no administrator. NULL stands for this
 * process's user. An item that cannot be read is unknown, and does not stop the rest. */
bool sbx_setup_inspect(struct sbx_arena *arena, const char *user_sid, enum sbx_loopback_wish wish,
                       struct sbx_setup_inspection *inspection, struct sbx_error *err);

/* The rest is pure. */
const char *sbx_item_status_name(enum sbx_item_status status); /* "present", "missing", ... */
size_t sbx_setup_count(const struct sbx_setup_inspection *inspection, enum sbx_item_status status);
/* A new reference: {"allow_loopback", "domain_controller",
 * "items": [{"id", "title", "status", "detail", "code", "facts", "optional"}]}. */
json_t *sbx_setup_inspection_to_json(const struct sbx_setup_inspection *inspection);

#endif
