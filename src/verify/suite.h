/* The cases for this system: the built-in ones, and those of folders. */
#ifndef SBX_VERIFY_SUITE_H
#define SBX_VERIFY_SUITE_H

#include "verify/case.h"

enum {
    SBX_SUITE_LIMIT = 10000 /* cases, those for other systems included */
};

struct sbx_suite {
    struct sbx_case *items; /* by family, then by id */
    size_t count;
    const char *hash; /* of all cases, whatever is selected later */
    bool has_builtin;
};

/* Reads the *.json files of each folder. "builtin", or no folder at all, gives the built-in cases.
 */
bool sbx_suite_load(struct sbx_arena *arena, struct sbx_strings folders, struct sbx_suite *suite,
                    struct sbx_error *err);

/* The hash stays. */
bool sbx_suite_extend(struct sbx_arena *arena, struct sbx_suite *suite, struct sbx_suite more,
                      struct sbx_error *err);

/* Keeps the cases whose id or family a pattern matches; no patterns keep all. A pattern that
 * matches nothing is an error. */
bool sbx_suite_select(struct sbx_suite *suite, struct sbx_strings patterns, struct sbx_error *err);

#endif
