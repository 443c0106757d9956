/* All that the sweep must know of a run. It is stored while the run lasts, for the case that sbx
 * is killed. */
#ifndef SBX_SWEEP_SCOPE_H
#define SBX_SWEEP_SCOPE_H

#include "policy/policy.h"

/* What a sweep looks at. A broker starts with the last, and asks for more when it must. */
enum sbx_sweep_need {
    SBX_SWEEP_ALL,
    SBX_SWEEP_STEPS, /* what is harmless only while the run lasts: a rebase, a dangling pointer */
    SBX_SWEEP_NOTHING,
};

struct sbx_run_scope {
    struct sbx_rules roots;
    struct sbx_rules protected_paths;
    struct sbx_watch watch;
    /* Protected paths that another run could write at the launch. If that run or its sweep takes
     * one away, the protection goes with it. The same holds for the loose ones. */
    struct sbx_strings unsettled;
    struct sbx_strings own_execs; /* the exec lines of rebases that the user had left unfinished */
    const char *shared_temp;      /* or NULL */
    const char *caches;           /* the folder of every workspace's cache, or NULL */
    uint64_t start;               /* in the units of sbx_disk_now */
    enum sbx_sweep_need need;
};

struct sbx_run_scope sbx_scope_of(struct sbx_arena *arena, const struct sbx_policy *policy);

/* Takes over the watch on what `other`, a run that is under way, may have made. */
void sbx_scope_overlap(struct sbx_arena *arena, struct sbx_run_scope *scope,
                       const struct sbx_run_scope *other);

/* Whether the command could write at this resolved path. The cache does not count. */
bool sbx_scope_is_writable(const struct sbx_run_scope *scope, const char *path);

/* Version 1 is a list of fields that each end in a NUL, since a path need not be UTF-8. The first
 * is "sbx-run/1", and each up to "end" starts with a letter for its kind. Needs may follow, each as
 * one digit, and the widest counts. With none, all is swept. */
struct sbx_buffer sbx_scope_encode(struct sbx_arena *arena, const struct sbx_run_scope *scope);
struct sbx_buffer sbx_need_encode(struct sbx_arena *arena, enum sbx_sweep_need need);

enum sbx_decoded {
    SBX_DECODED,
    SBX_DECODED_PART,    /* sbx was killed while writing it, and so started no command */
    SBX_DECODED_FOREIGN, /* of another version, or damaged */
};
/* The scope points into `bytes`, which a NUL follows. */
enum sbx_decoded sbx_scope_decode(struct sbx_arena *arena, struct sbx_buffer bytes,
                                  struct sbx_run_scope *scope);

#endif
