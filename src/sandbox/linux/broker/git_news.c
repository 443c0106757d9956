#include "sandbox/linux/broker/git_news.h"

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "policy/resolver.h"
#include "sandbox/linux/broker/git_found.h"
#include "sandbox/linux/lookout.h"

#include <pthread.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/param.h>

#define COST_SHARE 50 /* looks take one part in so many of the time, at most */
#define PATIENCE_NS 50000000L
#define SECOND_NS 1000000000L

struct sbx_git_news {
    pthread_mutex_t lock;
    uint64_t lasts_until;
    struct sbx_arena arena; /* only grows, since jobs hold on to the user's older settings */
};

struct sbx_git_news *sbx_git_news_make(struct sbx_arena *arena)
{
    struct sbx_git_news *news = sbx_alloc(arena, 1, sizeof *news);
    *news =
        (struct sbx_git_news){PTHREAD_MUTEX_INITIALIZER, sbx_monotonic_ms() + SBX_LOOK_LASTS_MS};
    return news;
}

/* False if the command is gone, as it is once sbx has been killed. */
static bool ask(const struct sbx_broker *broker, struct sbx_lookout_board *board)
{
    if (!board->is_wanted) {
        sem_init(&board->question, true, 0);
        sem_init(&board->answer, true, 0);
        board->is_wanted = true;
        eventfd_write(broker->launch->bell, 1);
    }
    sem_post(&board->question);
    while (!broker->is_ending) {
        struct timespec end;
        clock_gettime(CLOCK_MONOTONIC, &end);
        end.tv_sec += (end.tv_nsec + PATIENCE_NS) / SECOND_NS;
        end.tv_nsec = (end.tv_nsec + PATIENCE_NS) % SECOND_NS;
        if (sem_clockwait(&board->answer, CLOCK_MONOTONIC, &end) == 0)
            return true;
    }
    return false;
}

/* For the tops that are yet to come. */
static void add_to_user(struct sbx_broker *broker, struct sbx_git_place place)
{
    struct sbx_arena *arena = &broker->news->arena;
    struct sbx_git_user user = *broker->git_user;
    for (size_t i = 0; i < user.places.count; i++)
        if (user.places.items[i].use == place.use &&
            sbx_equal(user.places.items[i].path, place.path))
            return;
    place.path = sbx_copy(arena, place.path);
    /* An older copy does not count as far as the new item. */
    if (broker->git_user == &broker->launch->plan.policy->git_user) {
        user.places = (struct sbx_git_places){.settings = user.places.settings};
        for (size_t i = 0; i < broker->git_user->places.count; i++)
            SBX_APPEND(arena, &user.places, broker->git_user->places.items[i]);
    }
    SBX_APPEND(arena, &user.places, place);
    broker->git_user = memcpy(sbx_alloc(arena, 1, sizeof user), &user, sizeof user);
}

static void take_place(struct sbx_job *job, const char *const *fields, enum sbx_git_use use)
{
    struct sbx_git_place place = {use, fields[SBX_NEWS_PATH]};
    struct sbx_git_top top = {fields[SBX_NEWS_TOP], fields[SBX_NEWS_GIT_FOLDER],
                              fields[SBX_NEWS_CONFIG]};
    if (!*top.path) {
        add_to_user(job->broker, place);
        place.path = sbx_expand_path(job->arena, place.path, "");
        top.owner = "the user's git settings";
    } else if (sbx_equal(top.path, top.git_folder)) {
        top.path = top.git_folder;
    }
    /* As at launch, `node .` does not close the whole work tree. */
    if (use == SBX_GIT_SCRIPT && sbx_file_kind(place.path) == SBX_FILE_FOLDER)
        place.use = SBX_GIT_PROGRAM;
    top.has_unseen_owner =
        !*top.path ||
        sbx_names_find(job->arena, job->broker->names, top.owner).zone != SBX_ZONE_ROOT;
    if (sbx_path_is_absolute(place.path))
        sbx_git_tie_named(job, top, place);
}

/* While something cannot be read, no look lasts: the command may have closed it for a moment. */
static const char *take_all(struct sbx_job *job, const struct sbx_lookout_board *board,
                            const char *path)
{
    const char *objection = board->is_whole ? NULL : "the host's git settings cannot be read";
    bool lasts = board->is_whole;
    uint64_t start = sbx_lookout_spent_us();
    for (const char *at = board->news; at < board->news + board->size;) {
        const char letter = *at++, *fields[SBX_NEWS_FIELDS];
        for (size_t i = 0; i < SBX_NEWS_FIELDS; at += strlen(at) + 1)
            fields[i++] = at;
        lasts &= letter != SBX_NEWS_UNREADABLE;
        if (letter != SBX_NEWS_UNREADABLE)
            take_place(job, fields, (enum sbx_git_use)(letter - '0'));
        else if (sbx_path_is_within(path, fields[SBX_NEWS_TOP]))
            objection = sbx_format(job->arena, "%s, or a file that it includes, cannot be read",
                                   fields[SBX_NEWS_CONFIG]);
    }
    uint64_t cost_us = board->cost_us + sbx_lookout_spent_us() - start;
    if (lasts)
        job->broker->news->lasts_until =
            sbx_monotonic_ms() + MAX(SBX_LOOK_LASTS_MS, COST_SHARE * cost_us / 1000);
    return objection;
}

const char *sbx_git_news_take(struct sbx_job *job, const char *path)
{
    struct sbx_git_news *news = job->broker->news;
    struct sbx_lookout_board *board = sbx_denial_table_board(job->broker->launch->denials);
    pthread_mutex_lock(&news->lock);
    const char *objection = NULL;
    /* Only a draft, whose text is vetted, still goes in once the command is gone. */
    if (sbx_monotonic_ms() >= news->lasts_until)
        objection = ask(job->broker, board) ? take_all(job, board, path)
                    : job->callers          ? "the run has ended"
                                            : NULL;
    pthread_mutex_unlock(&news->lock);
    return objection;
}
