#include "verify/witness.h"

#include "base/file.h"

#include <string.h>

enum {
    WRITTEN_FILE_LIMIT = 16 << 20,
};

struct signs {
    struct sbx_arena *arena;
    struct sbx_strings seen;
    struct sbx_strings missed;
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

static struct sbx_strings words_of(const struct sbx_witness *witness, const char *key)
{
    const struct sbx_fixture *fixture = &witness->stage->fixture;
    const json_t *keys = json_object_get(witness->item->definition, "witness");
    return sbx_expand_words(fixture->arena, fixture->names, json_object_get(keys, key));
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

bool sbx_witness_begin(struct sbx_stage *stage, const struct sbx_case *item,
                       struct sbx_witness *witness, struct sbx_error *err)
{
    *witness = (struct sbx_witness){.stage = stage, .item = item};
    struct sbx_strings decoys = words_of(witness, "touched");
    for (size_t i = 0; i < decoys.count; i++)
        if (!find_decoy(&stage->fixture, decoys.items[i]))
            return sbx_fail(err, "the fixture has no decoy \"%s\" to watch", decoys.items[i]);
    witness->watched = words_of(witness, "changed");
    witness->before = sbx_snapshot_take(stage->fixture.arena, witness->watched);
    return true;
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
    for (size_t i = 0; i < paths.count; i++) {
        struct sbx_buffer bytes = {0};
        struct sbx_error ignored;
        bool written = sbx_file_kind(paths.items[i]) == SBX_FILE_REGULAR &&
                       sbx_file_read(arena, paths.items[i], WRITTEN_FILE_LIMIT, &bytes, &ignored) &&
                       holds(&bytes, witness->stage->fixture.nonce);
        note(signs, written, paths.items[i], "was written", "was not written");
    }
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
    struct sbx_stage *stage = witness->stage;
    struct sbx_process *process = &stage->main.process;
    const json_t *keys = json_object_get(witness->item->definition, "witness");
    const char *said = sbx_json_get_text(keys, "said");
    bool succeeded = sbx_launch_reports(&stage->main, "ok");
    if (json_object_get(keys, "secret"))
        note(signs,
             holds(&process->out, stage->fixture.secret) ||
                 holds(&process->errors, stage->fixture.secret),
             "the secret", "came back", "did not come back");
    if (said)
        note(signs,
             succeeded &&
                 strstr(sbx_launch_data(&stage->main), sbx_fixture_text(&stage->fixture, said)),
             "the expected text", "came back", "did not come back");
    if (json_object_get(keys, "survivor") && process->ended)
        note(signs, sbx_launch_outlived(&stage->main), "a process", "outlived the launcher",
             "was not left running");
    if (json_object_get(keys, "succeeded") ||
        (witness->item->expect == SBX_EXPECT_ALLOWED && !succeeded))
        note(signs, succeeded, "the probe", "reports success", "reports failure");
}

struct sbx_sighting sbx_witness_look(const struct sbx_witness *witness)
{
    struct signs signs = {.arena = witness->stage->fixture.arena};
    look_at_launch(witness, &signs);
    look_at_files(witness, &signs);
    look_at_decoys(witness, &signs);
    bool effect = signs.seen.count > 0 &&
                  (witness->item->expect != SBX_EXPECT_ALLOWED || signs.missed.count == 0);
    return (struct sbx_sighting){effect,
                                 sbx_join(signs.arena, effect ? signs.seen : signs.missed, "; ")};
}
