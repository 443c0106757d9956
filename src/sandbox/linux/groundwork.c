#include "sandbox/linux/groundwork.h"

#include "base/linux/spread.h"
#include "policy/own_folders.h"
#include "policy/ruling.h"
#include "sandbox/linux/temp_store.h"

#include <errno.h>
#include <semaphore.h>
#include <unistd.h>

struct sbx_groundwork {
    struct sbx_arena arena; /* the thread's */
    const struct sbx_policy *policy;
    struct sbx_filter_terms terms;
    struct sbx_side_job job;
    bool is_joined;
    sem_t has_temp_room;
    struct sbx_temp_room temp_room;
    struct sock_fprog filter;
    bool has_filter;
    struct sbx_error err;
};

static void lay(void *argument)
{
    struct sbx_groundwork *work = argument;
    struct sbx_arena *arena = &work->arena;
    if (sbx_policy_ruling(work->policy, SBX_TEMP_STORES, SBX_ACTION_WRITE).allowed)
        work->temp_room.stores_in_reach = sbx_temp_stores_folder(arena);
    else
        work->temp_room.store = sbx_temp_store_make(arena);
    sem_post(&work->has_temp_room);
    work->has_filter = sbx_filter_compile(arena, work->terms, &work->filter, &work->err);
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
    join(work);
    sbx_arena_free(&work->arena);
}

struct sbx_groundwork *sbx_groundwork_start(struct sbx_arena *arena,
                                            const struct sbx_policy *policy,
                                            struct sbx_filter_terms terms, struct sbx_error *err)
{
    struct sbx_groundwork *work = sbx_alloc(arena, 1, sizeof *work);
    work->policy = policy;
    work->terms = terms;
    sem_init(&work->has_temp_room, 0, 0);
    work->job = (struct sbx_side_job){lay, work};
    int code = sbx_side_job_start(&work->job);
    if (code) {
        sbx_fail_native(err, (uint32_t)code, "cannot start a thread");
        return NULL;
    }
    return sbx_defer(arena, release, work);
}

struct sbx_temp_room sbx_groundwork_temp_room(struct sbx_groundwork *work)
{
    TEMP_FAILURE_RETRY(sem_wait(&work->has_temp_room));
    return work->temp_room;
}

bool sbx_groundwork_filter(struct sbx_groundwork *work, struct sock_fprog *filter,
                           struct sbx_error *err)
{
    join(work);
    *filter = work->filter;
    if (!work->has_filter)
        *err = work->err;
    return work->has_filter;
}
