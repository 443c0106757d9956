#ifndef SBX_POLICY_LAYERS_H
#define SBX_POLICY_LAYERS_H

#include "policy/config.h"
#include "policy/resolver.h"

/* Reads and guards the config and the profiles. *merged gets what they say besides options. */
bool sbx_stack_layers(struct sbx_resolver *resolver, struct sbx_config *merged);

#endif
