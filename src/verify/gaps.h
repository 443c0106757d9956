/* What a sandbox declares that it does not enforce, as reports/gaps.schema.json describes it. */
#ifndef SBX_VERIFY_GAPS_H
#define SBX_VERIFY_GAPS_H

#include "verify/shape.h"

/* {0} declares nothing. */
struct sbx_gaps {
    const json_t *document;
    const char *hash;
};

bool sbx_gaps_parse(struct sbx_arena *arena, json_t *document, const char *name,
                    struct sbx_gaps *gaps, struct sbx_error *err);
bool sbx_gaps_load(struct sbx_arena *arena, const char *path, struct sbx_gaps *gaps,
                   struct sbx_error *err);
/* sbx's own, for one mode. */
bool sbx_gaps_builtin(struct sbx_arena *arena, const char *mode, struct sbx_strings additions,
                      struct sbx_gaps *gaps, struct sbx_error *err);

/* The declared reason, or NULL. */
const char *sbx_gaps_find_gap(const struct sbx_gaps *gaps, const char *id);
const char *sbx_gaps_find_skip(const struct sbx_gaps *gaps, const char *id);

#endif
