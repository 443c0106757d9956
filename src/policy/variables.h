/* The command's environment: what is removed, kept and set. */
#ifndef SBX_POLICY_VARIABLES_H
#define SBX_POLICY_VARIABLES_H

#include "policy/config.h"
#include "policy/resolver.h"

/* Fills in policy->variables, after the mode and the network are known. */
bool sbx_resolve_variables(struct sbx_resolver *resolver, const struct sbx_config *config);

/* Adds the keys of --dry-run that concern variables. No secret is among them. */
void sbx_variables_to_json(const struct sbx_policy *policy, json_t *object);

#endif
