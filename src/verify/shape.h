/* Checks the keys and types of the JSON that people write: cases, gaps and launchers. An unknown
 * key is an error, since a misspelt witness would see nothing. */
#ifndef SBX_VERIFY_SHAPE_H
#define SBX_VERIFY_SHAPE_H

#include "base/json.h"

enum {
    SBX_VERIFY_FILE_LIMIT = 4 << 20
};

enum sbx_shape {
    SBX_SHAPE_TEXT,  /* a string */
    SBX_SHAPE_WORDS, /* one or more strings */
    SBX_SHAPE_TRUE,
    SBX_SHAPE_BOOLEAN,
    SBX_SHAPE_INTEGER,
    SBX_SHAPE_ARRAY,
    SBX_SHAPE_OBJECT,
};

struct sbx_field {
    const char *key;
    enum sbx_shape shape;
    bool required;
};

bool sbx_shape_fits(const json_t *value, enum sbx_shape shape);

/* `fields` end with a NULL key. `where` starts each message. */
bool sbx_shape_check(json_t *object, const struct sbx_field *fields, const char *where,
                     struct sbx_error *err);
bool sbx_shape_check_schema(const json_t *document, const char *schema, const char *where,
                            struct sbx_error *err);

/* The strings of an array; none for NULL. */
struct sbx_strings sbx_shape_words(struct sbx_arena *arena, const json_t *array);

/* The same for every spelling of one value. */
const char *sbx_shape_hash(struct sbx_arena *arena, const json_t *value);

#endif
