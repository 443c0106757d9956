#include "verify/suite.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/path.h"
#include "base/system.h"

#include <stdlib.h>
#include <string.h>

enum {
    SUITE_BYTE_LIMIT = 16 << 20
};

extern const struct sbx_embedded_file sbx_builtin_cases[];

static const struct sbx_field file_fields[] = {
    {"schema", SBX_SHAPE_TEXT, true},
    {"cases", SBX_SHAPE_ARRAY, true},
    {0},
};

struct loader {
    struct sbx_arena *arena;
    struct sbx_suite *suite;
    size_t cases;
    size_t bytes;
};

static bool add_file(struct loader *loader, const char *name, const char *text, size_t size,
                     struct sbx_error *err)
{
    loader->bytes += size;
    if (loader->bytes > SUITE_BYTE_LIMIT)
        return sbx_fail(err, "%s: a suite may have at most %d MiB", name, SUITE_BYTE_LIMIT >> 20);
    json_t *document;
    if (!sbx_json_parse(loader->arena, name, text, size, &document, err) ||
        !sbx_shape_check_schema(document, "sbx-cases/1", name, err) ||
        !sbx_shape_check(document, file_fields, name, err))
        return false;
    const json_t *cases = json_object_get(document, "cases");
    loader->cases += json_array_size(cases);
    if (loader->cases > SBX_SUITE_LIMIT)
        return sbx_fail(err, "%s: a suite may have at most %d cases", name, SBX_SUITE_LIMIT);
    for (size_t i = 0; i < json_array_size(cases); i++) {
        struct sbx_case item;
        if (!sbx_case_parse(loader->arena, json_array_get(cases, i), name, &item, err))
            return false;
        if (sbx_case_runs_on(&item, sbx_os_name))
            SBX_APPEND(loader->arena, loader->suite, item);
    }
    return true;
}

static bool add_builtin(struct loader *loader, struct sbx_error *err)
{
    struct sbx_suite *suite = loader->suite;
    size_t first = suite->count;
    for (const struct sbx_embedded_file *file = sbx_builtin_cases; file->name; file++)
        if (!add_file(loader, file->name, (const char *)file->data, file->size, err))
            return false;
    for (size_t i = first; i < suite->count; i++)
        suite->items[i].is_builtin = true;
    suite->has_builtin = true;
    return true;
}

static bool add_folder(struct loader *loader, const char *folder, struct sbx_error *err)
{
    struct sbx_entries entries = {0};
    size_t before = loader->suite->count;
    if (!sbx_folder_list(loader->arena, folder, &entries, err))
        return false;
    for (size_t i = 0; i < entries.count; i++) {
        if (!sbx_glob_matches("*.json", entries.items[i].name, true))
            continue;
        const char *path = sbx_path_join(loader->arena, folder, entries.items[i].name);
        struct sbx_buffer text = {0};
        if (!sbx_file_read_text(loader->arena, path, SBX_VERIFY_FILE_LIMIT, &text, err) ||
            !add_file(loader, path, text.data, text.size, err))
            return false;
    }
    return loader->suite->count > before ||
           sbx_fail(err, "%s holds no *.json file with a case for %s", folder, sbx_os_name);
}

static int compare_cases(const void *left, const void *right)
{
    const struct sbx_case *a = left;
    const struct sbx_case *b = right;
    if (a->family == b->family)
        return strcmp(a->id, b->id);
    const char *const *first = sbx_families;
    while (*first != a->family && *first != b->family)
        first++;
    return *first == a->family ? -1 : 1;
}

static bool put_in_order(struct sbx_suite *suite, struct sbx_error *err)
{
    qsort(suite->items, suite->count, sizeof *suite->items, compare_cases);
    for (size_t i = 1; i < suite->count; i++)
        if (sbx_equal(suite->items[i - 1].id, suite->items[i].id))
            return sbx_fail(err, "two cases have the id %s", suite->items[i].id);
    return true;
}

bool sbx_suite_extend(struct sbx_arena *arena, struct sbx_suite *suite, struct sbx_suite more,
                      struct sbx_error *err)
{
    for (size_t i = 0; i < more.count; i++)
        SBX_APPEND(arena, suite, more.items[i]);
    return put_in_order(suite, err);
}

bool sbx_suite_load(struct sbx_arena *arena, struct sbx_strings folders, struct sbx_suite *suite,
                    struct sbx_error *err)
{
    *suite = (struct sbx_suite){0};
    struct loader loader = {.arena = arena, .suite = suite};
    if (folders.count == 0 && !add_builtin(&loader, err))
        return false;
    for (size_t i = 0; i < folders.count; i++) {
        const char *folder = folders.items[i];
        if (sbx_equal(folder, "builtin") ? !add_builtin(&loader, err)
                                         : !add_folder(&loader, folder, err))
            return false;
    }
    if (!put_in_order(suite, err))
        return false;
    json_t *hashes = sbx_json_keep(arena, json_array());
    for (size_t i = 0; i < suite->count; i++)
        json_array_append_new(hashes, json_string(suite->items[i].hash));
    suite->hash = sbx_shape_hash(arena, hashes);
    return true;
}

static bool matches(const char *pattern, const struct sbx_case *item)
{
    return sbx_pattern_selects(pattern, item->family, item->id);
}

bool sbx_suite_select(struct sbx_suite *suite, struct sbx_strings patterns, struct sbx_error *err)
{
    for (size_t p = 0; p < patterns.count; p++) {
        bool found = false;
        for (size_t i = 0; i < suite->count && !found; i++)
            found = matches(patterns.items[p], &suite->items[i]);
        if (!found) {
            sbx_fail(err, "--only %s matches no case", patterns.items[p]);
            return sbx_advise(err, NULL, "`sbx verify --list` shows the ids.");
        }
    }
    size_t kept = 0;
    for (size_t i = 0; i < suite->count; i++) {
        bool wanted = patterns.count == 0;
        for (size_t p = 0; p < patterns.count && !wanted; p++)
            wanted = matches(patterns.items[p], &suite->items[i]);
        if (wanted)
            suite->items[kept++] = suite->items[i];
    }
    suite->count = kept;
    return true;
}
