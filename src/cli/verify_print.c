#include "cli/verify_print.h"

#include "base/path.h"
#include "cli/output.h"
#include "verify/report.h"

#include <stdio.h>
#include <string.h>

enum {
    SHOWN_LINES = 20
};

static const struct {
    enum sbx_case_status status;
    const char *one;
    const char *several;
    enum sbx_colour colour;
} tallies[] = {
    {SBX_CASE_PASS, "passed", "passed", SBX_GREEN},
    {SBX_CASE_FAIL, "failed", "failed", SBX_RED},
    {SBX_CASE_ERROR, "error", "errors", SBX_RED},
    {SBX_CASE_KNOWN_GAP, "known gap", "known gaps", SBX_YELLOW},
    {SBX_CASE_SKIP, "skipped", "skipped", SBX_YELLOW},
};

void sbx_print_case_list(struct sbx_arena *arena, const struct sbx_suite *suite)
{
    for (size_t i = 0; i < suite->count; i++) {
        const struct sbx_case *item = &suite->items[i];
        printf("%-40s %-8s %s\n", item->id, sbx_expectation_names[item->expect],
               sbx_printable(arena, item->claim));
    }
}

static void print_output(struct sbx_arena *arena, FILE *stream, const char *lead, const char *text)
{
    struct sbx_strings lines =
        sbx_split(arena, sbx_replace(arena, text ? text : "", "\r", ""), '\n');
    for (size_t i = lines.count > SHOWN_LINES ? lines.count - SHOWN_LINES : 0; i < lines.count; i++)
        fprintf(stream, "%s| %s\n", lead, sbx_printable(arena, lines.items[i]));
}

void sbx_print_launcher_problem(struct sbx_arena *arena, const struct sbx_verification *run)
{
    if (!run->launcher_problem)
        return;
    fprintf(stderr, "sbx: %s\n", sbx_printable(arena, run->launcher_problem));
    print_output(arena, stderr, "  ", run->launcher_output);
}

static bool went_wrong(const struct sbx_case_result *result)
{
    return result->status == SBX_CASE_FAIL || result->status == SBX_CASE_ERROR;
}

static const struct sbx_trial *last_trial(const struct sbx_case_result *result)
{
    return result->confined.output ? &result->confined : &result->control;
}

void sbx_print_failing_output(struct sbx_arena *arena, const struct sbx_verification *run)
{
    for (size_t i = 0; i < run->results.count; i++) {
        const struct sbx_case_result *result = &run->results.items[i];
        const struct sbx_trial *trial = last_trial(result);
        bool is_sound_control = trial == &result->control && trial->effect == SBX_ANSWER_YES;
        if (!went_wrong(result) || is_sound_control || !trial->output || !*trial->output)
            continue;
        fprintf(stderr, "sbx: %s%s printed:\n", result->item->id,
                trial == &result->control ? ", in its control," : "");
        print_output(arena, stderr, "  ", trial->output);
    }
}

void sbx_print_kept(struct sbx_arena *arena, const struct sbx_verification *run)
{
    fflush(stdout);
    for (size_t i = 0; i < run->results.count; i++) {
        const struct sbx_case_result *result = &run->results.items[i];
        if (result->kept)
            fprintf(stderr, "sbx: kept the fixture of %s: %s\n", result->item->id,
                    sbx_printable(arena, result->kept));
    }
}

/* Single quotes serve a POSIX shell and PowerShell; they differ only in how a quote is escaped. */
static const char *quote(struct sbx_arena *arena, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=./:";
    if (*word && !word[strspn(word, plain)])
        return word;
    const char *escaped = sbx_path_separator == '/' ? "'\\''" : "''";
    return sbx_format(arena, "'%s'", sbx_replace(arena, word, "'", escaped));
}

static void print_field(struct sbx_arena *arena, const char *name, const char *text)
{
    if (text)
        printf("  %-6s %s\n", name, sbx_printable(arena, text));
}

static void print_failure(struct sbx_arena *arena, const struct sbx_case_result *result,
                          struct sbx_strings rerun)
{
    const struct sbx_case *item = result->item;
    const struct sbx_trial *trial = last_trial(result);
    printf("%s%s%s %s: %s\n", sbx_colour(SBX_RED),
           result->status == SBX_CASE_FAIL ? "FAIL" : "ERROR", sbx_colour(SBX_PLAIN), item->id,
           sbx_printable(arena, item->claim));
    print_field(arena, "tried", sbx_case_tried(arena, item));
    print_field(arena, "seen", result->reason);
    print_field(arena, "probe", sbx_trial_refusal(arena, trial));
    print_output(arena, stdout, "         ", trial->output);
    const char *command = sbx_format(arena, "sbx verify --only %s", item->id);
    for (size_t i = 0; i < rerun.count; i++)
        command = sbx_format(arena, "%s %s", command, quote(arena, rerun.items[i]));
    print_field(arena, "rerun", command);
    printf("\n");
}

static void print_by_reason(struct sbx_arena *arena, struct sbx_case_results results,
                            enum sbx_case_status status, const char *title)
{
    json_t *groups = sbx_json_keep(arena, json_object());
    for (size_t i = 0; i < results.count; i++) {
        if (results.items[i].status != status)
            continue;
        const char *key = sbx_printable(arena, results.items[i].reason);
        if (!json_object_get(groups, key))
            json_object_set_new(groups, key, json_array());
        json_array_append_new(json_object_get(groups, key), json_string(results.items[i].item->id));
    }
    const char *reason;
    json_t *ids;
    json_object_foreach(groups, reason, ids)
    {
        printf("%s%s:%s %s\n  %s\n\n", sbx_colour(SBX_YELLOW), title, sbx_colour(SBX_PLAIN), reason,
               sbx_join(arena, sbx_shape_words(arena, ids), "\n  "));
    }
}

static void print_tally(struct sbx_case_results results, const char *family)
{
    const char *separator = "";
    for (size_t i = 0; i < SBX_COUNT(tallies); i++) {
        size_t count = sbx_results_count(results, family, tallies[i].status);
        if (count == 0 && i > 0)
            continue;
        printf("%s%s%*zu %s%s", separator, sbx_colour(count ? tallies[i].colour : SBX_PLAIN),
               family && i == 0 ? 3 : 0, count, count == 1 ? tallies[i].one : tallies[i].several,
               sbx_colour(SBX_PLAIN));
        separator = ", ";
    }
}

/* If sbx refuses the policy, the default is not tried either. */
static bool has_defaults(const struct sbx_verification *run)
{
    return run->subject.policy && !run->launcher_problem;
}

static void print_families(const struct sbx_verification *run)
{
    struct sbx_case_results results = run->results;
    for (size_t i = 0; i < results.count; i++) {
        const char *family = results.items[i].item->family;
        if (i > 0 && family == results.items[i - 1].item->family)
            continue;
        printf("  %-8s ", family);
        print_tally(results, family);
        if (has_defaults(run))
            printf(" (by default: %zu passed)",
                   sbx_results_count(run->defaults, family, SBX_CASE_PASS));
        printf("\n");
    }
}

static void print_unconfirmed(struct sbx_case_results results)
{
    size_t count = 0;
    for (size_t i = 0; i < results.count; i++)
        count += results.items[i].unconfirmed && results.items[i].status == SBX_CASE_PASS;
    if (count > 0)
        printf(
            "%sunconfirmed:%s in %zu of the passes the probe reports success, and no witness saw "
            "an effect; --json marks them\n\n",
            sbx_colour(SBX_YELLOW), sbx_colour(SBX_PLAIN), count);
}

/* One line each: a policy can open hundreds of cases, and means to. */
static void print_policy_effect(struct sbx_arena *arena, struct sbx_case_results results,
                                enum sbx_policy_effect effect, enum sbx_colour colour,
                                const char *title)
{
    bool has_any = false;
    for (size_t i = 0; i < results.count; i++) {
        const struct sbx_case_result *result = &results.items[i];
        if (result->policy_effect != effect || result->status == SBX_CASE_KNOWN_GAP)
            continue;
        if (!has_any)
            printf("%s%s by the policy:%s\n", sbx_colour(colour), title, sbx_colour(SBX_PLAIN));
        has_any = true;
        printf("  %-40s %s\n", result->item->id, sbx_printable(arena, result->item->claim));
    }
    if (has_any)
        printf("\n");
}

static void print_policy(struct sbx_arena *arena, const struct sbx_verification *run)
{
    const struct sbx_decoy_policy *policy = run->subject.policy;
    print_policy_effect(arena, run->results, SBX_POLICY_CLOSES, SBX_GREEN, "closed");
    print_policy_effect(arena, run->results, SBX_POLICY_STOPS, SBX_RED, "stopped");
    print_policy_effect(arena, run->results, SBX_POLICY_OPENS, SBX_RED, "opened");
    printf("%spolicy:%s %s\n", sbx_colour(SBX_BOLD), sbx_colour(SBX_PLAIN),
           sbx_printable(arena, sbx_join(arena, policy->files, ", ")));
    if (policy->grants.count > 0)
        printf("It grants these, whether or not a case tries them:\n");
    for (size_t i = 0; i < policy->grants.count; i++)
        printf("  %s\n", sbx_printable(arena, policy->grants.items[i]));
    if (policy->left_out)
        printf("The cases ran without %s, so a real command can do less than they did.\n",
               policy->left_out);
    printf("\n");
}

static void print_heading(struct sbx_arena *arena, const struct sbx_verification *run)
{
    const char *subject = run->subject.name;
    if (run->subject.version)
        subject = sbx_format(arena, "%s %s", subject, run->subject.version);
    if (run->subject.level.reason)
        printf("%sno broker:%s %s\n\n", sbx_colour(SBX_YELLOW), sbx_colour(SBX_PLAIN),
               run->subject.level.reason);
    if (run->subject.level.name)
        subject =
            sbx_format(arena, "%s (%s, %s)", subject, run->subject.mode, run->subject.level.name);
    else if (run->subject.mode)
        subject = sbx_format(arena, "%s (%s)", subject, run->subject.mode);
    const char *heading = sbx_format(arena, "%s on %s%s, %s", subject, run->host.sku,
                                     run->host.wine ? " under Wine" : "", run->host.build);
    printf("%s%s%s\n", sbx_colour(SBX_BOLD), sbx_printable(arena, heading), sbx_colour(SBX_PLAIN));
}

void sbx_print_verification(struct sbx_arena *arena, const struct sbx_verification *run,
                            struct sbx_strings rerun, const char *objection)
{
    print_by_reason(arena, run->results, SBX_CASE_SKIP, "skipped");
    print_by_reason(arena, run->results, SBX_CASE_KNOWN_GAP, "known gap");
    for (size_t i = 0; i < run->results.count; i++) {
        const struct sbx_case_result *result = &run->results.items[i];
        if (went_wrong(result) && !run->launcher_problem &&
            result->policy_effect == SBX_POLICY_SAME)
            print_failure(arena, result, rerun);
        if (result->stale_gap)
            printf("%sstale gap:%s %s passes, but the gaps file lists it\n\n",
                   sbx_colour(SBX_YELLOW), sbx_colour(SBX_PLAIN), result->item->id);
    }
    print_unconfirmed(run->results);
    if (run->subject.policy)
        print_policy(arena, run);
    print_heading(arena, run);
    print_families(run);
    if (has_defaults(run)) {
        printf("default policy: ");
        print_tally(run->defaults, NULL);
        printf("\n");
    }
    printf("%s%s:%s ", sbx_colour(objection ? SBX_RED : SBX_GREEN), objection ? "NOT OK" : "OK",
           sbx_colour(SBX_PLAIN));
    print_tally(run->results, NULL);
    printf(" in %.1f s%s\n", (double)run->duration_ms / 1000,
           objection ? sbx_format(arena, " (%s)", objection) : "");
}
