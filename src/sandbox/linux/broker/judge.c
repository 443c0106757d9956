#include "sandbox/linux/broker/judge.h"

#include "sandbox/linux/broker/git_files.h"
#include "sandbox/linux/broker/git_found.h"
#include "sandbox/linux/broker/git_news.h"
#include "sandbox/linux/broker/git_rules.h"
#include "sandbox/linux/broker/notes.h"
#include "sandbox/linux/broker/ties.h"

#include <errno.h>

struct sbx_broker_verdict sbx_judge_making(struct sbx_job *job, const struct sbx_spot *spot,
                                           mode_t type, const struct sbx_spot *source)
{
    const struct sbx_standing *standing = &spot->standing;
    bool is_moved_folder = source && S_ISDIR(type);
    if (standing->zone == SBX_ZONE_CLOSED || (standing->is_program && !S_ISDIR(type)) ||
        (standing->is_vetted && !(source && S_ISREG(type))))
        return (struct sbx_broker_verdict){SBX_REFUSE};
    if (standing->is_vetted)
        return (struct sbx_broker_verdict){SBX_VET, .file = SBX_GIT_FILE_CONFIG};
    if (standing->name && S_ISLNK(type))
        return (struct sbx_broker_verdict){SBX_REFUSE,
                                           "a guarded path would lead through the link"};
    if (standing->name && is_moved_folder &&
        sbx_names_are_in(job->arena, standing->name, source->seen))
        return (struct sbx_broker_verdict){SBX_REFUSE_MOVE, "it would bring a guarded name along"};
    if (standing->zone != SBX_ZONE_ROOT)
        return (struct sbx_broker_verdict){SBX_GRANT};
    const char *unread = sbx_git_news_take(job, spot->path);
    if (unread)
        return (struct sbx_broker_verdict){SBX_REFUSE, unread};
    if (!sbx_git_look_above(job, spot) || (is_moved_folder && !sbx_git_look_at(job, source->path)))
        return (struct sbx_broker_verdict){SBX_REFUSE, SBX_UNTOLD};
    struct sbx_broker_verdict verdict = sbx_ties_judge(job, spot->path, type, is_moved_folder);
    if (verdict.outcome == SBX_GRANT && is_moved_folder) {
        verdict = sbx_ties_judge_move(job, source->path, spot->path);
        if (verdict.outcome != SBX_GRANT && sbx_git_anchor(job, source->path))
            verdict = sbx_ties_judge_move(job, source->path, spot->path);
    }
    if (verdict.outcome != SBX_GRANT && verdict.outcome != SBX_VET)
        return verdict;
    struct sbx_broker_verdict gits = sbx_git_judge(job, spot, type, source);
    if (gits.outcome == SBX_VET && verdict.outcome == SBX_VET)
        return (struct sbx_broker_verdict){SBX_REFUSE, "git would read it in two roles"};
    return gits.outcome == SBX_GRANT ? verdict : gits;
}

long sbx_refuse(struct sbx_job *job, const struct sbx_spot *spot, enum sbx_action action,
                struct sbx_broker_verdict verdict)
{
    sbx_broker_note(job,
                    (struct sbx_denial){SBX_DENIED_WRITE, spot->path, action, verdict.objection,
                                        .has_way_round = verdict.outcome == SBX_REFUSE_MOVE});
    if (verdict.outcome == SBX_REFUSE_MOVE)
        return -EXDEV;
    if (!job->must_finish)
        return SBX_LEAVE_TO_KERNEL;
    return spot->standing.zone == SBX_ZONE_CLOSED ? -EROFS : -EACCES;
}
