/* A Unix socket's name is made like any other. Below Landlock ABI 9 no kernel rule tells the
 * command's own sockets from the host's, so there the broker makes every connection itself. */
#include "sandbox/linux/broker/handlers.h"

#include "base/linux/fd.h"
#include "base/path.h"
#include "sandbox/linux/broker/caller.h"
#include "sandbox/linux/broker/connections.h"
#include "sandbox/linux/broker/judge.h"
#include "sandbox/linux/broker/notes.h"
#include "sandbox/linux/broker/own_files.h"
#include "sandbox/linux/broker/waiting.h"
#include "sandbox/linux/support.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/net.h>
#include <stdio.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <sys/un.h>
#include <unistd.h>

#define NAME_START offsetof(struct sockaddr_un, sun_path)

struct request {
    int socket;
    socklen_t size;
    union {
        struct sockaddr any;
        struct sockaddr_un local;
        char bytes[sizeof(struct sockaddr_storage) + 1]; /* so that a name ends */
    } address;
};

static int read_request(const struct sbx_job *job, struct request *request)
{
    *request = (struct request){-1, (socklen_t)job->call.number};
    if (request->size > sizeof(struct sockaddr_storage))
        return -EINVAL;
    return sbx_caller_read(job, job->call.data, &request->address, request->size);
}

/* Empty for an abstract name, and NULL for any other address. */
static const char *path_in(const struct request *request)
{
    return request->address.any.sa_family == AF_UNIX && request->size > NAME_START &&
                   request->size <= sizeof request->address.local
               ? request->address.bytes + NAME_START
               : NULL;
}

static bool aim_at(struct request *request, const char *path)
{
    if (strlen(path) >= sizeof request->address.local.sun_path)
        return false;
    request->size = (socklen_t)(NAME_START + strlen(path) + 1);
    memcpy(request->address.local.sun_path, path, strlen(path) + 1);
    return true;
}

static bool has_socket_right(const struct sbx_job *job)
{
    return job->broker->launch->settings.landlock_abi >= SBX_LANDLOCK_SOCKET_ABI;
}

/* The command can move a folder there, and with it a mount that shows the host's files. */
static bool is_in_private_temp(const struct sbx_spot *spot, struct statx file)
{
    const struct sbx_mount *mount = spot->standing.mount;
    if (!mount || mount->kind != SBX_MOUNT_PRIVATE || mount->source)
        return false;
    struct statx temp = sbx_status_at(AT_FDCWD, mount->path);
    if (mount->store) /* that disk has the host's files too */
        return temp.stx_mode && temp.stx_mnt_id == file.stx_mnt_id;
    return temp.stx_mode && temp.stx_dev_major == file.stx_dev_major &&
           temp.stx_dev_minor == file.stx_dev_minor;
}

/* A socket reports the path that it was bound by. The caller's own text can be kept only where
 * nothing can change what it means: on a way with no link, under the lock. */
static int choose_path(struct sbx_job *job, const struct sbx_spot *spot, struct request *request)
{
    const char *typed = path_in(request);
    int current = sbx_caller_place(job, AT_FDCWD);
    const char *start = current < 0 ? NULL : sbx_descriptor_path(job, current);
    if (spot->standing.zone != SBX_ZONE_DIRECT && start) {
        const char *tail = sbx_starts_with(typed, "./") ? typed + strlen("./") : typed;
        /* The path of a folder on another mount has not been checked. */
        bool is_sure =
            sbx_path_is_absolute(typed) || sbx_status_at(current, "").stx_mnt_id == spot->mount;
        if ((is_sure && sbx_equal(sbx_path_join(job->arena, start, tail), spot->seen)) ||
            aim_at(request, spot->seen))
            return current;
    }
    aim_at(request, spot->name);
    return spot->folder;
}

/* Or a negative errno. */
static int family_of(int socket)
{
    int family;
    socklen_t size = sizeof family;
    return getsockopt(socket, SOL_SOCKET, SO_DOMAIN, &family, &size) == 0 ? family : -errno;
}

long sbx_serve_bind(struct sbx_job *job)
{
    struct request request;
    struct sbx_walk walk;
    struct sbx_spot spot;
    const char *path = read_request(job, &request) == 0 ? path_in(&request) : NULL;
    sbx_note_ip_bind(job, &request.address.any);
    if (!path || !*path)
        return SBX_LEAVE_TO_KERNEL;
    int socket = sbx_caller_file(job, job->call.paths[0].at);
    if (socket >= 0 && family_of(socket) != AF_UNIX)
        return SBX_LEAVE_TO_KERNEL;
    int code = socket < 0 ? socket : sbx_walk_start(&walk, job, AT_FDCWD, path, 0);
    if (code || (code = sbx_spot_take(job, walk.end, &spot)) != 0)
        return sbx_job_fail(job, code);
    if (spot.is_in_proc || walk.end.has_slash ||
        (spot.standing.zone == SBX_ZONE_DIRECT &&
         (has_socket_right(job) || is_in_private_temp(&spot, sbx_status_at(spot.folder, "")))))
        return SBX_LEAVE_TO_KERNEL;
    if (spot.status.stx_mode)
        return -EADDRINUSE;
    struct sbx_broker_verdict verdict = sbx_judge_making(job, &spot, S_IFSOCK, NULL);
    if (verdict.outcome != SBX_GRANT)
        return sbx_refuse(job, &spot, SBX_ACTION_WRITE, verdict);
    sbx_caller_lend_umask(job);
    if (fchdir(choose_path(job, &spot, &request)) != 0 ||
        bind(socket, &request.address.any, request.size) != 0)
        return -errno;
    spot.status = sbx_status_at(spot.folder, spot.name);
    sbx_own_files_add(job, &spot.status);
    return 0;
}

static int refuse_non_socket(int file)
{
    return faccessat(file, "", W_OK, AT_EMPTY_PATH | AT_EACCESS) != 0 && errno == EACCES
               ? -EACCES
               : -ECONNREFUSED;
}

/* Servers remove such a file, which an earlier run has left. The kernel looks for a listener before
 * it sees that one of a pair is connected already, so nothing reaches a socket that lives. */
static bool is_stale(struct sbx_job *job, const struct request *request)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    sbx_fd_keep(job->arena, ends[1]);
    return connect(sbx_fd_keep(job->arena, ends[0]), &request->address.any, request->size) != 0 &&
           errno == ECONNREFUSED;
}

static bool is_allowed(const struct sbx_launch *launch, struct statx found)
{
    for (size_t i = 0; i < launch->network.sockets.count; i++) {
        const struct stat *allowed = &launch->network.sockets.items[i].status;
        if (allowed->st_ino == found.stx_ino &&
            allowed->st_dev == makedev(found.stx_dev_major, found.stx_dev_minor))
            return true;
    }
    return false;
}

/* Aims the request at the socket itself, so that its name no longer matters. */
static int find_own_socket(struct sbx_job *job, struct request *request)
{
    struct sbx_walk walk;
    struct sbx_spot spot;
    int code = sbx_walk_start(&walk, job, AT_FDCWD, path_in(request), 0);
    if (code || (code = sbx_walk_follow_all(&walk)) != 0)
        return code;
    if (!walk.end.name)
        return refuse_non_socket(walk.end.folder);
    if ((code = sbx_spot_take(job, walk.end, &spot)) != 0)
        return code;
    int fd =
        sbx_fd_keep(job->arena, openat(spot.folder, spot.name, O_PATH | O_NOFOLLOW | O_CLOEXEC));
    if (fd < 0)
        return -errno;
    struct statx found = sbx_status_at(fd, "");
    if (!S_ISSOCK(found.stx_mode))
        return refuse_non_socket(fd);
    aim_at(request, sbx_format(job->arena, "/proc/self/fd/%d", fd));
    if (!is_in_private_temp(&spot, found) && !sbx_own_files_have(job, &found) &&
        !is_allowed(job->broker->launch, found)) {
        if (is_stale(job, request))
            return -ECONNREFUSED;
        if (spot.standing.zone != SBX_ZONE_DIRECT || !has_socket_right(job))
            sbx_broker_note(job, (struct sbx_denial){SBX_DENIED_SOCKET, spot.path});
        return -EACCES;
    }
    return 0;
}

static long try_connecting(struct sbx_job *job, void *argument)
{
    (void)job;
    const struct request *request = argument;
    return connect(request->socket, &request->address.any, request->size) == 0 ? 0 : -errno;
}

long sbx_serve_connect(struct sbx_job *job)
{
    const struct sbx_launch *launch = job->broker->launch;
    struct request request;
    int code = read_request(job, &request);
    const char *path = path_in(&request);
    long result =
        code ? SBX_LEAVE_TO_KERNEL : sbx_serve_ip_connect(job, &request.address.any, request.size);
    if (result != SBX_LEAVE_TO_KERNEL)
        return result;
    if (!code && path && *path)
        code = find_own_socket(job, &request);
    if (has_socket_right(job))
        return SBX_LEAVE_TO_KERNEL;
    /* Abstract names belong to the network, and only Landlock can tell whose they are. */
    if (path && !*path && launch->plan.policy->network &&
        launch->settings.landlock_abi < SBX_LANDLOCK_SCOPE_ABI)
        return -EPERM;
    sbx_job_unlock(job);
    request.socket = sbx_caller_file(job, job->call.paths[0].at);
    if (request.socket < 0)
        return request.socket;
    if (code && (path ? family_of(request.socket) < 0 : family_of(request.socket) == -EBADF))
        return family_of(request.socket);
    return code ? code : sbx_wait_for(job, try_connecting, &request);
}

/* 32-bit x86 has one call for all of them. Which one is meant lies in a register. */
long sbx_serve_socket_call(struct sbx_job *job)
{
    uint32_t arguments[3];
    bool is_bind = job->call.flags == SYS_BIND;
    if (!is_bind && job->call.flags != SYS_CONNECT)
        return SBX_LEAVE_TO_KERNEL;
    int code = sbx_caller_read(job, job->call.data, arguments, sizeof arguments);
    if (code)
        return code;
    job->call.paths[0].at = (int)arguments[0];
    job->call.data = arguments[1];
    job->call.number = arguments[2];
    return is_bind ? sbx_serve_bind(job) : sbx_serve_connect(job);
}
