#include "doctor/judge.h"

#include "doctor/expression.h"

enum {
    SHOWN_PROBLEMS = 5,
    NO_RULE = -1,
};

struct hearing {
    struct sbx_arena *arena;
    struct sbx_scope scope;
    struct {
        struct sbx_finding *items;
        size_t count;
    } findings;
    bool lacks_facts;
};

static void add_finding(struct hearing *hearing, struct sbx_finding finding)
{
    SBX_APPEND(hearing->arena, &hearing->findings, finding);
}

static const char *fill(struct hearing *hearing, const char *text)
{
    return text ? sbx_template_fill(hearing->arena, &hearing->scope, text) : NULL;
}

/* What `skipped` or `errors` says of the topic that a path belongs to, or NULL. */
static const char *topic_note(struct hearing *hearing, const char *notes, const char *path)
{
    const char *note = sbx_json_get_text(json_object_get(hearing->scope.facts, notes),
                                         sbx_first_name(hearing->arena, path));
    return note ? sbx_printable(hearing->arena, note) : NULL;
}

static void add_missing_fact(struct hearing *hearing, const char *subject, const char *path)
{
    if (hearing->lacks_facts)
        return;
    hearing->lacks_facts = true;
    const char *cause = topic_note(hearing, "errors", subject);
    if (!cause)
        cause = sbx_format(hearing->arena, "the fact %s%s%s is missing", subject, path ? "." : "",
                           path ? path : "");
    add_finding(
        hearing,
        (struct sbx_finding){
            SBX_HEALTH_WARN, sbx_format(hearing->arena, "could not be checked: %s", cause),
            "Fix any other problem first. If this one stays, report it with the output of:\n"
            "sbx doctor --json",
            NO_RULE});
}

static void apply_rule(struct hearing *hearing, const struct sbx_check_rule *rule, int place)
{
    const char *skipped = topic_note(hearing, "skipped", rule->subject);
    if (skipped) {
        add_finding(hearing, (struct sbx_finding){SBX_HEALTH_SKIP, skipped, NULL, NO_RULE});
        return;
    }
    hearing->scope.subject = hearing->scope.facts;
    const json_t *subjects = sbx_fact_find(hearing->arena, &hearing->scope, rule->subject);
    if (!subjects) {
        add_missing_fact(hearing, rule->subject, NULL);
        return;
    }
    bool is_list = json_is_array(subjects);
    for (size_t i = 0; i < (is_list ? json_array_size(subjects) : 1); i++) {
        hearing->scope.subject = is_list ? json_array_get(subjects, i) : subjects;
        const char *missing = NULL;
        struct sbx_arena scratch = {0};
        enum sbx_truth truth = sbx_condition_holds(&scratch, &hearing->scope, rule->when, &missing);
        if (truth == SBX_UNDECIDED)
            add_missing_fact(hearing, rule->subject, missing);
        else if (truth == SBX_TRUE)
            add_finding(hearing, (struct sbx_finding){rule->health, fill(hearing, rule->says),
                                                      fill(hearing, rule->fix), place});
        sbx_arena_free(&scratch);
    }
}

static bool has_failed(const struct hearing *hearing)
{
    for (size_t i = 0; i < hearing->findings.count; i++)
        if (hearing->findings.items[i].health == SBX_HEALTH_FAIL)
            return true;
    return false;
}

/* The check that an error names must fail, even where no rule sees the cause. */
static void apply_refusals(struct hearing *hearing, const char *id)
{
    const json_t *refusals = json_object_get(hearing->scope.facts, "refusals");
    for (size_t i = 0; i < json_array_size(refusals) && !has_failed(hearing); i++) {
        hearing->scope.subject = json_array_get(refusals, i);
        if (!sbx_equal(sbx_json_get_text(hearing->scope.subject, "check"), id))
            continue;
        bool has_fix = json_string_length(json_object_get(hearing->scope.subject, "fix")) > 0;
        const char *fix = has_fix ? "{fix}" : "Correct what the message names.";
        add_finding(hearing, (struct sbx_finding){SBX_HEALTH_FAIL, fill(hearing, "{message}"),
                                                  fill(hearing, fix), NO_RULE});
    }
}

static void add_problems(struct hearing *hearing, enum sbx_health health,
                         struct sbx_outcome *outcome)
{
    for (size_t i = 0; i < hearing->findings.count; i++) {
        if (hearing->findings.items[i].health != health)
            continue;
        if (outcome->problems.count < SHOWN_PROBLEMS)
            SBX_APPEND(hearing->arena, &outcome->problems, hearing->findings.items[i]);
        else
            outcome->more++;
    }
}

static struct sbx_outcome sum_up(struct hearing *hearing, const struct sbx_check *check)
{
    hearing->scope.subject = hearing->scope.facts;
    struct sbx_outcome outcome = {.check = check, .summary = fill(hearing, check->fine)};
    for (size_t i = 0; i < hearing->findings.count; i++) {
        const struct sbx_finding *finding = &hearing->findings.items[i];
        if (finding->health > outcome.health) {
            outcome.health = finding->health;
            outcome.summary = finding->says;
        }
    }
    add_problems(hearing, SBX_HEALTH_FAIL, &outcome);
    add_problems(hearing, SBX_HEALTH_WARN, &outcome);
    if (outcome.problems.count > 1)
        outcome.summary = sbx_format(hearing->arena, "%s (and %zu more)", outcome.summary,
                                     outcome.problems.count + outcome.more - 1);
    return outcome;
}

static struct sbx_outcome judge_check(struct sbx_arena *arena, const struct sbx_check *check,
                                      const json_t *facts)
{
    const char *os = sbx_json_get_text(facts, "os");
    if (check->os && !sbx_equal(check->os, os))
        return (struct sbx_outcome){.check = check,
                                    .health = SBX_HEALTH_SKIP,
                                    .summary = sbx_format(arena, "for %s only", check->os)};
    struct hearing hearing = {
        .arena = arena,
        .scope = {.facts = facts, .for_powershell = sbx_equal(os, "windows")},
    };
    for (size_t i = 0; i < sbx_check_rule_count(check); i++)
        apply_rule(&hearing, &check->rules[i], (int)i);
    apply_refusals(&hearing, check->id);
    return sum_up(&hearing, check);
}

struct sbx_diagnosis sbx_doctor_judge(struct sbx_arena *arena, struct sbx_checks checks,
                                      const json_t *facts)
{
    struct sbx_diagnosis diagnosis = {0};
    for (size_t i = 0; i < checks.count; i++) {
        SBX_APPEND(arena, &diagnosis, judge_check(arena, checks.items[i], facts));
        diagnosis.totals[diagnosis.items[i].health]++;
    }
    return diagnosis;
}

static json_t *outcome_to_json(struct sbx_arena *arena, const struct sbx_outcome *outcome)
{
    struct sbx_strings fixes = {0};
    json_t *problems = json_array();
    for (size_t i = 0; i < outcome->problems.count; i++) {
        const struct sbx_finding *problem = &outcome->problems.items[i];
        if (!sbx_strings_contain(fixes, problem->fix))
            sbx_strings_add(arena, &fixes, problem->fix);
        json_t *rule = problem->rule == NO_RULE ? json_null() : json_integer(problem->rule);
        json_array_append_new(
            problems, json_pack("{ss ss ss so}", "status", sbx_health_name(problem->health),
                                "summary", problem->says, "fix", problem->fix, "rule", rule));
    }
    return json_pack("{ss ss ss ss? so}", "id", outcome->check->id, "status",
                     sbx_health_name(outcome->health), "summary", outcome->summary, "fix",
                     fixes.count ? sbx_join(arena, fixes, "\n") : NULL, "problems", problems);
}

json_t *sbx_diagnosis_to_json(struct sbx_arena *arena, const struct sbx_diagnosis *diagnosis)
{
    json_t *checks = json_array();
    for (size_t i = 0; i < diagnosis->count; i++)
        json_array_append_new(checks, outcome_to_json(arena, &diagnosis->items[i]));
    return checks;
}

bool sbx_doctor_document_check(const char *name, const json_t *document, struct sbx_error *err)
{
    const char *schema = sbx_json_get_text(document, "schema");
    const char *os = sbx_json_get_text(json_object_get(document, "facts"), "os");
    if (!sbx_equal(schema, SBX_DOCTOR_SCHEMA))
        sbx_fail(err, "%s: the schema is %s, not " SBX_DOCTOR_SCHEMA, name,
                 schema ? schema : "missing");
    else if (!sbx_equal(os, "linux") && !sbx_equal(os, "windows"))
        sbx_fail(err, "%s: facts.os is neither \"linux\" nor \"windows\"", name);
    else
        return true;
    return sbx_advise(err, NULL, "Give it the saved output of `sbx doctor --json`.");
}
