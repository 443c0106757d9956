#include "base/json.h"

#include "base/file.h"

#include <string.h>

static void release_json(void *value)
{
    json_decref(value);
}

json_t *sbx_json_keep(struct sbx_arena *arena, json_t *value)
{
    return sbx_defer(arena, release_json, value);
}

bool sbx_json_parse(struct sbx_arena *arena, const char *name, const char *text, size_t size,
                    json_t **value, struct sbx_error *err)
{
    json_error_t problem;
    *value = sbx_json_keep(arena, json_loadb(text, size, JSON_REJECT_DUPLICATES, &problem));
    if (*value)
        return true;
    sbx_fail(err, "%s:%d: not valid JSON: %s", name, problem.line, problem.text);
    if (json_error_code(&problem) == json_error_invalid_utf8)
        sbx_advise(err, NULL, "Save it as UTF-8.");
    return false;
}

bool sbx_json_load(struct sbx_arena *arena, const char *path, size_t limit, json_t **value,
                   struct sbx_error *err)
{
    struct sbx_buffer text = {0};
    return sbx_file_read_text(arena, path, limit, &text, err) &&
           sbx_json_parse(arena, path, text.data, text.size, value, err);
}

char *sbx_json_dump(struct sbx_arena *arena, const json_t *value)
{
    const size_t flags = JSON_INDENT(2) | JSON_ENCODE_ANY;
    size_t size = json_dumpb(value, NULL, 0, flags);
    char *text = sbx_alloc(arena, size + 2, 1);
    json_dumpb(value, text, size, flags);
    text[size] = '\n';
    return text;
}

bool sbx_json_save(const char *path, const json_t *value, struct sbx_error *err)
{
    struct sbx_arena arena = {0};
    const char *text = sbx_json_dump(&arena, value);
    bool saved = sbx_file_replace(path, text, strlen(text), err);
    sbx_arena_free(&arena);
    return saved;
}

json_t *sbx_json_text(const char *text)
{
    if (!text)
        return json_null();
    struct sbx_arena arena = {0};
    json_t *value = json_string(sbx_is_utf8(text) ? text : sbx_printable(&arena, text));
    sbx_arena_free(&arena);
    return value;
}

json_t *sbx_json_texts(struct sbx_strings list)
{
    json_t *array = json_array();
    for (size_t i = 0; i < list.count; i++)
        json_array_append_new(array, sbx_json_text(list.items[i]));
    return array;
}

const char *sbx_json_get_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}
