#include "sandbox/linux/groundwork.h"

#include "base/linux/fd.h"
#include "base/linux/spread.h"
#include "policy/own_folders.h"
#include "policy/ruling.h"
#include "sandbox/linux/support.h"
#include "sandbox/linux/temp_store.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

struct sbx_groundwork {
    struct sbx_arena arena; /* the thread's */
    struct sbx_side_job job;
    void (*first)(void);
    bool is_joined;

    sem_t has_policy;
    const struct sbx_policy *policy; /* NULL if no launch came */
    struct sbx_filter_terms terms;

    struct sbx_groundwork_result result;
    bool has_filter;
    struct sbx_error err;
};

static void compile(struct sbx_groundwork *work, struct sbx_filter_terms terms)
{
    work->has_filter = sbx_filter_compile(&work->arena, terms, &work->result.filter, &work->err);
}

static bool are_same(struct sbx_filter_terms a, struct sbx_filter_terms b)
{
    return a.landlock_abi == b.landlock_abi && a.has_broker == b.has_broker &&
           a.has_own_cgroup == b.has_own_cgroup;
}

/* `table` is an open mountinfo, which tells of any change since it was opened. */
static bool has_changed(int table)
{
    return table < 0 || poll(&(struct pollfd){table, POLLPRI}, 1, 0) != 0;
}

static void lay(void *argument)
{
    struct sbx_groundwork *work = argument;
    struct sbx_groundwork_result *result = &work->result;
    struct sbx_arena *arena = &work->arena;
    if (work->first)
        work->first();
    const struct sbx_filter_terms usual = {sbx_landlock_abi(), .has_broker = true};
    compile(work, usual);
    int table = sbx_fd_keep(arena, open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC));
    result->host_mounts = sbx_host_mounts_read(arena);
    sbx_temp_stores_tidy();

    TEMP_FAILURE_RETRY(sem_wait(&work->has_policy));
    if (!work->policy)
        return;
    if (sbx_policy_ruling(work->policy, SBX_TEMP_STORES, SBX_ACTION_WRITE).allowed)
        result->temp_stores_in_reach = sbx_temp_stores_folder(arena);
    else
        result->temp_store = sbx_temp_store_make(arena);
    /* Either may have failed for want of descriptors, of which a launch has more. */
    if (!work->has_filter || !are_same(work->terms, usual))
        compile(work, work->terms);
    if (!result->host_mounts.count || has_changed(table))
        result->host_mounts = sbx_host_mounts_read(arena);
}

static void join(struct sbx_groundwork *work)
{
    if (!work->is_joined)
        pthread_join(work->job.thread, NULL);
    work->is_joined = true;
}

static void release(void *argument)
{
    struct sbx_groundwork *work = argument;
    sem_post(&work->has_policy);
    join(work);
    sbx_arena_free(&work->arena);
}

struct sbx_groundwork *sbx_groundwork_start(struct sbx_arena *arena, void (*first)(void),
                                            struct sbx_error *err)
{
    struct sbx_groundwork *work = sbx_alloc(arena, 1, sizeof *work);
    work->job = (struct sbx_side_job){lay, work};
    work->first = first;
    sem_init(&work->has_policy, 0, 0);
    int code = sbx_side_job_start(&work->job);
    if (code) {
        sbx_fail_native(err, (uint32_t)code, "cannot start a thread");
        return NULL;
    }
    return sbx_defer(arena, release, work);
}

void sbx_groundwork_go_on(struct sbx_arena *arena, struct sbx_groundwork *work,
                          const struct sbx_policy *policy, struct sbx_filter_terms terms)
{
    work->policy = policy;
    work->terms = terms;
    sem_post(&work->has_policy);
    sbx_defer(arena, release, work);
}

bool sbx_groundwork_finish(struct sbx_groundwork *work, struct sbx_groundwork_result *result,
                           struct sbx_error *err)
{
    join(work);
    *result = work->result;
    if (!work->has_filter)
        *err = work->err;
    return work->has_filter;
}
