/* Jansson with sbx's errors and arenas. */
#ifndef SBX_BASE_JSON_H
#define SBX_BASE_JSON_H

#include "base/error.h"

#include <jansson.h>

/* Hands one reference to the arena. */
json_t *sbx_json_keep(struct sbx_arena *arena, json_t *value);

/* The arena owns *value. Repeated keys are an error; errors give `name` and the line. */
bool sbx_json_parse(struct sbx_arena *arena, const char *name, const char *text, size_t size,
                    json_t **value, struct sbx_error *err);
bool sbx_json_load(struct sbx_arena *arena, const char *path, size_t limit, json_t **value,
                   struct sbx_error *err);

/* Indented, with a final newline. */
char *sbx_json_dump(struct sbx_arena *arena, const json_t *value);
/* The file is whole afterwards, or as it was. */
bool sbx_json_save(const char *path, const json_t *value, struct sbx_error *err);

/* New references. NULL gives null; text that is not UTF-8 goes through sbx_printable. */
json_t *sbx_json_text(const char *text);
json_t *sbx_json_texts(struct sbx_strings list);

/* The string under `key`, or NULL. */
const char *sbx_json_get_text(const json_t *object, const char *key);

#endif
