/* The steps of sbx_policy_resolve, in their order. */
#ifndef SBX_POLICY_RESOLVER_H
#define SBX_POLICY_RESOLVER_H

#include "policy/rules.h"

struct sbx_resolver {
    struct sbx_arena *arena;
    const struct sbx_policy_flags *flags;
    struct sbx_policy *policy;
    struct sbx_error *err;
    struct {
        struct sbx_layer *items;
        size_t count;
    } layers; /* a later one overrides an earlier one; the defaults lie below them all */

    struct sbx_rules named;        /* what --write names, as the link and as its target */
    struct sbx_rules guarded;      /* every path that wants protection, inside a root or not */
    struct sbx_rules watched;      /* the same, for absent paths that get no placeholder */
    struct sbx_strings needs_file; /* the guarded paths where git would fail on a folder */
    struct sbx_rules linked_roots; /* where --write leads through a link that may be planted */
    struct sbx_strings tops;       /* the work trees that are there at launch */

    /* Of the last layer whose permissions read only what they list: see config.h. */
    const char *lists_reads;
    struct sbx_strings listed_reads;

    /* With --git: the workspace's repository. If it has none, only `top` is set, to itself. */
    struct sbx_repository repository;
};

bool sbx_resolve_openings(struct sbx_resolver *resolver);
bool sbx_resolve_roots(struct sbx_resolver *resolver);
bool sbx_resolve_cache(struct sbx_resolver *resolver);
bool sbx_resolve_sockets(struct sbx_resolver *resolver);
bool sbx_resolve_agents(struct sbx_resolver *resolver);
bool sbx_resolve_reads(struct sbx_resolver *resolver);
bool sbx_resolve_repositories(struct sbx_resolver *resolver);
bool sbx_resolve_protection(struct sbx_resolver *resolver);
void sbx_resolve_loose_parts(struct sbx_resolver *resolver);
void sbx_resolve_git_variables(struct sbx_resolver *resolver);
void sbx_resolve_tools(struct sbx_resolver *resolver);
/* Makes their folders roots. That comes last, since they are no projects: no tool looks there. */
void sbx_open_agents(struct sbx_resolver *resolver);

/* Parts of sbx_resolve_reads. */
bool sbx_hide_agents(struct sbx_resolver *resolver);
bool sbx_hide_home(struct sbx_resolver *resolver);
bool sbx_hide_unlisted(struct sbx_resolver *resolver);
/* Makes a resolved path unreadable, entry by entry where something spared lies below it. */
bool sbx_hide_around(struct sbx_resolver *resolver, struct sbx_rule rule, struct sbx_rules spared);

/* Asks for protection of what a path leads to, and of every link on the way. Returns the
 * resolved path, or NULL if there is none, as in a loop of links. */
const char *sbx_guard(struct sbx_resolver *resolver, struct sbx_rule rule);

/* The same for the links alone. */
const char *sbx_guard_way(struct sbx_resolver *resolver, struct sbx_rule rule);

/* Like sbx_guard, but an absent path gets no placeholder, and is left to the sweep. */
const char *sbx_guard_or_watch(struct sbx_resolver *resolver, struct sbx_rule rule);

/* Guards the names of guarded.txt at the top of a root or a work tree. */
void sbx_guard_settings(struct sbx_resolver *resolver, const char *top);

/* The links that an absolute path passes through, each by its own resolved location. */
struct sbx_strings sbx_links_on_the_way(struct sbx_arena *arena, const char *path);

/* Why a resolved path cannot be a root, or NULL. */
const char *sbx_why_too_broad(const struct sbx_policy *policy, const char *path);

/* Expands ~, and makes a relative path count from `folder`. */
const char *sbx_expand_path(struct sbx_arena *arena, const char *text, const char *folder);

#endif
