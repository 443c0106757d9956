#include "base/system.h"
#include "cli/commands.h"
#include "cli/doctor_output.h"
#include "cli/options.h"
#include "cli/output.h"
#include "doctor/examine.h"
#include "doctor/migrate.h"
#include "doctor/redact.h"
#include "verify/host.h"
#include "verify/platform.h"

struct doctor_options {
    struct sbx_policy_flags policy;
    struct sbx_strings patterns;
    const char *facts_file;
    bool json;
    bool list;
    bool strict;
    bool fix;
};

static enum sbx_parse_result parse(struct sbx_arena *arena, struct sbx_strings args,
                                   struct doctor_options *chosen, struct sbx_error *err)
{
    const struct sbx_option options[] = {
        {"--json", NULL, "print facts and verdicts, without user, host or home names",
         .flag = &chosen->json},
        {"--list", NULL, "list the checks of every OS", .flag = &chosen->list},
        {"--strict", NULL, "exit 1 on a warning too", .flag = &chosen->strict},
        {"--fix", NULL, "first repair what sbx itself left or damaged", .flag = &chosen->fix},
        {"--facts", "FILE", "judge another machine's saved --json output",
         .value = &chosen->facts_file},
    };
    const struct sbx_syntax syntax = {
        .name = "doctor",
        .usage = "[POLICY] [--json] [--list] [--strict] [--fix] [--facts FILE] [CHECK...]",
        .about = "Launches a probe under your policy, examines this machine, and names the cause "
                 "and the fix\nof each problem. A CHECK is an id, an area or a glob.",
        .example = "sbx doctor --network workspace",
        .options = options,
        .option_count = SBX_COUNT(options),
        .policy = &chosen->policy,
        .operands = &chosen->patterns,
    };
    return sbx_options_parse(arena, &syntax, args, err);
}

static int list_checks(struct sbx_arena *arena, const struct doctor_options *options)
{
    struct sbx_checks checks;
    struct sbx_error err;
    if (!sbx_checks_select(arena, NULL, options->patterns, &checks, &err))
        return sbx_print_error(&err, SBX_EXIT_BAD_INPUT);
    if (options->json)
        sbx_print_json(sbx_json_keep(arena, sbx_checks_to_json(arena, checks)));
    else
        sbx_print_checks(checks);
    return SBX_EXIT_FINE;
}

/* `document` has the host and the facts, and gets the checks. */
static int conclude(struct sbx_arena *arena, const struct doctor_options *options,
                    struct sbx_checks checks, json_t *document)
{
    struct sbx_diagnosis diagnosis =
        sbx_doctor_judge(arena, checks, json_object_get(document, "facts"));
    if (options->json) {
        json_object_set_new(document, "checks", sbx_diagnosis_to_json(arena, &diagnosis));
        sbx_print_json(document);
    } else {
        sbx_print_diagnosis(arena, &diagnosis);
    }
    bool is_well = diagnosis.totals[SBX_HEALTH_FAIL] == 0 &&
                   !(options->strict && diagnosis.totals[SBX_HEALTH_WARN] > 0);
    return is_well ? SBX_EXIT_FINE : SBX_EXIT_FOUND_PROBLEM;
}

static int judge_saved_facts(struct sbx_arena *arena, const struct doctor_options *options)
{
    struct sbx_error err;
    struct sbx_checks checks;
    json_t *document = NULL;
    if (!sbx_json_load(arena, options->facts_file, SBX_DIAGNOSIS_LIMIT, &document, &err) ||
        !sbx_doctor_document_check(options->facts_file, document, &err))
        return sbx_print_error(&err, SBX_EXIT_BAD_INPUT);
    sbx_facts_migrate(json_object_get(document, "facts"));
    const char *os = sbx_json_get_text(json_object_get(document, "facts"), "os");
    if (!sbx_checks_select(arena, os, options->patterns, &checks, &err))
        return sbx_print_error(&err, SBX_EXIT_BAD_INPUT);
    return conclude(arena, options, checks, document);
}

static void redact(struct sbx_arena *arena, json_t *document)
{
    struct sbx_private_names names = sbx_private_names(arena);
    sbx_redact(arena, json_object_get(document, "facts"), &names);
    sbx_redact(arena, json_object_get(document, "repairs"), &names);
}

static bool repair(struct sbx_arena *arena, const struct doctor_options *options, json_t *document)
{
    struct sbx_strings done = {0};
    struct sbx_error err;
    bool repaired = sbx_doctor_repair(arena, &options->policy, &done, &err);
    json_object_set_new(document, "repairs", sbx_json_texts(done));
    if (!options->json && (repaired || done.count > 0))
        sbx_print_repairs(arena, done);
    if (!repaired)
        sbx_print_error(&err, SBX_EXIT_FOUND_PROBLEM);
    return repaired;
}

static int examine_this_machine(struct sbx_arena *arena, const struct doctor_options *options)
{
    struct sbx_error err;
    struct sbx_checks checks;
    if (!sbx_checks_select(arena, sbx_os_name, options->patterns, &checks, &err))
        return sbx_print_error(&err, SBX_EXIT_BAD_INPUT);
    json_t *document = sbx_json_keep(arena, json_pack("{ss}", "schema", SBX_DOCTOR_SCHEMA));
    bool repaired = !options->fix || repair(arena, options, document);

    sbx_print_progress("Launching a probe and examining this machine");
    struct sbx_examination exam = sbx_doctor_examine(arena, &options->policy, checks);
    struct sbx_host host = sbx_host_detect(arena, exam.policy ? exam.policy->workspace : ".");
    sbx_print_progress(NULL);
    if (sbx_interrupted()) {
        sbx_fail(&err, "interrupted; the decoys are removed");
        return sbx_print_error(&err, SBX_EXIT_FOUND_PROBLEM);
    }
    json_object_set_new(document, "version", json_string(SBX_VERSION));
    json_object_set_new(document, "host", sbx_host_to_json(&host));
    json_object_set(document, "facts", exam.facts);
    if (options->json)
        redact(arena, document);
    int exit_code = conclude(arena, options, checks, document);
    return repaired ? exit_code : SBX_EXIT_FOUND_PROBLEM;
}

int sbx_command_doctor(struct sbx_arena *arena, struct sbx_strings args)
{
    struct doctor_options options = {0};
    struct sbx_error err;
    enum sbx_parse_result parsed = parse(arena, args, &options, &err);
    if (parsed != SBX_PARSED)
        return parsed == SBX_PARSED_HELP ? SBX_EXIT_FINE
                                         : sbx_print_error(&err, SBX_EXIT_BAD_INPUT);
    bool is_about_here = options.fix || options.policy.typed.count > 0;
    if (options.list ? options.fix || options.facts_file : options.facts_file && is_about_here) {
        sbx_fail(&err, "%s does not look at this machine, so it takes no %s",
                 options.list ? "--list" : "--facts",
                 options.list ? "--fix or --facts" : "--fix and no POLICY flag");
        return sbx_print_error(&err, SBX_EXIT_BAD_INPUT);
    }
    if (options.list)
        return list_checks(arena, &options);
    return options.facts_file ? judge_saved_facts(arena, &options)
                              : examine_this_machine(arena, &options);
}
