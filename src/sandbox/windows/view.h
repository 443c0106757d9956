/* The disk as a sandboxed command would find it: the access model over the ACLs that are there,
 * with the entries that a launch has yet to add. */
#ifndef SBX_SANDBOX_WINDOWS_VIEW_H
#define SBX_SANDBOX_WINDOWS_VIEW_H

#include "access/check.h"
#include "sandbox/windows/files/grants.h"

struct sbx_view {
    const struct sbx_policy *policy;
    struct sbx_identity identity;
    struct sbx_sids accounts; /* the sandbox's; none in the unelevated mode */
    const char *group_name;
    struct sbx_token token;
    struct sbx_grant_plan pending;
};

/* With no set-up yet, made-up SIDs stand in for the accounts and their group. */
bool sbx_view_make(struct sbx_arena *arena, const struct sbx_policy *policy, struct sbx_view *view,
                   struct sbx_error *err);

/* The part of that which holds for any policy of the mode: no plan, and no restriction. */
bool sbx_view_identify(struct sbx_arena *arena, const struct sbx_policy *policy,
                       struct sbx_view *view, struct sbx_error *err);

/* The groups that a local account has once it is logged on, with itself. */
struct sbx_sids sbx_account_groups(struct sbx_arena *arena, struct sbx_sid account,
                                   struct sbx_sid group);

/* A path that does not exist gets what a new file there would inherit. A link is not followed. */
bool sbx_view_descriptor(struct sbx_arena *arena, const struct sbx_view *view, const char *path,
                         struct sbx_descriptor *descriptor, struct sbx_error *err);
bool sbx_view_check(struct sbx_arena *arena, const struct sbx_view *view, const char *path,
                    uint32_t desired, struct sbx_access *access, struct sbx_error *err);

/* The file system's own answer, by opening it for that right. */
bool sbx_user_may_change_acl(const char *path);

struct sbx_volume {
    const char *filesystem;
    bool remote;
    bool stores_acls;
};

/* Of a path that exists. */
bool sbx_volume_inspect(struct sbx_arena *arena, const char *path, struct sbx_volume *volume,
                        struct sbx_error *err);

#endif
