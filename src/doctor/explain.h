/* What a sandboxed command could do to one path, and why. Nothing is launched or changed. */
#ifndef SBX_DOCTOR_EXPLAIN_H
#define SBX_DOCTOR_EXPLAIN_H

#include "doctor/answers.h"

struct sbx_explanation {
    const char *path;   /* absolute; a link at its end is not followed */
    const char *target; /* with every link followed: what is read and written */
    bool exists;        /* the target */
    struct sbx_answer read;
    struct sbx_answer write;
    struct sbx_answer remove; /* deleting or renaming `path` itself */
    bool is_socket;
    struct sbx_answer connect; /* to a socket */
};

bool sbx_explain(struct sbx_arena *arena, const struct sbx_policy *policy, const char *path,
                 struct sbx_explanation *explanation, struct sbx_error *err);

/* A new reference. */
json_t *sbx_explanation_to_json(const struct sbx_explanation *explanation);

#endif
