/* Process 1 of the sandbox: makes the mounts, starts the command, passes signals on, and ends
 * every process when the command or sbx is gone. */
#include "sandbox/linux/confine.h"
#include "sandbox/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>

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
    sbx_lease_set((struct sbx_hold){.handle = launch->settings.record}, SBX_LEASE_MS);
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

static void run(struct sbx_arena *arena, int channel, const struct sbx_launch *launch,
                struct sbx_report *report)
{
    sigset_t child_ended;
    sigemptyset(&child_ended);
    sigaddset(&child_ended, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child_ended, NULL);
    int children = signalfd(-1, &child_ended, SFD_CLOEXEC);
    pid_t command = -1;
    struct sbx_hold record = {.handle = launch->settings.record};
    if (children < 0 || prctl(PR_SET_DUMPABLE, 0) != 0) {
        sbx_fail_native(&report->error, errno, "cannot prepare the sandbox's first process");
    } else if (sbx_namespaces_check(arena, launch, &report->error) &&
               sbx_mounts_apply(arena, launch, &report->error) &&
               sbx_mounts_check(launch, &report->error) &&
               start_command(arena, launch, &command, report)) {
        report->kind = SBX_REPORT_STARTED;
        sbx_channel_send(channel, report, sizeof *report);
        report->kind = SBX_REPORT_ENDED;
        report->value = serve(channel, children, command, record);
    }
}

int sbx_sandbox_internal(struct sbx_arena *arena, struct sbx_strings args)
{
    /* Anywhere but in a namespace of its own, kill(-1) would end all of the user's processes. */
    if (getpid() != 1 || args.count != 3 || !sbx_equal(args.items[0], "init")) {
        fputs("sbx internal runs only as the first process of a new PID namespace\n", stderr);
        return SBX_EXIT_REFUSED;
    }
    int channel = (int)strtol(args.items[1], NULL, 10),
        real_stderr = (int)strtol(args.items[2], NULL, 10);
    struct sbx_launch launch;
    if (dup2(real_stderr, STDERR_FILENO) < 0 || !sbx_launch_receive(arena, channel, &launch))
        return SBX_EXIT_REFUSED;
    prctl(PR_SET_NAME, "sbx"); /* or ps shows the number of the descriptor that it started from */
    struct sbx_report report = {.kind = SBX_REPORT_FAILED, .value = SBX_EXIT_REFUSED};
    run(arena, channel, &launch, &report);
    snprintf(report.check, sizeof report.check, "%s", report.error.check ? report.error.check : "");
    sbx_channel_send(channel, &report, sizeof report);
    return 0;
}
