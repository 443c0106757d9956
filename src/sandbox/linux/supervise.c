#include "sandbox/linux/supervise.h"

#include "base/system.h"
#include "sandbox/linux/channel.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define LONGEST_START_MS 60000
#define GRACE_MS 2000 /* between TERM and KILL */
#define LOOK_MS 1000  /* between looks at whether init is stopped */
#define NEVER UINT64_MAX

static int wait_ms(uint64_t deadline)
{
    uint64_t now = sbx_monotonic_ms();
    return deadline <= now ? 0 : deadline - now > INT_MAX ? INT_MAX : (int)(deadline - now);
}

static void give_order(int channel, unsigned char order)
{
    sbx_channel_send(channel, &order, sizeof order);
}

void sbx_supervisor_signal(struct sbx_supervisor *supervisor, int number)
{
    atomic_fetch_or(&supervisor->signals, UINT64_C(1) << (number - 1));
    eventfd_write(supervisor->bell, 1);
}

static bool take_signal(struct sbx_supervisor *supervisor, int number)
{
    uint64_t bit = UINT64_C(1) << (number - 1);
    return atomic_fetch_and(&supervisor->signals, ~bit) & bit;
}

/* The lowest one that waits, or 0. */
static int next_signal(struct sbx_supervisor *supervisor)
{
    int number = ffsll((long long)atomic_load(&supervisor->signals));
    return number && take_signal(supervisor, number) ? number : 0;
}

/* Two quick signals to the group can merge in init but not here. The second must not then pass
 * for one that was sent to sbx alone. */
static bool order_repeat(struct sbx_supervisor *supervisor, int group_signal)
{
    if (!group_signal || !take_signal(supervisor, group_signal))
        return false;
    give_order(supervisor->init.channel, (unsigned char)(group_signal | SBX_ORDER_REPEAT));
    return true;
}

/* TERM for all, then KILL for all, then KILL for init, which the command may have stalled. */
static bool escalate(struct sbx_init *init, int step, struct sbx_run_result *result)
{
    result->timed_out = true;
    result->exit_code = SBX_EXIT_TIMED_OUT;
    if (step == 0)
        give_order(init->channel, SBX_ORDER_TERMINATE_ALL);
    else if (step == 1)
        shutdown(init->channel, SHUT_WR);
    else
        sbx_init_end(init);
    return init->pid > 0;
}

static bool give_up_launch(bool is_timeout, struct sbx_run_result *result, struct sbx_error *err)
{
    result->timed_out = is_timeout;
    sbx_fail(err, "the command had not started in time");
    err->kind = is_timeout ? SBX_ERROR_STALLED : SBX_ERROR_OTHER;
    return sbx_advise(err, NULL, SBX_STALL_ADVICE);
}

/* Its command would wait for ever. Whoever stops the whole job continues init with sbx, so it
 * counts only if it is seen twice running. */
static bool stays_stopped(const struct sbx_init *init, int *sightings)
{
    siginfo_t state = {0};
    waitid(P_PID, (id_t)init->pid, &state, WSTOPPED | WNOHANG | WNOWAIT | __WALL);
    *sightings = state.si_pid ? *sightings + 1 : 0;
    return *sightings > 1;
}

static bool conclude(const struct sbx_report *report, struct sbx_run_result *result,
                     struct sbx_error *err)
{
    if (report->kind == SBX_REPORT_FAILED) {
        *err = report->error;
        return false;
    }
    result->signal = WIFSIGNALED(report->value) ? WTERMSIG(report->value) : 0;
    result->exit_code = result->signal ? 128 + result->signal : WEXITSTATUS(report->value);
    if (result->timed_out)
        result->exit_code = SBX_EXIT_TIMED_OUT;
    else
        result->left_running = report->left_running;
    return true;
}

bool sbx_supervise(struct sbx_supervisor *supervisor, struct sbx_run_result *result,
                   struct sbx_error *err)
{
    struct sbx_init *init = &supervisor->init;
    int escalations = 0, sightings = 0;
    struct pollfd events[] = {{.fd = init->channel, .events = POLLIN},
                              {.fd = supervisor->bell, .events = POLLIN}};
    uint64_t timeout =
        supervisor->timeout_ms ? supervisor->start_ms + supervisor->timeout_ms : NEVER;
    uint64_t deadline = MIN(timeout, supervisor->start_ms + LONGEST_START_MS);
    for (bool is_passing_signal = false;;) {
        if (result->started && wait_ms(deadline) == 0) {
            if (!escalate(init, escalations++, result))
                return true;
            deadline = sbx_monotonic_ms() + GRACE_MS;
        }
        int number = is_passing_signal ? 0 : next_signal(supervisor);
        if (number) {
            /* Init answers no order while a mount stalls it. */
            if (!result->started && number == SIGTERM)
                deadline = MIN(deadline, sbx_monotonic_ms() + GRACE_MS);
            give_order(init->channel, (unsigned char)number);
            is_passing_signal = true;
        }
        int ready =
            TEMP_FAILURE_RETRY(poll(events, SBX_COUNT(events), MIN(wait_ms(deadline), LOOK_MS)));
        if (ready < 0)
            return sbx_fail_native(err, errno, "cannot wait for the command");
        if (!ready && !result->timed_out && supervisor->has_broker &&
            stays_stopped(init, &sightings))
            return sbx_fail(err, "the sandbox's first process was stopped from outside");
        eventfd_t rings;
        if (events[1].revents && eventfd_read(supervisor->bell, &rings) == 0 &&
            !sbx_lookout_start_if_wanted(&supervisor->lookout, err))
            return false;
        if (!events[0].revents) {
            if (wait_ms(deadline) == 0 && !result->started)
                return give_up_launch(deadline == timeout, result, err);
            continue;
        }
        struct sbx_report report;
        if (!sbx_channel_receive(init->channel, &report, sizeof report))
            return sbx_fail(err, "the sandbox was killed from outside");
        switch (report.kind) {
        case SBX_REPORT_STARTED:
            result->started = true;
            deadline = timeout;
            break;
        case SBX_REPORT_SIGNALLED:
            is_passing_signal = order_repeat(supervisor, report.value);
            break;
        case SBX_REPORT_TERMINAL_RETURNED:
            sbx_tell(supervisor->events, SBX_EVENT_TERMINAL_RETURNED, NULL);
            give_order(init->channel, SBX_ORDER_TERMINAL_TAKEN);
            break;
        default:
            return conclude(&report, result, err);
        }
    }
}
