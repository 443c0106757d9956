#include "sandbox/question.h"

#include "base/file.h"
#include "base/path.h"
#include "policy/git_layout.h"

/* Follows every link but one at the very end. */
static bool resolve_entry(struct sbx_arena *arena, const char *path, const char **entry,
                          struct sbx_error *err)
{
    const char *name = sbx_path_name(path);
    if (!name[0] || sbx_equal(name, ".") || sbx_equal(name, "..") ||
        sbx_file_kind(path) != SBX_FILE_LINK)
        return sbx_path_resolve(arena, path, entry, err);
    const char *folder = sbx_copy_part(arena, path, (size_t)(name - path));
    if (!sbx_path_resolve(arena, folder, &folder, err))
        return false;
    *entry = sbx_path_join(arena, folder, name);
    return true;
}

bool sbx_decide_by_policy(struct sbx_arena *arena, const struct sbx_policy *policy,
                          const char *path, enum sbx_action action, struct sbx_decision *decision)
{
    const char *resolved;
    struct sbx_error why;
    if (!(action == SBX_ACTION_REMOVE ? resolve_entry(arena, path, &resolved, &why)
                                      : sbx_path_resolve(arena, path, &resolved, &why))) {
        *decision = (struct sbx_decision){
            .reason = SBX_REASON_DEAD_END, .detail = sbx_copy(arena, why.message), .path = path};
        return false;
    }
    struct sbx_ruling ruling = sbx_policy_ruling(policy, resolved, action);
    *decision =
        (struct sbx_decision){.allowed = ruling.allowed, .path = resolved, .ruling = ruling};
    return true;
}

void sbx_overrule(struct sbx_decision *decision, bool allowed, enum sbx_reason reason,
                  const char *place)
{
    decision->allowed = allowed;
    decision->reason = reason;
    decision->place = place;
}

const char *sbx_steering_part(struct sbx_arena *arena, const char *guarded, const char *path)
{
    for (const char *folder = path;
         !sbx_path_equal(folder, guarded) && !sbx_path_is_root(folder);) {
        folder = sbx_path_parent(arena, folder);
        if (!sbx_is_git_folder(folder) && !sbx_path_equal(sbx_path_name(folder), ".git"))
            continue;
        for (const char *const *name = sbx_git_steering_parts; *name; name++)
            if (sbx_path_is_within(path, sbx_path_join(arena, folder, *name)))
                return sbx_path_join(arena, folder, *name);
    }
    return NULL;
}
