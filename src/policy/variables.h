/* The command's environment: what is removed, kept and set. */
#ifndef SBX_POLICY_VARIABLES_H
#define SBX_POLICY_VARIABLES_H

#include "policy/config.h"

/* Fills in policy->variables, after the mode and the network are known. */
bool sbx_resolve_variables(struct sbx_arena *arena, const struct sbx_policy_flags *flags,
                           const struct sbx_config *config, struct sbx_policy *policy,
                           struct sbx_error *err);

/* Adds the keys of --dry-run that concern variables. No secret is among them. */
void sbx_variables_to_json(const struct sbx_policy *policy, json_t *object);

#endif
