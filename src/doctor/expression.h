/* The conditions and texts of the check table. A PATH is names with dots between them. It counts
 * from the rule's subject, or after a leading "/" from the top of the facts. */
#ifndef SBX_DOCTOR_EXPRESSION_H
#define SBX_DOCTOR_EXPRESSION_H

#include "base/json.h"

struct sbx_scope {
    const json_t *facts;
    const json_t *subject;
    bool for_powershell; /* how to quote */
};

enum sbx_truth {
    SBX_UNTRUE,
    SBX_TRUE,
    SBX_UNDECIDED, /* a fact that it depends on is absent, or of the wrong type */
};

/* NULL if it is absent. The empty path is the subject itself. */
const json_t *sbx_fact_find(struct sbx_arena *arena, const struct sbx_scope *scope,
                            const char *path);

/* Terms with spaces between them, all of which must hold:
 *   PATH, !PATH         it is true or not empty; it is false, null or empty
 *   PATH=A|B, PATH!=A   its text matches one of the globs; none of them
 *   PATH>N, PATH<N      it is a number above or below N; null is neither
 * If the result is undecided, *missing is the path at fault. */
enum sbx_truth sbx_condition_holds(struct sbx_arena *arena, const struct sbx_scope *scope,
                                   const char *condition, const char **missing);

/* Replaces {PATH} by that fact, and {quoted PATH} by it as one word for the shell. */
const char *sbx_template_fill(struct sbx_arena *arena, const struct sbx_scope *scope,
                              const char *text);

#endif
