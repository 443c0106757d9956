/* The command has written the cache, so nothing here follows a link in it. */
#include "cache/furnish.h"

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "cache/disk.h"
#include "cache/owner.h"
#include "policy/bounds.h"

#include <string.h>

struct furnisher {
    struct sbx_arena *arena;
    const struct sbx_policy *policy;
};

static bool make_parents(const struct furnisher *furnisher, const char *path)
{
    const char *parent = sbx_path_parent(furnisher->arena, path);
    return sbx_path_equal(parent, furnisher->policy->cache) ||
           (sbx_path_is_within(parent, furnisher->policy->cache) &&
            make_parents(furnisher, parent) && sbx_folder_make_exactly(parent));
}

/* False if it was there already. */
static bool put_file(const struct furnisher *furnisher, const char *path, const char *bytes,
                     size_t size)
{
    struct sbx_buffer old;
    struct sbx_error ignored;
    enum sbx_file_kind kind = sbx_file_kind(path);
    if (kind == SBX_FILE_REGULAR && sbx_file_read(furnisher->arena, path, size, &old, &ignored) &&
        old.size == size && memcmp(old.data, bytes, size) == 0)
        return false;
    if (kind == SBX_FILE_ABSENT ? make_parents(furnisher, path) : sbx_entry_remove_exactly(path))
        sbx_file_replace_exactly(path, bytes, size, &ignored);
    return true;
}

/* NAME.given tells whether the host's text has changed since. */
static void give(const struct furnisher *furnisher, const struct sbx_cache_file *file)
{
    size_t size = strlen(file->text);
    if (!file->may_change ||
        put_file(furnisher, sbx_format(furnisher->arena, "%s.given", file->path), file->text,
                 size) ||
        sbx_file_kind(file->path) == SBX_FILE_ABSENT)
        put_file(furnisher, file->path, file->text, size);
}

/* Windows links only folders without a privilege. gradle.properties is copied without its secrets
 * instead, even where the command may read them. */
static void lend_as_copy(const struct furnisher *furnisher, const char *own, const char *target)
{
    struct sbx_buffer content;
    struct sbx_error ignored;
    if (!sbx_equal(sbx_path_name(own), "gradle.properties") &&
        sbx_file_read(furnisher->arena, target, SBX_MOST_SETTINGS_BYTES, &content, &ignored))
        put_file(furnisher, own, content.data, content.size);
}

/* What the command has put there itself stays. */
static void lend(const struct furnisher *furnisher, const char *own, const char *host)
{
    struct sbx_error ignored;
    const char *target;
    bool is_copied = sbx_this_os == SBX_OS_WINDOWS && !sbx_folder_stamp(furnisher->arena, host).id;
    if ((!is_copied && sbx_file_kind(own) != SBX_FILE_ABSENT) ||
        !sbx_path_resolve(furnisher->arena, host, &target, &ignored) ||
        sbx_file_kind(target) == SBX_FILE_ABSENT)
        return;
    const struct sbx_rule *denial = sbx_rules_find(furnisher->policy->deny_read, target);
    if (is_copied && !denial)
        lend_as_copy(furnisher, own, target);
    else if (!is_copied && (!denial || denial->stand_in) && make_parents(furnisher, own))
        sbx_link_make_exactly(own, host);
}

/* A link to what the host has removed would keep the tool from installing that itself. */
static void take_back(const struct furnisher *furnisher, const struct sbx_loan *loan,
                      const char *pattern, struct sbx_strings lent)
{
    struct sbx_arena *arena = furnisher->arena;
    struct sbx_strings names = sbx_loan_matches(arena, loan->own, pattern);
    for (size_t i = 0; i < names.count; i++) {
        struct sbx_error not_a_link;
        const char *own = sbx_path_join(arena, loan->own, names.items[i]), *target;
        if (!sbx_link_read(arena, own, &target, &not_a_link) || !sbx_path_is_absolute(target) ||
            sbx_path_is_within(target, furnisher->policy->cache))
            continue;
        if (!sbx_strings_contain(lent, names.items[i]) ||
            !sbx_path_equal(target, sbx_path_join(arena, loan->host, names.items[i])))
            sbx_entry_remove_exactly(own);
    }
}

static void settle(const struct furnisher *furnisher, const struct sbx_loan *loan)
{
    struct sbx_arena *arena = furnisher->arena;
    bool has_own = sbx_file_kind(loan->own) == SBX_FILE_FOLDER;
    for (size_t i = 0; i < loan->patterns.count; i++) {
        struct sbx_strings lent = {0};
        if (loan->host)
            lent = sbx_loan_matches(arena, loan->host, loan->patterns.items[i]);
        if (has_own)
            take_back(furnisher, loan, loan->patterns.items[i], lent);
        for (size_t k = 0; k < lent.count; k++)
            lend(furnisher, sbx_path_join(arena, loan->own, lent.items[k]),
                 sbx_path_join(arena, loan->host, lent.items[k]));
    }
}

bool sbx_cache_furnish(const struct sbx_policy *policy, struct sbx_error *err)
{
    if (!sbx_cache_claim(policy->cache, policy->workspace, err))
        return false;
    struct sbx_arena scratch = {0};
    const struct furnisher furnisher = {&scratch, policy};
    const struct sbx_loans *loans = &policy->loans;
    for (size_t i = 0; i < loans->count; i++)
        settle(&furnisher, &loans->items[i]);
    for (size_t i = 0; i < loans->files.count; i++)
        give(&furnisher, &loans->files.items[i]);
    for (size_t i = 0; i < loans->links.count; i++) {
        struct sbx_cache_link link = loans->links.items[i];
        if (sbx_file_kind(link.path) == SBX_FILE_ABSENT && make_parents(&furnisher, link.path))
            sbx_link_make_exactly(link.path, link.target);
    }
    sbx_arena_free(&scratch);
    return true;
}
