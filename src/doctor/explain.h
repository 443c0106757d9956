/* What a sandboxed command could do to one path, and why. Nothing is launched or changed. */
#ifndef SBX_DOCTOR_EXPLAIN_H
#define SBX_DOCTOR_EXPLAIN_H

#include "policy/policy.h"

struct sbx_answer {
    bool allowed;
    bool unknown; /* then it is not `allowed` either */
    const char *because;
    const char *change; /* the flag that would reverse it, or NULL */
    bool is_swept;      /* allowed, but then quarantined; `change` would keep it */
};

/* For a folder, reading is listing and writing is adding an entry. For a path that does not exist,
 * writing is creating it, and the other two speak of it once it is there. */
struct sbx_explanation {
    const char *path;   /* absolute; a link at its end is not followed */
    const char *target; /* with every link followed: what is read and written */
    bool exists;        /* the target */
    struct sbx_answer read;
    struct sbx_answer write;
    struct sbx_answer remove; /* deleting or renaming `path` itself */
};

bool sbx_explain(struct sbx_arena *arena, const struct sbx_policy *policy, const char *path,
                 struct sbx_explanation *explanation, struct sbx_error *err);

/* A new reference. */
json_t *sbx_explanation_to_json(const struct sbx_explanation *explanation);

/* Per OS. Gets the policy's own answers, and corrects them by what the system adds: mounts and
 * permissions, or ACLs. `typed` is absolute, with no link followed. */
bool sbx_explain_native(struct sbx_arena *arena, const struct sbx_policy *policy, const char *typed,
                        struct sbx_explanation *explanation, struct sbx_error *err);

/* The policy's own answers, for a resolved path. */
struct sbx_answer sbx_policy_on_reading(struct sbx_arena *arena, const struct sbx_policy *policy,
                                        const char *path);
struct sbx_answer sbx_policy_on_writing(struct sbx_arena *arena, const struct sbx_policy *policy,
                                        const char *path);

#endif
