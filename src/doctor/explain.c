#include "doctor/explain.h"

#include "base/file.h"
#include "base/path.h"
#include "base/shell.h"
#include "base/system.h"
#include "doctor/expression.h"
#include "doctor/facts.h"
#include "policy/git_layout.h"

static const char *flag(struct sbx_arena *arena, const struct sbx_policy *policy, const char *name,
                        const char *path)
{
    const char *word = sbx_shell_word(arena, path, policy->mode != SBX_MODE_LINUX);
    return sbx_format(arena, "%s %s", name, word);
}

static const char *by_rule(struct sbx_arena *arena, const struct sbx_rule *rule, const char *what)
{
    return sbx_format(arena, "%s is %s (%s)", rule->path, what, rule->origin);
}

static const char *drop(struct sbx_arena *arena, const struct sbx_rule *rule)
{
    return sbx_format(arena, "drop that rule (%s)", rule->origin);
}

struct sbx_answer sbx_policy_on_reading(struct sbx_arena *arena, const struct sbx_policy *policy,
                                        const char *path)
{
    struct sbx_policy_verdict verdict = sbx_policy_judge(policy, path);
    if (!verdict.readable)
        return (struct sbx_answer){
            .because = by_rule(arena, verdict.rule, "unreadable"),
            .change = verdict.rule->is_default
                          ? flag(arena, policy, "--allow-read", verdict.rule->path)
                          : drop(arena, verdict.rule),
        };
    const struct sbx_rule *opened = sbx_rules_find(policy->allow_read, path);
    if (opened)
        return (struct sbx_answer){.allowed = true,
                                   .because = by_rule(arena, opened, "readable"),
                                   .change = drop(arena, opened)};
    bool can_deny = policy->mode != SBX_MODE_UNELEVATED;
    return (struct sbx_answer){
        .allowed = true,
        .because = "no rule hides it",
        .change = can_deny ? flag(arena, policy, "--deny-read", path) : NULL,
    };
}

/* The flag that makes a root of the path's folder; NULL where sbx would refuse that root. */
static const char *new_root(struct sbx_arena *arena, const struct sbx_policy *policy,
                            const char *path)
{
    const char *folder = sbx_nearest_existing(arena, path);
    if (sbx_file_kind(folder) != SBX_FILE_FOLDER)
        folder = sbx_path_parent(arena, folder);
    for (size_t i = 0; i < policy->homes.count; i++)
        if (sbx_path_is_within(policy->homes.items[i], folder))
            return NULL;
    if (sbx_path_is_root(folder) || sbx_path_is_within(folder, policy->state))
        return NULL;
    return flag(arena, policy, "--write", folder);
}

static struct sbx_answer writable(const char *because, const char *change)
{
    return (struct sbx_answer){.allowed = true, .because = because, .change = change};
}

static struct sbx_answer in_root(struct sbx_arena *arena, const struct sbx_policy *policy,
                                 const struct sbx_rule *root, const char *path)
{
    const char *because = by_rule(arena, root, "a writable root");
    for (size_t i = 0; i < policy->watch.absent.count; i++) {
        const char *watched = policy->watch.absent.items[i];
        if (!sbx_path_is_within(path, watched))
            continue;
        struct sbx_answer answer = writable(
            sbx_format(
                arena,
                "%s, but after the run sbx will quarantine %s, unless it visibly runs nothing",
                because, watched),
            flag(arena, policy, "--write", watched));
        answer.is_swept = true;
        return answer;
    }
    return writable(because, flag(arena, policy, "--protect", path));
}

/* The part of a git folder within `guarded` that holds the path and steers git, or NULL. */
static const char *steering_part(struct sbx_arena *arena, const char *guarded, const char *path)
{
    for (const char *folder = path;
         !sbx_path_equal(folder, guarded) && !sbx_path_is_root(folder);) {
        folder = sbx_path_parent(arena, folder);
        if (!sbx_is_git_folder(folder))
            continue;
        for (const char *const *name = sbx_git_steering_parts; *name; name++)
            if (sbx_path_is_within(path, sbx_path_join(arena, folder, *name)))
                return sbx_path_join(arena, folder, *name);
    }
    return NULL;
}

/* Lifting a git folder leaves its steering parts protected. */
static const char *lift(struct sbx_arena *arena, const struct sbx_policy *policy,
                        const char *guarded, const char *path)
{
    const char *whole = flag(arena, policy, "--write", guarded);
    const char *part = steering_part(arena, guarded, path);
    return part ? sbx_format(arena, "%s %s", whole, flag(arena, policy, "--write", part)) : whole;
}

struct sbx_answer sbx_policy_on_writing(struct sbx_arena *arena, const struct sbx_policy *policy,
                                        const char *path)
{
    struct sbx_policy_verdict verdict = sbx_policy_judge(policy, path);
    const struct sbx_rule *rule = verdict.rule;
    if (!verdict.readable)
        return sbx_policy_on_reading(arena, policy, path);
    if (verdict.writable)
        return in_root(arena, policy, rule, path);
    if (rule)
        return (struct sbx_answer){
            .because = by_rule(arena, rule, "protected"),
            .change = rule->is_default ? lift(arena, policy, rule->path, path) : drop(arena, rule),
        };
    if (policy->shared_temp && sbx_path_is_within(path, policy->shared_temp))
        return writable(sbx_format(arena, "%s is the temp folder (--temp)", policy->shared_temp),
                        "drop --temp");
    if (policy->cache && sbx_path_is_within(path, policy->cache))
        return writable(sbx_format(arena, "%s is this workspace's cache folder", policy->cache),
                        "--read-only");
    if (policy->read_only)
        return (struct sbx_answer){.because = "the policy is read-only",
                                   .change = "drop --read-only, or sandbox_mode in the config"};
    return (struct sbx_answer){.because = "it is outside every writable root",
                               .change = new_root(arena, policy, path)};
}

static struct sbx_answer policy_on_removing(struct sbx_arena *arena,
                                            const struct sbx_policy *policy, const char *path)
{
    struct sbx_answer answer = sbx_policy_on_writing(arena, policy, path);
    if (!answer.allowed)
        return answer;
    for (size_t i = 0; i < policy->protected_paths.count; i++) {
        const struct sbx_rule *rule = &policy->protected_paths.items[i];
        if (sbx_path_is_within(rule->path, path))
            return (struct sbx_answer){.because =
                                           sbx_format(arena, "it must stay in place, since %s",
                                                      by_rule(arena, rule, "protected"))};
    }
    return answer;
}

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

static void mention_link(struct sbx_arena *arena, struct sbx_answer *answer, const char *target)
{
    answer->because = sbx_format(arena, "a link leads to %s; %s", target, answer->because);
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
    const char *typed = sbx_path_join(arena, here, path);
    struct sbx_explanation found = {.path = typed};
    struct sbx_error dead_end;
    bool has_entry = resolve_entry(arena, typed, &found.path, &dead_end);
    bool has_target = has_entry && sbx_path_resolve(arena, typed, &found.target, &dead_end);
    if (!has_target)
        found.target = found.path = has_entry ? found.path : typed;
    found.exists = sbx_file_kind(found.target) != SBX_FILE_ABSENT;
    found.read = sbx_policy_on_reading(arena, policy, found.target);
    found.write = sbx_policy_on_writing(arena, policy, found.target);
    found.remove = policy_on_removing(arena, policy, found.path);
    const struct sbx_explanation by_policy = found;
    if (has_entry && !sbx_explain_native(arena, policy, typed, &found, err))
        return false;
    found.write.is_swept = found.write.allowed && by_policy.write.is_swept;
    found.remove.is_swept = found.remove.allowed && by_policy.remove.is_swept;
    if (!has_target) {
        found.read = found.write =
            (struct sbx_answer){.because = sbx_copy(arena, dead_end.message)};
        found.remove = has_entry ? found.remove : found.read;
    } else if (passes_a_link(arena, typed)) {
        mention_link(arena, &found.read, found.target);
        mention_link(arena, &found.write, found.target);
    }
    *explanation = found;
    return true;
}

static json_t *answer_to_json(const struct sbx_answer *answer)
{
    return json_pack("{sb sb so so}", "allowed", answer->allowed, "unknown", answer->unknown,
                     "because", sbx_json_text(answer->because), "change",
                     sbx_json_text(answer->change));
}

json_t *sbx_explanation_to_json(const struct sbx_explanation *explanation)
{
    return json_pack("{so so sb so so so}", "path", sbx_json_text(explanation->path), "target",
                     sbx_json_text(explanation->target), "exists", explanation->exists, "read",
                     answer_to_json(&explanation->read), "write",
                     answer_to_json(&explanation->write), "delete",
                     answer_to_json(&explanation->remove));
}
