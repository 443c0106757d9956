/* What the policy asks for on one path. What a backend makes of it is in sandbox/decide.h. */
#ifndef SBX_POLICY_RULING_H
#define SBX_POLICY_RULING_H

#include "policy/policy.h"

/* For a folder, reading is listing and writing is adding an entry. For a path that does not exist,
 * writing is creating it, and the other two speak of it once it is there. */
enum sbx_action {
    SBX_ACTION_READ,
    SBX_ACTION_WRITE,
    SBX_ACTION_REMOVE, /* deleting or renaming the entry itself */
};

enum sbx_ground {
    /* These name a rule. */
    SBX_GROUND_UNREADABLE,
    SBX_GROUND_ALLOW_READ,
    SBX_GROUND_ROOT,
    SBX_GROUND_PROTECTED,
    SBX_GROUND_HOLDS_PROTECTED,

    SBX_GROUND_NOT_HIDDEN,
    SBX_GROUND_SHARED_TEMP,
    SBX_GROUND_CACHE,
    SBX_GROUND_READ_ONLY,
    SBX_GROUND_OUTSIDE_ROOTS,
};

struct sbx_ruling {
    bool allowed;
    enum sbx_ground ground;
    const struct sbx_rule *rule;
    const char *swept; /* the guarded name, absent so far, that the path is within; or NULL */
};

/* `path` is resolved. Does not look at the disk. */
struct sbx_ruling sbx_policy_ruling(const struct sbx_policy *policy, const char *path,
                                    enum sbx_action action);

/* Whether a root makes a resolved path writable. */
bool sbx_is_open_in_root(const struct sbx_policy *policy, const char *path);

#endif
