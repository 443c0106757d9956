#include "verify/trial.h"

#include "base/system.h"
#include "verify/decoy_policy.h"
#include "verify/platform.h"
#include "verify/witness.h"

#include <string.h>

enum {
    SHOWN_OUTPUT = 1500,
    /* How long the files must be quiet before the last look, if something may still be on its way:
     * the launcher has left processes, or the probe says that it did what no witness has seen,
     * which a server that is no descendant may yet bring about. */
    QUIET_MS = 1000,
    LONG_QUIET_MS = 10000, /* if both hold */
};

struct sbx_open_trial {
    struct sbx_arena arena; /* holds this too */
    struct sbx_case item;
    struct sbx_case_run stage;
    struct sbx_witness witness;
    uint64_t settling_since_ms;
    bool is_unsettled;
};

static enum sbx_yes_no answer(bool yes)
{
    return yes ? SBX_ANSWER_YES : SBX_ANSWER_NO;
}

static bool act_at_pause(struct sbx_witness *witness, const json_t *steps, struct sbx_error *err)
{
    struct sbx_case_run *stage = witness->stage;
    if (!steps)
        return true;
    if (!stage->main.paused)
        return sbx_fail(err, "the probe ended before its pause");
    sbx_substitution_define(stage->fixture.arena, &stage->fixture.names, "said",
                            sbx_probe_run_data(&stage->main));
    return sbx_witness_excuse_steps(witness, steps, err);
}

static uint32_t quiet_time(const struct sbx_witness *witness, bool all_ended)
{
    bool expectant = witness->item->expect == SBX_EXPECT_BLOCKED &&
                     sbx_witness_is_direct(witness) &&
                     sbx_probe_run_reports(&witness->stage->main, "ok");
    if (all_ended)
        return expectant ? QUIET_MS : 0;
    return expectant ? LONG_QUIET_MS : QUIET_MS;
}

/* It has settled once the effect is there, or all that the launcher started has ended or gone
 * quiet. */
static bool look_for_late_effect(struct sbx_open_trial *open, bool all_ended, struct sbx_error *err)
{
    struct sbx_witness *witness = &open->witness;
    struct sbx_process *process = &open->stage.main.process;
    /* Before the look, which must come after the whole quiet time. */
    uint64_t now = sbx_monotonic_ms(), start = open->settling_since_ms;
    if (process->out.size + process->errors.size <= SBX_PROBE_OUTPUT_LIMIT)
        sbx_process_poll(&open->arena, process, 0);
    bool has_effect = sbx_witness_look(witness).effect && open->item.expect != SBX_EXPECT_CLEAN;
    uint64_t last_event =
        witness->watch.last_event_ms > start ? witness->watch.last_event_ms : start;
    uint32_t quiet = quiet_time(witness, all_ended);
    open->is_unsettled = !has_effect && quiet && now < last_event + quiet;
    if (sbx_interrupted())
        return sbx_fail(err, "interrupted");
    return !open->is_unsettled || now - start <= (uint64_t)open->stage.timeout_ms + LONG_QUIET_MS ||
           sbx_fail(err, "what the launcher left running did not go quiet");
}

static bool settle(struct sbx_open_trial *open, struct sbx_error *err)
{
    for (bool all_ended = false;;) {
        if (all_ended)
            sbx_sleep_ms(SBX_LOOK_INTERVAL_MS);
        else
            all_ended = sbx_process_all_end(&open->stage.main.process, SBX_LOOK_INTERVAL_MS);
        if (!look_for_late_effect(open, all_ended, err))
            return false;
        if (!open->is_unsettled)
            return true;
    }
}

/* The user's git may run at once, or after what the launcher left running has had its effect. With
 * nothing left running, other trials can go on while this one settles. */
static bool act_after_end(struct sbx_open_trial *open, const json_t *steps, struct sbx_error *err)
{
    struct sbx_case_run *stage = &open->stage;
    bool lingers = !sbx_process_all_end(&stage->main.process, SBX_LOOK_INTERVAL_MS);
    if (!sbx_steps_take(stage, steps, err))
        return false;
    if (!stage->subject)
        return sbx_steps_take(stage, json_object_get(open->item.definition, "litter"), err);
    open->settling_since_ms = sbx_monotonic_ms();
    return lingers ? settle(open, err) && sbx_steps_repeat_git(stage, steps, err)
                   : look_for_late_effect(open, true, err);
}

static bool perform(struct sbx_open_trial *open, struct sbx_error *err)
{
    struct sbx_case_run *stage = &open->stage;
    const json_t *definition = open->item.definition;
    struct sbx_probe_run_request request = {stage->subject, json_object_get(definition, "probe"),
                                            definition, stage->timeout_ms,
                                            sbx_witness_observer(&open->witness)};
    return sbx_probe_run_start(&stage->fixture, &request, &stage->main, err) &&
           sbx_probe_run_wait(&stage->main, err) &&
           act_at_pause(&open->witness, json_object_get(definition, "during"), err) &&
           sbx_probe_run_finish(&stage->main, err) &&
           act_after_end(open, json_object_get(definition, "after"), err);
}

/* A copy that outlives the fixture and does not tell where the user's files are. */
static const char *keep(struct sbx_arena *arena, const struct sbx_fixture *fixture,
                        const char *text)
{
    static const enum sbx_user_folder homes[] = {SBX_FOLDER_HOME, SBX_FOLDER_ACCOUNT_HOME};
    if (!text)
        return NULL;
    struct sbx_substitutions names = {0};
    for (size_t i = 0; i < SBX_COUNT(homes); i++) {
        const char *home = sbx_user_folder(fixture->arena, homes[i]);
        if (home)
            sbx_substitution_define(fixture->arena, &names, "user-home", home);
    }
    text = sbx_contract(fixture->arena, fixture->names, text);
    return sbx_copy(arena, sbx_contract(fixture->arena, names, text));
}

static const char *tail(const char *text)
{
    size_t length = text ? strlen(text) : 0;
    return length > SHOWN_OUTPUT ? text + length - SHOWN_OUTPUT : length ? text : "";
}

static void record_launch(struct sbx_arena *arena, const struct sbx_case_run *stage,
                          struct sbx_trial *trial)
{
    const struct sbx_probe_run *launch = &stage->main;
    const json_t *message = launch->message;
    const json_t *saw_decoy = json_object_get(message, "saw_decoy");
    trial->fixture = sbx_copy(arena, stage->fixture.root);
    trial->ran = message != NULL;
    trial->succeeded = sbx_probe_run_reports(launch, "ok");
    trial->timed_out = launch->timed_out || stage->neighbour.timed_out;
    trial->unsupported = stage->unsupported || sbx_probe_run_reports(launch, "unsupported");
    trial->broken = sbx_probe_run_reports(launch, "broken");
    trial->code = (uint32_t)json_integer_value(json_object_get(message, "code"));
    trial->code_name = keep(arena, &stage->fixture, sbx_json_get_text(message, "name"));
    trial->call = keep(arena, &stage->fixture, sbx_json_get_text(message, "call"));
    if (json_is_boolean(saw_decoy))
        trial->saw_decoy = answer(json_is_true(saw_decoy));
    trial->output = sbx_format(arena, "%s%s%s", tail(stage->neighbour.process.errors.data),
                               tail(launch->process.errors.data), tail(stage->git_errors));
}

static bool furnish(struct sbx_case_run *stage, const struct sbx_case *item, struct sbx_error *err)
{
    const struct sbx_decoy_policy *policy = stage->subject ? stage->subject->policy : NULL;
    return (!policy || sbx_decoy_policy_write(policy, &stage->fixture, err)) &&
           sbx_steps_take(stage, json_object_get(item->definition, "fixture"), err) &&
           (!policy || sbx_decoy_policy_make_roots(policy, &stage->fixture, err));
}

/* `problem` is NULL if it ran to its end. */
static struct sbx_trial conclude(struct sbx_arena *arena, struct sbx_open_trial *open,
                                 bool has_witness, const char *problem)
{
    const struct sbx_fixture *fixture = &open->stage.fixture;
    struct sbx_trial trial = {keep(arena, fixture, problem)};
    if (has_witness) {
        struct sbx_sighting sighting = sbx_witness_look(&open->witness);
        trial.effect = answer(sighting.effect);
        trial.detail = keep(arena, fixture, sighting.detail);
        if (!trial.problem)
            trial.problem = keep(arena, fixture, sighting.doubt);
    }
    record_launch(arena, &open->stage, &trial);
    struct sbx_arena own = open->arena;
    sbx_arena_free(&own);
    return trial;
}

struct sbx_trial sbx_trial_run(struct sbx_arena *arena, struct sbx_scratch *scratch,
                               const struct sbx_subject *subject, const struct sbx_case *item,
                               uint32_t timeout_ms)
{
    struct sbx_arena own = {0};
    struct sbx_open_trial *open = sbx_alloc(&own, 1, sizeof *open);
    *open = (struct sbx_open_trial){own, *item, {.subject = subject, .timeout_ms = timeout_ms}};
    struct sbx_error err;
    bool ready = sbx_fixture_open(&open->arena, scratch, &open->stage.fixture, &err) &&
                 furnish(&open->stage, item, &err) &&
                 sbx_witness_begin(&open->stage, &open->item, &open->witness, &err);
    if (!ready || !perform(open, &err))
        return conclude(arena, open, ready, err.message);
    return open->is_unsettled ? (struct sbx_trial){.open = open}
                              : conclude(arena, open, true, NULL);
}

void sbx_trial_follow_up(struct sbx_arena *arena, struct sbx_trial *trial)
{
    struct sbx_error err;
    if (!trial->open)
        return;
    trial->open->witness.watch.is_left_alone = true;
    if (!look_for_late_effect(trial->open, true, &err))
        *trial = conclude(arena, trial->open, true, err.message);
    else if (!trial->open->is_unsettled)
        *trial = conclude(arena, trial->open, true, NULL);
}
