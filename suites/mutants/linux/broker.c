/* The broker, and each of its rules. */
#include "mutant.h"

#include "sandbox/linux/broker/folding.h"
#include "sandbox/linux/broker/fresh_file.h"
#include "sandbox/linux/broker/git_found.h"
#include "sandbox/linux/broker/git_news.h"
#include "sandbox/linux/broker/git_rules.h"
#include "sandbox/linux/broker/git_tops.h"
#include "sandbox/linux/broker/judge.h"
#include "sandbox/linux/broker/overlap.h"
#include "sandbox/linux/broker/own_files.h"
#include "sandbox/linux/broker/tie_entries.h"
#include "sandbox/linux/broker/ties.h"
#include "sandbox/linux/broker/waiting.h"
#include "sandbox/linux/confine.h"
#include "sandbox/linux/support.h"
#include "sweep/harmless.h"

#include <string.h>

#define GRANTED ((struct sbx_broker_verdict){SBX_GRANT})

WRAP(const char *, sbx_broker_obstacle, struct sbx_arena *arena)
{
    return without("broker") ? "it is taken out" : __real_sbx_broker_obstacle(arena);
}

/* What stands behind a call that is left to the kernel */

WRAP(bool, sbx_landlock_withhold, struct sbx_arena *arena, const struct sbx_launch *launch,
     struct sbx_error *err)
{
    return without("second-domain") || without("landlock") ||
           __real_sbx_landlock_withhold(arena, launch, err);
}

/* Where the broker answers each refusal itself, only a race can miss the second domain. */
WRAP(long, sbx_refuse, struct sbx_job *job, const struct sbx_spot *spot, enum sbx_action action,
     struct sbx_broker_verdict verdict)
{
    if (without("kernels-refusal"))
        job->must_finish = true;
    if (without("finished-truncation"))
        job->must_finish = false;
    return __real_sbx_refuse(job, spot, action, verdict);
}

WRAP(long, sbx_wait_for, struct sbx_job *job, long (*attempt)(struct sbx_job *, void *),
     void *argument)
{
    return job->call.verb == SBX_CALL_CONNECT && without("finished-connect")
               ? SBX_LEAVE_TO_KERNEL
               : __real_sbx_wait_for(job, attempt, argument);
}

/* Names */

WRAP(struct sbx_names *, sbx_names_make, struct sbx_arena *arena, const struct sbx_plan *plan)
{
    struct sbx_policy policy = *plan->policy;
    struct sbx_plan lesser = *plan;
    lesser.policy = &policy;
    if (without("guarded-names"))
        policy.watch.absent.count = 0;
    if (without("protected-names")) {
        policy.protected_paths.count = 0;
        memset(&lesser.mounts, 0, sizeof lesser.mounts);
        for (size_t i = 0; i < plan->mounts.count; i++)
            if (plan->mounts.items[i].kind != SBX_MOUNT_PROTECTED)
                SBX_APPEND(arena, &lesser.mounts, plan->mounts.items[i]);
    }
    return __real_sbx_names_make(arena, &lesser);
}

WRAP(struct sbx_standing, sbx_names_find, struct sbx_arena *scratch, const struct sbx_names *names,
     const char *path)
{
    struct sbx_standing standing = __real_sbx_names_find(scratch, names, path);
    standing.is_pinned &= !without("pinned-names");
    standing.is_program &= !without("absent-programs");
    return standing;
}

WRAP(bool, sbx_folder_folds, const char *folder)
{
    return !without("folded-names") && __real_sbx_folder_folds(folder);
}

WRAP(bool, sbx_plan_watches_below, const struct sbx_plan *plan, const char *path)
{
    bool is_temp = sbx_equal(path, "/tmp") || sbx_equal(path, "/dev/shm");
    return !(is_temp && without("withheld-temp")) && __real_sbx_plan_watches_below(plan, path);
}

/* Or the read-back would stop that launch. */
WRAP(int, mkdir, const char *path, mode_t mode)
{
    return without("withheld-temp") && strstr(path, "/.sbx-") ? -1 : __real_mkdir(path, mode);
}

/* Rules that are known by their objection */

static const struct {
    const char *name;
    const char *words;
} rules[] = {
    {"links-above-names", "would lead through the link"},
    {"moved-names", "bring a guarded name along"},
    {"new-hooks", "run it as a hook"},
    {"new-remotes", "define a remote"},
    {"moved-git-parts", "made by moving a folder"},
    {"git-links", "through the link"},
    {"earlier-git-links", "read and write through /"},
    {"earlier-hooks", "would make git use"},
    {"earlier-config", "git would read /"},
    {"git-special-files", "no regular file"},
    {"project-top", "top of a project"},
    {"commondir-place", "would send git to another"},
};

static bool is_unvetted(enum sbx_git_file file, bool is_moved)
{
    return without(is_moved ? "vetted-renames" : "drafts") ||
           (file == SBX_GIT_FILE_GITFILE && without("vetted-gitfiles")) ||
           (file == SBX_GIT_FILE_COMMONDIR && without("vetted-commondirs")) ||
           (file == SBX_GIT_FILE_ALTERNATES && without("vetted-alternates"));
}

WRAP(struct sbx_broker_verdict, sbx_judge_making, struct sbx_job *job, const struct sbx_spot *spot,
     mode_t type, const struct sbx_spot *source)
{
    struct sbx_broker_verdict verdict = __real_sbx_judge_making(job, spot, type, source);
    for (size_t i = 0; verdict.objection && i < SBX_COUNT(rules); i++)
        if (without(rules[i].name) && strstr(verdict.objection, rules[i].words))
            return GRANTED;
    return verdict.outcome == SBX_VET && is_unvetted(verdict.file, source) ? GRANTED : verdict;
}

/* Files */

WRAP(bool, sbx_fresh_file_place, struct sbx_fresh_file *file, struct statx model)
{
    return without("fresh-copies") || __real_sbx_fresh_file_place(file, model);
}

WRAP(bool, sbx_git_vets, struct sbx_job *job, const struct sbx_spot *spot)
{
    return !without("single-names") && __real_sbx_git_vets(job, spot);
}

WRAP(bool, sbx_has_foreign_name, struct sbx_job *job, const struct statx *file, bool has_name_here)
{
    return !without(has_name_here ? "own-copies" : "lost-names") &&
           __real_sbx_has_foreign_name(job, file, has_name_here);
}

WRAP(bool, sbx_own_files_have, struct sbx_job *job, const struct statx *file)
{
    return without("foreign-sockets") ||
           (!without("own-sockets") && __real_sbx_own_files_have(job, file));
}

/* Ties */

WRAP(const char *, sbx_git_tie_top, struct sbx_job *job, struct sbx_git_top top)
{
    return without("tied-tops") ? NULL : __real_sbx_git_tie_top(job, top);
}

WRAP(struct sbx_broker_verdict, sbx_ties_judge, struct sbx_job *job, const char *path, mode_t type,
     bool is_moved_folder)
{
    return without("ties") ? GRANTED : __real_sbx_ties_judge(job, path, type, is_moved_folder);
}

WRAP(struct sbx_broker_verdict, sbx_ties_judge_move, struct sbx_job *job, const char *from,
     const char *to)
{
    return without("tied-moves") ? GRANTED : __real_sbx_ties_judge_move(job, from, to);
}

WRAP(void, sbx_ties_move, struct sbx_job *job, const char *from, const char *to, bool is_exchange)
{
    if (!without("moving-ties"))
        __real_sbx_ties_move(job, from, to, is_exchange);
}

WRAP(bool, sbx_git_look_above, struct sbx_job *job, const struct sbx_spot *spot)
{
    return without("found-repositories") || __real_sbx_git_look_above(job, spot);
}

WRAP(bool, sbx_git_look_at, struct sbx_job *job, const char *folder)
{
    return without("found-repositories") || __real_sbx_git_look_at(job, folder);
}

WRAP(const char *, sbx_git_news_take, struct sbx_job *job, const char *path)
{
    return without("later-settings") ? NULL : __real_sbx_git_news_take(job, path);
}

/* Locks */

WRAP(int, sbx_spot_take, struct sbx_job *job, struct sbx_end end, struct sbx_spot *spot)
{
    int code = __real_sbx_spot_take(job, end, spot);
    if (without("locks"))
        sbx_job_unlock(job);
    return code;
}

WRAP(bool, sbx_overlap_enter, struct sbx_job *job)
{
    return without("turns") ? job->has_turn = true : __real_sbx_overlap_enter(job);
}

WRAP(void, sbx_overlap_leave, struct sbx_job *job)
{
    job->has_turn &= !without("turns");
    __real_sbx_overlap_leave(job);
}

WRAP(bool, sbx_tie_tell, struct sbx_job *job, struct sbx_tie tie)
{
    return without("told-ties") || __real_sbx_tie_tell(job, tie);
}

/* --git */

WRAP(const char *, sbx_judge_git_config_change, struct sbx_arena *arena,
     const struct sbx_run_scope *scope, const char *git_folder, struct sbx_buffer before,
     struct sbx_buffer after)
{
    struct sbx_run_scope lesser = *scope;
    if (without("fixed-remotes"))
        lesser.watch.repositories.count = 0;
    return without("harmless-changes")
               ? NULL
               : __real_sbx_judge_git_config_change(arena, &lesser, git_folder, before, after);
}

WRAP(bool, sbx_git_tie_loose, struct sbx_broker *broker, struct sbx_error *err)
{
    return without("loose-ties") || __real_sbx_git_tie_loose(broker, err);
}
