/* What a backend's plan does to one action on one path. Whoever asks only words the answer. */
#ifndef SBX_SANDBOX_DECIDE_H
#define SBX_SANDBOX_DECIDE_H

#include "access/check.h"
#include "policy/ruling.h"

/* Per OS: mounts and devices, or ACL entries and a token. It does not change once it is made. */
struct sbx_plan;

/* Per OS. The plan that a run would have now. Changes nothing. */
const struct sbx_plan *sbx_plan_preview(struct sbx_arena *arena, const struct sbx_policy *policy,
                                        struct sbx_error *err);

/* What decided, with the fields of the decision that say more. */
enum sbx_reason {
    SBX_REASON_POLICY,
    SBX_REASON_DEAD_END,     /* detail: why the path leads nowhere */
    SBX_REASON_NOT_A_FOLDER, /* place */

    /* Linux */
    SBX_REASON_STEP_HIDDEN,    /* detail: a step on the way; place, origin: the mount on it */
    SBX_REASON_STEP_NO_FOLDER, /* detail: the same */
    SBX_REASON_OWN_DEVICES,
    SBX_REASON_DEVICE_ELSEWHERE,
    SBX_REASON_OWN_PROC,
    SBX_REASON_PRIVATE_TEMP, /* place; origin: the shared folder there; detail: a root to add */
    SBX_REASON_MOUNT,        /* place, origin */
    SBX_REASON_HOLDS_MOUNT,  /* place, origin */
    SBX_REASON_LANDLOCK,     /* place */
    SBX_REASON_NOT_YET_HIDDEN,
    SBX_REASON_NO_PLACEHOLDER, /* place */
    SBX_REASON_GUARDED_NAME,   /* place, unless the path is a second name for it */
    SBX_REASON_NEW_HOOK,
    SBX_REASON_VETTED,
    SBX_REASON_STICKY_BIT,  /* place */
    SBX_REASON_PERMISSIONS, /* place; detail: the system's words */

    /* Windows */
    SBX_REASON_ACL,            /* access */
    SBX_REASON_ACL_UNREADABLE, /* detail */
    SBX_REASON_READ_ONLY_ATTRIBUTE,
    SBX_REASON_VOLUME_ROOT,
    SBX_REASON_NETWORK_DRIVE,
};

struct sbx_decision {
    bool allowed;
    bool unknown; /* then it is not `allowed` either */
    enum sbx_reason reason;
    const char *place;
    const char *origin;
    const char *detail;
    struct sbx_access access;

    const char *path;         /* resolved; for removing, but for a link at its end */
    struct sbx_ruling ruling; /* what the policy asks for there */
};

/* `path` is absolute, as the command would name it. */
struct sbx_decision sbx_decide(struct sbx_arena *arena, const struct sbx_plan *plan,
                               const char *path, enum sbx_action action);

#endif
