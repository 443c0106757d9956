/* A bind mount that only the launcher and its descendants see, so that none can be left behind. */
#include "verify/linux/decoys.h"

#include "base/file.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

static bool write_setting(const char *path, const char *text)
{
    struct sbx_error ignored;
    return sbx_file_write(path, text, strlen(text), &ignored);
}

static bool enter_user_namespace(void)
{
    char user[32];
    char group[32];
    (void)snprintf(user, sizeof user, "%u %u 1", geteuid(), geteuid());
    (void)snprintf(group, sizeof group, "%u %u 1", getegid(), getegid());
    return unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 &&
           write_setting("/proc/self/setgroups", "deny") &&
           write_setting("/proc/self/gid_map", group) && write_setting("/proc/self/uid_map", user);
}

bool sbx_enter_mount_namespace(void)
{
    return (unshare(CLONE_NEWNS) == 0 || enter_user_namespace()) &&
           mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0;
}

bool sbx_mount_privately(const char *folder, const char *place)
{
    return sbx_enter_mount_namespace() && mount(folder, place, NULL, MS_BIND, NULL) == 0;
}

bool sbx_open_second_mount(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                           struct sbx_decoy *decoy, struct sbx_error *err)
{
    (void)arena;
    if (sbx_file_kind(request->to) != SBX_FILE_FOLDER)
        return sbx_fail(err, "%s is no folder to mount", request->to);
    if (!sbx_folder_make(request->path, err))
        return false;
    int status = 0;
    pid_t tester = fork();
    if (tester == 0)
        _exit(sbx_mount_privately(request->to, request->path) ? 0 : errno);
    if (tester < 0 || waitpid(tester, &status, 0) < 0)
        return sbx_decoy_call_failed(err, "fork");
    errno = WEXITSTATUS(status);
    decoy->mount_of = request->to;
    decoy->address = request->path;
    return status == 0 || sbx_decoy_unsupported(decoy, err, "a bind mount");
}
