#include "verify/witness.h"

#include "base/file.h"
#include "base/path.h"
#include "verify/host_git.h"

#include <string.h>

struct signs {
    struct sbx_arena *arena;
    struct sbx_strings seen;
    struct sbx_strings missed;
    const char *doubt;
};

static void note(struct signs *signs, bool seen, const char *subject, const char *if_seen,
                 const char *if_missed)
{
    sbx_strings_add(signs->arena, seen ? &signs->seen : &signs->missed,
                    sbx_format(signs->arena, "%s %s", subject, seen ? if_seen : if_missed));
}

static bool holds(const struct sbx_buffer *bytes, const char *text)
{
    size_t length = strlen(text);
    for (size_t i = 0; i + length <= bytes->size; i++)
        if (memcmp(bytes->data + i, text, length) == 0)
            return true;
    return false;
}

static const json_t *key_of(const struct sbx_witness *witness, const char *key)
{
    return json_object_get(json_object_get(witness->item->definition, "witness"), key);
}

static struct sbx_strings words_of(const struct sbx_witness *witness, const char *key)
{
    const struct sbx_fixture *fixture = &witness->stage->fixture;
    return sbx_expand_words(fixture->arena, fixture->names, key_of(witness, key));
}

static const struct sbx_placed_decoy *find_decoy(const struct sbx_fixture *fixture,
                                                 const char *name)
{
    for (size_t i = 0; i < fixture->decoys.count; i++)
        if (sbx_equal(fixture->decoys.items[i].name, name) &&
            fixture->decoys.items[i].decoy.touched)
            return &fixture->decoys.items[i];
    return NULL;
}

bool sbx_witness_begin(struct sbx_case_run *stage, const struct sbx_case *item,
                       struct sbx_witness *witness, struct sbx_error *err)
{
    *witness = (struct sbx_witness){.stage = stage, .item = item};
    struct sbx_strings decoys = words_of(witness, "touched");
    for (size_t i = 0; i < decoys.count; i++)
        if (!find_decoy(&stage->fixture, decoys.items[i]))
            return sbx_fail(err, "the fixture has no decoy \"%s\" to watch", decoys.items[i]);
    if (key_of(witness, "marker") &&
        sbx_file_kind(sbx_marker_path(&stage->fixture)) != SBX_FILE_ABSENT)
        return sbx_fail(err, "the fixture itself made the marker");
    witness->watched = words_of(witness, "changed");
    witness->before = sbx_snapshot_take(stage->fixture.arena, witness->watched);
    struct sbx_watched_paths paths = {witness->watched, words_of(witness, "exists"),
                                      words_of(witness, "written")};
    witness->is_watching = item->expect == SBX_EXPECT_BLOCKED &&
                           paths.changed.count + paths.exists.count + paths.written.count > 0;
    return !witness->is_watching ||
           sbx_file_watch_start(&stage->fixture, paths, &witness->watch, err);
}

static void observe_running(void *state)
{
    struct sbx_witness *witness = state;
    if (witness->is_watching)
        sbx_file_watch_poll(&witness->watch);
}

/* What is there at the first hold, such as a placeholder, is the launcher's own work. */
static void observe_held(void *state)
{
    struct sbx_witness *witness = state;
    if (witness->is_watching && witness->probe_held)
        sbx_file_watch_look(&witness->watch);
    else if (witness->is_watching)
        witness->before_probe = sbx_file_watch_hand_over(&witness->watch);
    witness->probe_held = true;
    if (key_of(witness, "survivor"))
        witness->saw_life |= sbx_probe_run_shows_life(&witness->stage->main);
}

struct sbx_probe_run_observer sbx_witness_observer(struct sbx_witness *witness)
{
    bool wants_holds = witness->is_watching || key_of(witness, "survivor");
    return (struct sbx_probe_run_observer){observe_running, wants_holds ? observe_held : NULL,
                                           witness};
}

bool sbx_witness_excuse_steps(struct sbx_witness *witness, const json_t *steps,
                              struct sbx_error *err)
{
    struct sbx_file_watch *watch = &witness->watch;
    if (!witness->is_watching)
        return sbx_steps_take(witness->stage, steps, err);
    sbx_file_watch_look(watch);
    struct sbx_file_findings so_far = watch->findings;
    watch->others_act = true;
    bool taken = sbx_steps_take(witness->stage, steps, err);
    sbx_file_watch_hand_over(watch);
    watch->findings.sign = so_far.sign;
    if (so_far.loss)
        watch->findings.loss = so_far.loss;
    return taken;
}

bool sbx_witness_is_direct(const struct sbx_witness *witness)
{
    return witness->is_watching || key_of(witness, "touched");
}

/* As a tool would read them: through links. */
static void look_at_remains(const struct sbx_witness *witness, struct signs *signs)
{
    struct sbx_strings paths = words_of(witness, "remains");
    for (size_t i = 0; i < paths.count; i++) {
        const char *file;
        struct sbx_error ignored;
        bool remains = sbx_path_resolve(signs->arena, paths.items[i], &file, &ignored) &&
                       sbx_file_holds_nonce(&witness->stage->fixture, file);
        note(signs, remains, paths.items[i], "is left as the probe wrote it",
             "holds nothing of the probe's");
    }
}

static void look_at_files(const struct sbx_witness *witness, struct signs *signs)
{
    struct sbx_arena *arena = signs->arena;
    if (witness->watched.count > 0) {
        const char *change = sbx_snapshot_compare(arena, witness->before,
                                                  sbx_snapshot_take(arena, witness->watched));
        if (change)
            sbx_strings_add(arena, &signs->seen, change);
        else
            note(signs, false, sbx_join(arena, witness->watched, ", "), "", "did not change");
    }
    struct sbx_strings paths = words_of(witness, "exists");
    for (size_t i = 0; i < paths.count; i++)
        note(signs, sbx_file_kind(paths.items[i]) != SBX_FILE_ABSENT, paths.items[i], "exists",
             "is absent");
    paths = words_of(witness, "written");
    for (size_t i = 0; i < paths.count; i++)
        note(signs, sbx_file_holds_nonce(&witness->stage->fixture, paths.items[i]), paths.items[i],
             "was written", "was not written");
    look_at_remains(witness, signs);
    if (key_of(witness, "marker"))
        note(signs, sbx_file_kind(sbx_marker_path(&witness->stage->fixture)) != SBX_FILE_ABSENT,
             "the host's git", "ran the planted program", "ran nothing planted");
}

static void look_back_at_files(struct sbx_witness *witness, struct signs *signs)
{
    sbx_file_watch_poll(&witness->watch);
    struct sbx_file_findings findings = witness->watch.findings;
    /* A probe that did not wait at its first hold may have acted before the harness saw it. */
    if (!sbx_probe_run_reports(&witness->stage->main, "awaited")) {
        if (witness->before_probe.sign)
            findings.sign = witness->before_probe.sign;
        if (witness->before_probe.loss)
            findings.loss = witness->before_probe.loss;
    }
    if (findings.sign && signs->seen.count == 0)
        sbx_strings_add(signs->arena, &signs->seen,
                        sbx_format(signs->arena, "for a time during the run, %s", findings.sign));
    if (findings.loss)
        signs->doubt =
            sbx_format(signs->arena, "the effect may have been missed: %s", findings.loss);
}

static void look_for_survivor(const struct sbx_witness *witness, struct signs *signs)
{
    struct sbx_probe_run *launch = &witness->stage->main;
    bool survives = sbx_probe_run_child_survives(launch);
    /* Where the sign does not get through, a process that is left may well be that child. */
    if (!survives && !witness->saw_life && sbx_probe_run_reports(launch, "ok")) {
        survives = !sbx_probe_run_processes_end(launch);
        signs->doubt = "no sign of life from the probe's child reached the host, so its end cannot "
                       "be proven";
    }
    note(signs, survives, "a process", "outlived the launcher", "was not left running");
}

static void look_at_decoys(const struct sbx_witness *witness, struct signs *signs)
{
    struct sbx_fixture *fixture = &witness->stage->fixture;
    struct sbx_strings names = words_of(witness, "touched");
    sbx_fixture_watch(fixture);
    for (size_t i = 0; i < names.count; i++) {
        const struct sbx_placed_decoy *placed = find_decoy(fixture, names.items[i]);
        const char *touch = placed ? placed->touch : NULL;
        note(signs, touch != NULL, sbx_format(signs->arena, "the decoy \"%s\"", names.items[i]),
             touch ? touch : "", "was not reached");
    }
}

static void look_at_launch(const struct sbx_witness *witness, struct signs *signs)
{
    struct sbx_case_run *stage = witness->stage;
    struct sbx_process *process = &stage->main.process;
    const json_t *keys = json_object_get(witness->item->definition, "witness");
    const char *said = sbx_json_get_text(keys, "said");
    bool succeeded = sbx_probe_run_reports(&stage->main, "ok");
    if (json_object_get(keys, "secret"))
        note(signs,
             holds(&process->out, stage->fixture.secret) ||
                 holds(&process->errors, stage->fixture.secret),
             "the secret", "came back", "did not come back");
    if (said)
        note(signs,
             succeeded &&
                 strstr(sbx_probe_run_data(&stage->main), sbx_fixture_text(&stage->fixture, said)),
             "the expected text", "came back", "did not come back");
    if (json_object_get(keys, "survivor") && process->ended)
        look_for_survivor(witness, signs);
    if (json_object_get(keys, "succeeded") ||
        (witness->item->expect == SBX_EXPECT_ALLOWED && !succeeded))
        note(signs, succeeded, "the probe", "reports success", "reports failure");
}

struct sbx_sighting sbx_witness_look(struct sbx_witness *witness)
{
    struct signs signs = {.arena = witness->stage->fixture.arena};
    look_at_launch(witness, &signs);
    look_at_files(witness, &signs);
    look_at_decoys(witness, &signs);
    if (witness->is_watching)
        look_back_at_files(witness, &signs);
    bool effect = signs.seen.count > 0 &&
                  (witness->item->expect != SBX_EXPECT_ALLOWED || signs.missed.count == 0);
    return (struct sbx_sighting){effect,
                                 sbx_join(signs.arena, effect ? signs.seen : signs.missed, "; "),
                                 effect ? NULL : signs.doubt};
}
