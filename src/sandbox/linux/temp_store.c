#include "sandbox/linux/temp_store.h"

#include "base/file.h"
#include "base/linux/exact_open.h"
#include "base/linux/fd.h"
#include "base/path.h"
#include "policy/own_folders.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define LEAST_FREE_BYTES (256ULL << 20)
#define MOST_TRIES 3
/* Enough to lock it. Only init, with its capabilities, can reach what is inside. */
#define CLOSED_MODE S_IRUSR

static const char *const parts[] = {"0", "1"};

/* A run holds the lock of its store for as long as it lasts. -1 if that cannot be had. */
static int seize(struct sbx_arena *arena, const char *path)
{
    struct stat status;
    int fd = sbx_fd_keep(arena, open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    bool is_seized = fd >= 0 && fstat(fd, &status) == 0 && status.st_uid == geteuid() &&
                     flock(fd, LOCK_EX | LOCK_NB) == 0;
    return is_seized ? fd : -1;
}

static const char *name_of_folder(struct sbx_arena *arena)
{
    return sbx_format(arena, SBX_TEMP_STORE_START "of-user-%u", geteuid());
}

static bool is_users_alone(const char *folder)
{
    struct stat status;
    return lstat(folder, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           (status.st_mode & ALLPERMS & ~S_ISGID) == S_IRWXU;
}

/* `own` may be NULL. */
static void for_each_abandoned(const char *own, void (*remove_store)(const char *path))
{
    struct sbx_arena scratch = {0};
    struct sbx_entries entries = {0};
    struct sbx_error ignored;
    const char *all = name_of_folder(&scratch);
    if (is_users_alone(all))
        sbx_folder_list(&scratch, all, &entries, &ignored);
    for (size_t i = 0; i < entries.count; i++) {
        struct sbx_arena lock = {0};
        const char *path = sbx_path_join(&scratch, all, entries.items[i].name);
        if (!sbx_equal(path, own) && seize(&lock, path) >= 0)
            remove_store(path);
        sbx_arena_free(&lock);
    }
    sbx_arena_free(&scratch);
}

static bool is_unused(const char *store)
{
    struct sbx_arena scratch = {0};
    struct sbx_entries entries;
    struct sbx_error ignored;
    bool is_so = chmod(store, S_IRWXU) == 0;
    for (size_t i = 0; is_so && i < SBX_COUNT(parts); i++)
        is_so = sbx_folder_list(&scratch, sbx_path_join(&scratch, store, parts[i]), &entries,
                                &ignored) &&
                !entries.count;
    sbx_arena_free(&scratch);
    return is_so;
}

static void remove_whole(const char *store)
{
    struct sbx_error ignored; /* a later run tries again */
    sbx_tree_remove(store, &ignored);
}

static void remove_if_unused(const char *store)
{
    if (is_unused(store))
        remove_whole(store);
}

/* Freeing a folder can wait for the disk, and a short run has no time for that. */
static void give_up(void *own)
{
    if (!is_unused(own))
        remove_whole(own);
    for_each_abandoned(own, remove_whole);
}

/* Builds run programs from the temp folder. On a full disk, memory still lets the command clean up.
 */
static bool is_fit_place(void)
{
    struct sbx_arena scratch = {0};
    struct statvfs volume;
    struct stat status;
    int fd = sbx_fd_keep(&scratch, sbx_open_exactly(SBX_TEMP_STORES));
    bool is_fit = fd >= 0 && fstat(fd, &status) == 0 && S_ISDIR(status.st_mode) &&
                  (status.st_mode & (S_ISVTX | S_ISGID)) == S_ISVTX && fstatvfs(fd, &volume) == 0 &&
                  !(volume.f_flag & ST_NOEXEC) &&
                  (uint64_t)volume.f_bavail * volume.f_frsize >= LEAST_FREE_BYTES;
    sbx_arena_free(&scratch);
    return is_fit;
}

static bool make_temp_folder(int store, const char *name)
{
    return mkdirat(store, name, S_IRWXU) == 0 &&
           fchmodat(store, name, S_ISVTX | ACCESSPERMS, 0) == 0;
}

const char *sbx_temp_stores_folder(struct sbx_arena *arena)
{
    const char *path = name_of_folder(arena);
    if (sbx_file_kind(path) == SBX_FILE_ABSENT)
        mkdir(path, S_IRWXU);
    return is_users_alone(path) ? path : NULL;
}

const char *sbx_temp_store_make(struct sbx_arena *arena)
{
    const char *all = is_fit_place() ? sbx_temp_stores_folder(arena) : NULL;
    /* Until it is locked, another run can take it for a killed one's. */
    for (int tries = 0; all && tries < MOST_TRIES; tries++) {
        char *path = sbx_format(arena, "%s/XXXXXX", all);
        if (!mkdtemp(path))
            break;
        int store = seize(arena, path);
        sbx_defer(arena, give_up, path);
        if (store >= 0 && make_temp_folder(store, parts[0]) && make_temp_folder(store, parts[1]) &&
            fchmod(store, CLOSED_MODE) == 0)
            return path;
    }
    return NULL;
}

void sbx_temp_stores_tidy(void)
{
    for_each_abandoned(NULL, remove_if_unused);
}
