#include "doctor/explain.h"

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "doctor/explain_network.h"
#include "sandbox/network_traits.h"

static void mention_link(struct sbx_arena *arena, struct sbx_answer *answer, const char *target)
{
    answer->because = sbx_format(arena, "a link leads to %s; %s", target, answer->because);
}

/* Outside the roots, --allow-read would not let a credential be changed. */
static struct sbx_answer answer_on_change(struct sbx_arena *arena, const struct sbx_policy *policy,
                                          const struct sbx_decision *decision)
{
    struct sbx_answer answer = sbx_answer_word(arena, policy, decision);
    if (answer.change && decision->ruling.ground == SBX_GROUND_UNREADABLE &&
        decision->ruling.rule->is_default && !sbx_rules_find(policy->roots, decision->path))
        answer.change = NULL;
    return answer;
}

static bool passes_a_link(struct sbx_arena *arena, const char *path)
{
    for (; !sbx_path_is_root(path); path = sbx_path_parent(arena, path))
        if (sbx_file_kind(path) == SBX_FILE_LINK)
            return true;
    return false;
}

bool sbx_explain(struct sbx_arena *arena, const struct sbx_policy *policy, const char *path,
                 struct sbx_explanation *explanation, struct sbx_error *err)
{
    const char *here = NULL;
    if (!path[0])
        return sbx_fail(err, "the path is empty");
    if (!sbx_current_folder(arena, &here, err))
        return false;
    const struct sbx_plan *plan = sbx_plan_preview(arena, policy, err);
    if (!plan)
        return false;
    const char *typed = sbx_path_join(arena, here, path);
    struct sbx_decision read = sbx_decide(arena, plan, typed, SBX_ACTION_READ);
    struct sbx_decision write = sbx_decide(arena, plan, typed, SBX_ACTION_WRITE);
    struct sbx_decision remove = sbx_decide(arena, plan, typed, SBX_ACTION_REMOVE);
    bool has_target = read.reason != SBX_REASON_DEAD_END;
    const char *target = has_target ? read.path : remove.path;
    *explanation = (struct sbx_explanation){
        .path = remove.path,
        .target = target,
        .exists = sbx_file_kind(target) != SBX_FILE_ABSENT,
        .read = sbx_answer_word(arena, policy, &read),
        .write = answer_on_change(arena, policy, &write),
        .remove = answer_on_change(arena, policy, &remove),
        .is_socket = has_target && sbx_is_socket(target),
    };
    if (explanation->is_socket)
        explanation->connect = sbx_explain_socket(arena, policy, target);
    if (has_target && passes_a_link(arena, typed)) {
        mention_link(arena, &explanation->read, target);
        mention_link(arena, &explanation->write, target);
    }
    return true;
}

json_t *sbx_explanation_to_json(const struct sbx_explanation *explanation)
{
    return json_pack("{so so sb so so so so*}", "path", sbx_json_text(explanation->path), "target",
                     sbx_json_text(explanation->target), "exists", explanation->exists, "read",
                     sbx_answer_to_json(&explanation->read), "write",
                     sbx_answer_to_json(&explanation->write), "delete",
                     sbx_answer_to_json(&explanation->remove), "connect",
                     explanation->is_socket ? sbx_answer_to_json(&explanation->connect) : NULL);
}
