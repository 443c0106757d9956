/* The steps that confine the command, in their order. Any failure stops the launch. */
#ifndef SBX_SANDBOX_LINUX_CONFINE_H
#define SBX_SANDBOX_LINUX_CONFINE_H

#include "sandbox/linux/launch.h"

/* In sbx: the ruleset is made before init starts, which inherits it. */
bool sbx_landlock_create(struct sbx_arena *arena, struct sbx_launch_settings *settings,
                         struct sbx_error *err);

struct sbx_filter_terms {
    int landlock_abi;
    bool has_broker;
    bool has_own_cgroup;
};

/* In sbx too. */
bool sbx_filter_compile(struct sbx_arena *arena, struct sbx_filter_terms terms,
                        struct sock_fprog *filter, struct sbx_error *err);

/* In sbx, while init makes the namespaces and mounts. */
bool sbx_landlock_grant_reads(struct sbx_arena *arena, const struct sbx_launch *launch,
                              struct sbx_error *err);

/* In init. */
bool sbx_mounts_apply(struct sbx_arena *arena, const struct sbx_launch *launch,
                      struct sbx_error *err);
bool sbx_mounts_check(const struct sbx_launch *launch, struct sbx_error *err);

/* In init too, while it waits for the network. The command inherits what it does. */
void sbx_capabilities_bound(bool is_root);

/* In init if it is the broker, and otherwise in the process that becomes the command. */
bool sbx_landlock_apply(struct sbx_arena *arena, const struct sbx_launch *launch,
                        struct sbx_error *err);
bool sbx_capabilities_drop(bool is_root, bool is_broker, struct sbx_error *err);
/* For this thread of the broker. */
bool sbx_capabilities_use_tracing(bool is_used);

/* In the process that becomes the command, so that init stays out of its reach. */
/* A second domain, in which nothing in a watched mount can be changed. */
bool sbx_landlock_withhold(struct sbx_arena *arena, const struct sbx_launch *launch,
                           struct sbx_error *err);
/* Those, and the folder and descriptors. */
bool sbx_command_confine(struct sbx_arena *arena, const struct sbx_launch *launch,
                         struct sbx_error *err);
/* Unless the broker's filter holds it. In init too, before that serves the command. */
bool sbx_filter_load(struct sock_fprog filter, struct sbx_error *err);
/* Returns only if the command did not start. */
void sbx_command_execute(struct sbx_arena *arena, const struct sbx_launch *launch,
                         struct sbx_error *err);

#endif
