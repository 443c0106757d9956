/* Placeholders on disk. Each run holds a shared lock on those it uses, and whoever can lock one
 * exclusively removes it. */
#ifndef SBX_SANDBOX_LINUX_PLACEHOLDERS_H
#define SBX_SANDBOX_LINUX_PLACEHOLDERS_H

#include "policy/policy.h"
#include "sandbox/events.h"

struct sbx_placeholder {
    const char *path;
    int fd; /* holds the lock */
};

struct sbx_placeholders {
    struct sbx_placeholder *items;
    size_t count;
    /* The policy's. Where no placeholder can be made, the whole root stands in the path's place. */
    struct sbx_rules protected_paths;
    struct sbx_strings full_roots; /* of those, the ones where only room was lacking */
    const char *vanished; /* a protected path whose folder has gone since the policy, or NULL */
};

/* Joins the placeholders that other runs use. Without a broker, gives every absent protected path
 * one. */
struct sbx_placeholders sbx_placeholders_hold(struct sbx_arena *arena,
                                              const struct sbx_policy *policy, bool has_broker,
                                              struct sbx_events events);
void sbx_placeholders_release(struct sbx_placeholders held);

/* The placeholders under this policy that no run uses, left by one that was killed. */
struct sbx_strings sbx_placeholders_leftover(struct sbx_arena *arena,
                                             const struct sbx_policy *policy);
/* True if it was an unused placeholder. Keeps whatever else was put in it. */
bool sbx_placeholder_remove(const char *path);

#endif
