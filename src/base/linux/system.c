#include "base/system.h"

#include "base/child.h"
#include "base/file.h"
#include "base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

const char sbx_os_name[] = "linux";
const char sbx_executable_suffix[] = "";

struct sbx_strings sbx_program_start(struct sbx_arena *arena, int argc, char **argv)
{
    /* A closed stream must not pass its number to a file of ours. Its stand-in is open the wrong
     * way, so that using it still fails. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", fd ? O_RDONLY : O_WRONLY) != fd)
            _Exit(125);
    struct sbx_strings args = {0};
    for (int i = 0; i < argc; i++)
        sbx_strings_add(arena, &args, argv[i]);
    return args;
}

bool sbx_own_path(struct sbx_arena *arena, const char **path, struct sbx_error *err)
{
    return sbx_link_read(arena, "/proc/self/exe", path, err);
}

bool sbx_current_folder(struct sbx_arena *arena, const char **path, struct sbx_error *err)
{
    char folder[PATH_MAX];
    if (!getcwd(folder, sizeof folder))
        return sbx_fail_native(err, errno, "cannot find the current folder");
    *path = sbx_copy(arena, folder);
    return true;
}

const char *sbx_env_get(struct sbx_arena *arena, const char *name)
{
    const char *value = getenv(name);
    return value && *value ? sbx_copy(arena, value) : NULL;
}

struct sbx_strings sbx_env_all(struct sbx_arena *arena)
{
    struct sbx_strings env = {0};
    for (char **entry = environ; *entry; entry++)
        sbx_strings_add(arena, &env, *entry);
    return env;
}

/* Takes `accounts`, which may be a failed open. */
static const char *home_among(struct sbx_arena *arena, FILE *accounts)
{
    const char *home = NULL;
    if (!accounts)
        return NULL;
    for (const struct passwd *entry; !home && (entry = fgetpwent(accounts)) != NULL;)
        if (entry->pw_uid == getuid())
            home = sbx_copy(arena, entry->pw_dir);
    fclose(accounts);
    return home;
}

/* A static executable cannot load name service modules, so getent speaks for those. */
static const char *account_home(struct sbx_arena *arena)
{
    const char *home = home_among(arena, fopen("/etc/passwd", "re"));
    if (home)
        return home;
    const char *argv[] = {"/usr/bin/getent", "passwd", sbx_format(arena, "%u", getuid()), NULL};
    const char *env[] = {"LC_ALL=C", NULL};
    struct sbx_child_request request = {
        .argv = {argv, 3}, .env = {env, 1}, .timeout_ms = 30000, .output_limit = 65536};
    struct sbx_child_result result;
    struct sbx_error ignored;
    if (!sbx_child_run(arena, &request, &result, &ignored) || !result.out.size)
        return NULL;
    return home_among(arena, fmemopen(result.out.data, result.out.size, "r"));
}

static const char *if_absolute(const char *path)
{
    return path && sbx_path_is_absolute(path) ? path : NULL;
}

static const char *xdg_folder(struct sbx_arena *arena, const char *variable, const char *in_home)
{
    const char *folder = if_absolute(sbx_env_get(arena, variable));
    const char *home = folder ? NULL : sbx_user_folder(arena, SBX_FOLDER_HOME);
    return home ? sbx_path_join(arena, home, in_home) : folder;
}

const char *sbx_user_folder(struct sbx_arena *arena, enum sbx_user_folder which)
{
    switch (which) {
    case SBX_FOLDER_CONFIG:
        return xdg_folder(arena, "XDG_CONFIG_HOME", ".config");
    case SBX_FOLDER_CACHE:
        return xdg_folder(arena, "XDG_CACHE_HOME", ".cache");
    case SBX_FOLDER_STATE:
        return xdg_folder(arena, "XDG_STATE_HOME", ".local/state");
    case SBX_FOLDER_HOME:
    case SBX_FOLDER_ACCOUNT_HOME:
        break;
    }
    const char *home = which == SBX_FOLDER_HOME ? if_absolute(sbx_env_get(arena, "HOME")) : NULL;
    return home ? home : if_absolute(account_home(arena));
}

bool sbx_is_terminal(FILE *stream)
{
    return isatty(fileno(stream));
}

bool sbx_terminal_has_ansi(FILE *stream)
{
    return sbx_is_terminal(stream) && !sbx_equal(getenv("TERM"), "dumb");
}

uint64_t sbx_monotonic_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

bool sbx_random(void *bytes, size_t size, struct sbx_error *err)
{
    return getrandom(bytes, size, 0) == (ssize_t)size ||
           sbx_fail_native(err, errno, "cannot get random bytes");
}
