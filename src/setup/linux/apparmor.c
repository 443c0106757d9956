#include "setup/linux/apparmor.h"

#include "base/child.h"
#include "base/file.h"
#include "sandbox/linux/support.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Root runs it, so it is not looked up on a PATH. */
#define PARSER "/sbin/apparmor_parser"
#define UNLOADER "/sys/kernel/security/apparmor/.remove"

enum {
    PARSER_TIMEOUT_MS = 60000,
    PARSER_OUTPUT_LIMIT = 65536,
};

const char *sbx_apparmor_file(struct sbx_arena *arena, const char *name)
{
    return sbx_format(arena, SBX_APPARMOR_FOLDER "/%s", name);
}

static bool load(struct sbx_arena *arena, const char *file, struct sbx_error *err)
{
    const char *words[] = {PARSER, "--replace", "--skip-cache", file, NULL};
    struct sbx_child_request request = {.argv = {words, SBX_COUNT(words) - 1},
                                        .timeout_ms = PARSER_TIMEOUT_MS,
                                        .output_limit = PARSER_OUTPUT_LIMIT};
    struct sbx_child_result result;
    if (!sbx_child_run(arena, &request, &result, err))
        return false;
    if (result.exit_code == 0)
        return true;
    sbx_fail(err, PARSER " did not load the profile (exit code %u): %s", result.exit_code,
             sbx_join(arena, sbx_split(arena, result.errors.data, '\n'), " "));
    return sbx_advise(err, NULL, "It takes AppArmor 4.0 or later, outside any chroot.");
}

bool sbx_apparmor_install(struct sbx_arena *arena, const char *name, const char *text,
                          struct sbx_error *err)
{
    if (access(PARSER, X_OK) != 0) {
        sbx_fail_native(err, errno, "cannot run " PARSER);
        return sbx_advise(err, NULL, "Install it: sudo apt-get install apparmor");
    }
    /* AppArmor's service passes over a name that starts with a dot. */
    const char *draft = sbx_apparmor_file(arena, sbx_format(arena, ".%s", name));
    const char *file = sbx_apparmor_file(arena, name);
    bool installed = sbx_file_replace(draft, text, strlen(text), err) && load(arena, draft, err) &&
                     ((chmod(draft, 0644) == 0 && rename(draft, file) == 0) ||
                      sbx_fail_native(err, errno, "cannot write %s", file));
    unlink(draft);
    return installed;
}

bool sbx_apparmor_remove(struct sbx_arena *arena, const char *name, struct sbx_error *err)
{
    if (access(UNLOADER, F_OK) == 0 && !sbx_file_write(UNLOADER, name, strlen(name), err) &&
        err->code != ENOENT)
        return false;
    return sbx_tree_remove(sbx_apparmor_file(arena, name), err);
}

bool sbx_apparmor_label_at_start(struct sbx_arena *arena, const char *sbx, const char **label,
                                 struct sbx_error *err)
{
    char *words[] = {"sbx", "--version", NULL};
    posix_spawn_file_actions_t quiet;
    pid_t child;
    siginfo_t ending;
    /* If it were ignored, the child would be gone before its label is read. */
    signal(SIGCHLD, SIG_DFL);
    posix_spawn_file_actions_init(&quiet);
    posix_spawn_file_actions_addopen(&quiet, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    int code = posix_spawn(&child, sbx, &quiet, NULL, words, environ);
    posix_spawn_file_actions_destroy(&quiet);
    if (code != 0)
        return sbx_fail_native(err, (uint32_t)code, "cannot start %s", sbx);
    TEMP_FAILURE_RETRY(waitid(P_PID, (id_t)child, &ending, WEXITED | WNOWAIT));
    *label = sbx_apparmor_label_of(arena, sbx_format(arena, "%d", child));
    waitpid(child, NULL, 0);
    return true;
}
