#include "sandbox/linux/broker/serve.h"

#include "sandbox/linux/broker/caller.h"
#include "sandbox/linux/broker/drafts.h"
#include "sandbox/linux/broker/handlers.h"
#include "sandbox/linux/broker/spot.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define ANSWERED_BY_INIT (LONG_MIN + 2)

/* sbx's process group has no number in the sandbox. A shell that notes the foreground group, to
 * give the terminal back to it later, gets 0, and the kernel would refuse that. So sbx makes that
 * call itself. No protection rests on this. */
static long set_foreground(struct sbx_job *job)
{
    pid_t group = -1;
    /* sbx's session has no number here either. */
    if (getsid(job->call.thread) != 0 ||
        sbx_caller_read(job, job->call.data, &group, sizeof group) != 0 || group != 0 ||
        !isatty(sbx_caller_file(job, job->call.paths[0].at)) ||
        write(job->broker->terminal_calls, &job->call.id, sizeof job->call.id) < 0)
        return SBX_LEAVE_TO_KERNEL;
    return ANSWERED_BY_INIT;
}

static long (*const handlers[])(struct sbx_job *) = {
    [SBX_CALL_OPEN] = sbx_serve_open,           [SBX_CALL_OPEN_HOW] = sbx_serve_open_how,
    [SBX_CALL_TRUNCATE] = sbx_serve_truncate,   [SBX_CALL_MAKE_FOLDER] = sbx_serve_make,
    [SBX_CALL_MAKE_NODE] = sbx_serve_make,      [SBX_CALL_SYMLINK] = sbx_serve_make,
    [SBX_CALL_LINK] = sbx_serve_link,           [SBX_CALL_RENAME] = sbx_serve_rename,
    [SBX_CALL_REMOVE] = sbx_serve_remove,       [SBX_CALL_BIND] = sbx_serve_bind,
    [SBX_CALL_CONNECT] = sbx_serve_connect,     [SBX_CALL_SOCKET_CALL] = sbx_serve_socket_call,
    [SBX_CALL_SET_FOREGROUND] = set_foreground,
};

void sbx_answer_call(const struct sbx_broker *broker, uint64_t id, long result)
{
    struct seccomp_notif_resp answer = {.id = id};
    if (result == SBX_LEAVE_TO_KERNEL)
        answer.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
    else if (result < 0)
        answer.error = (int32_t)result;
    else
        answer.val = result;
    ioctl(broker->listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
}

/* The broker's copy is closed before the caller goes on. Otherwise a program that it writes and
 * then runs would meet ETXTBSY, and a lock would outlast its close. */
static long give_descriptor(struct sbx_job *job)
{
    struct seccomp_notif_addfd gift = {.id = job->call.id,
                                       .srcfd = (uint32_t)job->descriptor,
                                       .newfd_flags = job->closes_on_exec ? O_CLOEXEC : 0};
    long number = ioctl(job->broker->listener, SECCOMP_IOCTL_NOTIF_ADDFD, &gift);
    if (number < 0 || (job->truncates && ftruncate(job->descriptor, 0) != 0))
        number = -errno;
    if (number == -EMFILE)
        sbx_unmake_file(job);
    close(job->descriptor);
    return number;
}

void sbx_serve(struct sbx_job *job, const struct seccomp_notif *notice)
{
    sbx_drafts_settle(job->broker);
    long result = sbx_call_decode(notice, &job->call) ? handlers[job->call.verb](job) : -ENOSYS;
    sbx_job_unlock(job);
    if (job->descriptor >= 0)
        result = give_descriptor(job);
    sbx_arena_free(job->arena);
    if (result == SBX_LEAVE_TO_KERNEL && job->must_finish)
        result = -EACCES;
    if (result != ANSWERED_BY_INIT)
        sbx_answer_call(job->broker, notice->id, result);
}
