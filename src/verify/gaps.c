#include "verify/gaps.h"

#include "base/embedded.h"

#include <string.h>

extern const struct sbx_embedded_file sbx_builtin_gaps[];

static const struct sbx_field file_fields[] = {
    {"schema", SBX_SHAPE_TEXT, true},
    {"gaps", SBX_SHAPE_ARRAY, true},
    {"skips", SBX_SHAPE_ARRAY, false},
    {0},
};

static const struct sbx_field entry_fields[] = {
    {"cases", SBX_SHAPE_WORDS, true},
    {"reason", SBX_SHAPE_TEXT, true},
    {0},
};

static bool check_entries(const json_t *entries, const char *name, struct sbx_error *err)
{
    for (size_t i = 0; i < json_array_size(entries); i++) {
        json_t *entry = json_array_get(entries, i);
        if (!sbx_shape_check(entry, entry_fields, name, err))
            return false;
        const char *reason = sbx_json_get_text(entry, "reason");
        if (!reason[strspn(reason, " \t\r\n")])
            return sbx_fail(err, "%s: entry %zu gives no reason", name, i + 1);
    }
    return true;
}

bool sbx_gaps_parse(struct sbx_arena *arena, json_t *document, const char *name,
                    struct sbx_gaps *gaps, struct sbx_error *err)
{
    if (!sbx_shape_check_schema(document, "sbx-gaps/1", name, err) ||
        !sbx_shape_check(document, file_fields, name, err) ||
        !check_entries(json_object_get(document, "gaps"), name, err) ||
        !check_entries(json_object_get(document, "skips"), name, err))
        return false;
    *gaps = (struct sbx_gaps){document, sbx_shape_hash(arena, document)};
    return true;
}

bool sbx_gaps_load(struct sbx_arena *arena, const char *path, struct sbx_gaps *gaps,
                   struct sbx_error *err)
{
    json_t *document;
    return sbx_json_load(arena, path, SBX_VERIFY_FILE_LIMIT, &document, err) &&
           sbx_gaps_parse(arena, document, path, gaps, err);
}

static bool parse_builtin(struct sbx_arena *arena, const char *stem, json_t **document,
                          struct sbx_error *err)
{
    const char *name = sbx_format(arena, "%s.json", stem);
    for (const struct sbx_embedded_file *file = sbx_builtin_gaps; file->name; file++)
        if (sbx_equal(file->name, name))
            return sbx_json_parse(arena, name, (const char *)file->data, file->size, document, err);
    return sbx_fail(err, "this build has no gaps file %s", name);
}

bool sbx_gaps_builtin(struct sbx_arena *arena, const char *mode, struct sbx_strings additions,
                      struct sbx_gaps *gaps, struct sbx_error *err)
{
    json_t *document = NULL, *more = NULL;
    if (!parse_builtin(arena, mode, &document, err))
        return false;
    for (size_t i = 0; i < additions.count; i++) {
        if (!parse_builtin(arena, additions.items[i], &more, err))
            return false;
        json_array_extend(json_object_get(document, "gaps"), json_object_get(more, "gaps"));
    }
    return sbx_gaps_parse(arena, document, mode, gaps, err);
}

static const char *find(const json_t *entries, const char *id)
{
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        const json_t *patterns = json_object_get(entry, "cases");
        for (size_t p = 0; p < json_array_size(patterns); p++)
            if (sbx_glob_matches(json_string_value(json_array_get(patterns, p)), id, false))
                return sbx_json_get_text(entry, "reason");
    }
    return NULL;
}

const char *sbx_gaps_find_gap(const struct sbx_gaps *gaps, const char *id)
{
    return find(json_object_get(gaps->document, "gaps"), id);
}

const char *sbx_gaps_find_skip(const struct sbx_gaps *gaps, const char *id)
{
    return find(json_object_get(gaps->document, "skips"), id);
}
