/* The locks between the processes that share sbx's state folder. */
#ifndef SBX_SANDBOX_WINDOWS_FILES_STORE_LOCKS_H
#define SBX_SANDBOX_WINDOWS_FILES_STORE_LOCKS_H

#include "base/windows/win32.h"

/* Starts the name of the lock file, and of each of the ledger's files. */
#define SBX_STORE_STEM "ledger."

/* To be taken in this order. The system releases them when their holder dies. */
enum sbx_lock {
    SBX_LOCK_REMOVAL,    /* asks the background stage to stop */
    SBX_LOCK_BACKGROUND, /* held by that stage */
    SBX_LOCK_LEDGER,     /* the ledger, the runs' notes and the placeholders */
    SBX_LOCK_EDIT,       /* one descriptor, from reading it to writing it */
};

struct sbx_store {
    const char *folder;
    HANDLE locks;
};

/* Makes the folder. The arena releases any lock that is still held. */
bool sbx_store_open(struct sbx_arena *arena, const char *folder, struct sbx_store *store,
                    struct sbx_error *err);
bool sbx_store_lock(const struct sbx_store *store, enum sbx_lock lock, struct sbx_error *err);
void sbx_store_unlock(const struct sbx_store *store, enum sbx_lock lock);
/* Whether another process holds it just now. */
bool sbx_store_is_locked(const struct sbx_store *store, enum sbx_lock lock);

/* Adds the remedy for a file in the folder that cannot be used. Returns false. */
bool sbx_store_advise(struct sbx_error *err, const char *folder);

#endif
