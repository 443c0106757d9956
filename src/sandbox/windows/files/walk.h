/* Edits the descriptors of a tree, parents first. Each child is opened through its parent's handle
 * and no link is followed, so nothing can lead the walk outside. An object that needs no change is
 * only read, which lets an interrupted walk simply run again. */
#ifndef SBX_SANDBOX_WINDOWS_FILES_WALK_H
#define SBX_SANDBOX_WINDOWS_FILES_WALK_H

#include "sandbox/events.h"
#include "sandbox/windows/files/file_security.h"
#include "sandbox/windows/files/store_locks.h"
#include "windows_grants/ace_edit.h"

enum sbx_edit {
    SBX_EDIT_NONE,
    SBX_EDIT_MADE,
    SBX_EDIT_PASS_TREE, /* none, and none below */
    SBX_EDIT_FAILED,
};

struct sbx_walk_step {
    struct sbx_arena *arena; /* lasts while the walk is at or below the object */
    const struct sbx_object *object;
    struct sbx_site site;
    struct sbx_descriptor descriptor;
};

struct sbx_walk {
    enum sbx_edit (*edit)(void *context, struct sbx_walk_step *step, struct sbx_error *err);
    void *context;
    const struct sbx_store *store; /* for its edit lock; NULL: none is taken */
    bool deep;
    bool strict;      /* an object below the top that cannot be edited is an error */
    bool skips_cloud; /* leaves out what is stored online only */
    size_t *budget;   /* if set, the entries left to visit; then fails with ERROR_TIMEOUT */
    bool yields;      /* stops when a removal waits */
    struct sbx_strings spared;        /* folders and files that are neither edited nor entered */
    const struct sbx_acl *top_parent; /* may be NULL */
    struct sbx_events events;

    /* What a walk that is not strict passed over. */
    struct sbx_strings unread;
    struct sbx_strings unchanged;
};

/* `top` needs READ_CONTROL. */
bool sbx_walk_run(struct sbx_arena *arena, struct sbx_walk *walk, const struct sbx_object *top,
                  struct sbx_error *err);

#endif
