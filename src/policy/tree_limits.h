/* --max-processes and --max-memory, which count the command and all its descendants. */
#ifndef SBX_POLICY_TREE_LIMITS_H
#define SBX_POLICY_TREE_LIMITS_H

#include "base/error.h"

/* 0 is no limit. */
struct sbx_tree_limits {
    uint64_t processes;
    uint64_t memory; /* in bytes: a whole number of pages on every system */
};

struct sbx_policy;

/* From what the layers have given. */
bool sbx_resolve_tree_limits(struct sbx_policy *policy, struct sbx_error *err);

#endif
