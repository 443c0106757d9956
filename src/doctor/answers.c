#include "doctor/answers.h"

#include "base/file.h"
#include "base/path.h"
#include "base/shell.h"
#include "doctor/access_reason.h"
#include "policy/resolver.h"
#include "sandbox/question.h"

static const char *flag(struct sbx_arena *arena, const char *name, const char *path)
{
    return sbx_format(arena, "%s %s", name, sbx_native_shell_word(arena, path));
}

static const char *by_rule(struct sbx_arena *arena, const struct sbx_rule *rule, const char *what)
{
    return sbx_format(arena, "%s is %s (%s)", rule->path, what, rule->origin);
}

const char *sbx_drop_word(struct sbx_arena *arena, const char *origin)
{
    return sbx_format(arena, "drop that rule (%s)", origin);
}

/* The flag that makes a root of the path's folder; NULL where sbx would refuse that root. */
static const char *new_root(struct sbx_arena *arena, const struct sbx_policy *policy,
                            const char *path)
{
    const char *folder = sbx_nearest_existing(arena, path);
    if (sbx_file_kind(folder) != SBX_FILE_FOLDER)
        folder = sbx_path_parent(arena, folder);
    return sbx_why_too_broad(policy, folder) ? NULL : flag(arena, "--write", folder);
}

/* Lifting a git folder leaves its steering parts protected. */
static const char *lift(struct sbx_arena *arena, const char *guarded, const char *path)
{
    const char *whole = flag(arena, "--write", guarded);
    const char *part = sbx_steering_part(arena, guarded, path);
    return part ? sbx_format(arena, "%s %s", whole, flag(arena, "--write", part)) : whole;
}

const char *sbx_ground_word(struct sbx_arena *arena, const struct sbx_policy *policy,
                            struct sbx_ruling ruling)
{
    switch (ruling.ground) {
    case SBX_GROUND_UNREADABLE:
        return by_rule(arena, ruling.rule, "unreadable");
    case SBX_GROUND_ALLOW_READ:
        return by_rule(arena, ruling.rule, "readable");
    case SBX_GROUND_ROOT:
        return by_rule(arena, ruling.rule, "a writable root");
    case SBX_GROUND_PROTECTED:
        return by_rule(arena, ruling.rule, "protected");
    case SBX_GROUND_HOLDS_PROTECTED:
        return sbx_format(arena, "it must stay in place, since %s",
                          by_rule(arena, ruling.rule, "protected"));
    case SBX_GROUND_NOT_HIDDEN:
        return "no rule hides it";
    case SBX_GROUND_SHARED_TEMP:
        return sbx_format(arena, "%s is the temp folder (%s)", policy->shared_temp,
                          policy->given[SBX_OPTION_TEMP].items[0].origin);
    case SBX_GROUND_CACHE:
        return sbx_format(arena, "%s is this workspace's cache folder", policy->cache);
    case SBX_GROUND_READ_ONLY:
        return "the policy is read-only";
    case SBX_GROUND_OUTSIDE_ROOTS:
        break;
    }
    return "it is outside every writable root";
}

static const char *reversal(struct sbx_arena *arena, const struct sbx_policy *policy,
                            const char *path, struct sbx_ruling ruling)
{
    const struct sbx_rule *rule = ruling.rule;
    switch (ruling.ground) {
    case SBX_GROUND_UNREADABLE:
        return rule->is_default ? flag(arena, "--allow-read", path)
                                : sbx_drop_word(arena, rule->origin);
    case SBX_GROUND_ALLOW_READ:
        return sbx_drop_word(arena, rule->origin);
    case SBX_GROUND_ROOT:
        return ruling.swept ? flag(arena, "--write", ruling.swept) : flag(arena, "--protect", path);
    case SBX_GROUND_PROTECTED:
        return rule->is_default ? lift(arena, rule->path, path)
                                : sbx_drop_word(arena, rule->origin);
    case SBX_GROUND_NOT_HIDDEN:
        return policy->mode == SBX_MODE_UNELEVATED ? NULL : flag(arena, "--deny-read", path);
    case SBX_GROUND_SHARED_TEMP:
        return sbx_drop_word(arena, policy->given[SBX_OPTION_TEMP].items[0].origin);
    case SBX_GROUND_CACHE:
        return "--read-only";
    case SBX_GROUND_READ_ONLY:
        return "--no-read-only";
    case SBX_GROUND_OUTSIDE_ROOTS:
        return new_root(arena, policy, path);
    case SBX_GROUND_HOLDS_PROTECTED:
        break;
    }
    return NULL;
}

struct sbx_answer sbx_ruling_word(struct sbx_arena *arena, const struct sbx_policy *policy,
                                  const char *path, struct sbx_ruling ruling)
{
    const char *because = sbx_ground_word(arena, policy, ruling);
    if (ruling.swept)
        because = sbx_format(
            arena, "%s, but after the run sbx will quarantine %s, unless it visibly runs nothing",
            because, ruling.swept);
    return (struct sbx_answer){.allowed = ruling.allowed,
                               .because = because,
                               .change = reversal(arena, policy, path, ruling),
                               .is_swept = ruling.swept != NULL};
}

const char *sbx_guarded_name_word(struct sbx_arena *arena, const char *name)
{
    return sbx_format(arena, "%s is a guarded name, and cannot be made", name);
}

static const char *private_temp(struct sbx_arena *arena, const struct sbx_decision *decision)
{
    const char *folder = decision->origin
                             ? sbx_format(arena, "the shared temp folder %s", decision->origin)
                             : "an empty one that lasts one run";
    return sbx_format(arena, "the sandbox's %s is %s%s", decision->place, folder,
                      decision->allowed ? "" : ", so the host's files there are out of reach");
}

/* `asked` is the policy's reason, and `agrees` whether the plan comes to the same. */
static const char *reason_in_words(struct sbx_arena *arena, const struct sbx_decision *decision,
                                   const char *asked, bool agrees)
{
    const char *place = decision->place, *origin = decision->origin, *detail = decision->detail;
    switch (decision->reason) {
    case SBX_REASON_POLICY:
        break;
    case SBX_REASON_DEAD_END:
        return detail;
    case SBX_REASON_NOT_A_FOLDER:
        return sbx_format(arena, "%s is not a folder", place);
    case SBX_REASON_STEP_HIDDEN:
        return sbx_format(arena, "the way to it passes %s, which %s hides (%s)", detail, place,
                          origin);
    case SBX_REASON_STEP_NO_FOLDER:
        return sbx_format(arena, "the way to it passes %s, which is not a folder", detail);
    case SBX_REASON_OWN_DEVICES:
        return "the sandbox has a /dev of its own, with few devices";
    case SBX_REASON_DEVICE_ELSEWHERE:
        return "it is a device, and those work only in the sandbox's /dev";
    case SBX_REASON_OWN_PROC:
        return "the sandbox has a /proc of its own";
    case SBX_REASON_PRIVATE_TEMP:
        return private_temp(arena, decision);
    case SBX_REASON_MOUNT:
        return sbx_format(arena, "the mount on %s decides (%s)", place, origin);
    case SBX_REASON_HOLDS_MOUNT:
        return sbx_format(arena, "it must stay in place, since %s is a mount point (%s)", place,
                          origin);
    case SBX_REASON_LANDLOCK:
        return sbx_format(arena, "%s is unreadable", place);
    case SBX_REASON_NOT_YET_HIDDEN:
        return sbx_format(arena, "%s, but only from the first launch at which it exists", asked);
    case SBX_REASON_NO_PLACEHOLDER:
        return sbx_format(arena, "its root is read-only, since no placeholder can be made for %s",
                          place);
    case SBX_REASON_GUARDED_NAME:
        return place ? sbx_guarded_name_word(arena, place)
                     : "it is another name for a protected path, or holds one";
    case SBX_REASON_NEW_HOOK:
        return "git would run it as a hook";
    case SBX_REASON_VETTED:
        return "it steers git, and so takes only changes that run nothing";
    case SBX_REASON_STICKY_BIT:
        return sbx_format(arena, "it is another user's, and %s has the sticky bit", place);
    case SBX_REASON_PERMISSIONS:
        return sbx_format(arena, "%s refuses it even without a sandbox: %s", place, detail);
    case SBX_REASON_ACL:
        return sbx_format(arena, "%s, %s %s", asked, agrees ? "and" : "but",
                          sbx_access_reason(arena, &decision->access));
    case SBX_REASON_ACL_UNREADABLE:
        return sbx_format(arena, "%s, but %s", asked, detail);
    case SBX_REASON_READ_ONLY_ATTRIBUTE:
        return "it has the read-only attribute";
    case SBX_REASON_VOLUME_ROOT:
        return "it is the root of a volume";
    case SBX_REASON_NETWORK_DRIVE:
        return "it is on a network drive, whose server knows nothing of the sandbox";
    }
    return asked;
}

struct sbx_answer sbx_answer_word(struct sbx_arena *arena, const struct sbx_policy *policy,
                                  const struct sbx_decision *decision)
{
    enum sbx_reason reason = decision->reason;
    struct sbx_answer asked = {0};
    if (reason != SBX_REASON_DEAD_END)
        asked = sbx_ruling_word(arena, policy, decision->path, decision->ruling);
    bool agrees = !decision->unknown && decision->allowed == asked.allowed;
    struct sbx_answer answer = {
        .allowed = decision->allowed,
        .unknown = decision->unknown,
        .because = reason_in_words(arena, decision, asked.because, agrees),
        .is_swept = decision->allowed && asked.is_swept,
    };
    if (agrees && (reason == SBX_REASON_POLICY || reason == SBX_REASON_ACL))
        answer.change = asked.change;
    else if (reason == SBX_REASON_GUARDED_NAME && decision->place)
        answer.change = flag(arena, "--write", decision->place);
    else if (reason == SBX_REASON_PRIVATE_TEMP && decision->detail)
        answer.change = flag(arena, "--write", decision->detail);
    return answer;
}

json_t *sbx_answer_to_json(const struct sbx_answer *answer)
{
    return json_pack("{sb sb so so}", "allowed", answer->allowed, "unknown", answer->unknown,
                     "because", sbx_json_text(answer->because), "change",
                     sbx_json_text(answer->change));
}
