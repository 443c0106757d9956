/* The two stored formats of the Windows file side: the ledger of lasting grants, and the record
 * that each run keeps while it lasts. */
#ifndef SBX_WINDOWS_GRANTS_LEDGER_H
#define SBX_WINDOWS_GRANTS_LEDGER_H

#include "windows_grants/grant.h"

enum {
    SBX_LEDGER_VERSION = 1,
    SBX_LEDGER_LIMIT = 16 << 20, /* bytes, of either format */
};

enum sbx_ledger_reading {
    SBX_LEDGER_READ,
    SBX_LEDGER_DAMAGED,
    SBX_LEDGER_NEWER, /* of a later sbx, and so not to be repaired or replaced */
};

/* Safe on any bytes. `name` is for the error. */
enum sbx_ledger_reading sbx_ledger_parse(struct sbx_arena *arena, const char *name,
                                         const char *text, size_t size,
                                         struct sbx_grant_plan *ledger, struct sbx_error *err);
/* Fails for a path that is not valid Unicode, and past the limit. */
bool sbx_ledger_format(struct sbx_arena *arena, const struct sbx_grant_plan *ledger,
                       const char **text, struct sbx_error *err);
/* The entry of that kind, object and group, or NULL. */
struct sbx_grant *sbx_ledger_find(const struct sbx_grant_plan *ledger,
                                  const struct sbx_grant *grant);

/* Read rules bind every run of the sandbox accounts, so each run states what it relies on. */
struct sbx_lease {
    struct sbx_strings denied;
    struct sbx_strings allowed; /* by --allow-read */
    struct sbx_strings needed;  /* the workspace and the roots */
};

struct sbx_run_note {
    struct sbx_sid group; /* as in the identity */
    struct sbx_strings placeholders;
    struct sbx_lease lease;
};

bool sbx_run_note_parse(struct sbx_arena *arena, const char *name, const char *text, size_t size,
                        struct sbx_run_note *note, struct sbx_error *err);
bool sbx_run_note_format(struct sbx_arena *arena, const struct sbx_run_note *note,
                         const char **text, struct sbx_error *err);

/* A path that one of the two must read and the other must not, or NULL. */
const char *sbx_lease_conflict(const struct sbx_lease *a, const struct sbx_lease *b);

#endif
