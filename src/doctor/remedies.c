#include "doctor/remedies.h"

#include "base/file.h"
#include "base/path.h"
#include "base/shell.h"
#include "doctor/answers.h"
#include "policy/defaults.h"
#include "policy/git_layout.h"
#include "policy/resolver.h"
#include "policy/tool_advice.h"
#include "sandbox/question.h"

#include <string.h>

/* A policy, with what it would be after one more switch. Those are resolved on first need. */
struct view {
    struct sbx_arena *arena;
    struct sbx_policy_flags flags;
    const struct sbx_policy *policy; /* NULL if the flags give none */
    struct view *with_git;
    struct view *writable;
};

static struct view *switched(const struct view *view, struct view **known,
                             struct sbx_setting setting)
{
    if (*known)
        return *known;
    struct view *other = *known = sbx_alloc(view->arena, 1, sizeof *other);
    struct sbx_policy *policy = sbx_alloc(view->arena, 1, sizeof *policy);
    struct sbx_error ignored;
    *other = (struct view){view->arena, view->flags};
    other->flags.typed = (struct sbx_layer){0};
    for (size_t i = 0; i < view->flags.typed.count; i++)
        SBX_APPEND(view->arena, &other->flags.typed, view->flags.typed.items[i]);
    setting.origin = sbx_option_flag(view->arena, setting.option, setting.is_off);
    SBX_APPEND(view->arena, &other->flags.typed, setting);
    if (sbx_policy_resolve(view->arena, &other->flags, policy, &ignored))
        other->policy = policy;
    return other;
}

static bool offer(struct sbx_arena *arena, struct sbx_refusal *refusal, enum sbx_option_id option,
                  const char *path)
{
    /* No flag could spell such a path, in a line to paste or in a profile. */
    if (path && (!sbx_equal(sbx_printable(arena, path), path) || strstr(path, "{workspace}")))
        return false;
    SBX_APPEND(arena, &refusal->allow, (struct sbx_setting){option, path});
    return true;
}

static bool overlaps(const char *a, const char *b)
{
    return sbx_path_is_within(a, b) || sbx_path_is_within(b, a);
}

static bool opens_what_the_host_runs(const struct view *view, const char *root)
{
    const struct sbx_policy *policy = view->policy;
    struct sbx_defaults rows = sbx_defaults_read(view->arena, "startup.txt");
    for (size_t i = 0; i < rows.count; i++)
        for (size_t k = 0; k < policy->homes.count; k++) {
            const char *path =
                sbx_path_join(view->arena, policy->homes.items[k], rows.items[i].text);
            struct sbx_error ignored;
            if (overlaps(root, path) ||
                (sbx_path_resolve(view->arena, path, &path, &ignored) && overlaps(root, path)))
                return true;
        }
    for (size_t i = 0; i < policy->git_user.places.count; i++)
        if (overlaps(root, sbx_expand_path(view->arena, policy->git_user.places.items[i].path, "")))
            return true;
    return false;
}

/* A file that is a root can be written in place. Any other change needs its folder. */
static const char *narrowest_root(struct sbx_arena *arena, const struct sbx_denial *denial)
{
    const char *target = denial->target;
    if (denial->action == SBX_ACTION_WRITE && sbx_file_kind(target) == SBX_FILE_REGULAR)
        return target;
    const char *root = sbx_nearest_existing(
        arena, denial->action == SBX_ACTION_REMOVE ? sbx_path_parent(arena, target) : target);
    return sbx_file_kind(root) == SBX_FILE_FOLDER ? root : sbx_path_parent(arena, root);
}

/* The entry of `folder` that `path` is within, or NULL. */
static const char *entry_of(struct sbx_arena *arena, const char *folder, const char *path)
{
    for (; !sbx_path_is_root(path); path = sbx_path_parent(arena, path))
        if (sbx_path_equal(sbx_path_parent(arena, path), folder))
            return path;
    return NULL;
}

/* The heading of guarded.txt that lists the path's last name, or NULL. */
static const char *guarded_as(struct sbx_arena *arena, const char *path)
{
    struct sbx_defaults names = sbx_defaults_read(arena, "guarded.txt");
    for (size_t i = 0; i < names.count; i++)
        if (sbx_path_equal(sbx_path_name(names.items[i].text), sbx_path_name(path)))
            return names.items[i].heading;
    return sbx_path_equal(sbx_path_name(path), ".git") ? "version control" : NULL;
}

/* Settings may be the work in hand. Hooks never get a flag, whoever runs them. */
static bool is_mere_setting(struct sbx_arena *arena, const char *top, const char *target)
{
    const char *heading = guarded_as(arena, top);
    return heading && !sbx_equal(heading, "hook manager") &&
           !sbx_equal(heading, "version control") &&
           !sbx_strings_contain(sbx_split(arena, target + strlen(top), sbx_path_separator),
                                "hooks");
}

/* Naming a guarded path lifts its guard, even while it is absent. */
static void open_setting(struct sbx_arena *arena, const char *top, struct sbx_refusal *refusal)
{
    const struct sbx_denial *denial = &refusal->denial;
    const char *root = narrowest_root(arena, denial);
    /* A folder that is named becomes a root, and no root can be removed. */
    bool stays = denial->action == SBX_ACTION_REMOVE && sbx_path_equal(top, denial->target) &&
                 sbx_file_kind(top) == SBX_FILE_FOLDER;
    if (!stays && is_mere_setting(arena, top, denial->target))
        refusal->is_delicate =
            offer(arena, refusal, SBX_OPTION_WRITE, sbx_path_is_within(root, top) ? root : top);
}

static void open_outside(const struct view *view, struct sbx_refusal *refusal)
{
    struct sbx_arena *arena = view->arena;
    const struct sbx_policy *policy = view->policy;
    const char *target = refusal->denial.target, *root = narrowest_root(arena, &refusal->denial);
    const char *entry = entry_of(arena, root, target);
    bool is_guarded_there = entry && guarded_as(arena, entry);
    refusal->advice = sbx_tool_advice(arena, policy, refusal->denial.program, target);
    if (refusal->advice)
        return;
    /* git changes a config by way of a lock beside it. */
    const char *meant = sbx_ends_with(target, ".lock")
                            ? sbx_copy_part(arena, target, strlen(target) - strlen(".lock"))
                            : target;
    if (sbx_within_any(policy->watch.outside, meant) || opens_what_the_host_runs(view, meant) ||
        (is_guarded_there && !is_mere_setting(arena, entry, target)))
        return;
    /* The settings of another project, or the user's own. */
    for (const char *top = root; !sbx_path_is_root(top); top = sbx_path_parent(arena, top)) {
        if (!guarded_as(arena, top) || sbx_path_is_within(policy->workspace, top))
            continue;
        if (!is_mere_setting(arena, top, target))
            return;
        refusal->is_delicate = true;
    }
    if (sbx_why_too_broad(policy, root) || sbx_rules_below(policy->deny_read, root) ||
        opens_what_the_host_runs(view, root)) {
        /* A new file there is most often a temporary one, whose name would be no help. */
        if (entry && (refusal->denial.makes_folder || !sbx_path_equal(entry, target)))
            refusal->advice = sbx_format(arena, "make %s first, and name it with --write", entry);
    } else if (!sbx_user_may_write(arena, root)) {
        refusal->because =
            sbx_format(arena, "%s, and this user could not write there anyway", refusal->because);
    } else if (offer(arena, refusal, SBX_OPTION_WRITE, root) && is_guarded_there) {
        refusal->is_delicate = offer(arena, refusal, SBX_OPTION_WRITE, entry);
    }
}

/* The innermost one that holds the path, or is it; or NULL. A workspace may lie in a bare one. */
static const char *git_folder_of(const struct view *view, const char *path)
{
    for (; !sbx_path_is_within(view->policy->workspace, path) && !sbx_path_is_root(path);
         path = sbx_path_parent(view->arena, path))
        if (sbx_path_equal(sbx_path_name(path), ".git") || sbx_is_git_folder(path))
            return path;
    return NULL;
}

static bool is_open(const struct sbx_policy *policy, const struct sbx_denial *denial)
{
    struct sbx_ruling ruling = sbx_policy_ruling(policy, denial->target, denial->action);
    return ruling.allowed && !ruling.swept;
}

static bool git_would_open(struct view *view, const struct sbx_denial *denial)
{
    if (sbx_policy_is_on(view->policy, SBX_OPTION_GIT))
        return false;
    const struct sbx_policy *policy =
        switched(view, &view->with_git, (struct sbx_setting){SBX_OPTION_GIT})->policy;
    return policy && is_open(policy, denial);
}

/* Naming a git folder leaves its steering parts protected. */
static void open_git_folder(const struct view *view, const char *folder,
                            struct sbx_refusal *refusal)
{
    if (!sbx_path_equal(folder, refusal->denial.target) && sbx_is_git_folder(folder) &&
        sbx_user_may_write(view->arena, folder))
        refusal->is_delicate = offer(view->arena, refusal, SBX_OPTION_WRITE, folder);
}

static void open_for_writing(struct view *view, struct sbx_refusal *refusal)
{
    struct sbx_arena *arena = view->arena;
    const struct sbx_denial *denial = &refusal->denial;
    struct sbx_ruling ruling = sbx_policy_ruling(view->policy, denial->target, denial->action);
    const char *git_folder = git_folder_of(view, denial->target);
    bool is_protected = ruling.ground == SBX_GROUND_PROTECTED && ruling.rule->is_default;
    bool is_outside = ruling.ground == SBX_GROUND_OUTSIDE_ROOTS;
    if ((!is_protected && !is_outside && !ruling.swept) ||
        (git_folder && sbx_steering_part(arena, git_folder, denial->target)))
        return;
    const char *top = is_protected ? ruling.rule->path : ruling.swept;
    if (top && guarded_as(arena, top) && !git_folder)
        open_setting(arena, top, refusal);
    else if ((git_folder || is_protected) && git_would_open(view, denial))
        offer(arena, refusal, SBX_OPTION_GIT, NULL);
    else if (git_folder)
        open_git_folder(view, git_folder, refusal);
    else if (is_outside)
        open_outside(view, refusal);
}

static void leave_read_only(struct view *view, struct sbx_refusal *refusal)
{
    struct sbx_setting setting = {SBX_OPTION_READ_ONLY, .is_off = true};
    struct view *writable = switched(view, &view->writable, setting);
    if (!writable->policy)
        return;
    if (!is_open(writable->policy, &refusal->denial)) {
        open_for_writing(writable, refusal);
        if (!refusal->allow.count)
            return;
    }
    SBX_APPEND(view->arena, &refusal->allow, setting);
}

static const char *why_not_written(const struct view *view, const struct sbx_denial *denial)
{
    struct sbx_ruling ruling = sbx_policy_ruling(view->policy, denial->target, denial->action);
    if (denial->objection)
        return denial->objection;
    if (ruling.swept)
        return sbx_guarded_name_word(view->arena, ruling.swept);
    if (ruling.allowed)
        return "it is, or holds, a root or a protected or unreadable path";
    return ruling.ground == SBX_GROUND_OUTSIDE_ROOTS
               ? "outside every writable root"
               : sbx_ground_word(view->arena, view->policy, ruling);
}

/* Only ever the one file. What no rule hides lies under the sandbox's own temp folder. */
static void word_read(const struct view *view, struct sbx_refusal *refusal)
{
    const char *target = refusal->denial.target;
    struct sbx_ruling ruling = sbx_policy_ruling(view->policy, target, SBX_ACTION_READ);
    refusal->because = ruling.allowed ? "the sandbox has a temp folder of its own"
                                      : sbx_ground_word(view->arena, view->policy, ruling);
    if (ruling.allowed || (ruling.rule->is_default && sbx_file_kind(target) == SBX_FILE_REGULAR))
        refusal->is_delicate = offer(view->arena, refusal, SBX_OPTION_ALLOW_READ, target);
}

/* Beside a flag for a host, --network would be an error. */
static void word_datagram(const struct view *view, struct sbx_refusal *refusal)
{
    bool has_hosts = view->policy->openings.hosts.count;
    refusal->because = has_hosts ? "only TCP passes the proxy" : "the network is closed";
    if (!has_hosts)
        offer(view->arena, refusal, SBX_OPTION_NETWORK, NULL);
}

static void word_network(const struct view *view, struct sbx_refusal *refusal)
{
    const struct sbx_denial *denial = &refusal->denial;
    struct sbx_host_refusal reason = denial->reason;
    struct sbx_endpoint host;
    if (denial->is_hosts_port) {
        refusal->because = "the sandbox has a loopback of its own";
        refusal->is_delicate =
            offer(view->arena, refusal, SBX_OPTION_ALLOW_PORT, strrchr(denial->target, ':') + 1);
        return;
    }
    if (denial->is_datagram ||
        (!reason.because && sbx_endpoint_parse(denial->target, strlen(denial->target), &host))) {
        word_datagram(view, refusal);
        return;
    }
    if (!reason.because) {
        if (!host.port && sbx_equal(denial->program, "ssh"))
            host.port = SBX_PORT_SSH;
        reason = sbx_host_refusal(view->arena, view->policy->openings.hosts, &host);
    }
    refusal->because = reason.because;
    refusal->is_delicate = reason.is_delicate;
    if (reason.rule)
        offer(view->arena, refusal, SBX_OPTION_ALLOW_HOST, reason.rule);
}

/* An agent's socket is as good as its keys. */
static void word_socket(const struct view *view, struct sbx_refusal *refusal)
{
    const char *path = refusal->denial.target;
    refusal->because = "the host's Unix sockets are out of reach";
    if (sbx_socket_runs_commands(view->arena, path))
        refusal->because = "that socket would run programs outside the sandbox";
    else
        refusal->is_delicate = offer(view->arena, refusal, SBX_OPTION_ALLOW_SOCKET, path);
}

static struct sbx_refusal word(struct view *view, struct sbx_denial denial)
{
    struct sbx_refusal refusal = {denial,
                                  .is_guarded = sbx_denial_is_guarded(view->policy, &denial)};
    if (denial.kind == SBX_DENIED_NETWORK) {
        word_network(view, &refusal);
    } else if (denial.kind == SBX_DENIED_SOCKET) {
        word_socket(view, &refusal);
    } else if (denial.kind == SBX_DENIED_READ) {
        word_read(view, &refusal);
    } else {
        refusal.because = why_not_written(view, &denial);
        if (!denial.objection)
            (view->policy->read_only ? leave_read_only : open_for_writing)(view, &refusal);
    }
    return refusal;
}

struct sbx_refusals sbx_refusals_word(struct sbx_arena *arena, const struct sbx_policy_flags *flags,
                                      const struct sbx_policy *policy, struct sbx_denials denials)
{
    struct view view = {arena, *flags, policy};
    struct sbx_refusals refusals = {0};
    for (size_t i = 0; i < denials.count; i++)
        if (denials.items[i].kind != SBX_DENIED_READ ||
            sbx_file_kind(denials.items[i].target) != SBX_FILE_ABSENT)
            SBX_APPEND(arena, &refusals, word(&view, denials.items[i]));
    return refusals;
}

const char *sbx_refusal_flags(struct sbx_arena *arena, const struct sbx_refusal *refusal)
{
    struct sbx_strings words = sbx_layer_words(arena, &refusal->allow);
    for (size_t i = 0; i < words.count; i++)
        if (sbx_path_is_absolute(words.items[i]) || *words.items[i] == '[')
            words.items[i] = sbx_native_shell_word(arena, words.items[i]);
    return words.count ? sbx_join(arena, words, " ") : NULL;
}

json_t *sbx_refusals_to_json(struct sbx_refusals refusals)
{
    struct sbx_arena arena = {0};
    json_t *list = json_array();
    for (size_t i = 0; i < refusals.count; i++) {
        const struct sbx_refusal *refusal = &refusals.items[i];
        const struct sbx_denial *denial = &refusal->denial;
        json_array_append_new(
            list, json_pack("{ss so so sI so so}", "kind", sbx_denial_kind_names[denial->kind],
                            "target", sbx_json_text(denial->target), "program",
                            sbx_json_text(denial->program), "count", (json_int_t)denial->count,
                            "because", sbx_json_text(refusal->because), "allow",
                            sbx_json_texts(sbx_layer_words(&arena, &refusal->allow))));
    }
    sbx_arena_free(&arena);
    return list;
}
