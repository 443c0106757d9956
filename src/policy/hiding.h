/* Turns credentials into unreadable paths, with everything that links in them lead to. */
#ifndef SBX_POLICY_HIDING_H
#define SBX_POLICY_HIDING_H

#include "base/file.h"
#include "policy/resolver.h"

/* Resolves a rule's path. The links on the way are protected, or the next run would deny
 * something else. */
bool sbx_follow_rule(struct sbx_resolver *resolver, struct sbx_rule *rule);

struct sbx_hiding;

/* policy->allow_read must be complete. */
struct sbx_hiding *sbx_hiding_begin(struct sbx_resolver *resolver);

/* Adds a resolved path to deny_read, less what allow_read lifts. */
bool sbx_hide(struct sbx_hiding *hiding, struct sbx_rule rule, enum sbx_file_kind kind,
              bool is_profile);

#endif
