/* Process 1 of the sandbox: makes the mounts, starts the command, passes signals on, and ends
 * every process when the command or sbx is gone. */
#include "sandbox/linux/init.h"

#include "base/linux/fd.h"
#include "sandbox/linux/channel.h"
#include "sandbox/linux/confine.h"
#include "sandbox/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHILD_STACK_SIZE (256 << 10)

/* sbx, init and the command share a process group. So a signal that init has too went to the
 * whole group, as Ctrl+C does, and the command has it already. */
static void obey(int channel, pid_t command, int order)
{
    if (order == SBX_ORDER_TERMINATE_ALL) {
        kill(-1, SIGTERM);
        kill(-1, SIGCONT);
        return;
    }
    int number = order & ~SBX_ORDER_REPEAT;
    bool went_to_group = sbx_signal_take(number) || (order & SBX_ORDER_REPEAT);
    if (!went_to_group || getpgid(command) != getpgrp())
        kill(command, number);
    struct sbx_report report = {.kind = SBX_REPORT_SIGNALLED, .value = went_to_group ? number : 0};
    sbx_channel_send(channel, &report, sizeof report);
}

/* True once the command is among the reaped. */
static bool reap(pid_t command, int flags, int *command_status)
{
    bool has_ended = false;
    int status;
    for (pid_t ended; (ended = waitpid(-1, &status, flags | __WALL)) > 0;) {
        if (ended == command) {
            *command_status = status;
            has_ended = true;
        }
    }
    return has_ended;
}

/* The sweep of a killed run takes nothing that was made after its lease. */
static int serve(int channel, int children, pid_t command, struct sbx_hold record)
{
    struct pollfd events[] = {{.fd = channel, .events = POLLIN},
                              {.fd = children, .events = POLLIN}};
    int status = 0;
    while (TEMP_FAILURE_RETRY(poll(events, SBX_COUNT(events), SBX_LEASE_RENEWAL_MS)) >= 0) {
        sbx_lease_set(record, SBX_LEASE_MS);
        struct signalfd_siginfo notice;
        unsigned char order;
        if (events[1].revents && read(children, &notice, sizeof notice) > 0 &&
            reap(command, WNOHANG, &status))
            break;
        if (events[0].revents) {
            if (!sbx_channel_receive(channel, &order, sizeof order))
                break;
            obey(channel, command, order);
        }
    }
    kill(-1, SIGKILL);
    reap(command, 0, &status);
    sbx_lease_set(record, 0);
    return status;
}

struct start {
    struct sbx_arena *arena;
    const struct sbx_launch *launch;
    struct sbx_report *report;
    bool has_failed;
};

static int become_command(void *argument)
{
    struct start *start = argument;
    start->report->value = sbx_command_start(start->arena, start->launch, &start->report->error);
    start->has_failed = true;
    return start->report->value;
}

/* On failure, *report says why. */
static bool start_command(struct sbx_arena *arena, const struct sbx_launch *launch, pid_t *command,
                          struct sbx_report *report)
{
    sbx_lease_set(launch->record, SBX_LEASE_MS);
    /* What came before the command existed has not reached it. */
    sigset_t forwarded = sbx_forwarded_signals();
    while (sigtimedwait(&forwarded, NULL, &(struct timespec){0}) > 0)
        continue;

    /* As in posix_spawn, the child borrows this memory until its exec, while init stands still.
     * execvp may copy the arguments onto the stack. */
    struct start start = {arena, launch, report};
    size_t size = CHILD_STACK_SIZE + 16 * launch->command.count;
    char *stack = sbx_alloc(arena, size, 1);
    *command = clone(become_command, stack + size, CLONE_VM | CLONE_VFORK | SIGCHLD, &start);
    return *command < 0 ? sbx_fail_native(&report->error, errno, "cannot start a process")
                        : !start.has_failed;
}

static struct sbx_strings copy_all(struct sbx_arena *arena, struct sbx_strings texts)
{
    struct sbx_strings copies = {0};
    for (size_t i = 0; i < texts.count; i++)
        sbx_strings_add(arena, &copies, sbx_copy(arena, texts.items[i]));
    return copies;
}

/* Anyone may read a command line, and `pgrep -f` inside would take sbx's for the command's. The
 * kernel lays the arguments and the variables out in one run of bytes, up to the program's path. */
static void forget_command_line(struct sbx_arena *arena, struct sbx_launch *launch)
{
    launch->command = copy_all(arena, launch->command);
    launch->env = copy_all(arena, launch->env);
    char *start = program_invocation_name, *end = (char *)getauxval(AT_EXECFN);
    if (end > start + sizeof "sbx") {
        memset(start, 0, (size_t)(end - start));
        memcpy(start, "sbx", sizeof "sbx");
    }
}

/* Init has sbx's memory, with the secrets that the command must not get. It stays dumpable only
 * until its id maps are written. */
static bool prepare(struct sbx_arena *arena, int channel, struct sbx_launch *launch,
                    struct sbx_error *err)
{
    forget_command_line(arena, launch);
    return sbx_namespaces_enter(arena, &launch->namespaces, err) &&
           ((prctl(PR_SET_DUMPABLE, 0) == 0 && chdir("/") == 0) ||
            sbx_fail_native(err, errno, "cannot prepare the sandbox's first process")) &&
           sbx_mounts_apply(arena, launch, err) && sbx_mounts_check(launch, err) &&
           (sbx_channel_receive_buffer(arena, channel, &launch->filter) ||
            sbx_fail_native(err, ECANCELED, "sbx sent no filter"));
}

static void run(struct sbx_arena *arena, int channel, struct sbx_launch launch)
{
    struct sbx_report report = {.kind = SBX_REPORT_FAILED, .value = SBX_EXIT_REFUSED};
    sigset_t child_ended;
    sigemptyset(&child_ended);
    sigaddset(&child_ended, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child_ended, NULL);
    int children = signalfd(-1, &child_ended, SFD_CLOEXEC);
    pid_t command = -1;
    if (children < 0) {
        sbx_fail_native(&report.error, errno, "cannot wait for the command");
    } else if (prepare(arena, channel, &launch, &report.error) &&
               start_command(arena, &launch, &command, &report)) {
        report.kind = SBX_REPORT_STARTED;
        sbx_channel_send(channel, &report, sizeof report);
        report.kind = SBX_REPORT_ENDED;
        report.value = serve(channel, children, command, launch.record);
    }
    sbx_channel_send(channel, &report, sizeof report);
}

bool sbx_init_start(struct sbx_arena *arena, const struct sbx_launch *launch, struct sbx_init *init,
                    struct sbx_error *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return sbx_fail_native(err, errno, "cannot make a channel to the sandbox");
    init->channel = sbx_fd_keep(arena, ends[0]);
    bool has_forked = sbx_namespaces_fork(&launch->namespaces, &init->pid, err);
    if (has_forked && init->pid == 0) {
        close(ends[0]);
        run(arena, ends[1], *launch);
        _exit(0);
    }
    close(ends[1]);
    return has_forked;
}

bool sbx_init_try(struct sbx_arena *arena, struct sbx_error *err)
{
    struct sbx_launch launch = {.settings.is_root = geteuid() == 0};
    struct sbx_init init;
    struct sbx_report report;
    if (!sbx_namespaces_choose(arena, false, &launch.namespaces, err) ||
        !sbx_init_start(arena, &launch, &init, err))
        return false;
    shutdown(init.channel, SHUT_WR);
    bool has_reported = sbx_channel_receive(init.channel, &report, sizeof report);
    TEMP_FAILURE_RETRY(waitpid(init.pid, NULL, 0));
    if (!has_reported)
        return sbx_fail(err, "the sandbox was killed from outside");
    *err = report.error;
    return err->code == ECANCELED;
}
