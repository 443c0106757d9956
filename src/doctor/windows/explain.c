/* On Windows the ACLs decide, so the policy's answer is only the reason why they are as they are.
 */
#include "doctor/explain.h"

#include "base/file.h"
#include "base/path.h"
#include "base/windows/win32.h"
#include "doctor/access_reason.h"
#include "doctor/facts.h"
#include "doctor/windows/view.h"

static void settle(struct sbx_arena *arena, struct sbx_answer *answer,
                   const struct sbx_access *access)
{
    bool allowed = access->verdict == SBX_ACCESS_ALLOWED;
    bool unknown = access->verdict == SBX_ACCESS_UNKNOWN;
    bool agrees = !unknown && allowed == answer->allowed;
    *answer = (struct sbx_answer){
        .allowed = allowed,
        .unknown = unknown,
        .because = sbx_format(arena, "%s, %s %s", answer->because, agrees ? "and" : "but",
                              sbx_access_reason(arena, access)),
        .change = agrees ? answer->change : NULL,
    };
}

static void give_up(struct sbx_arena *arena, struct sbx_answer *answer, const struct sbx_error *err)
{
    const char *because = sbx_format(arena, "%s, but %s", answer->because, err->message);
    *answer = (struct sbx_answer){.unknown = true, .because = because};
}

static void ask(struct sbx_arena *arena, const struct sbx_view *view, const char *path,
                uint32_t desired, struct sbx_answer *answer)
{
    struct sbx_access access;
    struct sbx_error err;
    if (sbx_view_check(arena, view, path, desired, &access, &err))
        settle(arena, answer, &access);
    else
        give_up(arena, answer, &err);
}

static bool has_read_only_attribute(struct sbx_arena *arena, const char *path)
{
    DWORD attributes = GetFileAttributesW(sbx_wide_path(arena, path));
    return attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_READONLY) &&
           !(attributes & FILE_ATTRIBUTE_DIRECTORY);
}

/* The launch itself makes these: the cache folder, and a placeholder for a protected path. */
static bool appears_at_launch(const struct sbx_policy *policy, const char *path)
{
    const struct sbx_rule *rule = sbx_rules_find(policy->protected_paths, path);
    const char *made = rule ? rule->path : policy->cache;
    return made && sbx_path_is_within(path, made) && sbx_file_kind(made) == SBX_FILE_ABSENT;
}

static void explain_write(struct sbx_arena *arena, const struct sbx_view *view,
                          struct sbx_explanation *explanation)
{
    const char *target = explanation->target;
    const char *existing = sbx_nearest_existing(arena, target);
    bool needs_folder =
        !explanation->exists && !sbx_path_equal(existing, sbx_path_parent(arena, target));
    if (!explanation->exists && sbx_file_kind(existing) == SBX_FILE_REGULAR) {
        explanation->write =
            (struct sbx_answer){.because = sbx_format(arena, "%s is not a folder", existing)};
        return;
    }
    ask(arena, view, existing, needs_folder ? SBX_FILE_APPEND_DATA : SBX_FILE_WRITE_DATA,
        &explanation->write);
    if (explanation->write.allowed && has_read_only_attribute(arena, target))
        explanation->write = (struct sbx_answer){.because = "it has the read-only attribute"};
}

static void explain_remove(struct sbx_arena *arena, const struct sbx_view *view,
                           struct sbx_explanation *explanation)
{
    const char *path = explanation->path;
    struct sbx_descriptor own;
    struct sbx_descriptor parent;
    struct sbx_error err;
    if (sbx_path_is_root(path)) {
        explanation->remove = (struct sbx_answer){.because = "it is the root of a volume"};
    } else if (sbx_view_descriptor(arena, view, path, &own, &err) &&
               sbx_view_descriptor(arena, view, sbx_path_parent(arena, path), &parent, &err)) {
        struct sbx_access access = sbx_access_check_delete(&own, &parent, &view->token);
        settle(arena, &explanation->remove, &access);
    } else {
        give_up(arena, &explanation->remove, &err);
    }
}

bool sbx_explain_native(struct sbx_arena *arena, const struct sbx_policy *policy, const char *typed,
                        struct sbx_explanation *explanation, struct sbx_error *err)
{
    (void)typed;
    struct sbx_view view;
    struct sbx_volume volume;
    if (!sbx_view_make(arena, policy, &view, err))
        return false;
    struct sbx_error ignored;
    const char *existing = sbx_nearest_existing(arena, explanation->target);
    if (sbx_volume_inspect(arena, existing, &volume, &ignored) && volume.remote) {
        explanation->read = explanation->write = explanation->remove = (struct sbx_answer){
            .unknown = true,
            .because = "it is on a network drive, whose server knows nothing of the sandbox"};
        return true;
    }
    if (!appears_at_launch(policy, explanation->target)) {
        ask(arena, &view, explanation->target, SBX_FILE_GENERIC_READ, &explanation->read);
        explain_write(arena, &view, explanation);
    }
    if (!appears_at_launch(policy, explanation->path))
        explain_remove(arena, &view, explanation);
    return true;
}
