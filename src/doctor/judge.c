#include "doctor/judge.h"

#include "doctor/expression.h"

enum {
    SHOWN_PROBLEMS = 5,
    NO_RULE = -1,
};

struct evaluation {
    struct sbx_arena *arena;
    struct sbx_scope scope;
    struct {
        struct sbx_finding *items;
        size_t count;
    } findings;
    bool lacks_facts;
};

static void add_finding(struct evaluation *evaluation, struct sbx_finding finding)
{
    SBX_APPEND(evaluation->arena, &evaluation->findings, finding);
}

static const char *fill(struct evaluation *evaluation, const char *text)
{
    return text ? sbx_template_fill(evaluation->arena, &evaluation->scope, text) : NULL;
}

/* What `skipped` or `errors` says of the topic that a path belongs to, or NULL. */
static const char *topic_note(struct evaluation *evaluation, const char *notes, const char *path)
{
    const char *note = sbx_json_get_text(json_object_get(evaluation->scope.facts, notes),
                                         sbx_first_name(evaluation->arena, path));
    return note ? sbx_printable(evaluation->arena, note) : NULL;
}

static void add_missing_fact(struct evaluation *evaluation, const char *subject, const char *path)
{
    if (evaluation->lacks_facts)
        return;
    evaluation->lacks_facts = true;
    const char *cause = topic_note(evaluation, "errors", subject);
    if (!cause)
        cause = sbx_format(evaluation->arena, "the fact %s%s%s is missing", subject,
                           path ? "." : "", path ? path : "");
    add_finding(
        evaluation,
        (struct sbx_finding){
            SBX_HEALTH_WARN, sbx_format(evaluation->arena, "could not be checked: %s", cause),
            "Fix any other problem first. If this one stays, report it with the output of:\n"
            "sbx doctor --json",
            NO_RULE});
}

static void apply_rule(struct evaluation *evaluation, const struct sbx_check_rule *rule, int place)
{
    const char *skipped = topic_note(evaluation, "skipped", rule->subject);
    if (skipped) {
        add_finding(evaluation, (struct sbx_finding){SBX_HEALTH_SKIP, skipped, NULL, NO_RULE});
        return;
    }
    evaluation->scope.subject = evaluation->scope.facts;
    const json_t *subjects = sbx_fact_find(evaluation->arena, &evaluation->scope, rule->subject);
    if (!subjects) {
        add_missing_fact(evaluation, rule->subject, NULL);
        return;
    }
    bool is_list = json_is_array(subjects);
    for (size_t i = 0; i < (is_list ? json_array_size(subjects) : 1); i++) {
        evaluation->scope.subject = is_list ? json_array_get(subjects, i) : subjects;
        const char *missing = NULL;
        struct sbx_arena scratch = {0};
        enum sbx_truth truth =
            sbx_condition_holds(&scratch, &evaluation->scope, rule->when, &missing);
        if (truth == SBX_UNDECIDED)
            add_missing_fact(evaluation, rule->subject, missing);
        else if (truth == SBX_TRUE)
            add_finding(evaluation, (struct sbx_finding){rule->health, fill(evaluation, rule->says),
                                                         fill(evaluation, rule->fix), place});
        sbx_arena_free(&scratch);
    }
}

static bool has_failed(const struct evaluation *evaluation)
{
    for (size_t i = 0; i < evaluation->findings.count; i++)
        if (evaluation->findings.items[i].health == SBX_HEALTH_FAIL)
            return true;
    return false;
}

/* The check that an error names must fail, even where no rule sees the cause. */
static void apply_refusals(struct evaluation *evaluation, const char *id)
{
    const json_t *refusals = json_object_get(evaluation->scope.facts, "refusals");
    for (size_t i = 0; i < json_array_size(refusals) && !has_failed(evaluation); i++) {
        evaluation->scope.subject = json_array_get(refusals, i);
        if (!sbx_equal(sbx_json_get_text(evaluation->scope.subject, "check"), id))
            continue;
        bool has_fix = json_string_length(json_object_get(evaluation->scope.subject, "fix")) > 0;
        const char *fix = has_fix ? "{fix}" : "Correct what the message names.";
        add_finding(evaluation, (struct sbx_finding){SBX_HEALTH_FAIL, fill(evaluation, "{message}"),
                                                     fill(evaluation, fix), NO_RULE});
    }
}

static void add_problems(struct evaluation *evaluation, enum sbx_health health,
                         struct sbx_outcome *outcome)
{
    for (size_t i = 0; i < evaluation->findings.count; i++) {
        if (evaluation->findings.items[i].health != health)
            continue;
        if (outcome->problems.count < SHOWN_PROBLEMS)
            SBX_APPEND(evaluation->arena, &outcome->problems, evaluation->findings.items[i]);
        else
            outcome->more++;
    }
}

static struct sbx_outcome sum_up(struct evaluation *evaluation, const struct sbx_check *check)
{
    evaluation->scope.subject = evaluation->scope.facts;
    struct sbx_outcome outcome = {.check = check, .summary = fill(evaluation, check->fine)};
    for (size_t i = 0; i < evaluation->findings.count; i++) {
        const struct sbx_finding *finding = &evaluation->findings.items[i];
        if (finding->health > outcome.health) {
            outcome.health = finding->health;
            outcome.summary = finding->says;
        }
    }
    add_problems(evaluation, SBX_HEALTH_FAIL, &outcome);
    add_problems(evaluation, SBX_HEALTH_WARN, &outcome);
    if (outcome.problems.count > 1)
        outcome.summary = sbx_format(evaluation->arena, "%s (and %zu more)", outcome.summary,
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
    struct evaluation evaluation = {
        .arena = arena,
        .scope = {.facts = facts, .for_powershell = sbx_equal(os, "windows")},
    };
    for (size_t i = 0; i < sbx_check_rule_count(check); i++)
        apply_rule(&evaluation, &check->rules[i], (int)i);
    apply_refusals(&evaluation, check->id);
    return sum_up(&evaluation, check);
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
