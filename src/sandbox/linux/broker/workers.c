/* The broker's threads. One serves all calls, since the kernel would wake every thread that
 * listens. A watcher adds another whenever all are stuck, as on a pipe or a dead mount. */
#include "sandbox/linux/broker/broker.h"

#include "base/system.h"
#include "sandbox/linux/broker/caller.h"
#include "sandbox/linux/broker/drafts.h"
#include "sandbox/linux/broker/git_found.h"
#include "sandbox/linux/broker/git_news.h"
#include "sandbox/linux/broker/needs.h"
#include "sandbox/linux/broker/overlap.h"
#include "sandbox/linux/broker/own_files.h"
#include "sandbox/linux/broker/serve.h"
#include "sandbox/linux/broker/ties.h"
#include "sandbox/linux/broker/waiting.h"
#include "sandbox/linux/broker/wake_up.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

#define MOST_WORKERS 1024
#define STACK_SIZE (2 << 20)
#define TICK_MS 4
#define TICKS_PER_NUDGE 4
#define LAST_CALL_MS 500

struct worker {
    pthread_t thread;
    atomic_bool wants_nudges;
    struct worker *next;
};

struct sbx_workers {
    pthread_mutex_t lock;
    pthread_cond_t has_work;
    struct sbx_arena arena;
    struct worker *first;
    size_t count;
    size_t busy;
    uint64_t calls;
    struct sbx_wake_up wake_up;
    bool is_watched;
    bool watcher_sleeps;
    sem_t has_listener;
};

static void *work(void *argument);

static int start_thread(void *(*function)(void *), struct sbx_broker *broker)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    int code = pthread_create(&thread, &attributes, function, broker);
    pthread_attr_destroy(&attributes);
    return code;
}

static void nudge_waiting(const struct sbx_workers *workers)
{
    for (struct worker *worker = workers->first; worker; worker = worker->next)
        if (worker->wants_nudges)
            pthread_kill(worker->thread, SBX_NUDGE);
}

static void *watch(void *argument)
{
    struct sbx_broker *broker = argument;
    struct sbx_workers *workers = broker->workers;
    for (uint64_t seen = 0, tick = 0;; tick++) {
        poll(NULL, 0, TICK_MS);
        bool has_drafts = sbx_drafts_settle(broker);
        pthread_mutex_lock(&workers->lock);
        bool stands_still = workers->calls == seen;
        seen = workers->calls;
        if (stands_still && workers->busy == workers->count && workers->count < MOST_WORKERS)
            workers->count += start_thread(work, broker) == 0;
        if (tick % TICKS_PER_NUDGE == 0)
            nudge_waiting(workers);
        workers->watcher_sleeps = stands_still && !workers->busy && !has_drafts;
        while (workers->watcher_sleeps)
            pthread_cond_wait(&workers->has_work, &workers->lock);
        pthread_mutex_unlock(&workers->lock);
    }
    return NULL;
}

/* Most of the set-up waits for the first call, which many commands never make. */
static void set_up(struct sbx_broker *broker)
{
    struct sbx_arena *arena = &broker->workers->arena;
    struct sbx_error ignored;
    uint64_t unique = sbx_monotonic_ms();
    sbx_random(&unique, sizeof unique, &ignored);
    broker->run_name = sbx_hex(arena, &unique, sizeof unique);
    broker->names = sbx_names_make(arena, &broker->launch->plan);
    broker->scope = sbx_scope_of(arena, broker->launch->plan.policy);
    broker->overlap = sbx_overlap_make(arena, broker->launch);
    broker->looks = sbx_looks_make(arena);
}

static void begin_call(struct sbx_broker *broker)
{
    struct sbx_workers *workers = broker->workers;
    pthread_mutex_lock(&workers->lock);
    if (!broker->names)
        set_up(broker);
    if (!workers->is_watched)
        workers->is_watched = start_thread(watch, broker) == 0;
    if (workers->watcher_sleeps)
        pthread_cond_signal(&workers->has_work);
    workers->watcher_sleeps = false;
    sbx_wake_up_adapt(&workers->wake_up);
    workers->busy++;
    workers->calls++;
    pthread_mutex_unlock(&workers->lock);
}

static void unlist(struct sbx_workers *workers, const struct worker *self)
{
    struct worker **link = &workers->first;
    while (*link != self)
        link = &(*link)->next;
    *link = self->next;
}

/* False if another listens already. Then this one has left the list. */
static bool end_call(struct sbx_workers *workers, struct worker *self)
{
    pthread_mutex_lock(&workers->lock);
    bool is_needed = workers->busy-- == workers->count;
    workers->calls++;
    if (!is_needed) {
        unlist(workers, self);
        workers->count--;
    }
    pthread_mutex_unlock(&workers->lock);
    return is_needed;
}

/* True if the last caller has gone. Then this one has left the list, with none to take its place:
 * a thread that init's exit had to wake would take the sandbox down on sbx's processor. */
static bool retire(struct sbx_broker *broker, const struct worker *self)
{
    struct pollfd listener = {broker->listener, POLLIN};
    if (poll(&listener, 1, 0) <= 0 || !(listener.revents & POLLHUP))
        return false;
    pthread_mutex_lock(&broker->workers->lock);
    unlist(broker->workers, self);
    pthread_mutex_unlock(&broker->workers->lock);
    return true;
}

static void *work(void *argument)
{
    struct sbx_broker *broker = argument;
    struct sbx_workers *workers = broker->workers;
    struct sbx_arena lasting = {0};
    /* For a umask of its own. */
    if (unshare(CLONE_FS) != 0)
        _exit(EXIT_FAILURE);
    struct sbx_callers *callers = sbx_callers_make(&lasting);
    pthread_mutex_lock(&workers->lock);
    struct worker self = {pthread_self(), false, workers->first};
    workers->first = &self;
    pthread_mutex_unlock(&workers->lock);
    for (bool is_needed = true; is_needed;) {
        struct seccomp_notif notice = {0};
        struct sbx_arena arena = {0};
        if (ioctl(broker->listener, SECCOMP_IOCTL_NOTIF_RECV, &notice) != 0) {
            is_needed = !retire(broker, &self);
            continue;
        }
        begin_call(broker);
        sbx_serve(&(struct sbx_job){broker, &arena, callers, &self.wants_nudges, .descriptor = -1},
                  &notice);
        is_needed = end_call(workers, &self);
    }
    sbx_arena_free(&lasting);
    return NULL;
}

static void *work_once_started(void *argument)
{
    struct sbx_broker *broker = argument;
    TEMP_FAILURE_RETRY(sem_wait(&broker->workers->has_listener));
    return work(broker);
}

static bool get_ready(struct sbx_broker *broker, struct sbx_error *err)
{
    struct stat proc;
    struct rlimit files;
    broker->proc = open("/proc", O_PATH | O_CLOEXEC);
    broker->own_descriptors = open("/proc/self/fd", O_PATH | O_CLOEXEC);
    if (broker->own_descriptors < 0 || fstat(broker->proc, &proc) != 0)
        return sbx_fail_native(err, errno, "cannot start the broker");
    broker->proc_device = proc.st_dev;
    /* Each call that waits holds a few. The command sets its own limit. */
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    sem_init(&broker->workers->has_listener, 0, 0);
    int code = start_thread(work_once_started, broker);
    /* That leaves the thread's own call with nothing to do, and so nothing to fail at. */
    if (!code && unshare(CLONE_FS) != 0)
        code = errno;
    if (!code && broker->launch->quota.counted_processes) {
        broker->workers->is_watched = true;
        code = start_thread(watch, broker);
    }
    return !code || sbx_fail_native(err, (uint32_t)code, "cannot start the broker");
}

struct sbx_broker *sbx_broker_make(const struct sbx_launch *launch, int terminal_calls,
                                   struct sbx_error *err)
{
    static struct sbx_workers workers = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                                         .count = 1};
    struct sbx_arena *arena = &workers.arena;
    struct sbx_broker *broker = sbx_alloc(arena, 1, sizeof *broker);
    *broker = (struct sbx_broker){
        .launch = launch,
        .terminal_calls = terminal_calls,
        .volumes = sbx_volumes_make(arena),
        .ties = sbx_ties_make(arena),
        .news = sbx_git_news_make(arena),
        .git_user = &launch->plan.policy->git_user,
        .drafts = sbx_drafts_make(arena),
        .own_files = sbx_own_files_make(arena),
        .workers = &workers,
    };
    const struct sbx_policy *policy = launch->plan.policy;
    if (policy->watch.loose.count || policy->shared_temp) {
        set_up(broker);
        if (!sbx_git_tie_loose(broker, err) ||
            (policy->shared_temp && !sbx_git_tie_shared_temp(broker, err)))
            return NULL;
    }
    return get_ready(broker, err) ? broker : NULL;
}

void sbx_broker_start(struct sbx_broker *broker, int listener)
{
    broker->listener = listener;
    broker->workers->wake_up = sbx_wake_up_start(listener);
    sem_post(&broker->workers->has_listener);
}

void sbx_broker_answer(struct sbx_broker *broker, uint64_t call)
{
    sbx_answer_call(broker, call, 0);
}

static bool is_busy(struct sbx_workers *workers)
{
    pthread_mutex_lock(&workers->lock);
    bool has_work = workers->busy;
    pthread_mutex_unlock(&workers->lock);
    return has_work;
}

/* A call that is under way may have made a name of its own, or have a tie to tell of. */
void sbx_broker_finish(struct sbx_broker *broker)
{
    struct sbx_arena arena = {0};
    broker->is_ending = true;
    for (int waited = 0; waited < LAST_CALL_MS && is_busy(broker->workers); waited++)
        poll(NULL, 0, 1);
    sbx_drafts_settle(broker);
    if (broker->overlap && !is_busy(broker->workers))
        sbx_overlap_listen(&(struct sbx_job){broker, &arena});
    else if (broker->overlap)
        sbx_broker_need(&(struct sbx_job){broker, &arena}, SBX_SWEEP_STEPS);
    sbx_arena_free(&arena);
}
