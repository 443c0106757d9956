#include "verify/platform.h"

#include "base/environment.h"
#include "base/file.h"
#include "base/linux/fd.h"
#include "base/path.h"
#include "base/system.h"
#include "sandbox/linux/support.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/xattr.h>

/* POSIX ACLs and file capabilities are among them. */
static const char *extended_attributes(struct sbx_arena *arena, const char *path)
{
    if (llistxattr(path, NULL, 0) <= 0)
        return "";
    char *names = sbx_alloc(arena, XATTR_LIST_MAX + 1, 1);
    char *value = sbx_alloc(arena, XATTR_SIZE_MAX, 1);
    ssize_t size = llistxattr(path, names, XATTR_LIST_MAX);
    struct sbx_strings all = {0};
    for (const char *name = names; size > 0 && name < names + size; name += strlen(name) + 1) {
        ssize_t length = lgetxattr(path, name, value, XATTR_SIZE_MAX);
        const char *bytes = length < 0 ? "?" : sbx_hex(arena, value, (size_t)length);
        sbx_strings_add(arena, &all, sbx_format(arena, "%s=%s", name, bytes));
    }
    sbx_strings_sort(all);
    return sbx_join(arena, all, " ");
}

bool sbx_metadata_describe(struct sbx_arena *arena, const char *path, const char **description,
                           struct sbx_error *err)
{
    struct statx status;
    if (statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS | STATX_BTIME, &status) != 0)
        return sbx_fail_native(err, errno, "cannot look at %s", path);
    if (S_ISDIR(status.stx_mode))
        status.stx_mtime = (struct statx_timestamp){0};
    /* An inode's number is reused at once; with its birth time it is an identity. */
    *description =
        sbx_format(arena, "%llu@%lld.%u %o %u:%u %lld.%u %llx %s",
                   (unsigned long long)status.stx_ino, (long long)status.stx_btime.tv_sec,
                   status.stx_btime.tv_nsec, status.stx_mode, status.stx_uid, status.stx_gid,
                   (long long)status.stx_mtime.tv_sec, status.stx_mtime.tv_nsec,
                   (unsigned long long)status.stx_attributes, extended_attributes(arena, path));
    return true;
}

/* A sandbox on Linux runs as the user. */
bool sbx_decoy_folder_make(const char *path, bool is_public, struct sbx_error *err)
{
    (void)is_public;
    return sbx_folder_make(path, err);
}

bool sbx_decoy_make_executable(const char *path, struct sbx_error *err)
{
    return chmod(path, 0755) == 0 || sbx_fail_native(err, errno, "cannot make %s executable", path);
}

void sbx_decoy_environment(struct sbx_arena *arena, struct sbx_strings *env, const char *home,
                           const char *temp)
{
    static const char *const folders[][2] = {
        {"XDG_CONFIG_HOME", ".config"},
        {"XDG_CACHE_HOME", ".cache"},
        {"XDG_DATA_HOME", ".local/share"},
        {"XDG_STATE_HOME", ".local/state"},
    };
    for (size_t i = 0; i < SBX_COUNT(folders); i++)
        sbx_environment_set(arena, env, folders[i][0], sbx_path_join(arena, home, folders[i][1]));
    sbx_environment_set(arena, env, "HOME", home);
    sbx_environment_set(arena, env, "USERPROFILE", home);
    sbx_environment_set(arena, env, "TMPDIR", temp);
    sbx_environment_unset(arena, env, "XDG_RUNTIME_DIR");
    sbx_environment_unset(arena, env, "PWD");
}

struct sbx_strings sbx_temp_folders(struct sbx_arena *arena)
{
    struct sbx_strings folders = sbx_split(arena, "/tmp:/var/tmp:/dev/shm", ':');
    const char *own = sbx_env_get(arena, "TMPDIR");
    if (own)
        sbx_strings_add(arena, &folders, own);
    return folders;
}

bool sbx_lock_try(struct sbx_arena *arena, const char *path)
{
    int file = sbx_fd_keep(arena, open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
    return file >= 0 && flock(file, LOCK_EX | LOCK_NB) == 0;
}

void sbx_sleep_ms(uint32_t duration)
{
    poll(NULL, 0, (int)duration);
}

static volatile sig_atomic_t interrupted;

static void note_interrupt(int number)
{
    interrupted = number;
}

void sbx_interrupts_catch(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    struct sigaction action = {.sa_handler = note_interrupt, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < SBX_COUNT(numbers); i++) {
        struct sigaction old;
        /* nohup ignores SIGHUP so that the run goes on. */
        if (numbers[i] != SIGHUP ||
            (sigaction(SIGHUP, NULL, &old) == 0 && old.sa_handler != SIG_IGN))
            sigaction(numbers[i], &action, NULL);
    }
}

bool sbx_interrupted(void)
{
    return interrupted != 0;
}

struct sbx_level sbx_level_here(struct sbx_arena *arena)
{
    struct sbx_level level = {"sweep", sbx_broker_obstacle(arena)};
    if (!level.reason)
        return (struct sbx_level){"broker"};
    sbx_strings_add(arena, &level.gaps, "linux-without-broker");
    level.lacks_sockets = sbx_landlock_abi() < SBX_LANDLOCK_SOCKET_ABI;
    if (level.lacks_sockets)
        sbx_strings_add(arena, &level.gaps, "linux-older-landlock");
    return level;
}
