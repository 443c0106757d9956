/* The mounts and devices that a policy comes to, as data. Everything that they do not cover is the
 * host's tree, read-only. */
#ifndef SBX_SANDBOX_LINUX_PLAN_H
#define SBX_SANDBOX_LINUX_PLAN_H

#include "sandbox/decide.h"
#include "sandbox/linux/aliases.h"

/* Mounts on one path stack in this order. No mount point can be deleted or renamed. */
enum sbx_mount_kind {
    SBX_MOUNT_PRIVATE,   /* the command's own: in memory, in `store`, or the shared `source` */
    SBX_MOUNT_VISIBLE,   /* the host's, read-only, where a temp folder would hide it */
    SBX_MOUNT_WRITABLE,  /* the host's */
    SBX_MOUNT_PROTECTED, /* the host's, read-only */
    SBX_MOUNT_COPY,      /* a read-only copy of a file of root's, which the user owns */
    SBX_MOUNT_DEAD,      /* a protected mount whose server is gone: it looks empty */
    SBX_MOUNT_EMPTY,     /* a credential: an empty file or folder, so that its tool still starts */
    SBX_MOUNT_CLOSED,    /* a deny_read path: opening it fails */
};

struct sbx_mount {
    enum sbx_mount_kind kind;
    const char *path;
    const char *source;   /* the host's path that is shown here, or NULL */
    const char *origin;   /* as in struct sbx_rule */
    const char *stand_in; /* likewise */
    bool is_known_absent; /* likewise */
    bool is_watched;      /* a writable folder where the host's tools look */
    bool is_full;         /* a root in which no name may be made, since it has no placeholders */
    const char *store;    /* the host's folder that a private one keeps its files in, or NULL */
};

struct sbx_mounts {
    struct sbx_mount *items;
    size_t count;
};

/* An entry of the sandbox's own /dev. One of the last two is set. */
struct sbx_device {
    const char *path;
    const char *source; /* the host's device */
    const char *target; /* of a link */
};

struct sbx_devices {
    struct sbx_device *items;
    size_t count;
};

struct sbx_plan {
    const struct sbx_policy *policy;
    struct sbx_mounts mounts; /* a folder comes before what is in it */
    /* Writable folders that hold a mount, and so must keep their names. Sorted like the mounts. */
    struct sbx_strings pins;
    /* The unreadable paths outside all writable ones. Landlock keeps these unreadable even if they
     * are made or replaced during the run. Sorted like the mounts. */
    struct sbx_strings unreadable;
    struct sbx_devices devices;
    /* Stand-ins that lead lookups to the stub. They hide nothing, so no decision knows of them. */
    struct sbx_mounts name_files;
    struct sbx_strings held;   /* see held_folders.h */
    const char *temp;          /* for TMPDIR */
    const char *runtime;       /* for XDG_RUNTIME_DIR, or NULL to leave that alone */
    const char *hosts_runtime; /* what it stands for */
    bool has_broker;
    const struct sbx_names *names; /* in a preview: what the broker would go by */
    struct sbx_host_mounts host_mounts;
};

struct sbx_plan_inputs {
    const struct sbx_policy *policy;
    struct sbx_strings env; /* the command's */
    const char *program;    /* its first word, or NULL */
    const char *terminal;   /* the path of the one among its streams, or NULL */
    bool has_broker;
    const char *temp_store; /* see temp_store.h; or NULL */
    struct sbx_strings full_roots;
    struct sbx_host_mounts host_mounts;
};

/* Changes nothing on disk. */
struct sbx_plan sbx_plan_make(struct sbx_arena *arena, struct sbx_plan_inputs inputs);

/* Hides a file of sbx's own, which nothing replaces, so that a mount is enough. */
void sbx_plan_mask(struct sbx_arena *arena, struct sbx_plan *plan, const char *file);

/* The mount that decides on a resolved path, or NULL. */
const struct sbx_mount *sbx_plan_find(const struct sbx_plan *plan, const char *path);

/* Whether a watched mount is at or below a folder. Landlock's rights there would pass down to it.
 */
bool sbx_plan_watches_below(const struct sbx_plan *plan, const char *folder);

#endif
