#include "sweep/checkout.h"

#include "base/file.h"
#include "base/path.h"
#include "policy/git_index.h"
#include "policy/ruling.h"

#include <string.h>

#define MOST_INDEX_BYTES ((size_t)1 << 30)
#define SHA1_SIZE 20
#define SHA256_SIZE 32

struct checkout {
    const char *top;
    struct sbx_buffer index;
};

struct sbx_checkouts {
    struct checkout *items;
    size_t count;
    const struct sbx_policy *policy;
};

/* Empty if there is none. */
static struct sbx_buffer read_index(struct sbx_arena *arena, const char *top)
{
    struct sbx_repository repository;
    struct sbx_buffer bytes;
    struct sbx_error ignored;
    if (!sbx_git_repository_at(arena, top, &repository))
        return (struct sbx_buffer){0};
    const char *path = sbx_path_join(arena, repository.own, "index");
    return sbx_file_kind(path) == SBX_FILE_REGULAR &&
                   sbx_file_read(arena, path, MOST_INDEX_BYTES, &bytes, &ignored)
               ? bytes
               : (struct sbx_buffer){0};
}

static void note(struct sbx_arena *arena, struct sbx_checkouts *checkouts, const char *top)
{
    for (size_t i = 0; i < checkouts->count; i++)
        if (sbx_equal(checkouts->items[i].top, top))
            return;
    if (sbx_is_open_in_root(checkouts->policy, top))
        SBX_APPEND(arena, checkouts, (struct checkout){top, read_index(arena, top)});
}

struct sbx_checkouts *sbx_checkouts_note(struct sbx_arena *arena, const struct sbx_policy *policy)
{
    struct sbx_checkouts *checkouts = sbx_alloc(arena, 1, sizeof *checkouts);
    checkouts->policy = policy;
    if (!sbx_policy_is_on(policy, SBX_OPTION_GIT))
        return checkouts;
    note(arena, checkouts, policy->workspace);
    for (size_t i = 0; i < policy->watch.repositories.count; i++) {
        struct sbx_repository where = policy->watch.repositories.items[i].where;
        if (sbx_strings_contain(policy->watch.open_git_folders, where.own) ||
            sbx_strings_contain(policy->watch.loose_git_folders, where.own))
            note(arena, checkouts, where.top);
    }
    return checkouts;
}

/* The guarded paths below a top, as the index spells them. */
static void add_below(struct sbx_arena *arena, struct sbx_strings *names, const char *top,
                      const char *path)
{
    if (sbx_path_is_within(path, top) && !sbx_path_equal(path, top))
        sbx_strings_add(arena, names,
                        sbx_replace(arena, path + strlen(top) + 1,
                                    sbx_format(arena, "%c", sbx_path_separator), "/"));
}

static bool is_guarded(void *context, const char *path)
{
    const struct sbx_strings *names = context;
    size_t size = strlen(path);
    for (size_t i = 0; i < names->count; i++) {
        size_t length = strlen(names->items[i]);
        if (length <= size && (!path[length] || path[length] == '/') &&
            sbx_path_bytes_equal(path, names->items[i], length))
            return true;
    }
    return false;
}

static bool guarded_entries(struct sbx_arena *arena, const struct sbx_policy *policy,
                            struct checkout checkout, struct sbx_index_entries *entries)
{
    struct sbx_strings names = {0};
    for (size_t i = 0; i < policy->protected_paths.count; i++)
        add_below(arena, &names, checkout.top, policy->protected_paths.items[i].path);
    for (size_t i = 0; i < policy->deny_read.count; i++)
        add_below(arena, &names, checkout.top, policy->deny_read.items[i].path);
    for (size_t i = 0; i < policy->watch.absent.count; i++)
        add_below(arena, &names, checkout.top, policy->watch.absent.items[i]);
    struct sbx_repository repository;
    struct sbx_buffer text = {0};
    struct sbx_error ignored;
    if (!sbx_git_repository_at(arena, checkout.top, &repository))
        return false;
    sbx_git_file_read(arena, sbx_path_join(arena, repository.common, "config"), &text, &ignored);
    const char *format = sbx_git_config_last(sbx_git_config_parse(arena, text.data, text.size),
                                             "extensions.objectformat");
    struct sbx_index_query query = {sbx_equal(format, "sha256") ? SHA256_SIZE : SHA1_SIZE,
                                    is_guarded, &names};
    return sbx_git_index_parse(arena, checkout.index, query, entries);
}

static int compare_entries(const struct sbx_index_entry *a, const struct sbx_index_entry *b)
{
    return !a ? 1 : !b ? -1 : strcmp(a->path, b->path);
}

/* Both lists are sorted by path. */
static void compare(struct sbx_arena *arena, const char *top, struct sbx_index_entries before,
                    struct sbx_index_entries after, struct sbx_strings *found)
{
    for (size_t i = 0, k = 0; i < before.count || k < after.count;) {
        const struct sbx_index_entry *old = i < before.count ? &before.items[i] : NULL;
        const struct sbx_index_entry *now = k < after.count ? &after.items[k] : NULL;
        int order = compare_entries(old, now);
        i += order <= 0;
        k += order >= 0;
        if (!order && sbx_equal(old->identity, now->identity))
            continue;
        const char *path = sbx_path_join(arena, top, (order < 0 ? old : now)->path);
        bool is_there = sbx_file_kind(path) != SBX_FILE_ABSENT;
        if ((order < 0 ? is_there : !is_there || !now->was_seen) &&
            !(found->count && sbx_equal(found->items[found->count - 1], path)))
            sbx_strings_add(arena, found, path);
    }
}

struct sbx_strings sbx_checkouts_left_behind(struct sbx_arena *arena,
                                             const struct sbx_checkouts *checkouts)
{
    struct sbx_strings found = {0};
    for (size_t i = 0; i < checkouts->count; i++) {
        struct checkout old = checkouts->items[i], now = {old.top, read_index(arena, old.top)};
        struct sbx_index_entries before, after;
        if (now.index.size &&
            (old.index.size != now.index.size ||
             memcmp(old.index.data, now.index.data, now.index.size) != 0) &&
            guarded_entries(arena, checkouts->policy, old, &before) &&
            guarded_entries(arena, checkouts->policy, now, &after))
            compare(arena, old.top, before, after, &found);
    }
    return found;
}

bool sbx_checkouts_track(struct sbx_arena *arena, const struct sbx_checkouts *checkouts,
                         const char *path)
{
    for (size_t i = 0; i < checkouts->count; i++) {
        struct checkout old = checkouts->items[i];
        struct sbx_index_entries entries;
        if (!sbx_path_is_within(path, old.top))
            continue;
        if (!guarded_entries(arena, checkouts->policy, old, &entries))
            return true;
        for (size_t k = 0; k < entries.count; k++)
            if (sbx_path_is_within(sbx_path_join(arena, old.top, entries.items[k].path), path))
                return true;
    }
    return false;
}
