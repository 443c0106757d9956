/* Process 1 of the sandbox: makes the mounts, starts the command and the broker, passes signals on,
 * and ends every process when the command or sbx is gone. */
#include "sandbox/linux/init.h"

#include "base/linux/fd.h"
#include "sandbox/linux/broker/broker.h"
#include "sandbox/linux/channel.h"
#include "sandbox/linux/confine.h"
#include "sandbox/linux/inheritance.h"
#include "sandbox/linux/network/listeners.h"
#include "sandbox/linux/network/stub.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHILD_STACK_SIZE (256 << 10)

/* Whether this blocked signal was pending. It no longer is. */
static bool take_signal(int number)
{
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, number);
    return sigtimedwait(&one, NULL, &(struct timespec){0}) == number;
}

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
    bool went_to_group = take_signal(number) || (order & SBX_ORDER_REPEAT);
    if (!went_to_group || getpgid(command) != getpgrp())
        kill(command, number);
    struct sbx_report report = {.kind = SBX_REPORT_SIGNALLED, .value = went_to_group ? number : 0};
    sbx_channel_send(channel, &report, sizeof report);
}

/* True once the command is among the reaped. */
static bool reap(pid_t command, int *command_status)
{
    bool has_ended = false;
    int status;
    for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG | __WALL)) > 0;) {
        if (ended == command) {
            *command_status = status;
            has_ended = true;
        }
    }
    return has_ended;
}

/* Returns how many processes besides the command were still running. */
static size_t kill_all(pid_t command, int *command_status)
{
    size_t killed = 0;
    int status;
    kill(-1, SIGKILL);
    for (pid_t ended; (ended = waitpid(-1, &status, __WALL)) > 0;) {
        if (ended == command)
            *command_status = status;
        else
            killed += WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
    }
    return killed;
}

struct command {
    pid_t pid;
    int listener;
    int terminal_calls[2];     /* a pipe */
    struct sbx_broker *broker; /* or NULL */
};

static int stub_socket(const struct sbx_launch *launch)
{
    return launch->network.stub ? sbx_stub_socket(launch->network.stub) : -1;
}

/* The sweep of a killed run takes nothing that was made after its lease. */
static void serve(int channel, int children, struct command command,
                  const struct sbx_launch *launch, struct sbx_report *end)
{
    struct pollfd events[] = {{.fd = channel, .events = POLLIN},
                              {.fd = children, .events = POLLIN},
                              {.fd = command.terminal_calls[0], .events = POLLIN},
                              {.fd = stub_socket(launch), .events = POLLIN},
                              {.fd = launch->network.hatch, .events = POLLIN}};
    struct sbx_hold record = launch->record;
    uint64_t call = 0;
    /* The C library's own signals cannot be blocked, and must not hold off the renewal. */
    while (poll(events, SBX_COUNT(events), SBX_LEASE_RENEWAL_MS) >= 0 || errno == EINTR) {
        sbx_lease_set(record, SBX_LEASE_MS);
        struct signalfd_siginfo notice;
        unsigned char order;
        if (events[1].revents && read(children, &notice, sizeof notice) > 0 &&
            reap(command.pid, &end->value))
            break;
        if (events[2].revents && read(command.terminal_calls[0], &call, sizeof call) > 0) {
            const struct sbx_report report = {.kind = SBX_REPORT_TERMINAL_RETURNED};
            sbx_channel_send(channel, &report, sizeof report);
            events[2].fd = -1; /* one at a time */
        }
        if (events[3].revents)
            sbx_stub_serve(launch->network.stub);
        if (events[4].revents && !sbx_inner_socket_give(launch->network.hatch))
            events[4].fd = -1;
        if (!events[0].revents)
            continue;
        if (!sbx_channel_receive(channel, &order, sizeof order))
            break;
        if (order == SBX_ORDER_TERMINAL_TAKEN) {
            sbx_broker_answer(command.broker, call);
            events[2].fd = command.terminal_calls[0];
        } else {
            obey(channel, command.pid, order);
        }
    }
    end->left_running = kill_all(command.pid, &end->value);
    if (command.broker)
        sbx_broker_finish(command.broker);
    sbx_lease_set(record, 0);
}

struct start {
    struct sbx_arena *arena;
    const struct sbx_launch *launch;
    struct command *command;
    struct sbx_error *err;
    bool has_failed;
};

static int become_command(void *argument)
{
    struct start *start = argument;
    unsigned own_threads = 1 + (start->launch->plan.has_broker ? SBX_BROKER_THREADS : 0);
    if (sbx_command_confine(start->arena, start->launch, start->err) &&
        sbx_quota_enter(&start->launch->quota, own_threads, start->err) &&
        (start->launch->plan.has_broker
             ? sbx_broker_listen(start->arena, start->launch, &start->command->listener, start->err)
             : sbx_filter_load(start->launch->refusals, start->err)))
        sbx_command_execute(start->arena, start->launch, start->err);
    start->has_failed = true;
    return EXIT_FAILURE;
}

static bool start_command(struct sbx_arena *arena, const struct sbx_launch *launch,
                          struct command *command, struct sbx_error *err)
{
    sbx_lease_set(launch->record, SBX_LEASE_MS);
    /* What came before the command existed has not reached it. */
    sigset_t forwarded = sbx_forwarded_signals();
    while (sigtimedwait(&forwarded, NULL, &(struct timespec){0}) > 0)
        continue;

    /* As in posix_spawn, the child borrows this memory and these descriptors until its exec, while
     * init stands still. execvp may copy the arguments onto the stack. */
    struct start start = {arena, launch, command, err};
    size_t size = CHILD_STACK_SIZE + 16 * launch->command.count;
    char *stack = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int flags = CLONE_VM | CLONE_FILES | CLONE_VFORK | SIGCHLD;
    char **own_variables = environ;
    if (stack != MAP_FAILED)
        command->pid = clone(become_command, stack + size, flags, &start);
    environ = own_variables;
    return command->pid < 0 ? sbx_fail_native(err, errno, "cannot start a process")
                            : !start.has_failed;
}

static bool make_broker(const struct sbx_launch *launch, struct command *command,
                        struct sbx_error *err)
{
    if (!launch->plan.has_broker)
        return true;
    if (pipe2(command->terminal_calls, O_CLOEXEC) != 0)
        return sbx_fail_native(err, errno, "cannot start the broker");
    command->broker = sbx_broker_make(launch, command->terminal_calls[1], err);
    return command->broker;
}

static bool bound_privileges(bool is_root, struct sbx_error *err)
{
    sbx_capabilities_bound(is_root);
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 ||
           sbx_fail_native(err, errno, "cannot set no_new_privs");
}

static bool await_read_rules(int channel, struct sbx_error *err)
{
    unsigned char order;
    return (sbx_channel_receive(channel, &order, sizeof order) && order == SBX_ORDER_START) ||
           sbx_fail_native(err, ECANCELED, "sbx gave no order to start");
}

static bool furnish_network(void *argument)
{
    struct sbx_launch *launch = argument;
    const struct sbx_policy *policy = launch->plan.policy;
    if (launch->plan.has_broker &&
        !(launch->network.stub = sbx_stub_make(policy->openings.hosts, launch->denials)))
        return false;
    return launch->network.hatch < 0 ||
           sbx_listeners_send(launch->network.hatch, &policy->openings);
}

/* Init has sbx's memory, with the secrets that the command must not get. It stays dumpable only
 * until its id maps are written. */
static bool prepare(struct sbx_arena *arena, int channel, struct sbx_launch *launch,
                    struct sbx_error *err)
{
    struct sbx_network_maker *network = sbx_alloc(arena, 1, sizeof *network);
    *network = (struct sbx_network_maker){furnish_network, launch, launch->network.hatch};
    sbx_forget_command_line(arena, launch);
    bool is_mounted = sbx_take_streams(launch->settings.streams, err) &&
                      sbx_namespaces_enter(arena, &launch->namespaces, network, err) &&
                      ((prctl(PR_SET_DUMPABLE, 0) == 0 && chdir("/") == 0) ||
                       sbx_fail_native(err, errno, "cannot prepare the sandbox's first process")) &&
                      sbx_mounts_apply(arena, launch, err) && sbx_mounts_check(launch, err);
    if (!is_mounted)
        return false;
    bool is_broker = launch->plan.has_broker; /* with the rights that the command has otherwise */
    /* A failure of the namespaces is the one to report, since sbx_init_try gives no order. */
    bool is_confined = bound_privileges(launch->settings.is_root, err) &&
                       await_read_rules(channel, err) &&
                       (!is_broker || sbx_landlock_apply(arena, launch, err));
    return sbx_namespaces_complete(arena, &launch->namespaces, network, err) && is_confined &&
           (!is_broker || sbx_capabilities_drop(launch->settings.is_root, true, err));
}

/* While the command loads. It cannot reach init before the broker starts. */
static bool settle_in(struct sbx_arena *arena, int channel, const struct sbx_launch *launch,
                      struct command command, struct sbx_error *err)
{
    const struct sbx_report report = {.kind = SBX_REPORT_STARTED};
    const int own[] = {channel, command.terminal_calls[0], command.terminal_calls[1],
                       stub_socket(launch), launch->network.hatch};
    sbx_channel_send(channel, &report, sizeof report);
    sbx_drop_callers_pipes(arena, own, SBX_COUNT(own));
    if (!sbx_filter_load(launch->refusals, err))
        return false;
    if (command.broker)
        sbx_broker_start(command.broker, command.listener);
    return true;
}

/* Every signal is blocked, so init outlives a Ctrl+C that the command handles. */
static void run(struct sbx_arena *arena, int channel, struct sbx_launch launch)
{
    struct sbx_report report = {.kind = SBX_REPORT_FAILED};
    sigset_t child_ended;
    sigemptyset(&child_ended);
    sigaddset(&child_ended, SIGCHLD);
    sbx_drop_handlers();
    int children = signalfd(-1, &child_ended, SFD_CLOEXEC);
    struct command command = {-1, -1, {-1, -1}};
    if (children < 0) {
        sbx_fail_native(&report.error, errno, "cannot wait for the command");
    } else if (prepare(arena, channel, &launch, &report.error) &&
               make_broker(&launch, &command, &report.error) &&
               start_command(arena, &launch, &command, &report.error) &&
               settle_in(arena, channel, &launch, command, &report.error)) {
        report.kind = SBX_REPORT_ENDED;
        serve(channel, children, command, &launch, &report);
    }
    sbx_channel_send(channel, &report, sizeof report);
    _exit(0); /* the broker's threads use this frame */
}

bool sbx_init_start(struct sbx_arena *arena, const struct sbx_launch *launch, struct sbx_init *init,
                    struct sbx_error *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return sbx_fail_native(err, errno, "cannot make a channel to the sandbox");
    init->channel = sbx_fd_keep(arena, ends[0]);
    sigset_t all, callers;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &callers);
    bool has_forked = sbx_namespaces_fork(&launch->namespaces, &init->pid, err);
    if (has_forked && init->pid == 0) {
        close(ends[0]);
        run(arena, ends[1], *launch);
    }
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
    close(ends[1]);
    return has_forked;
}

void sbx_init_end(struct sbx_init *init)
{
    if (init->pid <= 0)
        return;
    kill(init->pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(init->pid, NULL, __WALL));
    init->pid = 0;
}

bool sbx_init_try(struct sbx_arena *arena, struct sbx_error *err)
{
    struct sbx_launch launch = {.settings = {.is_root = geteuid() == 0, .streams = {0, 1, 2}},
                                .network = {-1}};
    struct sbx_init init;
    struct sbx_report report;
    if (!sbx_namespaces_choose(arena, false, &launch.namespaces, err) ||
        !sbx_init_start(arena, &launch, &init, err))
        return false;
    shutdown(init.channel, SHUT_WR);
    bool has_reported = sbx_channel_receive(init.channel, &report, sizeof report);
    sbx_init_end(&init);
    if (!has_reported)
        return sbx_fail(err, "the sandbox was killed from outside");
    *err = report.error;
    return err->code == ECANCELED;
}
