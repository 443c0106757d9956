/* From a policy to the grants that it needs. Looks at no file. */
#ifndef SBX_WINDOWS_GRANTS_GRANT_PLAN_H
#define SBX_WINDOWS_GRANTS_GRANT_PLAN_H

#include "access/check.h"
#include "policy/policy.h"
#include "windows_grants/grant.h"

enum {
    /* A token holds about a thousand SIDs. */
    SBX_SYNTHETIC_SID_LIMIT = 900
};

/* The roots, the cache, the shared temp folder, the pins and the protected paths, in that order,
 * without IDs. `hidden` are the paths that get a deny for reading, which are pinned too. */
bool sbx_plan_writing(struct sbx_arena *arena, const struct sbx_policy *policy,
                      const struct sbx_sid *group, struct sbx_strings hidden,
                      struct sbx_grant_plan *plan, struct sbx_error *err);

/* The SIDs for a run's token: those of its plan; and, there or in `recorded` but outside its roots,
 * those of each fence and of each protected path in the workspace. */
bool sbx_plan_restricting(struct sbx_arena *arena, const struct sbx_grant_plan *plan,
                          const struct sbx_grant_plan *recorded, const char *workspace,
                          const struct sbx_sid *user, struct sbx_sids *sids, struct sbx_error *err);

/* Whether a command could write here without a grant: through Everyone or, with an account of its
 * own, as the creator of a file. */
bool sbx_needs_fence(const struct sbx_descriptor *descriptor, bool own_account);

/* The paths of the roots and the shared temp folder. */
struct sbx_strings sbx_plan_writable(struct sbx_arena *arena, const struct sbx_grant_plan *plan);
struct sbx_strings sbx_rule_paths(struct sbx_arena *arena, struct sbx_rules rules);

#endif
