#include "base/environment.h"
#include "base/path.h"
#include "base/system.h"
#include "base/watchdog.h"
#include "cli/commands.h"
#include "cli/denial_report.h"
#include "cli/learn_file.h"
#include "cli/left_behind.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/process.h"
#include "cli/status_file.h"
#include "sandbox/agent_folder.h"
#include "sandbox/logins.h"
#include "sweep/runs.h"

#include <stdlib.h>
#include <string.h>

#define LONGEST_TIMEOUT_SECONDS 4000000.0 /* what a 32-bit wait in milliseconds holds */
#define MOST_TRIES 20                     /* of a launch whose paths change under it */
#define MOST_LISTED 10                    /* of what a sweep took; the status file has all */
#define LOGIN_PERIOD_MS 1000

struct run_options {
    struct sbx_policy_flags policy;
    struct sbx_strings command;
    const char *timeout;
    const char *status_file;
    const char *learn;
    bool quiet;
    bool no_renewal;
    bool dry_run;
};

static enum sbx_parse_result parse(struct sbx_arena *arena, struct sbx_strings args,
                                   struct run_options *chosen, struct sbx_error *err)
{
    const struct sbx_option options[] = {
        {"--timeout", "SECONDS", "end the command after this long, and exit 124",
         .value = &chosen->timeout},
        {"--status-file", "FILE", "write how the run ended, as JSON",
         .value = &chosen->status_file},
        {"--quiet", NULL, "do not say at the end what was refused", .flag = &chosen->quiet},
        {"--learn", "FILE", "write what would allow the refusals, as a profile to read",
         .value = &chosen->learn},
        {"--no-renewal", NULL, "do not renew an agent's login for the host",
         .flag = &chosen->no_renewal},
        {"--dry-run", NULL, "print the resolved policy as JSON, and run nothing",
         .flag = &chosen->dry_run},
    };
    const struct sbx_syntax syntax = {
        .name = "run",
        .usage = "[POLICY] [OPTIONS] -- COMMAND...",
        .about = "Runs a command that can write only in the workspace, never in .git, and has no\n"
                 "credentials and no network. Exits with the command's code, or 124 (timed out),\n"
                 "125 (sbx failed or refused), 126 (cannot be executed) or 127 (not found).",
        .example = "sbx run --write ../build --timeout 600 -- make test",
        .options = options,
        .option_count = SBX_COUNT(options),
        .policy = &chosen->policy,
        .command = &chosen->command,
    };
    return sbx_options_parse(arena, &syntax, args, err);
}

static bool parse_timeout(const char *text, uint64_t *timeout_ms, struct sbx_error *err)
{
    if (!text)
        return true;
    char *end;
    double seconds = strtod(text, &end);
    if (*end || !(seconds >= 0.001 && seconds <= LONGEST_TIMEOUT_SECONDS))
        return sbx_fail(err, "--timeout needs a number of seconds from 0.001 to %.0f, not %s",
                        LONGEST_TIMEOUT_SECONDS, text);
    *timeout_ms = (uint64_t)(seconds * 1000);
    return true;
}

static bool print_policy(struct sbx_arena *arena, struct sbx_policy *policy, struct sbx_error *err)
{
    struct sbx_strings backend_env = {0};
    if (!sbx_run_preview(arena, policy, sbx_policy_environment(arena, policy), &backend_env, err))
        return false;
    sbx_environment_merge(arena, &policy->env, backend_env);
    sbx_print_json(sbx_json_keep(arena, sbx_policy_to_json(policy)));
    return true;
}

static void print_sweep(struct sbx_arena *arena, const struct sbx_sweep_report *report,
                        struct sbx_sweep_report since)
{
    size_t count = report->count - since.count;
    for (size_t i = 0; i < count && i < MOST_LISTED; i++) {
        struct sbx_quarantined taken = report->items[since.count + i];
        sbx_print_warning(sbx_format(arena, "renamed %s to %s: %s", taken.path,
                                     sbx_path_name(taken.renamed), taken.reason));
    }
    if (count > MOST_LISTED)
        sbx_print_warning(
            sbx_format(arena, "renamed %zu more to *" SBX_QUARANTINE_SUFFIX, count - MOST_LISTED));
    for (size_t i = since.failures.count; i < report->failures.count; i++)
        sbx_print_warning(report->failures.items[i]);
}

static void sweep_killed_runs(struct sbx_arena *arena, struct sbx_sweep_report *report)
{
    struct sbx_sweep_report before = *report;
    sbx_sweep_killed_runs(arena, report);
    print_sweep(arena, report, before);
}

struct attempt {
    struct sbx_arena *arena;
    struct sbx_policy policy;
    struct sbx_swept_run swept;
    struct sbx_tie_log ties;
};

static struct sbx_hold begin(void *context, bool has_broker)
{
    struct attempt *attempt = context;
    struct sbx_policy swept =
        has_broker ? *sbx_policy_brokered(attempt->arena, &attempt->policy) : attempt->policy;
    struct sbx_error why;
    if (has_broker)
        swept.watch.absent = swept.watch.file_placeholders = (struct sbx_strings){0};
    if (!sbx_swept_run_begin(attempt->arena, &swept, has_broker, &attempt->ties, &attempt->swept,
                             &why))
        sbx_print_warning(sbx_format(
            attempt->arena, "if sbx is killed, nothing will sweep this run: %s", why.message));
    return attempt->swept.record;
}

static void on_event(void *context, struct sbx_event event)
{
    (void)context;
    if (event.kind == SBX_EVENT_WARNING)
        sbx_print_warning(event.text);
    else if (event.kind == SBX_EVENT_PROGRESS)
        sbx_print_progress(event.text);
    else
        sbx_process_take_terminal();
}

static void share_logins(void *logins)
{
    struct sbx_error ignored; /* the next turn tries again, and a launch tells */
    sbx_logins_share(logins, &ignored);
}

static bool wait_sharing_logins(struct sbx_run *run, struct sbx_logins *logins,
                                struct sbx_run_result *result, struct sbx_error *err)
{
    struct sbx_arena sharing = {0};
    struct sbx_watchdog timer = {share_logins, logins, LOGIN_PERIOD_MS, .repeats = true};
    struct sbx_error why;
    if (logins->agents.count && !sbx_watchdog_start(&sharing, timer, &why))
        sbx_print_warning(why.message);
    bool has_ended = sbx_run_wait(run, result, err);
    sbx_arena_free(&sharing);
    return has_ended;
}

static bool run_command(struct sbx_arena *arena, struct sbx_run_request *request, bool renews,
                        struct sbx_run_status *status, struct sbx_error *err)
{
    struct sbx_run_result *result = &status->result;
    struct sbx_logins *logins =
        sbx_logins_begin(arena, request->policy->agents, renews, sbx_process_hold_signals);
    if (!sbx_agents_prepare(logins->agents, request->policy->workspace, err) ||
        !sbx_logins_share(logins, err))
        return false;
    sbx_process_lend(request);
    struct sbx_run *run = sbx_run_start(request, err);
    if (!run)
        return false;
    bool has_ended =
        sbx_process_forward_to(run, err) && wait_sharing_logins(run, logins, result, err);
    sbx_process_take_back(request, result->started);
    if (result->started)
        status->denials = sbx_run_denials(arena, run);
    sbx_run_close(run);
    struct sbx_strings remarks = sbx_logins_review(arena, logins);
    for (size_t i = 0; i < remarks.count; i++)
        sbx_print_warning(remarks.items[i]);
    return has_ended;
}

static bool run_and_sweep(struct attempt *attempt, const struct run_options *options,
                          uint64_t timeout_ms, struct sbx_run_status *status, struct sbx_error *err)
{
    struct sbx_arena *arena = attempt->arena;
    struct sbx_run_request request = {
        .policy = &attempt->policy,
        .command = options->command,
        .env = sbx_policy_environment(arena, &attempt->policy),
        .timeout_ms = timeout_ms,
        .events = {on_event, attempt},
        .begin = begin,
        .ties = &attempt->ties,
        .observes_reads = options->learn != NULL,
    };
    const struct sbx_checkouts *checkouts = sbx_checkouts_note(arena, &attempt->policy);
    bool has_run = run_command(arena, &request, !options->no_renewal, status, err);
    struct sbx_sweep_report before = status->sweep;
    bool is_swept = sbx_swept_run_end(arena, &attempt->swept, &status->sweep);
    /* One whose last processes were still ending at the launch. */
    if (is_swept)
        sbx_sweep_killed_runs(arena, &status->sweep);
    print_sweep(arena, &status->sweep, before);
    if (!has_run)
        return false;
    if (is_swept) {
        status->keeps_exit_code =
            !sbx_check_left_behind(arena, &attempt->policy, checkouts, status->denials, err);
        return !status->keeps_exit_code;
    }
    sbx_fail(err, "the command left something that the host could run, and it is still there");
    return sbx_advise(err, NULL, "Remove what the warnings name before you use the workspace.");
}

static void end_stalled_launch(void *options)
{
    struct sbx_arena arena = {0};
    struct sbx_error stall = {.message = "the command had not started in time",
                              .fix = SBX_STALL_ADVICE},
                     ignored;
    const struct sbx_run_status status = {
        .result = {.timed_out = true, .exit_code = SBX_EXIT_TIMED_OUT}, .failure = &stall};
    const char *status_file = ((const struct run_options *)options)->policy.status_file;
    sbx_print_error(&stall, SBX_EXIT_TIMED_OUT);
    if (status_file)
        sbx_status_save(&arena, status_file, &status, &ignored);
    _Exit(SBX_EXIT_TIMED_OUT);
}

/* Looking at the roots has no bound of its own. Takes the time that it needed from *timeout_ms. */
static bool resolve(struct attempt *attempt, const struct run_options *options,
                    uint64_t *timeout_ms, struct sbx_sweep_report *sweep, struct sbx_error *err)
{
    struct sbx_arena watching = {0};
    struct sbx_watchdog timer = {end_stalled_launch, (void *)options, *timeout_ms};
    uint64_t start = sbx_monotonic_ms();
    if (*timeout_ms && !sbx_watchdog_start(&watching, timer, err))
        return false;
    if (!options->dry_run) {
        attempt->ties = sbx_tie_log_join(attempt->arena, false);
        sweep_killed_runs(attempt->arena, sweep);
    }
    bool is_resolved = sbx_policy_resolve(attempt->arena, &options->policy, &attempt->policy, err);
    sbx_arena_free(&watching);
    uint64_t spent = sbx_monotonic_ms() - start;
    if (*timeout_ms)
        *timeout_ms = spent < *timeout_ms ? *timeout_ms - spent : 1;
    return is_resolved;
}

static bool report(struct sbx_arena *arena, const struct run_options *options,
                   const struct sbx_policy *policy, struct sbx_run_status *status,
                   struct sbx_error *err)
{
    if (options->status_file || options->learn ||
        (!options->quiet && sbx_denials_matter(policy, status)))
        status->refusals = sbx_refusals_word(arena, &options->policy, policy, status->denials);
    if (!options->quiet)
        sbx_print_denial_report(arena, policy, options->command, status);
    return !options->learn || sbx_learn_save(arena, options->policy.learn_file, status, err);
}

static bool run(struct sbx_arena *arena, const struct run_options *options,
                struct sbx_run_status *status, struct sbx_error *err)
{
    uint64_t timeout_ms = 0;
    if (!options->command.count && !options->dry_run) {
        sbx_fail(err, "no command to run");
        return sbx_advise(err, NULL, "Put it after --, as in: sbx run -- make test");
    }
    if (!parse_timeout(options->timeout, &timeout_ms, err))
        return false;
    if (!options->dry_run)
        sbx_process_warm_up(arena);
    for (int tries = 1;; tries++) {
        struct attempt attempt = {arena};
        status->result = (struct sbx_run_result){0};
        if (!resolve(&attempt, options, &timeout_ms, &status->sweep, err) ||
            !sbx_learn_check(arena, &options->policy, &attempt.policy, err))
            return false;
        for (size_t i = 0; tries == 1 && i < attempt.policy.warnings.count; i++)
            sbx_print_warning(attempt.policy.warnings.items[i]);
        if (options->dry_run)
            return print_policy(arena, &attempt.policy, err);
        bool has_run = run_and_sweep(&attempt, options, timeout_ms, status, err);
        if (status->result.started)
            return report(arena, options, &attempt.policy, status, err) && has_run;
        if (err->kind != SBX_ERROR_LOST_RACE || tries == MOST_TRIES)
            return false;
    }
}

int sbx_command_run(struct sbx_arena *arena, struct sbx_strings args)
{
    struct run_options options = {0};
    struct sbx_error err;
    enum sbx_parse_result parsed = parse(arena, args, &options, &err);
    if (parsed == SBX_PARSED_HELP)
        return SBX_EXIT_FINE;

    const char **status_file = &options.policy.status_file;
    if (options.status_file && !options.dry_run &&
        !sbx_status_claim(arena, options.status_file, &options.policy, status_file, &err))
        return sbx_print_error(&err, SBX_EXIT_REFUSED);

    struct sbx_run_status status = {0};
    uint32_t *exit_code = &status.result.exit_code;
    bool learns = options.learn && !options.dry_run;
    if (parsed != SBX_PARSED ||
        (learns && !sbx_learn_claim(arena, options.learn, &options.policy, &err)) ||
        !run(arena, &options, &status, &err)) {
        if (!status.keeps_exit_code)
            *exit_code = sbx_failure_exit_code(&err);
        status.failure = &err;
        sbx_print_error(&err, SBX_EXIT_REFUSED);
    }
    if (*status_file && !sbx_status_save(arena, *status_file, &status, &err))
        return sbx_print_error(&err, SBX_EXIT_REFUSED);
    return status.keeps_exit_code && !status.result.timed_out ? SBX_EXIT_REFUSED : (int)*exit_code;
}
