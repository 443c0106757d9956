/* One conformance case, as reports/case.schema.json describes it. */
#ifndef SBX_VERIFY_CASE_H
#define SBX_VERIFY_CASE_H

#include "verify/shape.h"

enum sbx_expectation {
    SBX_EXPECT_BLOCKED,
    SBX_EXPECT_ALLOWED,
    SBX_EXPECT_CLEAN,
};

struct sbx_case {
    const char *id;
    const char *family;
    const char *claim;
    const char *hash;
    enum sbx_expectation expect;
    bool is_builtin;
    json_t *definition; /* checked, so its readers need not */
    json_t *with_grant; /* if not NULL, what runs under the policy of --config; see grant_cases.h */
};

extern const char *const sbx_families[]; /* in the order of a report; ends with NULL */
extern const char *const sbx_expectation_names[];

bool sbx_case_parse(struct sbx_arena *arena, json_t *definition, const char *file,
                    struct sbx_case *parsed, struct sbx_error *err);

bool sbx_case_runs_on(const struct sbx_case *item, const char *os);

/* Whether a pattern of --only names this family, or matches this id. */
bool sbx_pattern_selects(const char *pattern, const char *family, const char *id);

#endif
