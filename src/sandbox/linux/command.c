/* The last steps, from the process that init started to the command. */
#include "sandbox/linux/confine.h"

#include "base/environment.h"
#include "base/file.h"
#include "base/path.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

/* execvp's errno does not tell: it gives EACCES for a closed folder on PATH, and ENOENT for a
 * missing interpreter. */
static bool program_exists(struct sbx_arena *arena, const struct sbx_launch *launch)
{
    const char *name = launch->command.items[0];
    const char *search_path = strchr(name, '/') ? "." : sbx_environment_get(launch->env, "PATH");
    struct sbx_strings folders = sbx_split(arena, search_path ? search_path : "/bin:/usr/bin", ':');
    for (size_t i = 0; *name && i < folders.count; i++)
        if (access(sbx_path_join(arena, folders.items[i], name), F_OK) == 0)
            return true;
    return false;
}

bool sbx_command_confine(struct sbx_arena *arena, const struct sbx_launch *launch,
                         struct sbx_error *err)
{
    return sbx_capabilities_drop(launch->settings.is_root, false, err) &&
           (chdir(launch->workspace) == 0 ||
            sbx_fail_native(err, errno, "cannot enter %s", launch->workspace)) &&
           (launch->plan.has_broker ? sbx_landlock_withhold(arena, launch, err)
                                    : sbx_landlock_apply(arena, launch, err)) &&
           (close_range(STDERR_FILENO + 1, UINT_MAX, CLOSE_RANGE_CLOEXEC) == 0 ||
            sbx_fail_native(err, errno, "cannot close the inherited descriptors"));
}

void sbx_command_execute(struct sbx_arena *arena, const struct sbx_launch *launch,
                         struct sbx_error *err)
{
    const char *name = launch->command.items[0];
    environ = (char **)launch->env.items;
    setrlimit(RLIMIT_NOFILE, &launch->settings.open_files);
    sigprocmask(SIG_SETMASK, &launch->settings.signal_mask, NULL);
    execvp(name, (char *const *)launch->command.items);
    int code = errno;
    if (!program_exists(arena, launch)) {
        sbx_fail_native(err, ENOENT, "%s: command not found", name);
        err->kind = SBX_ERROR_NOT_FOUND;
        return;
    }
    sbx_fail_native(err, (uint32_t)code, "cannot execute %s", name);
    if (code == ENOENT)
        sbx_advise(err, NULL,
                   "Its interpreter is missing: check the first line, and its line ending.");
    err->kind = SBX_ERROR_NOT_EXECUTABLE;
}
