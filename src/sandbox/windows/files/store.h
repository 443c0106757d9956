/* The ledger's files in sbx's state folder. */
#ifndef SBX_SANDBOX_WINDOWS_FILES_STORE_H
#define SBX_SANDBOX_WINDOWS_FILES_STORE_H

#include "sandbox/windows/files/store_locks.h"
#include "windows_grants/ledger.h"

struct sbx_stored_ledger {
    const char *path;
    struct sbx_grant_plan grants;
    const char *damage; /* what is wrong with the ledger or, if that was read too, its copy */
    bool is_lost;       /* both are damaged */
};

bool sbx_store_has_ledger(const struct sbx_store *store);
/* Falls back on the copy. Changes nothing, and needs no open store. */
bool sbx_store_read(struct sbx_arena *arena, const char *folder, bool check_copy,
                    struct sbx_stored_ledger *stored, struct sbx_error *err);

/* These need SBX_LOCK_LEDGER. Loading restores a damaged ledger, and fails for a lost one. */
bool sbx_store_load(struct sbx_arena *arena, const struct sbx_store *store,
                    struct sbx_grant_plan *ledger, struct sbx_error *err);
bool sbx_store_save(const struct sbx_store *store, const struct sbx_grant_plan *ledger,
                    struct sbx_error *err);

/* These take that lock. The first enters grants as unfinished, before their objects change. */
bool sbx_store_announce(const struct sbx_store *store, const struct sbx_grant_plan *grants,
                        struct sbx_error *err);
bool sbx_store_mark_done(const struct sbx_store *store, const struct sbx_grant_plan *grants,
                         struct sbx_error *err);

/* Deletes the files of a store that is closed. */
bool sbx_store_delete(const char *folder, struct sbx_error *err);

#endif
