#include "sandbox/linux/supervise.h"

#include "base/linux/fd.h"
#include "base/system.h"
#include "sandbox/linux/channel.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define LONGEST_START_MS 60000
#define GRACE_MS 2000 /* between TERM and KILL */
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

/* Two quick signals to the group can merge in init but not here. The second must not then pass
 * for one that was sent to sbx alone. */
static bool order_repeat(int channel, int group_signal)
{
    if (!group_signal || !sbx_signal_take(group_signal))
        return false;
    give_order(channel, (unsigned char)(group_signal | SBX_ORDER_REPEAT));
    return true;
}

/* Returns the next deadline. */
static uint64_t handle_deadline(const struct sbx_init *init, struct sbx_run_result *result)
{
    if (!result->timed_out) {
        result->timed_out = true;
        give_order(init->channel, SBX_ORDER_TERMINATE_ALL);
        return sbx_monotonic_ms() + GRACE_MS;
    }
    shutdown(init->channel, SHUT_WR);
    return NEVER;
}

static bool give_up_launch(bool is_timeout, struct sbx_run_result *result, struct sbx_error *err)
{
    result->timed_out = is_timeout;
    result->exit_code = is_timeout ? SBX_EXIT_TIMED_OUT : SBX_EXIT_REFUSED;
    sbx_fail(err, "the command had not started in time");
    return sbx_advise(err, NULL, SBX_STALL_ADVICE);
}

static bool conclude(const struct sbx_report *report, struct sbx_run_result *result,
                     struct sbx_error *err)
{
    if (report->kind == SBX_REPORT_FAILED) {
        result->exit_code = (uint32_t)report->value;
        *err = report->error;
        return false;
    }
    result->signal = WIFSIGNALED(report->value) ? WTERMSIG(report->value) : 0;
    result->exit_code = result->signal ? 128 + result->signal : WEXITSTATUS(report->value);
    if (result->timed_out)
        result->exit_code = SBX_EXIT_TIMED_OUT;
    return true;
}

bool sbx_supervise(struct sbx_arena *arena, const struct sbx_init *init, uint64_t timeout_ms,
                   struct sbx_run_result *result, struct sbx_error *err)
{
    sigset_t forwarded = sbx_forwarded_signals();
    int signals = sbx_fd_keep(arena, signalfd(-1, &forwarded, SFD_CLOEXEC));
    struct pollfd events[] = {{.fd = init->channel, .events = POLLIN},
                              {.fd = signals, .events = POLLIN}};
    uint64_t now = sbx_monotonic_ms(), timeout = timeout_ms ? now + timeout_ms : NEVER;
    for (uint64_t deadline = MIN(timeout, now + LONGEST_START_MS);;) {
        if (signals < 0 ||
            TEMP_FAILURE_RETRY(poll(events, SBX_COUNT(events), wait_ms(deadline))) < 0)
            return sbx_fail_native(err, errno, "cannot wait for the command");
        struct signalfd_siginfo notice;
        if (events[1].revents && read(signals, &notice, sizeof notice) > 0) {
            /* Init answers no order while a mount stalls it. */
            if (!result->started && notice.ssi_signo == SIGTERM)
                deadline = MIN(deadline, sbx_monotonic_ms() + GRACE_MS);
            give_order(init->channel, (unsigned char)notice.ssi_signo);
            events[1].fd = -1; /* one at a time */
        }
        if (!events[0].revents) {
            if (wait_ms(deadline) == 0 && !result->started)
                return give_up_launch(deadline == timeout, result, err);
            if (wait_ms(deadline) == 0)
                deadline = handle_deadline(init, result);
            continue;
        }
        struct sbx_report report;
        if (!sbx_channel_receive(init->channel, &report, sizeof report))
            return sbx_fail(err, "the sandbox was killed from outside");
        if (report.kind == SBX_REPORT_STARTED) {
            result->started = true;
            deadline = timeout;
        } else if (report.kind != SBX_REPORT_SIGNALLED) {
            return conclude(&report, result, err);
        } else if (!order_repeat(init->channel, report.value)) {
            events[1].fd = signals;
        }
    }
}
