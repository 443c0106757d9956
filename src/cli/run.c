#include "base/environment.h"
#include "base/file.h"
#include "base/path.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/output.h"
#include "sandbox/sandbox.h"

#include <stdlib.h>
#include <string.h>

#define LONGEST_TIMEOUT_SECONDS 4000000.0 /* what a 32-bit wait in milliseconds holds */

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

/* `status_file` is resolved, or NULL. */
static bool run(struct sbx_arena *arena, struct run_options *options, const char *status_file,
                struct sbx_run_result *result, struct sbx_error *err)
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
    options->policy.status_file = status_file;
    if (!parse_timeout(options->timeout, &request.timeout_ms, err) ||
        !sbx_policy_resolve(arena, &options->policy, &policy, err))
        return false;
    for (size_t i = 0; i < policy.warnings.count; i++)
        sbx_print_warning(policy.warnings.items[i]);
    if (options->dry_run)
        return print_policy(arena, &policy, err);
    return (!policy.shared_temp || sbx_folder_make(policy.shared_temp, err)) &&
           sbx_sandbox_run(arena, &request, result, err);
}

/* `failure` is NULL if sbx itself did not fail. */
static bool save_status(struct sbx_arena *arena, const char *path,
                        const struct sbx_run_result *result, const struct sbx_error *failure,
                        struct sbx_error *err)
{
    json_t *status = sbx_json_keep(arena, json_object());
    json_object_set_new(status, "schema", json_string("sbx-status/1"));
    json_object_set_new(status, "started", json_boolean(result->started));
    json_object_set_new(status, "exit", json_integer(result->exit_code));
    json_object_set_new(status, "signal",
                        result->signal ? json_integer(result->signal) : json_null());
    json_object_set_new(status, "timed_out", json_boolean(result->timed_out));
    json_object_set_new(status, "error", sbx_json_text(failure ? failure->message : NULL));
    json_object_set_new(status, "fix",
                        sbx_json_text(failure && *failure->fix ? failure->fix : NULL));
    json_object_set_new(status, "check", sbx_json_text(failure ? failure->check : NULL));
    return sbx_json_save(path, status, err);
}

/* A first version stands during the run: it proves that the file can be written, and no status
 * of an earlier run is left if sbx is killed. */
static bool claim_status_file(struct sbx_arena *arena, const char *typed, const char **path,
                              struct sbx_error *err)
{
    const struct sbx_run_result unfinished = {.exit_code = SBX_EXIT_REFUSED};
    const struct sbx_error reason = {.message = "sbx has not finished"};
    const char *folder;
    if (!sbx_path_resolve(arena, sbx_path_parent(arena, typed), &folder, err))
        return false;
    *path = sbx_path_join(arena, folder, sbx_path_name(typed));
    enum sbx_file_kind kind = sbx_file_kind(*path);
    bool may_be_stream = kind == SBX_FILE_LINK || kind == SBX_FILE_OTHER;
    return may_be_stream || save_status(arena, *path, &unfinished, &reason, err);
}

int sbx_command_run(struct sbx_arena *arena, struct sbx_strings args)
{
    struct run_options options = {0};
    struct sbx_error err;
    enum sbx_parse_result parsed = parse(arena, args, &options, &err);
    if (parsed == SBX_PARSED_HELP)
        return SBX_EXIT_FINE;

    const char *status_file = NULL;
    if (options.status_file && !options.dry_run &&
        !claim_status_file(arena, options.status_file, &status_file, &err))
        return sbx_print_error(&err, SBX_EXIT_REFUSED);

    struct sbx_run_result result = {0};
    bool succeeded = parsed == SBX_PARSED && run(arena, &options, status_file, &result, &err);
    if (!succeeded) {
        if (result.exit_code != SBX_EXIT_NOT_EXECUTABLE && result.exit_code != SBX_EXIT_NOT_FOUND)
            result.exit_code = SBX_EXIT_REFUSED;
        sbx_print_error(&err, SBX_EXIT_REFUSED);
    }
    if (status_file && !save_status(arena, status_file, &result, succeeded ? NULL : &err, &err))
        return sbx_print_error(&err, SBX_EXIT_REFUSED);
    return (int)result.exit_code;
}
