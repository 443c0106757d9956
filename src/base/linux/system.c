#include "base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

const enum sbx_os sbx_this_os = SBX_OS_LINUX;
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

bool sbx_system_program(struct sbx_arena *arena, const char *name, const char **path,
                        struct sbx_error *err)
{
    (void)err;
    const char *on_nixos = sbx_format(arena, "/run/current-system/sw/bin/%s", name);
    *path = access(on_nixos, X_OK) == 0 ? on_nixos : sbx_format(arena, "/usr/bin/%s", name);
    return true;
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
