/* A control group for one run, in version 1 or 2 of the kernel's interface. */
#ifndef SBX_SANDBOX_LINUX_CGROUP_H
#define SBX_SANDBOX_LINUX_CGROUP_H

#include "base/error.h"

struct sbx_cgroup {
    const char *folder;
    /* Version 2 lets a group have processes or limited children, but not both. So there the new
     * group lies beside sbx's own, or beside an ancestor. These are the ones that it is not in. */
    struct sbx_strings left;
    bool is_version_1;
    int entrance; /* a process joins by writing "0" here */
};

/* Whether a controller, such as "memory", has a hierarchy of version 1. All others share one. */
bool sbx_cgroup_is_version_1(struct sbx_arena *arena, const char *controller);

/* For controllers of one hierarchy. The arena removes the group, which must be empty by then.
 * Those that a killed sbx has left in the same place are removed now. */
const struct sbx_cgroup *sbx_cgroup_make(struct sbx_arena *arena, struct sbx_strings controllers,
                                         struct sbx_error *err);

/* Lowers `most` to what the groups in `left` allow, writes it and reads it back. */
bool sbx_cgroup_limit(struct sbx_arena *arena, const struct sbx_cgroup *group, const char *file,
                      uint64_t most, struct sbx_error *err);

bool sbx_cgroup_has(struct sbx_arena *arena, const struct sbx_cgroup *group, const char *file);

/* The number after `key` in a file of counters, or 0. */
uint64_t sbx_cgroup_count(struct sbx_arena *arena, const struct sbx_cgroup *group, const char *file,
                          const char *key);

#endif
