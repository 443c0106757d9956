/* What several topics need, and is worked out once. */
#include "doctor/windows/topics.h"

struct sbx_examination_native {
    struct sbx_view view;
    struct sbx_ledger_state ledger;
    bool tried_view;
    bool has_view;
    bool has_ledger;
};

static struct sbx_examination_native *native(struct sbx_examination *exam)
{
    if (!exam->native)
        exam->native = sbx_alloc(exam->arena, 1, sizeof *exam->native);
    return exam->native;
}

const struct sbx_view *sbx_exam_view(struct sbx_examination *exam, const char *topic)
{
    struct sbx_examination_native *shared = native(exam);
    if (!shared->tried_view) {
        struct sbx_error err;
        shared->tried_view = true;
        shared->has_view = sbx_view_make(exam->arena, exam->policy, &shared->view, &err);
        if (!shared->has_view)
            sbx_refusal_add(exam, err.check ? err.check : "workspace.roots", err.message, err.fix);
    }
    if (shared->has_view)
        return &shared->view;
    sbx_topic_skip(exam, topic, "sbx cannot apply this policy");
    return NULL;
}

const struct sbx_ledger_state *sbx_exam_ledger(struct sbx_examination *exam, struct sbx_error *err)
{
    struct sbx_examination_native *shared = native(exam);
    const char *state = NULL;
    if (!shared->has_ledger)
        shared->has_ledger = sbx_state_folder(exam->arena, &state, err) &&
                             sbx_grants_inspect(exam->arena, state, &shared->ledger, err);
    return shared->has_ledger ? &shared->ledger : NULL;
}
