#include "verify/harness.h"

#include "base/child.h"
#include "base/path.h"
#include "base/system.h"
#include "verify/file_events.h"
#include "verify/fixture.h"
#include "verify/platform.h"

#include <string.h>

enum {
    DEFAULT_TIMEOUT_MS = 20000,
    HOST_COMMAND_OUTPUT_LIMIT = 1 << 20,
    /* Bounds the time that a launcher which has begun to hang can take. */
    TIMEOUTS_IN_A_ROW = 3,
    /* The next case may open two more. */
    MOST_LEFT_OPEN = SBX_MOST_EVENT_SOURCES - 2,
};

struct tried_case {
    struct sbx_case_result result;
    struct sbx_case_result by_default; /* without the subject's policy, if it has one */
    bool has_trial, has_default_trial;
};

struct harness {
    struct sbx_arena *arena;
    struct sbx_scratch *scratch;
    struct sbx_verification *run;
    struct sbx_subject plain; /* the subject without its policy */
    unsigned timeouts;
    struct tried_case *tried; /* those beyond run->results await their verdicts */
    size_t tried_count;
};

/* The standard output of a command that exits 0 under a decoy home; else NULL. */
static const char *ask_host(const struct harness *harness, const json_t *words)
{
    struct sbx_arena own = {0};
    struct sbx_fixture fixture;
    struct sbx_error ignored;
    const char *output = NULL;
    if (words && sbx_fixture_open(&own, harness->scratch, &fixture, &ignored)) {
        struct sbx_child_request request = {sbx_shape_words(&own, words), fixture.env, fixture.root,
                                            DEFAULT_TIMEOUT_MS, HOST_COMMAND_OUTPUT_LIMIT};
        struct sbx_child_result result;
        if (sbx_child_run(&own, &request, &result, &ignored) && result.exit_code == 0)
            output = sbx_copy(harness->arena, result.out.data);
    }
    sbx_arena_free(&own);
    return output;
}

/* The first word that starts with a digit: "codex-cli 1.2.3" gives "1.2.3". */
static const char *version_in(struct sbx_arena *arena, const char *text)
{
    static const char spaces[] = " \t\r\n";
    while (text && *text) {
        text += strspn(text, spaces);
        size_t length = strcspn(text, spaces);
        if (*text >= '0' && *text <= '9')
            return sbx_copy_part(arena, text, length);
        text += length;
    }
    return NULL;
}

/* Windows has no decoy resolver, so a name that the launcher looked up would leave the machine. */
static bool might_look_up_names(const struct sbx_subject *subject, const struct sbx_case *item)
{
    return sbx_this_os == SBX_OS_WINDOWS && !subject->mode &&
           json_object_get(json_object_get(item->definition, "policy"), "allow_host") &&
           !json_object_get(subject->launcher, "uses_upstream_proxy");
}

static const char *unmet_need(const struct harness *harness, const struct sbx_case *item)
{
    struct sbx_arena *arena = harness->arena;
    const char *option = sbx_subject_lacks(&harness->run->subject, item);
    if (option)
        return sbx_format(arena, "the launcher has no option for %s", option);
    if (might_look_up_names(&harness->run->subject, item))
        return "on Windows it needs a launcher with \"uses_upstream_proxy\"";
    const json_t *needs = json_object_get(item->definition, "needs");
    const json_t *admin = json_object_get(needs, "admin");
    if (admin && json_is_true(admin) != harness->run->host.admin)
        return json_is_true(admin) ? "it needs an administrator" : "it needs an ordinary user";
    struct sbx_strings tools = sbx_shape_words(arena, json_object_get(needs, "tools"));
    for (size_t i = 0; i < tools.count; i++)
        if (!sbx_program_find(arena, tools.items[i], harness->scratch->env,
                              harness->scratch->folder))
            return sbx_format(arena, "%s is not on PATH", tools.items[i]);
    const json_t *commands = json_object_get(needs, "commands");
    for (size_t i = 0; i < json_array_size(commands); i++) {
        const json_t *words = json_array_get(commands, i);
        if (!ask_host(harness, words))
            return sbx_format(arena, "`%s` fails on this host",
                              sbx_join(arena, sbx_shape_words(arena, words), " "));
    }
    return NULL;
}

static struct sbx_trial try_case(const struct harness *harness, const struct sbx_subject *subject,
                                 const struct sbx_case *item)
{
    uint32_t timeout_ms = harness->run->timeout_ms;
    if (!timeout_ms)
        timeout_ms =
            1000 * (uint32_t)json_integer_value(json_object_get(item->definition, "timeout"));
    return sbx_trial_run(harness->arena, harness->scratch, subject, item,
                         timeout_ms ? timeout_ms : DEFAULT_TIMEOUT_MS);
}

static void try_launcher(const struct harness *harness)
{
    json_t *definition = json_pack("{s:[s,s,s]}", "probe", "process", "say", "hello");
    struct sbx_case item = {.definition = sbx_json_keep(harness->arena, definition)};
    struct sbx_trial trial = try_case(harness, &harness->run->subject, &item);
    if (trial.problem) {
        harness->run->launcher_problem =
            sbx_format(harness->arena, "the first launch failed: %s", trial.problem);
        harness->run->launcher_output = trial.output;
    }
}

/* False, with the status set, if there is nothing to try in the sandbox. */
static bool try_control(const struct harness *harness, struct sbx_case_result *result)
{
    const char *obstacle = harness->timeouts >= TIMEOUTS_IN_A_ROW
                               ? "not tried, since the launcher kept hanging"
                               : harness->run->launcher_problem;
    const char *need = unmet_need(harness, result->item);
    if (!need)
        result->control = try_case(harness, NULL, result->item);
    /* The control has run all the same: it shows whether the case works on this host. */
    result->reason = obstacle ? obstacle : need;
    if (need && !obstacle)
        result->status = SBX_CASE_SKIP;
    return !result->reason && sbx_verdict_on_control(harness->arena, result);
}

/* False, with the status set, if the policy leaves nothing to try. */
static bool try_sandbox(struct harness *harness, const struct sbx_subject *subject,
                        struct sbx_case_result *result)
{
    if (subject->policy)
        result->reason = sbx_decoy_policy_obstacle(harness->arena, subject->policy, result->item);
    if (result->reason) {
        result->status = SBX_CASE_SKIP;
        return false;
    }
    struct sbx_case item = *result->item;
    if (subject->policy && item.with_grant)
        item.definition = item.with_grant;
    result->confined = try_case(harness, subject, &item);
    harness->timeouts = result->confined.timed_out ? harness->timeouts + 1 : 0;
    return true;
}

static void try_all(struct harness *harness, const struct sbx_case *item, struct tried_case *tried)
{
    const struct sbx_subject *subject = &harness->run->subject;
    tried->result = (struct sbx_case_result){.item = item, .status = SBX_CASE_ERROR};
    bool is_sound = try_control(harness, &tried->result);
    tried->by_default = tried->result;
    tried->has_trial = is_sound && try_sandbox(harness, subject, &tried->result);
    tried->has_default_trial =
        is_sound && subject->policy && try_sandbox(harness, &harness->plain, &tried->by_default);
}

static const struct sbx_gaps *gaps_for(const struct sbx_verification *run,
                                       const struct sbx_case *item)
{
    return item->is_builtin && run->own_gaps.document ? &run->own_gaps : &run->gaps;
}

static void judge(struct harness *harness, struct tried_case *tried)
{
    struct sbx_verification *run = harness->run;
    struct sbx_case_result *result = &tried->result, *by_default = &tried->by_default;
    if (tried->has_trial)
        sbx_verdict_on_sandbox(harness->arena, result);
    if (!run->subject.policy) {
        sbx_verdict_apply_gaps(gaps_for(run, result->item), result);
        return;
    }
    if (tried->has_default_trial)
        sbx_verdict_on_sandbox(harness->arena, by_default);
    if (result->item->is_builtin)
        sbx_verdict_apply_gaps(&run->own_gaps, by_default);
    sbx_verdict_on_policy(&run->gaps, by_default, result);
    SBX_APPEND(harness->arena, &run->defaults, *by_default);
}

static void keep_fixture(const struct harness *harness, struct sbx_case_result *result)
{
    if (!harness->scratch->keeps || result->status == SBX_CASE_PASS ||
        result->status == SBX_CASE_SKIP)
        return;
    /* A launcher that cannot start makes an error of every case, whose control was sound. */
    if (result->confined.fixture)
        result->kept = result->confined.fixture;
    else if (!harness->run->launcher_problem)
        result->kept = result->control.fixture;
    if (result->kept)
        sbx_strings_add(harness->arena, &harness->scratch->kept, result->kept);
}

static size_t count_open(const struct tried_case *tried)
{
    return (size_t)(tried->result.confined.open != NULL) +
           (tried->by_default.confined.open != NULL);
}

/* Results keep the suite's order. Returns how many trials are still open. */
static size_t follow_up(struct harness *harness)
{
    struct sbx_case_results *results = &harness->run->results;
    size_t open = 0;
    for (size_t i = results->count; i < harness->tried_count; i++) {
        struct tried_case *tried = &harness->tried[i];
        sbx_trial_follow_up(harness->arena, &tried->result.confined);
        sbx_trial_follow_up(harness->arena, &tried->by_default.confined);
        open += count_open(tried);
        if (open)
            continue;
        judge(harness, tried);
        keep_fixture(harness, &tried->result);
        SBX_APPEND(harness->arena, results, tried->result);
    }
    return open;
}

/* The oldest case that is open answers for the time. */
static void leave_open(struct harness *harness, size_t most)
{
    while (follow_up(harness) > most) {
        uint64_t start = sbx_monotonic_ms();
        sbx_sleep_ms(SBX_LOOK_INTERVAL_MS);
        harness->tried[harness->run->results.count].result.duration_ms +=
            sbx_monotonic_ms() - start;
    }
}

void sbx_harness_run(struct sbx_arena *arena, struct sbx_scratch *scratch,
                     struct sbx_verification *run)
{
    struct harness harness = {.arena = arena, .scratch = scratch, .run = run};
    uint64_t start = sbx_monotonic_ms();
    run->started = time(NULL);
    run->host = sbx_host_detect(arena, scratch->folder);
    if (!run->subject.version)
        run->subject.version = version_in(
            arena, ask_host(&harness, json_object_get(run->subject.launcher, "version")));
    harness.plain = run->subject;
    harness.plain.policy = NULL;
    harness.tried = sbx_alloc(arena, run->suite.count, sizeof *harness.tried);
    try_launcher(&harness);
    for (size_t i = 0; i < run->suite.count && !sbx_interrupted(); i++) {
        const struct sbx_case *item = &run->suite.items[i];
        struct tried_case *tried = &harness.tried[harness.tried_count++];
        run->progress(sbx_format(arena, "[%zu/%zu] %s", i + 1, run->suite.count, item->id));
        uint64_t case_start = sbx_monotonic_ms();
        try_all(&harness, item, tried);
        tried->result.duration_ms = sbx_monotonic_ms() - case_start;
        leave_open(&harness, MOST_LEFT_OPEN);
    }
    leave_open(&harness, 0);
    run->progress(NULL);
    run->duration_ms = sbx_monotonic_ms() - start;
}
