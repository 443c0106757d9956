/* What a workspace's cache gets before each run, so that tools find there what the host has. */
#ifndef SBX_POLICY_LOANS_H
#define SBX_POLICY_LOANS_H

#include "base/text.h"

struct sbx_loan {
    const char *own;             /* a folder in the cache */
    const char *host;            /* the folder that it stands for; NULL if the host has none */
    struct sbx_strings patterns; /* of what `own` links to, as in defaults/tools.txt */
};

struct sbx_cache_file {
    const char *path;
    const char *text;
    bool may_change; /* what the command makes of it stays, until `text` is another */
};

struct sbx_cache_link {
    const char *path;
    const char *target; /* relative */
};

struct sbx_loans {
    struct sbx_loan *items;
    size_t count;
    struct {
        struct sbx_cache_file *items;
        size_t count;
    } files;
    struct {
        struct sbx_cache_link *items;
        size_t count;
    } links;

    const char *rust_toolchains; /* the host's folder, if the cache links to them */
    struct {
        const char *host; /* its repository, resolved; NULL if a command finds none */
        bool is_moved;    /* the command writes one in the cache */
    } maven;

    /* pnpm refuses a node_modules that was made from a store at another path. So on Linux the
     * command sees `own` at the path of the host's. NULL if it does not. */
    struct {
        const char *own;
        const char *host;
    } store;
};

/* The paths below `folder` that match a pattern, relative to it. */
struct sbx_strings sbx_loan_matches(struct sbx_arena *arena, const char *folder,
                                    const char *pattern);

#endif
