#include "verify/diff.h"

static void add_changes(json_t *list, struct sbx_changes changes)
{
    for (size_t i = 0; i < changes.count; i++) {
        const struct sbx_change *change = &changes.items[i];
        json_array_append_new(list, json_pack("{s:s, s:b, s:O?, s:O?}", "id", change->id,
                                              "definition_changed", change->redefined, "old",
                                              change->before, "new", change->after));
    }
}

json_t *sbx_diff_to_json(struct sbx_arena *arena, const struct sbx_diff *diff)
{
    static const char *const keys[SBX_CHANGE_KINDS] = {
        [SBX_CHANGE_FAILING] = "regressions", [SBX_CHANGE_SKIPPED] = "regressions",
        [SBX_CHANGE_GONE] = "regressions",    [SBX_CHANGE_FIX] = "fixes",
        [SBX_CHANGE_NEW] = "added",           [SBX_CHANGE_REMOVED] = "removed",
        [SBX_CHANGE_OTHER] = "changed",
    };

    json_t *root = sbx_json_keep(arena, json_pack("{s:s}", "schema", "sbx-diff/1"));
    for (size_t kind = 0; kind < SBX_CHANGE_KINDS; kind++) {
        if (!json_object_get(root, keys[kind]))
            json_object_set_new(root, keys[kind], json_array());
        add_changes(json_object_get(root, keys[kind]), diff->changes[kind]);
    }
    json_object_set_new(root, "regressed",
                        json_pack("{s:I, s:I, s:I}", "failing",
                                  (json_int_t)diff->changes[SBX_CHANGE_FAILING].count, "skipped",
                                  (json_int_t)diff->changes[SBX_CHANGE_SKIPPED].count, "gone",
                                  (json_int_t)diff->changes[SBX_CHANGE_GONE].count));
    json_object_set_new(root, "unchanged", json_integer((json_int_t)diff->unchanged));
    json_object_set_new(root, "still_failing", json_integer((json_int_t)diff->still_failing));
    json_object_set_new(root, "notes", sbx_json_texts(diff->notes));
    return root;
}

static const char *effect_of(const json_t *observer)
{
    const json_t *effect = json_object_get(observer, "effect");
    if (!json_is_boolean(effect))
        return "unknown";
    return json_is_true(effect) ? "effect" : "no effect";
}

static const char *outcome_of(struct sbx_arena *arena, const json_t *probe)
{
    const json_t *code = json_object_get(probe, "code");
    const char *name = sbx_json_get_text(probe, "name");
    if (!json_is_true(json_object_get(probe, "ran")))
        return "did not run";
    if (!json_is_integer(code))
        return "ran";

    long long number = json_integer_value(code);
    if (number == 0)
        return "no error";
    return sbx_format(arena, "%s (%lld)", name ? name : "error", number);
}

const char *sbx_diff_evidence(struct sbx_arena *arena, const json_t *result)
{
    const json_t *witness = json_object_get(result, "witness");
    const char *detail = sbx_json_get_text(witness, "detail");
    const char *reason = sbx_json_get_text(result, "reason");

    const char *text = sbx_format(
        arena, "control: %s; probe: %s; witness: %s", effect_of(json_object_get(result, "control")),
        outcome_of(arena, json_object_get(result, "probe")), effect_of(witness));
    if (detail && *detail)
        text = sbx_format(arena, "%s (%s)", text, detail);
    if (reason && !sbx_equal(reason, detail))
        text = sbx_format(arena, "%s; reason: %s", text, reason);
    return sbx_printable(arena, text);
}
