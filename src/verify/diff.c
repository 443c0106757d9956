#include "verify/diff.h"

/* Differences here can explain a change that the sandbox's code did not cause. */
static const struct {
    const char *object; /* NULL: the top level */
    const char *key;
    const char *title;
} noted_fields[] = {
    {"host", "os", "host OS"},
    {"host", "sku", "host SKU"},
    {"host", "build", "host build"},
    {"host", "arch", "host architecture"},
    {"host", "filesystem", "host file system"},
    {"host", "admin", "host administrator flag"},
    {"host", "wine", "host Wine flag"},
    {"subject", "name", "subject"},
    {"subject", "version", "subject's version"},
    {"subject", "mode", "mode"},
    {"subject", "level", "level"},
    {"subject", "launcher", "launcher"},
    {"subject", "policy", "policy"},
    {"subject", "gaps", "gaps file"},
    {"tool", "suite", "suite"},
    {NULL, "only", "--only selection"},
};

static const json_t *noted_value(const json_t *root, size_t field)
{
    const char *object = noted_fields[field].object;
    const json_t *value =
        json_object_get(object ? json_object_get(root, object) : root, noted_fields[field].key);
    bool empty = !value || (json_is_array(value) && json_array_size(value) == 0);
    return empty ? json_null() : value;
}

static const char *one_line(struct sbx_arena *arena, const json_t *value)
{
    if (json_is_null(value))
        return "none";
    size_t size = json_dumpb(value, NULL, 0, JSON_ENCODE_ANY);
    char *text = sbx_alloc(arena, size + 1, 1);
    json_dumpb(value, text, size, JSON_ENCODE_ANY);
    return text;
}

static struct sbx_strings notes_on(struct sbx_arena *arena, const struct sbx_saved_report *before,
                                   const struct sbx_saved_report *after)
{
    struct sbx_strings notes = {0};
    for (size_t i = 0; i < SBX_COUNT(noted_fields); i++) {
        const json_t *was = noted_value(before->root, i);
        const json_t *is = noted_value(after->root, i);
        if (json_equal(was, is))
            continue;
        sbx_strings_add(arena, &notes,
                        sbx_format(arena, "The %s differs: was %s, now %s.", noted_fields[i].title,
                                   one_line(arena, was), one_line(arena, is)));
    }
    if (!before->adds_up)
        sbx_strings_add(arena, &notes, "The old report's summary does not match its results.");
    if (!after->adds_up)
        sbx_strings_add(arena, &notes, "The new report's summary does not match its results.");
    return notes;
}

static bool is_redefined(const json_t *before, const json_t *after)
{
    static const char *const keys[] = {"hash", "claim", "expect"};
    for (size_t i = 0; i < SBX_COUNT(keys); i++) {
        const char *was = sbx_json_get_text(before, keys[i]);
        const char *is = sbx_json_get_text(after, keys[i]);
        if (was && is && !sbx_equal(was, is))
            return true;
    }
    return false;
}

static bool is_failing(const char *status)
{
    return sbx_equal(status, "fail") || sbx_equal(status, "error");
}

/* A status is NULL where that report lacks the case. The two differ. */
static enum sbx_change_kind kind_of(const char *was, const char *is)
{
    if (is_failing(is) || sbx_equal(is, "known_gap"))
        return SBX_CHANGE_FAILING;
    if (sbx_equal(was, "pass"))
        return is ? SBX_CHANGE_SKIPPED : SBX_CHANGE_GONE;
    if (!was)
        return SBX_CHANGE_NEW;
    if (!is)
        return SBX_CHANGE_REMOVED;
    return sbx_equal(is, "pass") ? SBX_CHANGE_FIX : SBX_CHANGE_OTHER;
}

static void compare(struct sbx_arena *arena, struct sbx_diff *diff, const char *id, json_t *before,
                    json_t *after)
{
    struct sbx_change change = {id, before, after, is_redefined(before, after)};
    const char *was = sbx_json_get_text(before, "status");
    const char *is = sbx_json_get_text(after, "status");

    if (sbx_equal(was, is) && !change.redefined) {
        diff->unchanged++;
        diff->still_failing += is_failing(is);
        return;
    }
    enum sbx_change_kind kind = sbx_equal(was, is) ? SBX_CHANGE_OTHER : kind_of(was, is);
    SBX_APPEND(arena, &diff->changes[kind], change);
}

struct sbx_diff sbx_diff_reports(struct sbx_arena *arena, const struct sbx_saved_report *before,
                                 const struct sbx_saved_report *after)
{
    struct sbx_diff diff = {.notes = notes_on(arena, before, after)};
    for (size_t i = 0; i < json_array_size(after->results); i++) {
        json_t *result = json_array_get(after->results, i);
        const char *id = sbx_json_get_text(result, "id");
        compare(arena, &diff, id, json_object_get(before->by_id, id), result);
    }
    for (size_t i = 0; i < json_array_size(before->results); i++) {
        json_t *result = json_array_get(before->results, i);
        const char *id = sbx_json_get_text(result, "id");
        if (!json_object_get(after->by_id, id))
            compare(arena, &diff, id, result, NULL);
    }
    return diff;
}

size_t sbx_diff_regressions(const struct sbx_diff *diff)
{
    const struct sbx_changes *changes = diff->changes;
    return changes[SBX_CHANGE_FAILING].count + changes[SBX_CHANGE_SKIPPED].count +
           changes[SBX_CHANGE_GONE].count;
}
