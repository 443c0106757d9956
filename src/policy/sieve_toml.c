/* TOML, written back as dotted keys. JSON's strings, numbers and lists are TOML's too. */
#include "policy/sieve.h"

#include "base/json.h"
#include "policy/toml.h"

#include <stdlib.h>
#include <string.h>

static const char *as_json(struct sbx_arena *arena, const json_t *value)
{
    return sbx_defer(arena, free, json_dumps(value, JSON_ENCODE_ANY));
}

/* NULL if any part of it may not be shown. */
static const char *plain_value(struct sbx_sieve *sieve, const char *key, const json_t *value)
{
    if (!json_is_array(value))
        return json_is_object(value) || json_is_null(value)
                   ? NULL
                   : sbx_sieve_value(sieve, key, as_json(sieve->arena, value));
    struct sbx_strings items = {0};
    for (size_t i = 0; i < json_array_size(value); i++) {
        const char *item =
            plain_value(sieve, key, json_object_get(json_array_get(value, i), "value"));
        if (!item)
            return NULL;
        sbx_strings_add(sieve->arena, &items, item);
    }
    return items.count ? sbx_format(sieve->arena, "[%s]", sbx_join(sieve->arena, items, ", "))
                       : NULL;
}

static void take_table(struct sbx_sieve *sieve, const char *parent, const char *typed,
                       json_t *table)
{
    struct sbx_arena *arena = sieve->arena;
    const char *name;
    json_t *node;
    json_object_foreach(table, name, node)
    {
        json_t *value = json_object_get(node, "value");
        const char *key = sbx_sieve_key(sieve, parent, name);
        const char *dotted = sbx_format(arena, "%s%s%s", typed, *typed ? "." : "",
                                        as_json(arena, sbx_json_keep(arena, sbx_json_text(name))));
        const char *shown = plain_value(sieve, key, value);
        if (shown)
            sbx_sieve_keep(sieve, sbx_format(arena, "%s = %s\n", dotted, shown));
        else if (json_is_object(value))
            take_table(sieve, key, dotted, value);
    }
}

void sbx_sift_toml(struct sbx_sieve *sieve, const char *text)
{
    struct sbx_toml_problem problem;
    json_t *top = sbx_toml_parse(text, strlen(text), &problem);
    if (top)
        take_table(sieve, "", "", json_object_get(sbx_json_keep(sieve->arena, top), "value"));
    else /* the parser's own words may quote a secret */
        sieve->problem = sbx_format(sieve->arena, "line %u is not valid TOML", problem.line);
}
