#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/verify_print.h"
#include "policy/planted.h"
#include "verify/platform.h"
#include "verify/report.h"

#include <stdlib.h>

enum {
    EXIT_INTERRUPTED = 130,
    LONGEST_TIMEOUT = 3600
};

struct flags {
    const char *mode, *config, *gaps, *scratch, *output, *name, *label, *launcher, *timeout;
    struct sbx_strings profiles, suites, only, command;
    bool strict, keep, list, json;
};

static enum sbx_parse_result parse(struct sbx_arena *arena, struct sbx_strings args,
                                   struct flags *flags, struct sbx_error *err)
{
    const struct sbx_option options[] = {
        {"--mode", "MODE", "Windows: elevated (default) or unelevated", .value = &flags->mode},
        {"--config", "FILE", "show what this config opens, beside the default policy",
         .value = &flags->config},
        {"--profile", "PROFILE", "the same for a profile, on top of the config",
         .list = &flags->profiles},
        {"--only", "GLOB", "run the cases whose id or family matches", .list = &flags->only},
        {"--suite", "DIR", "use the cases in DIR; repeats, and builtin names sbx's own",
         .list = &flags->suites},
        {"--gaps", "FILE", "the sandbox's declared gaps", .value = &flags->gaps},
        {"--strict", NULL, "fail on a skip that the gaps do not list", .flag = &flags->strict},
        {"--scratch", "DIR", "make fixtures here, not in the cache folder",
         .value = &flags->scratch},
        {"--keep", NULL, "keep the fixture of each case that fails", .flag = &flags->keep},
        {"--timeout", "SECONDS", "limit for each launch (default: 20; more for tools)",
         .value = &flags->timeout},
        {"--list", NULL, "list the cases and run none", .flag = &flags->list},
        {"--json", NULL, "print the report as JSON", .flag = &flags->json},
        {"--output", "FILE", "write the JSON report to FILE", .value = &flags->output},
        {"--name", "NAME", "what the report calls the sandbox", .value = &flags->name},
        {"--label", "TEXT", "tells this report from others of one host", .value = &flags->label},
        {"--launcher", "FILE", "test the sandbox that FILE describes", .value = &flags->launcher},
    };
    const struct sbx_syntax syntax = {
        .name = "verify",
        .usage = "[OPTION]... [--launcher FILE | -- LAUNCHER...]",
        .about = "Runs probes in the sandbox, and checks from outside what they achieved.\n"
                 "Words after -- start another sandbox; each probe's command line is appended.",
        .example = "sbx verify --only 'git.*' --output report.json",
        .options = options,
        .option_count = SBX_COUNT(options),
        .command = &flags->command,
    };
    return sbx_options_parse(arena, &syntax, args, err);
}

static bool parse_timeout(const char *text, uint32_t *timeout_ms, struct sbx_error *err)
{
    if (!text)
        return true;
    char *end;
    long seconds = strtol(text, &end, 10);
    if (*end || seconds < 1 || seconds > LONGEST_TIMEOUT)
        return sbx_fail(err, "--timeout takes 1 to %d seconds, not \"%s\"", LONGEST_TIMEOUT, text);
    *timeout_ms = (uint32_t)seconds * 1000;
    return true;
}

static bool has_policy(const struct flags *flags)
{
    return flags->config || flags->profiles.count > 0;
}

static bool choose_sbx(struct sbx_arena *arena, const struct flags *flags,
                       struct sbx_subject *subject, struct sbx_error *err)
{
    const char *mode_name = flags->mode;
    struct sbx_decoy_policy *policy = NULL;
    if (has_policy(flags)) {
        policy = sbx_alloc(arena, 1, sizeof *policy);
        if (!sbx_decoy_policy_load(arena, flags->config, flags->profiles, policy, err))
            return false;
        /* A config may serve both systems, so Linux ignores its mode. */
        if (!mode_name && sbx_this_os == SBX_OS_WINDOWS)
            mode_name = policy->mode;
    }
    enum sbx_mode mode;
    if (!sbx_mode_parse(mode_name, &mode, err) || !sbx_subject_self(arena, mode, subject, err))
        return false;
    subject->policy = policy;
    return true;
}

static bool choose_subject(struct sbx_arena *arena, const struct flags *flags,
                           struct sbx_subject *subject, struct sbx_error *err)
{
    if ((flags->mode != NULL) + (flags->launcher != NULL) + (flags->command.count > 0) > 1)
        return sbx_fail(err, "--mode, --launcher and `-- LAUNCHER` each name the sandbox to test; "
                             "give one of them");
    if (has_policy(flags) && (flags->launcher || flags->command.count > 0))
        return sbx_fail(err, "--config and --profile give sbx's policy; another sandbox takes its "
                             "own from its launcher");
    if (flags->launcher)
        return sbx_subject_load(arena, flags->launcher, subject, err);
    if (flags->command.count > 0) {
        sbx_subject_from_words(arena, flags->command, subject);
        return true;
    }
    return choose_sbx(arena, flags, subject, err);
}

static bool choose_cases(struct sbx_arena *arena, struct sbx_verification *run,
                         struct sbx_error *err)
{
    const struct sbx_decoy_policy *policy = run->suite.has_builtin ? run->subject.policy : NULL;
    return (!policy || sbx_suite_extend(arena, &run->suite, policy->cases, err)) &&
           sbx_suite_select(&run->suite, run->only, err);
}

static bool choose_gaps(struct sbx_arena *arena, const struct flags *flags,
                        struct sbx_verification *run, struct sbx_error *err)
{
    if (flags->gaps && !sbx_gaps_load(arena, flags->gaps, &run->gaps, err))
        return false;
    /* Beside a policy, the file adds to sbx's own. */
    if (flags->gaps && !run->subject.policy)
        return true;
    /* sbx's gaps excuse neither another sandbox nor cases that only share their ids. */
    return !run->subject.mode || !run->suite.has_builtin ||
           sbx_gaps_builtin(arena, run->subject.mode, run->subject.level.gaps, &run->own_gaps, err);
}

/* Before the run, so that a typing error does not cost it. */
static bool check_output(struct sbx_arena *arena, const char *typed, const char **path,
                         struct sbx_error *err)
{
    const char *resolved;
    if (!typed)
        return true;
    if (!sbx_place_for_output(arena, "--output", typed, NULL, path, err) ||
        !sbx_path_resolve(arena, *path, &resolved, err))
        return false;
    if (sbx_file_kind(resolved) == SBX_FILE_FOLDER)
        return sbx_fail(err, "--output %s is a folder", typed);
    return sbx_file_kind(sbx_path_parent(arena, *path)) == SBX_FILE_FOLDER ||
           sbx_fail(err, "the folder of --output %s does not exist", typed);
}

static bool check_scratch(struct sbx_arena *arena, const char *typed, struct sbx_error *err)
{
    const char *current;
    return !typed ||
           (sbx_current_folder(arena, &current, err) &&
            sbx_check_planted(arena, "--scratch", sbx_path_join(arena, current, typed), NULL, err));
}

static void add_flag(struct sbx_arena *arena, struct sbx_strings *words, const char *flag,
                     const char *value)
{
    if (!value)
        return;
    sbx_strings_add(arena, words, flag);
    sbx_strings_add(arena, words, value);
}

static struct sbx_strings rerun_words(struct sbx_arena *arena, const struct flags *flags)
{
    const char *const pairs[][2] = {{"--mode", flags->mode},
                                    {"--config", flags->config},
                                    {"--scratch", flags->scratch},
                                    {"--launcher", flags->launcher}};
    struct sbx_strings words = {0};
    for (size_t i = 0; i < SBX_COUNT(pairs); i++)
        add_flag(arena, &words, pairs[i][0], pairs[i][1]);
    for (size_t i = 0; i < flags->profiles.count; i++)
        add_flag(arena, &words, "--profile", flags->profiles.items[i]);
    for (size_t i = 0; i < flags->suites.count; i++)
        add_flag(arena, &words, "--suite", flags->suites.items[i]);
    if (flags->command.count > 0)
        sbx_strings_add(arena, &words, "--");
    sbx_strings_extend(arena, &words, flags->command);
    return words;
}

static int conclude(struct sbx_arena *arena, const struct flags *flags,
                    const struct sbx_verification *run)
{
    const json_t *report = sbx_json_keep(arena, sbx_report_build(run));
    const char *objection = sbx_verdict_on_run(run->results, run->only.count > 0, run->strict);
    struct sbx_error err;
    bool saved = !flags->output || sbx_json_save(flags->output, report, &err);
    sbx_print_launcher_problem(arena, run);
    if (flags->json) {
        sbx_print_failing_output(arena, run);
        sbx_print_json(report);
    } else {
        sbx_print_verification(arena, run, rerun_words(arena, flags), objection);
    }
    sbx_print_kept(arena, run);
    if (!saved)
        return sbx_print_error(&err, SBX_EXIT_BAD_INPUT);
    return objection ? SBX_EXIT_FOUND_PROBLEM : SBX_EXIT_FINE;
}

static int verify(struct sbx_arena *arena, const struct flags *flags, struct sbx_verification *run)
{
    struct sbx_scratch scratch;
    struct sbx_error err;
    sbx_interrupts_catch();
    if (!sbx_scratch_open(arena, flags->scratch, &scratch, &err))
        return sbx_print_error(&err, SBX_EXIT_BAD_INPUT);
    scratch.keeps = flags->keep;
    sbx_harness_run(arena, &scratch, run);
    if (sbx_interrupted())
        scratch.kept.count = 0;
    if (!sbx_scratch_close(&scratch, &err))
        sbx_print_warning(err.message);
    if (sbx_interrupted()) {
        sbx_fail(&err, "interrupted; no report was written");
        return sbx_print_error(&err, EXIT_INTERRUPTED);
    }
    return conclude(arena, flags, run);
}

int sbx_command_verify(struct sbx_arena *arena, struct sbx_strings args)
{
    struct flags flags = {0};
    struct sbx_error err;
    enum sbx_parse_result parsed = parse(arena, args, &flags, &err);
    if (parsed == SBX_PARSED_HELP)
        return SBX_EXIT_FINE;
    struct sbx_verification run = {
        .only = flags.only,
        .label = flags.label,
        .strict = flags.strict,
        .progress = sbx_print_progress,
    };
    if (parsed == SBX_PARSE_FAILED || !parse_timeout(flags.timeout, &run.timeout_ms, &err) ||
        !sbx_suite_load(arena, flags.suites, &run.suite, &err) ||
        !choose_subject(arena, &flags, &run.subject, &err) || !choose_cases(arena, &run, &err) ||
        !choose_gaps(arena, &flags, &run, &err) ||
        !check_output(arena, flags.output, &flags.output, &err) ||
        !check_scratch(arena, flags.scratch, &err))
        return sbx_print_error(&err, SBX_EXIT_BAD_INPUT);
    if (flags.name)
        run.subject.name = flags.name;
    if (!flags.list)
        return verify(arena, &flags, &run);
    if (flags.json)
        sbx_print_json(sbx_json_keep(arena, sbx_report_list(&run.suite)));
    else
        sbx_print_case_list(arena, &run.suite);
    return SBX_EXIT_FINE;
}
