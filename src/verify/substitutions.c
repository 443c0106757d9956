#include "verify/substitutions.h"

#include "base/path.h"

#include <string.h>

void sbx_substitution_define(struct sbx_arena *arena, struct sbx_substitutions *all,
                             const char *name, const char *value)
{
    SBX_APPEND(arena, all, (struct sbx_substitution){name, value});
}

static const struct sbx_substitution *find_at(struct sbx_substitutions all, const char *text)
{
    for (size_t i = all.count; *text == '{' && i > 0; i--) {
        const struct sbx_substitution *candidate = &all.items[i - 1];
        if (sbx_starts_with(text + 1, candidate->name) && text[1 + strlen(candidate->name)] == '}')
            return candidate;
    }
    return NULL;
}

const char *sbx_expand(struct sbx_arena *arena, struct sbx_substitutions all, const char *text)
{
    const struct sbx_substitution *first = find_at(all, text);
    bool is_path = first && sbx_path_is_absolute(first->value);
    struct sbx_buffer expanded = {0};
    while (*text) {
        const struct sbx_substitution *found = find_at(all, text);
        if (found) {
            sbx_buffer_add_text(arena, &expanded, found->value);
            text += strlen(found->name) + 2;
        } else {
            sbx_buffer_add(arena, &expanded, is_path && *text == '/' ? &sbx_path_separator : text,
                           1);
            text++;
        }
    }
    return expanded.data ? expanded.data : "";
}

struct sbx_strings sbx_expand_words(struct sbx_arena *arena, struct sbx_substitutions all,
                                    const json_t *words)
{
    struct sbx_strings expanded = sbx_shape_words(arena, words);
    for (size_t i = 0; i < expanded.count; i++)
        expanded.items[i] = sbx_expand(arena, all, expanded.items[i]);
    return expanded;
}

const char *sbx_contract(struct sbx_arena *arena, struct sbx_substitutions all, const char *text)
{
    for (size_t i = all.count; text && i > 0; i--) {
        const struct sbx_substitution *item = &all.items[i - 1];
        if (sbx_path_is_absolute(item->value) && !sbx_path_is_root(item->value))
            text = sbx_replace(arena, text, item->value, sbx_format(arena, "{%s}", item->name));
    }
    return text;
}
