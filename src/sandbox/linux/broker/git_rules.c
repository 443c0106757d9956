#include "sandbox/linux/broker/git_rules.h"

#include "base/file.h"
#include "base/linux/exact_open.h"
#include "base/linux/fd.h"
#include "base/path.h"
#include "policy/guarded.h"
#include "policy/resolver.h"
#include "sandbox/linux/broker/folding.h"
#include "sandbox/linux/broker/git_files.h"
#include "sandbox/linux/broker/git_found.h"
#include "sandbox/linux/broker/git_news.h"
#include "sandbox/linux/broker/git_tops.h"
#include "sandbox/linux/broker/needs.h"
#include "sandbox/linux/broker/tie_entries.h"
#include "sweep/sweeper.h"

#include <string.h>

#define GRANTED ((struct sbx_broker_verdict){SBX_GRANT})
#define REFUSED(objection) ((struct sbx_broker_verdict){SBX_REFUSE, objection})

enum name {
    /* These make a git folder. `worktrees` can stand for HEAD: a worktree needs none there. */
    HEAD,
    OBJECTS,
    REFS,
    WORKTREES,
    COMMONDIR,
    /* git runs what is in the first. The others are its older ways to name a remote. */
    HOOKS,
    REMOTES,
    BRANCHES,

    CONFIG,
    CONFIG_WORKTREE,
    INFO,
    ALTERNATES,
    DOT_GIT,
    OTHER,
};

static const char *const spellings[] = {
    "HEAD",   "objects",         "refs", "worktrees",  "commondir", "hooks", "remotes", "branches",
    "config", "config.worktree", "info", "alternates", ".git",
};

/* The last name of the path's first `length` bytes. */
static enum name name_ending_at(struct sbx_job *job, const char *path, size_t length)
{
    size_t start = length;
    while (start && path[start - 1] != '/')
        start--;
    const char *text = sbx_copy_part(job->arena, path + start, length - start);
    const char *skeleton = sbx_skeleton(job->arena, text);
    for (enum name name = HEAD; name < OTHER; name++)
        if (sbx_equal_ignoring_case(skeleton, spellings[name]))
            return sbx_equal(text, spellings[name]) ||
                           sbx_folder_folds(sbx_copy_part(job->arena, path, start))
                       ? name
                       : OTHER;
    return OTHER;
}

static enum name name_of(struct sbx_job *job, const char *path)
{
    return name_ending_at(job, path, strlen(path));
}

/* The command can close a folder at any moment, since chmod does not pass the broker. So each
 * question says what an entry that cannot be seen counts as. */
enum doubt {
    COUNTS_AS_THERE,
    COUNTS_AS_ABSENT,
};

static bool has(struct sbx_job *job, const char *folder, enum name name, enum doubt doubt)
{
    enum sbx_file_kind kind = sbx_file_kind(sbx_path_join(job->arena, folder, spellings[name]));
    return kind == SBX_FILE_HIDDEN ? doubt == COUNTS_AS_THERE : kind != SBX_FILE_ABSENT;
}

/* Any kind of entry will do for git. */
static bool would_be_git_folder(struct sbx_job *job, const char *folder, enum name coming,
                                enum doubt doubt)
{
    if (sbx_equal(sbx_path_name(folder), ".git") ||
        (doubt == COUNTS_AS_THERE && name_of(job, folder) == DOT_GIT) ||
        sbx_strings_contain(job->broker->launch->plan.policy->watch.open_git_folders, folder))
        return true;
    bool has_head = coming == HEAD || has(job, folder, HEAD, doubt);
    if (has_head && (coming == COMMONDIR || has(job, folder, COMMONDIR, doubt)))
        return true;
    return (coming == REFS || has(job, folder, REFS, doubt)) &&
           (coming == OBJECTS || has(job, folder, OBJECTS, doubt)) &&
           (has_head || coming == WORKTREES || has(job, folder, WORKTREES, doubt));
}

static bool is_git_folder(struct sbx_job *job, const char *folder)
{
    return would_be_git_folder(job, folder, OTHER, COUNTS_AS_THERE);
}

/* Only as far up as the root: a workspace may lie in a bare repository. */
static bool is_in_git_folder(struct sbx_job *job, const struct sbx_spot *spot)
{
    size_t top = strlen(spot->standing.mount->path);
    for (const char *path = spot->path; strlen(path) > top;)
        if (is_git_folder(job, path = sbx_path_parent(job->arena, path)))
            return true;
    return false;
}

static bool is_lifted(const struct sbx_job *job, const char *path)
{
    return sbx_strings_contain(job->broker->launch->plan.policy->watch.lifted, path);
}

static bool find_vetted(struct sbx_job *job, const char *path, enum name name,
                        enum sbx_git_file *file)
{
    if (name != DOT_GIT && name != COMMONDIR && name != CONFIG && name != CONFIG_WORKTREE &&
        name != ALTERNATES)
        return false;
    const char *folder = sbx_path_parent(job->arena, path);
    const char *outer = sbx_path_parent(job->arena, folder);
    *file = name == DOT_GIT      ? SBX_GIT_FILE_GITFILE
            : name == COMMONDIR  ? SBX_GIT_FILE_COMMONDIR
            : name == ALTERNATES ? SBX_GIT_FILE_ALTERNATES
                                 : SBX_GIT_FILE_CONFIG;
    if (is_lifted(job, path))
        return false;
    if (name == ALTERNATES)
        return name_of(job, folder) == INFO && name_of(job, outer) == OBJECTS &&
               is_git_folder(job, sbx_path_parent(job->arena, outer));
    return *file != SBX_GIT_FILE_CONFIG || is_git_folder(job, folder);
}

static bool is_sample(const char *path, const char *hooks)
{
    return sbx_ends_with(path, ".sample") && !strchr(path + strlen(hooks) + 1, '/');
}

/* `git init` would stop if it could not copy a hook from the user's templates. */
static bool is_in_template(struct sbx_job *job, const char *path, const char *hooks)
{
    struct sbx_git_places places = job->broker->launch->plan.policy->git_user.places;
    for (size_t i = 0; i < places.count; i++)
        if (places.items[i].use == SBX_GIT_TEMPLATE &&
            sbx_file_kind(sbx_format(job->arena, "%s/hooks%s",
                                     sbx_expand_path(job->arena, places.items[i].path, ""),
                                     path + strlen(hooks))) != SBX_FILE_ABSENT)
            return true;
    return false;
}

static struct sbx_broker_verdict judge_below_hooks(struct sbx_job *job, const struct sbx_spot *spot,
                                                   mode_t type, bool is_moved)
{
    size_t top = strlen(spot->standing.mount->path);
    for (size_t end = strlen(spot->path); end > top; end--) {
        enum name name = spot->path[end] == '/' ? name_ending_at(job, spot->path, end) : OTHER;
        if (name < HOOKS || name > BRANCHES)
            continue;
        const char *folder = sbx_copy_part(job->arena, spot->path, end);
        if (is_lifted(job, folder) || is_lifted(job, spot->path) ||
            !is_git_folder(job, sbx_path_parent(job->arena, folder)))
            continue;
        if (name != HOOKS)
            return REFUSED("it would define a remote");
        if (S_ISDIR(type) || (S_ISREG(type) && is_sample(spot->path, folder)))
            continue;
        if (!is_moved && is_in_template(job, spot->path, folder))
            return (struct sbx_broker_verdict){SBX_DISCARD};
        if (!is_moved && sbx_may_be_lfs_hook(job, spot->path + strlen(folder) + 1, type))
            return (struct sbx_broker_verdict){SBX_VET, .file = SBX_GIT_FILE_LFS_HOOK};
        return REFUSED("git would run it as a hook");
    }
    return GRANTED;
}

/* The first entry that is neither an empty folder nor a sample, or NULL. */
static const char *first_entry_below(struct sbx_job *job, const char *folder, const char *hooks)
{
    struct sbx_strings folders = {0};
    sbx_strings_add(job->arena, &folders, folder);
    for (size_t next = 0; next < folders.count; next++) {
        struct sbx_entries entries;
        struct sbx_error ignored;
        folder = folders.items[next];
        if (!sbx_folder_list(job->arena, folder, &entries, &ignored))
            return folder;
        for (size_t i = 0; i < entries.count; i++) {
            const char *path = sbx_path_join(job->arena, folder, entries.items[i].name);
            if (entries.items[i].kind == SBX_FILE_FOLDER)
                sbx_strings_add(job->arena, &folders, path);
            else if (!hooks || !is_sample(path, hooks))
                return path;
        }
    }
    return NULL;
}

/* A file that passes is replaced by a copy, since it may be open or have a second name. */
static const char *vet_existing(struct sbx_job *job, const char *folder, const char *part,
                                enum sbx_git_file file)
{
    struct sbx_spot spot;
    const char *path = sbx_path_join(job->arena, folder, part);
    if (sbx_file_kind(path) == SBX_FILE_ABSENT)
        return NULL;
    int parent = sbx_fd_keep(job->arena, sbx_open_exactly(sbx_path_parent(job->arena, path)));
    if (parent < 0 || sbx_spot_take(job, (struct sbx_end){parent, sbx_path_name(path)}, &spot) != 0)
        return sbx_format(job->arena, "%s cannot be read", path);
    const char *objection = sbx_git_vet_copy(job, &spot, NULL, file);
    return objection ? sbx_format(job->arena, "git would read %s, and %s", path, objection) : NULL;
}

static bool is_top_of_project(struct sbx_job *job, const char *folder)
{
    const struct sbx_policy *policy = job->broker->launch->plan.policy;
    const char *entry = sbx_path_join(job->arena, folder, ".git");
    return sbx_rules_exact(policy->protected_paths, entry) ||
           sbx_strings_contain(policy->watch.open_git_folders, entry);
}

static const char *object_to_git_folder(struct sbx_job *job, const char *folder)
{
    static const struct {
        const char *part;
        enum sbx_git_file file;
    } vetted[] = {
        {"config", SBX_GIT_FILE_CONFIG},
        {"config.worktree", SBX_GIT_FILE_CONFIG},
        {"commondir", SBX_GIT_FILE_COMMONDIR},
        {"objects/info/alternates", SBX_GIT_FILE_ALTERNATES},
    };
    struct sbx_arena *arena = job->arena;
    if (is_top_of_project(job, folder))
        return "it would make the top of a project a git folder";
    struct sbx_strings links = sbx_links_below(arena, folder, false);
    if (links.count)
        return sbx_format(arena, "git would read and write through %s", links.items[0]);
    for (enum name name = HOOKS; name <= BRANCHES; name++) {
        const char *part = sbx_path_join(arena, folder, spellings[name]);
        enum sbx_file_kind kind = sbx_file_kind(part);
        const char *found = kind != SBX_FILE_ABSENT && kind != SBX_FILE_REGULAR
                                ? first_entry_below(job, part, name == HOOKS ? part : NULL)
                                : NULL;
        if (found)
            return sbx_format(arena, "it would make git use %s", found);
    }
    const char *objection = NULL;
    for (size_t i = 0; !objection && i < SBX_COUNT(vetted); i++)
        objection = vet_existing(job, folder, vetted[i].part, vetted[i].file);
    return objection ? objection
                     : sbx_git_tie_top(job, (struct sbx_git_top){folder, folder, folder, folder});
}

/* The serving side of a push runs in the git folder, so that is a top too. */
static const char *object_to_dot_git(struct sbx_job *job, const char *top, const char *folder)
{
    const char *objection = sbx_git_tie_top(job, (struct sbx_git_top){top, folder, folder, top});
    return objection ? objection
                     : sbx_git_tie_top(job, (struct sbx_git_top){folder, folder, folder, folder});
}

/* `commondir` counts from where it lies. */
static bool moves_worktree(struct sbx_job *job, const char *folder)
{
    struct sbx_entries entries = {0};
    struct sbx_error ignored;
    if (has(job, folder, COMMONDIR, COUNTS_AS_THERE) ||
        (name_of(job, folder) == WORKTREES &&
         !sbx_folder_list(job->arena, folder, &entries, &ignored)))
        return true;
    for (size_t i = 0; i < entries.count; i++)
        if (has(job, sbx_path_join(job->arena, folder, entries.items[i].name), COMMONDIR,
                COUNTS_AS_THERE))
            return true;
    return false;
}

/* git tries such a link to see whether the file system has links, and removes it at once. */
static bool is_trial_link(const struct sbx_spot *spot)
{
    return sbx_equal(spot->link_target, "testing") &&
           sbx_glob_matches("t??????", spot->name, false);
}

static bool is_step(struct sbx_job *job, const struct sbx_spot *spot, mode_t type)
{
    return !S_ISDIR(type) && sbx_is_step_name(sbx_skeleton(job->arena, spot->name)) &&
           is_in_git_folder(job, spot);
}

/* The command's own git may act on a rebase's list, so only the end of the run can judge it. */
static const char *leave_to_sweep(struct sbx_job *job, const char *path)
{
    return sbx_broker_need(job, SBX_SWEEP_STEPS) &&
                   sbx_tie_tell(job, (struct sbx_tie){SBX_TIE_STEP, path, path})
               ? NULL
               : SBX_UNTOLD;
}

struct sbx_broker_verdict sbx_git_judge(struct sbx_job *job, const struct sbx_spot *spot,
                                        mode_t type, const struct sbx_spot *source)
{
    enum name name = name_of(job, spot->path);
    const char *folder = name == OTHER ? NULL : sbx_path_parent(job->arena, spot->path);
    bool is_moved_folder = source && S_ISDIR(type), is_new = !spot->status.stx_mode;
    bool completes = name <= COMMONDIR && is_new &&
                     would_be_git_folder(job, folder, name, COUNTS_AS_THERE) &&
                     !would_be_git_folder(job, folder, OTHER, COUNTS_AS_ABSENT);
    struct sbx_broker_verdict verdict = judge_below_hooks(job, spot, type, source);
    if (verdict.outcome != SBX_GRANT)
        return verdict;
    if (is_moved_folder && (name == DOT_GIT || completes || is_in_git_folder(job, spot) ||
                            moves_worktree(job, source->path)))
        return (struct sbx_broker_verdict){SBX_REFUSE_MOVE,
                                           "no part of a git folder is made by moving a folder"};
    if (S_ISLNK(type) && !is_lifted(job, spot->path) && !is_trial_link(spot) &&
        (completes || is_in_git_folder(job, spot)))
        return REFUSED("git would read and write through the link");
    if (name == DOT_GIT && S_ISDIR(type))
        verdict.objection = is_new ? object_to_dot_git(job, folder, spot->path) : NULL;
    else if (find_vetted(job, spot->path, name, &verdict.file))
        verdict.outcome = SBX_VET;
    if (verdict.outcome == SBX_VET && !S_ISREG(type))
        return REFUSED("git would read it, and it is no regular file");
    if (verdict.outcome == SBX_VET && name == COMMONDIR &&
        sbx_git_common_folder(job->arena, folder) == folder)
        return REFUSED("it would send git to another folder's config and hooks");
    if (completes && !verdict.objection)
        verdict.objection = object_to_git_folder(job, folder);
    if (!verdict.objection && (completes || is_step(job, spot, type)))
        verdict.objection = leave_to_sweep(job, spot->path);
    return verdict.objection ? REFUSED(verdict.objection) : verdict;
}

bool sbx_git_vets(struct sbx_job *job, const struct sbx_spot *spot)
{
    return sbx_git_news_take(job, spot->path) || !sbx_git_look_above(job, spot) ||
           sbx_ties_judge(job, spot->path, S_IFREG, false).outcome != SBX_GRANT ||
           sbx_git_judge(job, spot, S_IFREG, NULL).outcome != SBX_GRANT;
}
