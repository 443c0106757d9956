#include "sandbox/windows/files/store_locks.h"

#include "base/file.h"
#include "base/path.h"

/* An indexer or a backup may be reading the lock file for a moment. */
enum {
    MOST_TRIES = 40,
    PAUSE_MS = 50,
};

bool sbx_store_advise(struct sbx_error *err, const char *folder)
{
    return sbx_advise(err, "state.files", "Make sure that %s is yours and its disk has room.",
                      folder);
}

/* A handle that reads can take a lock too, and an unelevated command may read what the user may.
 * So reading is not shared, and the command's own sbx has the file open for as long as it runs. */
static HANDLE open_locks(const wchar_t *path)
{
    for (int tries = 1;; tries++) {
        HANDLE file =
            CreateFileW(path, GENERIC_WRITE, FILE_SHARE_WRITE, NULL, OPEN_ALWAYS, 0, NULL);
        if (file != INVALID_HANDLE_VALUE || GetLastError() != ERROR_SHARING_VIOLATION ||
            tries == MOST_TRIES)
            return file;
        Sleep(PAUSE_MS);
    }
}

bool sbx_store_open(struct sbx_arena *arena, const char *folder, struct sbx_store *store,
                    struct sbx_error *err)
{
    if (!sbx_folder_make(folder, err))
        return sbx_store_advise(err, folder);
    const char *path = sbx_path_join(arena, folder, SBX_STORE_STEM "lock");
    store->folder = folder;
    store->locks = sbx_keep_handle(arena, open_locks(sbx_wide_path(arena, path)));
    if (store->locks)
        return true;
    sbx_fail_native(err, GetLastError(), "cannot open %s", path);
    return sbx_store_advise(err, folder);
}

static bool lock_byte(const struct sbx_store *store, enum sbx_lock lock, DWORD flags)
{
    OVERLAPPED place = {.Offset = lock};
    return LockFileEx(store->locks, flags, 0, 1, 0, &place);
}

bool sbx_store_lock(const struct sbx_store *store, enum sbx_lock lock, struct sbx_error *err)
{
    return lock_byte(store, lock, LOCKFILE_EXCLUSIVE_LOCK) ||
           sbx_fail_native(err, GetLastError(), "cannot lock the ledger in %s", store->folder);
}

void sbx_store_unlock(const struct sbx_store *store, enum sbx_lock lock)
{
    OVERLAPPED place = {.Offset = lock};
    UnlockFileEx(store->locks, 0, 1, 0, &place);
}

bool sbx_store_is_locked(const struct sbx_store *store, enum sbx_lock lock)
{
    if (!lock_byte(store, lock, LOCKFILE_FAIL_IMMEDIATELY))
        return true;
    sbx_store_unlock(store, lock);
    return false;
}
