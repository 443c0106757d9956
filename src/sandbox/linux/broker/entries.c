/* Making, removing and moving names. */
#include "sandbox/linux/broker/handlers.h"

#include "base/file.h"
#include "sandbox/linux/broker/caller.h"
#include "sandbox/linux/broker/git_files.h"
#include "sandbox/linux/broker/git_removal.h"
#include "sandbox/linux/broker/git_rules.h"
#include "sandbox/linux/broker/judge.h"
#include "sandbox/linux/broker/own_files.h"
#include "sandbox/linux/broker/ties.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#define BY_PLAN ((struct sbx_broker_verdict){SBX_REFUSE})

static long result_of(long status)
{
    return status == 0 ? 0 : -errno;
}

/* Every one of these calls fails on "." and "..". */
static bool is_the_kernels(const struct sbx_spot *spot)
{
    return spot->standing.zone == SBX_ZONE_DIRECT || sbx_spot_is_dots(spot);
}

static mode_t type_made(const struct sbx_call *call)
{
    if (call->verb == SBX_CALL_MAKE_NODE)
        return call->mode & S_IFMT ? call->mode & S_IFMT : S_IFREG;
    return call->verb == SBX_CALL_SYMLINK ? S_IFLNK : S_IFDIR;
}

long sbx_serve_make(struct sbx_job *job)
{
    const struct sbx_call *call = &job->call;
    struct sbx_spot spot;
    mode_t type = type_made(call);
    const char *target = NULL;
    if (call->verb == SBX_CALL_MAKE_NODE && !S_ISREG(type) && !S_ISFIFO(type) && !S_ISSOCK(type))
        return SBX_LEAVE_TO_KERNEL;
    int code = call->verb == SBX_CALL_SYMLINK ? sbx_caller_read_path(job, call->data, &target) : 0;
    if (target && !*target)
        return -ENOENT;
    if (code || (code = sbx_spot_of_argument(job, call->paths[0], &spot)) != 0)
        return sbx_job_fail(job, code);
    if (is_the_kernels(&spot))
        return SBX_LEAVE_TO_KERNEL;
    if (spot.status.stx_mode)
        return -EEXIST;
    spot.link_target = target;
    struct sbx_broker_verdict verdict = sbx_judge_making(job, &spot, type, NULL);
    if (verdict.outcome == SBX_DISCARD)
        return 0;
    /* An empty file passes any vetting. */
    if (verdict.outcome != SBX_GRANT && verdict.outcome != SBX_VET)
        return sbx_refuse(job, &spot, SBX_ACTION_WRITE, verdict);
    if (target)
        return result_of(symlinkat(target, spot.folder, spot.as_typed));
    sbx_caller_lend_umask(job);
    return result_of(S_ISDIR(type) ? mkdirat(spot.folder, spot.as_typed, call->mode)
                                   : mknodat(spot.folder, spot.as_typed, call->mode, 0));
}

static bool may_go(const struct sbx_spot *spot)
{
    return spot->standing.zone != SBX_ZONE_CLOSED && !spot->standing.is_pinned;
}

/* The top of what is guarded is a mount point, or acts like one. */
static long refuse_removal(struct sbx_job *job, const struct sbx_spot *spot)
{
    long result = sbx_refuse(job, spot, SBX_ACTION_REMOVE, BY_PLAN);
    return spot->standing.is_pinned && faccessat(spot->folder, ".", W_OK, AT_EACCESS) == 0 ? -EBUSY
                                                                                           : result;
}

static bool has_entries(struct sbx_job *job, const struct sbx_spot *spot)
{
    struct sbx_entries entries;
    struct sbx_error ignored;
    return S_ISDIR(spot->status.stx_mode) &&
           sbx_folder_list(job->arena, spot->seen, &entries, &ignored) && entries.count;
}

long sbx_serve_remove(struct sbx_job *job)
{
    struct sbx_spot spot;
    if (job->call.flags & ~(uint32_t)AT_REMOVEDIR)
        return -EINVAL;
    int code = sbx_spot_of_argument(job, job->call.paths[0], &spot);
    if (code)
        return sbx_job_fail(job, code);
    if (is_the_kernels(&spot) || (!spot.status.stx_mode && spot.standing.zone == SBX_ZONE_CLOSED))
        return SBX_LEAVE_TO_KERNEL;
    if (!spot.status.stx_mode)
        return -ENOENT;
    /* Programs try unlink first, and go by this error. */
    if (S_ISDIR(spot.status.stx_mode) && !job->call.flags && spot.standing.is_pinned)
        return -EISDIR;
    /* git tries to remove each folder above a file that it has removed, so this is no refusal. */
    if (job->call.flags && spot.standing.is_pinned && spot.standing.zone != SBX_ZONE_CLOSED &&
        has_entries(job, &spot))
        return -ENOTEMPTY;
    if (sbx_git_would_half_remove(job, spot.path))
        return sbx_refuse(
            job, &spot, SBX_ACTION_REMOVE,
            (struct sbx_broker_verdict){SBX_REFUSE, "git could not remove all of this work tree"});
    if (!may_go(&spot))
        return refuse_removal(job, &spot);
    long result = result_of(unlinkat(spot.folder, spot.as_typed, (int)job->call.flags));
    if (!result)
        sbx_own_files_unlink(job, &spot.status);
    return result;
}

static int find_link_source(struct sbx_job *job, struct sbx_walk *walk)
{
    const struct sbx_call *call = &job->call;
    const char *path;
    int code = sbx_caller_read_path(job, call->paths[0].address, &path);
    if (code)
        return code;
    if (!*path && call->flags & AT_EMPTY_PATH)
        return sbx_walk_to_descriptor(walk, job, call->paths[0].at);
    code = sbx_walk_start(walk, job, call->paths[0].at, path, 0);
    return !code && (call->flags & AT_SYMLINK_FOLLOW || walk->end.has_slash)
               ? sbx_walk_follow_all(walk)
               : code;
}

static int take_link_source(struct sbx_job *job, struct sbx_end end, struct sbx_spot *source)
{
    if (end.name)
        return sbx_spot_take(job, end, source);
    *source = (struct sbx_spot){end.folder, .status = sbx_status_at(end.folder, "")};
    source->mount = source->status.stx_mnt_id;
    return 0;
}

static long make_link(struct sbx_job *job, const struct sbx_spot *source, const struct sbx_spot *to)
{
    bool is_own = !sbx_has_foreign_name(job, &source->status, source->name);
    /* With one name left, and that outside, it would pass for the command's own. */
    if (!is_own && !source->name && !S_ISDIR(source->status.stx_mode))
        return -ENOENT;
    long result = result_of(
        source->name
            ? linkat(source->folder, source->as_typed, to->folder, to->as_typed, 0)
            : linkat(job->broker->own_descriptors, sbx_format(job->arena, "%d", source->folder),
                     to->folder, to->as_typed, AT_SYMLINK_FOLLOW));
    if (!result && is_own &&
        (S_ISREG(source->status.stx_mode) || S_ISFIFO(source->status.stx_mode)))
        sbx_own_files_add(job, &source->status);
    return result;
}

long sbx_serve_link(struct sbx_job *job)
{
    struct sbx_walk walk;
    struct sbx_spot source, to;
    if (job->call.flags & ~(uint32_t)(AT_SYMLINK_FOLLOW | AT_EMPTY_PATH))
        return -EINVAL;
    int code = find_link_source(job, &walk);
    /* The kernel looks for the source first. */
    if (!code && walk.end.name && !sbx_status_at(walk.end.folder, walk.end.name).stx_mode)
        code = -errno;
    if (code)
        return sbx_job_fail(job, code);
    /* It takes an empty path only for a file that the caller has opened itself. */
    if ((code = sbx_spot_of_argument(job, job->call.paths[1], &to)) != 0 ||
        (code = take_link_source(job, walk.end, &source)) != 0)
        return job->call.flags & AT_EMPTY_PATH ? code : sbx_job_fail(job, code);
    if (job->call.flags & AT_EMPTY_PATH && to.status.stx_mode)
        return -EEXIST;
    if (is_the_kernels(&to) || (source.mount != to.mount && to.standing.zone != SBX_ZONE_CLOSED))
        return SBX_LEAVE_TO_KERNEL;
    if (!source.status.stx_mode)
        return -ENOENT;
    /* The kernel has errors of its own for that, and makes no link. The slash keeps it so if
     * another run puts a file there. */
    if (S_ISDIR(source.status.stx_mode)) {
        source.as_typed = source.name ? sbx_format(job->arena, "%s/", source.name) : NULL;
        return make_link(job, &source, &to);
    }
    if (to.status.stx_mode)
        return -EEXIST;
    struct sbx_broker_verdict verdict = sbx_judge_making(job, &to, source.status.stx_mode, &source);
    if (verdict.outcome == SBX_VET ||
        (verdict.outcome == SBX_GRANT && source.name &&
         (!may_go(&source) ||
          (source.standing.zone == SBX_ZONE_ROOT && sbx_git_vets(job, &source)))))
        return -EXDEV;
    return verdict.outcome == SBX_GRANT ? make_link(job, &source, &to)
                                        : sbx_refuse(job, &to, SBX_ACTION_WRITE, verdict);
}

/* 0 if `from` may take the name `to`. */
static long judge_arrival(struct sbx_job *job, const struct sbx_spot *from,
                          const struct sbx_spot *to)
{
    if (!may_go(from))
        return refuse_removal(job, from);
    if (to->status.stx_mode && to->standing.is_pinned && !to->standing.is_vetted)
        return refuse_removal(job, to);
    struct sbx_broker_verdict verdict = sbx_judge_making(job, to, from->status.stx_mode, from);
    if (verdict.outcome == SBX_VET) {
        verdict.objection = sbx_git_vet_copy(job, from, to, verdict.file);
        verdict.outcome = verdict.objection ? SBX_REFUSE : SBX_GRANT;
    }
    if (verdict.outcome == SBX_GRANT && S_ISDIR(from->status.stx_mode) &&
        !sbx_ties_tell_move(job, from->path, to->path))
        verdict = (struct sbx_broker_verdict){SBX_REFUSE, SBX_UNTOLD};
    return verdict.outcome == SBX_GRANT ? 0 : sbx_refuse(job, to, SBX_ACTION_WRITE, verdict);
}

static bool is_valid_rename(uint32_t flags)
{
    return flags == RENAME_EXCHANGE || !(flags & ~(uint32_t)(RENAME_NOREPLACE | RENAME_WHITEOUT));
}

long sbx_serve_rename(struct sbx_job *job)
{
    struct sbx_walk walk;
    struct sbx_spot from, to;
    const char *path;
    uint32_t flags = job->call.flags;
    bool is_exchange = flags & RENAME_EXCHANGE;
    if (!is_valid_rename(flags))
        return -EINVAL;
    int code = sbx_caller_read_path(job, job->call.paths[0].address, &path);
    if (code || (code = sbx_walk_start(&walk, job, job->call.paths[0].at, path, 0)) != 0)
        return sbx_job_fail(job, code);
    if ((code = sbx_spot_of_argument(job, job->call.paths[1], &to)) != 0 ||
        (code = sbx_spot_take(job, walk.end, &from)) != 0) {
        int earlier = sbx_search_error(walk.end.folder);
        return sbx_job_fail(job, earlier ? earlier : code);
    }
    if (from.mount != to.mount || sbx_spot_is_dots(&from) || sbx_spot_is_dots(&to) ||
        (is_the_kernels(&from) && is_the_kernels(&to)))
        return SBX_LEAVE_TO_KERNEL;
    if (!from.status.stx_mode || (is_exchange && !to.status.stx_mode))
        return -ENOENT;
    if (flags & RENAME_NOREPLACE && to.status.stx_mode)
        return -EEXIST;
    long result = judge_arrival(job, &from, &to);
    if (!result && is_exchange)
        result = judge_arrival(job, &to, &from);
    if (!result)
        result = result_of(renameat2(from.folder, from.as_typed, to.folder, to.as_typed, flags));
    if (result)
        return result;
    if (S_ISDIR(from.status.stx_mode) || (is_exchange && S_ISDIR(to.status.stx_mode)))
        sbx_ties_move(job, from.path, to.path, is_exchange);
    if (!is_exchange && to.status.stx_ino != from.status.stx_ino)
        sbx_own_files_unlink(job, &to.status);
    return 0;
}
