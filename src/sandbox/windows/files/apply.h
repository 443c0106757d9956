/* Puts one grant on its files, and takes one off. The ledger is the caller's concern. */
#ifndef SBX_SANDBOX_WINDOWS_FILES_APPLY_H
#define SBX_SANDBOX_WINDOWS_FILES_APPLY_H

#include "sandbox/events.h"
#include "sandbox/windows/files/file_security.h"
#include "sandbox/windows/files/store.h"

struct sbx_applier {
    struct sbx_store store;
    struct sbx_sid user;
    struct sbx_strings credentials; /* no allow entry goes on these: ssh would reject its keys */
    struct sbx_strings ssh_files;   /* nor on these, unless --allow-read names them */
    struct sbx_strings roots;       /* a fence leaves these out: each has its own if it needs one */
    struct sbx_strings
        readable;          /* trees with a grant of their own, which a read grant leaves out */
    const char *workspace; /* keys in it are a project's test data; may be NULL */
    const char *temp;      /* the run's own, which no grant above it may touch; may be NULL */
    size_t *budget;        /* for the walk; may be NULL */
    bool in_background;
    struct sbx_events events;
};

/* Whether the object that the grant names, with this descriptor, has all of its entries. */
bool sbx_grant_is_on(const struct sbx_grant *grant, const struct sbx_sid *user,
                     const struct sbx_object *object, const struct sbx_descriptor *descriptor);

bool sbx_grant_apply(const struct sbx_applier *applier, const struct sbx_grant *grant,
                     struct sbx_error *err);
/* Leaves what is in `spared` as it is. */
bool sbx_grant_revoke(const struct sbx_applier *applier, const struct sbx_grant *grant,
                      struct sbx_strings spared, struct sbx_error *err);

/* Opens the grant's object for READ_CONTROL, and fails if another one has taken its place. */
bool sbx_grant_open(struct sbx_arena *arena, const struct sbx_grant *grant,
                    struct sbx_object *object, struct sbx_error *err);

/* Adds the remedy to an error that is a denial. Returns false. */
bool sbx_advise_ownership(const char *path, struct sbx_error *err);

#endif
