#include "verify/shape.h"

#include "base/sha256.h"

static const char *const shape_names[] = {
    [SBX_SHAPE_TEXT] = "a string",          [SBX_SHAPE_WORDS] = "a list of one or more strings",
    [SBX_SHAPE_TRUE] = "true, or left out", [SBX_SHAPE_BOOLEAN] = "true or false",
    [SBX_SHAPE_INTEGER] = "a whole number", [SBX_SHAPE_ARRAY] = "a list",
    [SBX_SHAPE_OBJECT] = "an object",
};

static bool is_words(const json_t *value)
{
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!json_is_string(json_array_get(value, i)))
            return false;
    return json_array_size(value) > 0;
}

bool sbx_shape_fits(const json_t *value, enum sbx_shape shape)
{
    switch (shape) {
    case SBX_SHAPE_TEXT:
        return json_is_string(value);
    case SBX_SHAPE_WORDS:
        return is_words(value);
    case SBX_SHAPE_TRUE:
        return json_is_true(value);
    case SBX_SHAPE_BOOLEAN:
        return json_is_boolean(value);
    case SBX_SHAPE_INTEGER:
        return json_is_integer(value);
    case SBX_SHAPE_ARRAY:
        return json_is_array(value);
    case SBX_SHAPE_OBJECT:
        return json_is_object(value);
    }
    return false;
}

bool sbx_shape_check(json_t *object, const struct sbx_field *fields, const char *where,
                     struct sbx_error *err)
{
    if (!json_is_object(object))
        return sbx_fail(err, "%s: expected an object", where);
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value)
    {
        const struct sbx_field *field = fields;
        while (field->key && !sbx_equal(field->key, key))
            field++;
        if (!field->key)
            return sbx_fail(err, "%s: unknown key \"%s\"", where, key);
        if (!sbx_shape_fits(value, field->shape))
            return sbx_fail(err, "%s: \"%s\" must be %s", where, key, shape_names[field->shape]);
    }
    for (const struct sbx_field *field = fields; field->key; field++)
        if (field->required && !json_object_get(object, field->key))
            return sbx_fail(err, "%s: \"%s\" is missing", where, field->key);
    return true;
}

bool sbx_shape_check_schema(const json_t *document, const char *schema, const char *where,
                            struct sbx_error *err)
{
    return sbx_equal(sbx_json_get_text(document, "schema"), schema) ||
           sbx_fail(err, "%s: expected \"schema\": \"%s\"", where, schema);
}

struct sbx_strings sbx_shape_words(struct sbx_arena *arena, const json_t *array)
{
    struct sbx_strings words = {0};
    for (size_t i = 0; i < json_array_size(array); i++)
        sbx_strings_add(arena, &words, json_string_value(json_array_get(array, i)));
    return words;
}

const char *sbx_shape_hash(struct sbx_arena *arena, const json_t *value)
{
    enum {
        FLAGS = JSON_COMPACT | JSON_SORT_KEYS,
        DIGITS = 16
    };
    struct sbx_arena scratch = {0};
    size_t size = json_dumpb(value, NULL, 0, FLAGS);
    char *text = sbx_alloc(&scratch, size + 1, 1);
    json_dumpb(value, text, size, FLAGS);
    const char *hash = sbx_copy_part(arena, sbx_sha256_hex(&scratch, text, size), DIGITS);
    sbx_arena_free(&scratch);
    return hash;
}
