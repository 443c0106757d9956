#include "sweep/sweeper.h"

#include "base/file.h"
#include "base/path.h"
#include "policy/rules.h"

struct sbx_git_search sbx_sweep_search(struct sbx_sweeper *sweeper, struct sbx_strings *closed)
{
    struct sbx_arena *arena = sweeper->arena;
    const struct sbx_run_scope *scope = sweeper->scope;
    struct sbx_git_search found = {0};
    struct sbx_strings folders = {0};
    const char *outer = NULL;
    for (size_t i = 0; i < scope->roots.count; i++) {
        const char *root = scope->roots.items[i].path;
        if (sbx_file_kind(root) == SBX_FILE_FOLDER && !sbx_git_search_covers(outer, root))
            sbx_strings_add(arena, &folders, outer = root);
    }
    if (scope->shared_temp && !sbx_rules_find(scope->roots, scope->shared_temp))
        sbx_strings_add(arena, &folders, scope->shared_temp);
    for (size_t next = 0, dot_git = 0, shut = 0; next < folders.count; next++) {
        struct sbx_error err;
        if (!sbx_git_search(arena, folders.items[next], &found, &err))
            sbx_sweep_fail(sweeper, err.message);
        for (; dot_git < found.dot_gits.count; dot_git++) {
            const char *path = found.dot_gits.items[dot_git];
            if (!sbx_scope_is_writable(scope, path) || sbx_file_kind(path) != SBX_FILE_FOLDER ||
                sbx_rules_exact(scope->roots, path))
                continue;
            sbx_strings_add(arena, &folders, path);
        }
        for (; shut < found.closed.count; shut++) {
            const char *path = found.closed.items[shut];
            if (sbx_scope_is_writable(scope, path))
                sbx_strings_add(arena, sbx_disk_unlock(arena, path) ? &folders : closed, path);
        }
    }
    return found;
}

/* A .git folder counts even if it is not whole: the host's `git init` would keep what is in it. */
static void sweep_git_folders(struct sbx_sweeper *sweeper, struct sbx_git_search found)
{
    struct sbx_strings folders = {0};
    sbx_strings_extend(sweeper->arena, &folders, found.git_folders);
    sbx_strings_extend(sweeper->arena, &folders, found.dot_gits);
    sbx_strings_extend(sweeper->arena, &folders, sweeper->scope->watch.open_git_folders);
    /* Outer ones first, since a worktree is harmless only while its common folder is. */
    sbx_strings_sort(folders);
    for (size_t i = 0; i < folders.count; i++)
        if ((i == 0 || !sbx_equal(folders.items[i], folders.items[i - 1])) &&
            sbx_scope_is_writable(sweeper->scope, folders.items[i]) &&
            sbx_file_kind(folders.items[i]) == SBX_FILE_FOLDER)
            sbx_sweep_git_folder(sweeper, folders.items[i]);
}

static void sweep_absent(struct sbx_sweeper *sweeper)
{
    struct sbx_strings absent = sweeper->scope->watch.absent;
    const char *direct = NULL; /* the last folder that was seen to have no link on the way */
    for (size_t i = 0; i < absent.count; i++) {
        struct sbx_error ignored;
        const char *path = absent.items[i], *parent = sbx_path_parent(sweeper->arena, path);
        if (!sbx_equal(parent, direct) &&
            !sbx_path_resolve(sweeper->arena, parent, &direct, &ignored))
            direct = NULL;
        if (sbx_equal(parent, direct) && sbx_file_kind(path) == SBX_FILE_ABSENT)
            continue;
        const char *culprit = sbx_sweep_culprit(sweeper, path);
        if (culprit && sbx_file_kind(culprit) == SBX_FILE_FOLDER &&
            sbx_strings_contain(sweeper->scope->watch.programs, culprit))
            continue;
        /* A file of a pattern's very name does its harm even if it is empty. */
        bool voids_rule = sbx_strings_contain(sweeper->scope->watch.patterns, path);
        if (!culprit && voids_rule && sbx_sweep_may_take(sweeper, path))
            culprit = path;
        if (culprit)
            sbx_quarantine(sweeper, culprit,
                           voids_rule ? "its name would void a rule with wildcards"
                                      : "a tool on the host could run what it says",
                           NULL);
    }
}

static void sweep_closed(struct sbx_sweeper *sweeper, struct sbx_strings closed)
{
    for (size_t i = 0; i < closed.count; i++) {
        const char *path = closed.items[i];
        if (sbx_rules_exact(sweeper->scope->roots, path))
            sbx_sweep_fail(sweeper, sbx_format(sweeper->arena, "cannot search %s", path));
        else if (sbx_sweep_may_take(sweeper, path) &&
                 (sbx_rules_find(sweeper->scope->roots, path) ||
                  sbx_sweep_origin(sweeper, path) == SBX_ORIGIN_DURING))
            sbx_quarantine(sweeper, path, "it cannot be searched, and could hide a repository",
                           NULL);
    }
}

/* An unsettled path that has changed may no longer be the one that was protected. */
static struct sbx_rules still_protected(const struct sbx_sweeper *sweeper)
{
    const struct sbx_run_scope *scope = sweeper->scope;
    struct sbx_rules kept = {0};
    for (size_t i = 0; i < scope->protected_paths.count; i++) {
        struct sbx_rule rule = scope->protected_paths.items[i];
        if (!sbx_strings_contain(scope->unsettled, rule.path) ||
            sbx_sweep_origin(sweeper, rule.path) != SBX_ORIGIN_DURING)
            SBX_APPEND(sweeper->arena, &kept, rule);
    }
    return kept;
}

bool sbx_sweep_scope(struct sbx_arena *arena, const struct sbx_run_scope *scope, uint64_t end,
                     struct sbx_sweep_report *report)
{
    struct sbx_arena scratch = {0};
    struct sbx_run_scope by_now = *scope;
    struct sbx_sweeper sweeper = {&scratch, &by_now, end, arena, report};
    by_now.protected_paths = still_protected(&sweeper);
    struct sbx_strings closed = {0};
    size_t earlier_failures = report->failures.count;
    struct sbx_git_search found = sbx_sweep_search(&sweeper, &closed);
    sweep_git_folders(&sweeper, found);
    if (scope->need == SBX_SWEEP_ALL)
        sbx_sweep_repositories(&sweeper, found);
    else
        sbx_sweep_dangling(&sweeper, found.dot_gits);
    sweep_absent(&sweeper);
    sweep_closed(&sweeper, closed);
    sbx_arena_free(&scratch);
    return report->failures.count == earlier_failures;
}
