#include "sandbox/linux/lookout.h"

#include "base/file.h"
#include "base/path.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* The thread can outlast the run, so it has copies of all that it needs. */
struct post {
    struct sbx_arena arena; /* holds this too */
    struct sbx_lookout_board *board;
    struct sbx_git_user user;
    struct sbx_known_repositories repositories;
    struct sbx_strings lifted;
};

uint64_t sbx_lookout_spent_us(void)
{
    struct timespec spent = {0};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &spent);
    return (uint64_t)spent.tv_sec * 1000000 + (uint64_t)spent.tv_nsec / 1000;
}

static void tell(struct sbx_arena *arena, struct sbx_buffer *news, struct sbx_repository where,
                 char letter, const char *path)
{
    const char *const fields[SBX_NEWS_FIELDS] = {
        where.top, where.own, *where.top ? sbx_path_join(arena, where.common, "config") : "", path};
    sbx_buffer_add(arena, news, &letter, 1);
    for (size_t i = 0; i < SBX_NEWS_FIELDS; i++)
        sbx_buffer_add(arena, news, fields[i], strlen(fields[i]) + 1);
}

static void tell_new(struct sbx_arena *arena, struct sbx_buffer *news,
                     struct sbx_known_repository known, struct sbx_git_places now)
{
    for (size_t i = 0; i < now.count; i++) {
        struct sbx_git_place place = now.items[i];
        size_t k = 0;
        while (k < known.places.count && (known.places.items[k].use != place.use ||
                                          !sbx_equal(known.places.items[k].path, place.path)))
            k++;
        if (k == known.places.count)
            tell(arena, news, known.where, (char)('0' + place.use), place.path);
    }
}

static void tell_linked_hooks(const struct post *post, struct sbx_arena *arena,
                              struct sbx_buffer *news, struct sbx_repository where,
                              const char *folder)
{
    struct sbx_entries hooks;
    struct sbx_error ignored;
    if (!sbx_path_resolve(arena, folder, &folder, &ignored) ||
        sbx_strings_contain(post->lifted, folder) ||
        !sbx_folder_list(arena, folder, &hooks, &ignored))
        return;
    for (size_t i = 0; i < hooks.count; i++)
        if (hooks.items[i].kind == SBX_FILE_LINK)
            tell(arena, news, where, '0' + SBX_GIT_SCRIPT,
                 sbx_path_join(arena, folder, hooks.items[i].name));
}

/* Then the command chooses what git runs, and must be able to write that too. */
static bool has_lifted_config(const struct post *post, struct sbx_git_places places)
{
    for (size_t i = 0; i < places.count; i++)
        if (places.items[i].use <= SBX_GIT_INCLUDE &&
            sbx_strings_contain(post->lifted, places.items[i].path))
            return true;
    return false;
}

static void look_at(const struct post *post, struct sbx_arena *arena, struct sbx_buffer *news,
                    const struct sbx_git_user *user, struct sbx_known_repository known)
{
    struct sbx_git_places now;
    struct sbx_error ignored;
    if (has_lifted_config(post, known.places))
        return;
    if ((!sbx_git_reach(arena, user, &known.where, &now, &ignored) || now.closed) &&
        !known.places.closed)
        tell(arena, news, known.where, SBX_NEWS_UNREADABLE, "");
    tell_new(arena, news, known, now);
    const char *hooks = sbx_path_join(arena, known.where.common, "hooks");
    if (sbx_file_kind(hooks) == SBX_FILE_LINK)
        tell(arena, news, known.where, '0' + SBX_GIT_CONFIG, hooks);
    tell_linked_hooks(post, arena, news, known.where, hooks);
    for (size_t i = 0; i < now.count; i++)
        if (now.items[i].use == SBX_GIT_HOOKS)
            tell_linked_hooks(post, arena, news, known.where, now.items[i].path);
}

static void look(const struct post *post)
{
    struct sbx_lookout_board *board = post->board;
    struct sbx_arena arena = {0};
    struct sbx_buffer news = {0};
    struct sbx_error ignored;
    struct sbx_git_user user = post->user;
    uint64_t start = sbx_lookout_spent_us();
    board->is_whole =
        has_lifted_config(post, user.places) || sbx_git_user_read_again(&arena, &user, &ignored);
    tell_new(&arena, &news, (struct sbx_known_repository){{"", "", ""}, post->user.places},
             user.places);
    for (size_t i = 0; i < post->repositories.count; i++)
        look_at(post, &arena, &news, &user, post->repositories.items[i]);
    board->is_whole &= news.size <= sizeof board->news;
    board->size = board->is_whole ? news.size : 0;
    if (board->size)
        memcpy(board->news, news.data, board->size);
    sbx_arena_free(&arena);
    board->cost_us = sbx_lookout_spent_us() - start;
}

static void leave(struct post *post)
{
    struct sbx_arena arena = post->arena;
    munmap(post->board, sizeof *post->board);
    sbx_arena_free(&arena);
}

static void *serve(void *argument)
{
    struct post *post = argument;
    while (TEMP_FAILURE_RETRY(sem_wait(&post->board->question)) == 0 && !post->board->is_over) {
        look(post);
        sem_post(&post->board->answer);
    }
    leave(post);
    return NULL;
}

static struct sbx_git_places copy_places(struct sbx_arena *arena, struct sbx_git_places places)
{
    struct sbx_git_places copy = {.closed = places.closed ? sbx_copy(arena, places.closed) : NULL};
    for (size_t i = 0; i < places.count; i++)
        SBX_APPEND(
            arena, &copy,
            (struct sbx_git_place){places.items[i].use, sbx_copy(arena, places.items[i].path)});
    return copy;
}

static struct post *make_post(const struct sbx_policy *policy, struct sbx_lookout_board *board)
{
    struct sbx_arena first = {0};
    struct post *post = sbx_alloc(&first, 1, sizeof *post);
    *post = (struct post){first, board};
    struct sbx_arena *arena = &post->arena;
    post->user = (struct sbx_git_user){copy_places(arena, policy->git_user.places),
                                       sbx_defaults_read(arena, SBX_GIT_PROGRAM_KEYS),
                                       sbx_copy(arena, policy->git_user.current_folder)};
    for (size_t i = 0; i < policy->watch.lifted.count; i++)
        sbx_strings_add(arena, &post->lifted, sbx_copy(arena, policy->watch.lifted.items[i]));
    for (size_t i = 0; i < policy->watch.repositories.count; i++) {
        struct sbx_known_repository known = policy->watch.repositories.items[i];
        struct sbx_repository where = {sbx_copy(arena, known.where.top),
                                       sbx_copy(arena, known.where.own),
                                       sbx_copy(arena, known.where.common)};
        SBX_APPEND(arena, &post->repositories,
                   (struct sbx_known_repository){where, copy_places(arena, known.places)});
    }
    return post;
}

bool sbx_lookout_start_if_wanted(struct sbx_lookout *lookout, struct sbx_error *err)
{
    const char *failure = "cannot watch git's settings";
    if (!lookout->board || lookout->has_started || !lookout->board->is_wanted)
        return true;
    /* With no old size, this maps the same pages a second time. */
    void *board = mremap(lookout->board, 0, sizeof *lookout->board, MREMAP_MAYMOVE);
    if (board == MAP_FAILED)
        return sbx_fail_native(err, errno, "%s", failure);
    struct post *post = make_post(lookout->policy, board);
    pthread_t thread;
    sigset_t all, callers;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &callers);
    int code = pthread_create(&thread, NULL, serve, post);
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
    if (code) {
        leave(post);
        return sbx_fail_native(err, (uint32_t)code, "%s", failure);
    }
    pthread_detach(thread);
    lookout->has_started = true;
    return true;
}

void sbx_lookout_dismiss(struct sbx_lookout *lookout)
{
    if (!lookout->has_started)
        return;
    lookout->board->is_over = true;
    sem_post(&lookout->board->question);
}
