/* {NAME} in the text of a case or a launcher. */
#ifndef SBX_VERIFY_SUBSTITUTIONS_H
#define SBX_VERIFY_SUBSTITUTIONS_H

#include "verify/shape.h"

struct sbx_substitution {
    const char *name;
    const char *value;
};

struct sbx_substitutions {
    struct sbx_substitution *items;
    size_t count;
};

/* The latest definition of a name counts. */
void sbx_substitution_define(struct sbx_arena *arena, struct sbx_substitutions *all,
                             const char *name, const char *value);

/* One pass, so a value is never expanded itself. Other braces stay. In text that starts with the
 * placeholder of an absolute path, '/' becomes the system's separator. */
const char *sbx_expand(struct sbx_arena *arena, struct sbx_substitutions all, const char *text);
struct sbx_strings sbx_expand_words(struct sbx_arena *arena, struct sbx_substitutions all,
                                    const json_t *words);

/* The reverse, for absolute paths alone, the latest definition first. */
const char *sbx_contract(struct sbx_arena *arena, struct sbx_substitutions all, const char *text);

#endif
