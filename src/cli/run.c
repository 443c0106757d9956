#include "base/environment.h"
#include "base/file.h"
#include "base/path.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/status_file.h"
#include "sweep/runs.h"

#include <stdlib.h>
#include <string.h>

#define LONGEST_TIMEOUT_SECONDS 4000000.0 /* what a 32-bit wait in milliseconds holds */
#define MOST_LISTED 10                    /* of what a sweep took; the status file has all */

struct run_options {
    struct sbx_policy_flags policy;
    struct sbx_strings command;
    const char *timeout;
    const char *status_file;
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
    if (!sbx_sandbox_preview(arena, policy, &backend_env, err))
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

static bool run_and_sweep(struct sbx_arena *arena, struct sbx_run_request request,
                          struct sbx_run_status *status, struct sbx_error *err)
{
    struct sbx_swept_run swept;
    if (!sbx_swept_run_begin(arena, request.policy, &swept, err))
        sbx_print_warning(
            sbx_format(arena, "if sbx is killed, nothing will sweep this run: %s", err->message));
    request.record = swept.record;
    bool has_run = sbx_sandbox_run(arena, &request, &status->result, err);
    struct sbx_sweep_report before = status->sweep;
    bool is_swept = sbx_swept_run_end(arena, &swept, &status->sweep);
    /* One whose last processes were still ending at the launch. */
    if (is_swept)
        sbx_sweep_killed_runs(arena, &status->sweep);
    print_sweep(arena, &status->sweep, before);
    if (is_swept || !has_run)
        return has_run;
    sbx_fail(err, "the command left something that the host could run, and it is still there");
    return sbx_advise(err, NULL, "Remove what the warnings name before you use the workspace.");
}

static bool run(struct sbx_arena *arena, const struct run_options *options,
                struct sbx_run_status *status, struct sbx_error *err)
{
    struct sbx_policy policy;
    struct sbx_run_request request = {
        .policy = &policy,
        .command = options->command,
        .warn = sbx_print_warning,
        .progress = sbx_print_progress,
    };
    if (!options->command.count && !options->dry_run) {
        sbx_fail(err, "no command to run");
        return sbx_advise(err, NULL, "Put it after --, as in: sbx run -- make test");
    }
    if (!options->dry_run)
        sweep_killed_runs(arena, &status->sweep);
    if (!parse_timeout(options->timeout, &request.timeout_ms, err) ||
        !sbx_policy_resolve(arena, &options->policy, &policy, err))
        return false;
    for (size_t i = 0; i < policy.warnings.count; i++)
        sbx_print_warning(policy.warnings.items[i]);
    if (options->dry_run)
        return print_policy(arena, &policy, err);
    if ((policy.shared_temp && !sbx_folder_make(policy.shared_temp, err)) ||
        !run_and_sweep(arena, request, status, err))
        return false;
    const char *hint = status->result.exit_code ? sbx_policy_env_hint(arena, &policy) : NULL;
    if (hint)
        sbx_print_note(hint);
    return true;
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
    if (parsed != SBX_PARSED || !run(arena, &options, &status, &err)) {
        if (*exit_code != SBX_EXIT_NOT_EXECUTABLE && *exit_code != SBX_EXIT_NOT_FOUND)
            *exit_code = SBX_EXIT_REFUSED;
        status.failure = &err;
        sbx_print_error(&err, SBX_EXIT_REFUSED);
    }
    if (*status_file && !sbx_status_save(arena, *status_file, &status, &err))
        return sbx_print_error(&err, SBX_EXIT_REFUSED);
    return (int)*exit_code;
}
