#include "sandbox/linux/broker/overlap.h"

#include "sandbox/linux/broker/folding.h"
#include "sandbox/linux/broker/names.h"
#include "sandbox/linux/broker/needs.h"
#include "sandbox/linux/broker/tie_entries.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/param.h>
#include <unistd.h>

#define BRANCHES 256 /* of the tree of ranges */

struct sbx_overlap {
    pthread_mutex_t lock;
    size_t jobs; /* that share the turn */
    struct flock range;
    uint64_t heard; /* how far the log has been read */
};

/* A folder's range of bytes lies within its parent's. So two runs' locks meet if their roots do,
 * and seldom otherwise. */
static void widen(struct sbx_arena *arena, struct flock *range, const char *root)
{
    struct sbx_strings names = sbx_split(arena, sbx_skeleton(arena, root), '/');
    off_t start = 0, length = SBX_TIE_LOG_PRESENCE;
    for (size_t i = 0; i < names.count && length > 1; i++)
        start += (off_t)(sbx_path_hash(names.items[i]) % BRANCHES) * (length /= BRANCHES);
    off_t end = MAX(start + length, range->l_start + range->l_len);
    range->l_start = range->l_len ? MIN(start, range->l_start) : start;
    range->l_len = end - range->l_start;
}

struct sbx_overlap *sbx_overlap_make(struct sbx_arena *arena, const struct sbx_launch *launch)
{
    struct sbx_overlap *overlap = sbx_alloc(arena, 1, sizeof *overlap);
    *overlap = (struct sbx_overlap){PTHREAD_MUTEX_INITIALIZER, .heard = launch->ties.start};
    /* One range for all roots, so that no two runs can each wait for the other. */
    for (size_t i = 0; i < launch->plan.mounts.count; i++)
        if (launch->plan.mounts.items[i].is_watched)
            widen(arena, &overlap->range, launch->plan.mounts.items[i].source);
    return overlap;
}

static int log_of(const struct sbx_job *job)
{
    struct sbx_tie_log log = job->broker->launch->ties;
    return log.path ? (int)log.handle : -1;
}

static bool lock_range(const struct sbx_job *job, short type)
{
    struct flock range = job->broker->overlap->range;
    range.l_type = type;
    return TEMP_FAILURE_RETRY(fcntl(log_of(job), F_OFD_SETLKW, &range)) == 0;
}

static bool is_in_root(struct sbx_job *job, const char *path)
{
    return sbx_names_find(job->arena, job->broker->names, path).zone == SBX_ZONE_ROOT;
}

static void take_tie(struct sbx_job *job, struct sbx_tie tie)
{
    tie.has_unseen_owner = !is_in_root(job, tie.owner);
    if (tie.has_unseen_owner && !is_in_root(job, tie.path))
        return;
    if (tie.kind == SBX_TIE_STEP || tie.kind == SBX_TIE_FOLDER)
        sbx_broker_need(job, SBX_SWEEP_STEPS);
    if (tie.kind != SBX_TIE_STEP)
        sbx_ties_keep(job, tie);
}

static bool hear(struct sbx_job *job)
{
    struct sbx_overlap *overlap = job->broker->overlap;
    char bytes[2 * SBX_LONGEST_TIE_ENTRY];
    for (ssize_t size = sizeof bytes; size == sizeof bytes;) {
        if ((size = pread(log_of(job), bytes, sizeof bytes, (off_t)overlap->heard)) < 0)
            return false;
        struct sbx_arena scratch = {0};
        size_t taken = sbx_tie_entries_read(&(struct sbx_job){job->broker, &scratch}, bytes,
                                            (size_t)size, take_tie);
        sbx_arena_free(&scratch);
        /* An entry that is not whole yet starts within SBX_LONGEST_TIE_ENTRY of the end. */
        overlap->heard += size == sizeof bytes ? MAX(taken, SBX_LONGEST_TIE_ENTRY) : taken;
    }
    return true;
}

bool sbx_overlap_listen(struct sbx_job *job)
{
    struct sbx_overlap *overlap = job->broker->overlap;
    if (log_of(job) < 0)
        return true;
    pthread_mutex_lock(&overlap->lock);
    bool has_heard = hear(job);
    pthread_mutex_unlock(&overlap->lock);
    return has_heard;
}

bool sbx_overlap_enter(struct sbx_job *job)
{
    struct sbx_overlap *overlap = job->broker->overlap;
    if (job->has_turn || log_of(job) < 0)
        return job->has_turn = true;
    pthread_mutex_lock(&overlap->lock);
    bool is_first = overlap->jobs++ == 0;
    job->has_turn = !is_first || (lock_range(job, F_WRLCK) && hear(job));
    int code = errno;
    if (!job->has_turn && --overlap->jobs == 0)
        lock_range(job, F_UNLCK);
    pthread_mutex_unlock(&overlap->lock);
    errno = code;
    return job->has_turn;
}

void sbx_overlap_leave(struct sbx_job *job)
{
    struct sbx_overlap *overlap = job->broker->overlap;
    if (job->has_turn && log_of(job) >= 0) {
        /* Again, for a run that has joined meanwhile, and has searched before the change. */
        sbx_tie_entries_repeat(job);
        pthread_mutex_lock(&overlap->lock);
        if (--overlap->jobs == 0)
            lock_range(job, F_UNLCK);
        pthread_mutex_unlock(&overlap->lock);
    }
    job->has_turn = false;
    job->told = (struct sbx_buffer){0};
}
