/* Building the sorted lists of a policy. */
#ifndef SBX_POLICY_RULES_H
#define SBX_POLICY_RULES_H

#include "policy/policy.h"

/* Orders paths so that everything in a folder follows it directly. */
int sbx_path_order(const char *a, const char *b);

/* Sorts, and keeps one rule per path: the user's rather than a default. */
void sbx_rules_settle(struct sbx_rules *rules);

/* Any rule for exactly this path, or NULL. The list need not be sorted. */
const struct sbx_rule *sbx_rules_exact(struct sbx_rules rules, const char *path);

/* Any rule for this folder or for something in it, or NULL. The list need not be sorted. */
const struct sbx_rule *sbx_rules_below(struct sbx_rules rules, const char *folder);

#endif
