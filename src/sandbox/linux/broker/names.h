/* The plan as a tree of names, so that one walk down a path finds all that bears on it. */
#ifndef SBX_SANDBOX_LINUX_BROKER_NAMES_H
#define SBX_SANDBOX_LINUX_BROKER_NAMES_H

#include "sandbox/linux/plan.h"

enum sbx_zone {
    SBX_ZONE_CLOSED, /* read-only */
    SBX_ZONE_DIRECT, /* the command has Landlock's rights itself */
    SBX_ZONE_FREE,   /* it would have them, if they did not pass down to a root */
    SBX_ZONE_ROOT,   /* the host's tools look here */
};

struct sbx_standing {
    enum sbx_zone zone;
    const struct sbx_mount *mount; /* the deepest on the way, or NULL */
    bool is_pinned;                /* it is a mount or protected, or holds one that is */
    bool is_vetted;                /* see struct sbx_watch */
    bool is_program;               /* likewise */
    const struct sbx_name *name;   /* NULL if no rule is at or below the path */
};

struct sbx_names *sbx_names_make(struct sbx_arena *arena, const struct sbx_plan *plan);

/* `path` is resolved. */
struct sbx_standing sbx_names_find(struct sbx_arena *scratch, const struct sbx_names *names,
                                   const char *path);

/* Whether a folder has something that would be guarded, if it were moved to `name`. */
bool sbx_names_are_in(struct sbx_arena *scratch, const struct sbx_name *name, const char *folder);

#endif
