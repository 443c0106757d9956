#include "sandbox/linux/broker/ties.h"

#include "base/file.h"
#include "base/linux/exact_open.h"
#include "base/path.h"
#include "policy/lfs_hook.h"
#include "sandbox/linux/broker/caller.h"
#include "sandbox/linux/broker/folding.h"
#include "sandbox/linux/broker/tie_entries.h"

#include <pthread.h>
#include <string.h>
#include <sys/stat.h>

#define SPARE_ENTRIES 256

struct entry {
    struct sbx_tie tie;
    const char *owner_skeleton;
    const char *skeleton;
};

struct entries {
    struct entry *items;
    size_t count;
};

struct sbx_ties {
    pthread_mutex_t lock;
    struct sbx_arena arena;
    struct entries entries;
    size_t writes_until_tidying;
};

struct sbx_ties *sbx_ties_make(struct sbx_arena *arena)
{
    struct sbx_ties *ties = sbx_alloc(arena, 1, sizeof *ties);
    *ties = (struct sbx_ties){PTHREAD_MUTEX_INITIALIZER, .writes_until_tidying = SPARE_ENTRIES};
    return ties;
}

const char *sbx_tie_base(struct sbx_arena *arena, const char *folder, const char *way)
{
    struct sbx_strings names = sbx_split(arena, way, '/');
    size_t depth = 0;
    for (size_t i = 0; i < names.count; i++) {
        if (!sbx_equal(names.items[i], ".."))
            depth += !sbx_equal(names.items[i], ".");
        else if (depth)
            depth--;
        else
            folder = sbx_path_parent(arena, folder);
    }
    return sbx_path_is_absolute(way) ? NULL : folder;
}

static struct entry copy(struct sbx_arena *arena, struct sbx_tie tie)
{
    tie.owner = sbx_copy(arena, tie.owner);
    tie.path = sbx_copy(arena, tie.path);
    tie.base = tie.base ? sbx_copy(arena, tie.base) : NULL;
    tie.original = tie.original ? sbx_copy(arena, tie.original) : NULL;
    return (struct entry){tie, sbx_skeleton(arena, tie.owner), sbx_skeleton(arena, tie.path)};
}

static bool holds(const struct entry *entry)
{
    return entry->tie.has_unseen_owner || sbx_file_kind(entry->tie.owner) != SBX_FILE_ABSENT;
}

/* `coming` is an owner that is about to be made. */
static void tidy(struct sbx_ties *ties, const char *coming)
{
    if (ties->writes_until_tidying--)
        return;
    struct sbx_arena arena = {0};
    struct entries kept = {0};
    for (size_t i = 0; i < ties->entries.count; i++)
        if (sbx_equal(ties->entries.items[i].tie.owner, coming) || holds(&ties->entries.items[i]))
            SBX_APPEND(&arena, &kept, copy(&arena, ties->entries.items[i].tie));
    sbx_arena_free(&ties->arena);
    ties->arena = arena;
    ties->entries = kept;
    ties->writes_until_tidying = kept.count + SPARE_ENTRIES;
}

static struct sbx_ties *lock(struct sbx_job *job)
{
    pthread_mutex_lock(&job->broker->ties->lock);
    return job->broker->ties;
}

static bool is_same(struct sbx_tie a, struct sbx_tie b)
{
    return a.kind == b.kind && sbx_equal(a.path, b.path) && sbx_equal(a.owner, b.owner) &&
           (a.base ? sbx_equal(a.base, b.base) : !b.base) &&
           (a.original ? sbx_equal(a.original, b.original) : !b.original);
}

void sbx_ties_keep(struct sbx_job *job, struct sbx_tie tie)
{
    struct sbx_ties *ties = lock(job);
    size_t i = 0;
    while (i < ties->entries.count && !is_same(ties->entries.items[i].tie, tie))
        i++;
    if (i == ties->entries.count) {
        SBX_APPEND(&ties->arena, &ties->entries, copy(&ties->arena, tie));
        tidy(ties, tie.owner);
    }
    pthread_mutex_unlock(&ties->lock);
}

bool sbx_ties_add(struct sbx_job *job, struct sbx_tie tie)
{
    sbx_ties_keep(job, tie);
    return sbx_tie_tell(job, tie);
}

void sbx_ties_replace(struct sbx_job *job, struct sbx_tie tie)
{
    sbx_ties_keep(job, tie);
    struct sbx_ties *ties = lock(job);
    size_t kept = 0;
    for (size_t i = 0; i < ties->entries.count; i++) {
        struct sbx_tie old = ties->entries.items[i].tie;
        if (old.kind != tie.kind || !sbx_equal(old.owner, tie.owner) || is_same(old, tie))
            ties->entries.items[kept++] = ties->entries.items[i];
    }
    ties->entries.count = kept;
    pthread_mutex_unlock(&ties->lock);
}

/* By the number of names, since the two may be spelled differently. */
static const char *rebase(struct sbx_arena *arena, const char *path, const char *from,
                          const char *to)
{
    for (; (from = strchr(from, '/')) != NULL; from++)
        path = strchrnul(path + 1, '/');
    return sbx_format(arena, "%s%s", to, path);
}

/* What the new entry would be a copy of, or NULL. */
static const char *original_of(struct sbx_arena *arena, const struct entry *entry, const char *path,
                               mode_t type)
{
    if (!entry->tie.original || !sbx_path_is_within(path, entry->tie.path))
        return NULL;
    const char *original = rebase(arena, path, entry->tie.path, entry->tie.original);
    enum sbx_file_kind kind = sbx_file_kind(original);
    return sbx_has_no_link(original) && ((S_ISDIR(type) && kind == SBX_FILE_FOLDER) ||
                                         (S_ISREG(type) && kind == SBX_FILE_REGULAR))
               ? original
               : NULL;
}

static enum sbx_outcome outcome_under(const struct entry *entry, const char *skeleton, mode_t type,
                                      bool is_moved_folder)
{
    bool is_below = sbx_path_is_within(skeleton, entry->skeleton);
    bool is_above = sbx_path_is_within(entry->skeleton, skeleton);
    bool is_hooks = entry->tie.kind == SBX_TIE_HOOKS;
    if (is_hooks && is_below && is_above && S_ISDIR(type) && !is_moved_folder)
        return SBX_GRANT;
    if ((is_below && (is_hooks || entry->tie.kind == SBX_TIE_GUARDED)) ||
        (is_above && S_ISLNK(type)) ||
        (is_below && is_above && entry->tie.kind == SBX_TIE_PROGRAM && !S_ISDIR(type)))
        return SBX_REFUSE;
    return is_above && is_moved_folder ? SBX_REFUSE_MOVE : SBX_GRANT;
}

bool sbx_may_be_lfs_hook(struct sbx_job *job, const char *name, mode_t type)
{
    return S_ISREG(type) && sbx_is_lfs_hook_name(name) &&
           (!job->callers || sbx_equal(sbx_caller_program(job), "git-lfs"));
}

static bool takes_as_lfs_hook(struct sbx_job *job, const struct entry *entry, const char *path,
                              mode_t type)
{
    return entry->tie.kind == SBX_TIE_HOOKS && sbx_path_is_within(path, entry->tie.path) &&
           !sbx_equal(path, entry->tie.path) &&
           sbx_may_be_lfs_hook(job, path + strlen(entry->tie.path) + 1, type);
}

/* --write names it, or a folder of it. */
static bool is_lifted(const struct sbx_job *job, const struct entry *entry, const char *path)
{
    struct sbx_strings lifted = job->broker->scope.watch.lifted;
    for (size_t i = 0; i < lifted.count && entry->tie.kind != SBX_TIE_FOLDER; i++)
        if (sbx_path_is_within(path, lifted.items[i]) &&
            sbx_path_is_within(lifted.items[i], entry->tie.path))
            return true;
    return false;
}

struct sbx_broker_verdict sbx_ties_judge(struct sbx_job *job, const char *path, mode_t type,
                                         bool is_moved_folder)
{
    struct sbx_broker_verdict verdict = {SBX_GRANT};
    struct sbx_ties *ties = lock(job);
    const char *skeleton = ties->entries.count ? sbx_skeleton(job->arena, path) : NULL;
    for (size_t i = 0; i < ties->entries.count && !verdict.objection; i++) {
        const struct entry *entry = &ties->entries.items[i];
        enum sbx_outcome outcome = outcome_under(entry, skeleton, type, is_moved_folder);
        if (outcome == SBX_GRANT || !holds(entry) || is_lifted(job, entry, path))
            continue;
        const char *original = is_moved_folder ? NULL : original_of(job->arena, entry, path, type);
        if (!verdict.original && takes_as_lfs_hook(job, entry, path, type))
            verdict = (struct sbx_broker_verdict){SBX_VET, .file = SBX_GIT_FILE_LFS_HOOK};
        else if (original && (verdict.original ? sbx_equal(verdict.original, original)
                                               : verdict.outcome == SBX_GRANT))
            verdict = (struct sbx_broker_verdict){S_ISDIR(type) ? SBX_GRANT : SBX_VET, NULL,
                                                  SBX_GIT_FILE_COPY, original};
        else
            verdict = (struct sbx_broker_verdict){
                outcome, sbx_format(job->arena, "because of %s, the host's git would use %s",
                                    entry->tie.owner, entry->tie.path)};
    }
    pthread_mutex_unlock(&ties->lock);
    return verdict;
}

struct sbx_broker_verdict sbx_ties_judge_move(struct sbx_job *job, const char *from, const char *to)
{
    struct sbx_arena *arena = job->arena;
    struct sbx_broker_verdict verdict = {SBX_GRANT};
    if (sbx_equal(sbx_path_parent(arena, from), sbx_path_parent(arena, to)))
        return verdict;
    struct sbx_ties *ties = lock(job);
    const char *moved = sbx_skeleton(arena, from);
    for (size_t i = 0; i < ties->entries.count && verdict.outcome == SBX_GRANT; i++) {
        const struct entry *entry = &ties->entries.items[i];
        if (entry->tie.base && sbx_path_is_within(entry->owner_skeleton, moved) &&
            !sbx_path_is_within(sbx_skeleton(arena, entry->tie.base), moved) && holds(entry))
            verdict = (struct sbx_broker_verdict){
                SBX_REFUSE_MOVE, sbx_format(arena, "%s would lead elsewhere", entry->tie.owner)};
    }
    pthread_mutex_unlock(&ties->lock);
    return verdict;
}

static struct sbx_tie after_move(struct sbx_arena *arena, struct sbx_tie tie, const char *from,
                                 const char *to)
{
    tie.owner = rebase(arena, tie.owner, from, to);
    if (tie.base && sbx_path_is_within(sbx_skeleton(arena, tie.base), sbx_skeleton(arena, from))) {
        tie.path = rebase(arena, tie.path, from, to);
        tie.base = rebase(arena, tie.base, from, to);
    }
    return tie;
}

bool sbx_ties_tell_move(struct sbx_job *job, const char *from, const char *to)
{
    struct sbx_ties *ties = lock(job);
    const char *moved = ties->entries.count ? sbx_skeleton(job->arena, from) : NULL;
    bool is_told = true;
    for (size_t i = 0; is_told && i < ties->entries.count; i++)
        if (sbx_path_is_within(ties->entries.items[i].owner_skeleton, moved))
            is_told =
                sbx_tie_tell(job, after_move(job->arena, ties->entries.items[i].tie, from, to));
    pthread_mutex_unlock(&ties->lock);
    return is_told;
}

static bool follow(struct sbx_arena *arena, const struct entry *entry, const char *from,
                   const char *to, struct sbx_tie *tie)
{
    if (!sbx_path_is_within(entry->owner_skeleton, sbx_skeleton(arena, from)))
        return false;
    /* One that is spelled differently, and is still there, was a neighbour's. */
    if (!sbx_path_is_within(tie->owner, from) && holds(entry))
        return false;
    *tie = after_move(arena, *tie, from, to);
    return true;
}

void sbx_ties_move(struct sbx_job *job, const char *from, const char *to, bool is_exchange)
{
    struct sbx_ties *ties = lock(job);
    for (size_t i = 0; i < ties->entries.count; i++) {
        struct entry *entry = &ties->entries.items[i];
        struct sbx_tie tie = entry->tie;
        /* The two can have one skeleton. */
        bool comes_back = is_exchange && sbx_path_is_within(tie.owner, to);
        if ((!comes_back && follow(job->arena, entry, from, to, &tie)) ||
            (is_exchange && follow(job->arena, entry, to, from, &tie)))
            *entry = copy(&ties->arena, tie);
    }
    if (ties->entries.count)
        tidy(ties, NULL);
    pthread_mutex_unlock(&ties->lock);
}
