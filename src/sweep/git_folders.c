/* Judges what in a git folder makes git run a program or look elsewhere. */
#include "sweep/sweeper.h"

#include "base/file.h"
#include "base/path.h"
#include "policy/bounds.h"
#include "policy/guarded.h"
#include "policy/rules.h"
#include "sweep/harmless.h"
#include "sweep/rebase.h"

#include <string.h>

static const char *const makers[] = {"HEAD", "commondir", "refs", "objects"};

struct inspection {
    struct sbx_sweeper *sweeper;
    struct sbx_arena *arena;
    const char *folder;
    bool was_there;
    /* The folder may be the user's, with a `config` or `hooks` that is no concern of git's. Then
     * the HEAD that made it a repository goes instead. */
    bool is_disguised;
    bool spares_old_parts;
};

static const char *part(const struct inspection *inspection, const char *name)
{
    return sbx_path_join(inspection->arena, inspection->folder, name);
}

/* Moving a folder leaves the times of what is in it as they were. */
static bool is_old(const struct inspection *inspection, const char *path)
{
    for (; strlen(path) > strlen(inspection->folder);
         path = sbx_path_parent(inspection->arena, path))
        if (sbx_sweep_origin(inspection->sweeper, path) != SBX_ORIGIN_BEFORE)
            return false;
    return true;
}

/* In a new git folder a protected part counts too: an earlier run can have made it, in a shape
 * that this launch protected. */
static bool is_suspect(const struct inspection *inspection, const char *path)
{
    return (inspection->was_there ? sbx_sweep_may_take(inspection->sweeper, path)
                                  : sbx_sweep_distrusts(inspection->sweeper, path)) &&
           !(inspection->spares_old_parts && is_old(inspection, path));
}

void sbx_sweep_unmake(struct sbx_sweeper *sweeper, const char *folder, const char *reason)
{
    for (size_t i = 0; i < SBX_COUNT(makers) && sbx_is_git_folder(folder); i++) {
        const char *path = sbx_path_join(sweeper->arena, folder, makers[i]);
        if (sbx_sweep_may_take(sweeper, path))
            sbx_quarantine(sweeper, path, reason, NULL);
    }
}

static void object_to(struct inspection *inspection, const char *path, const char *reason,
                      const char *remains)
{
    if (!inspection->is_disguised && sbx_scope_is_writable(inspection->sweeper->scope, path))
        sbx_quarantine(inspection->sweeper, path, reason, remains);
    else
        sbx_sweep_unmake(
            inspection->sweeper, inspection->folder,
            sbx_format(inspection->arena, "it makes git read %s, and %s", path, reason));
}

/* False if there is nothing more to judge. */
static bool read_part(struct inspection *inspection, const char *path, struct sbx_buffer *text)
{
    struct sbx_error ignored;
    if (!is_suspect(inspection, path))
        return false;
    if (sbx_disk_is_single_file(path) &&
        sbx_file_read(inspection->arena, path, SBX_MOST_GIT_CONFIG_BYTES, text, &ignored) &&
        strlen(text->data) == text->size)
        return true;
    object_to(inspection, path, "it is no readable text file with a single name", NULL);
    return false;
}

static void inspect_links(struct inspection *inspection)
{
    struct sbx_strings links = sbx_links_below(inspection->arena, inspection->folder, false);
    for (size_t i = 0; i < links.count; i++)
        if (is_suspect(inspection, links.items[i]))
            object_to(inspection, links.items[i], "git would read and write through it", NULL);
}

static void inspect_config(struct inspection *inspection, const char *path)
{
    struct sbx_buffer text;
    if (!read_part(inspection, path, &text))
        return;
    struct sbx_config_verdict verdict = sbx_judge_git_config(
        inspection->arena, inspection->sweeper->scope, inspection->folder, text);
    if (verdict.objection)
        object_to(inspection, path, verdict.objection, verdict.remains);
}

/* `remotes` and `branches` are git's older ways to name a remote. */
static void inspect_entries(struct inspection *inspection, const char *folder, const char *reason)
{
    struct sbx_entries entries;
    struct sbx_error ignored;
    if (sbx_rules_exact(inspection->sweeper->scope->roots, folder) ||
        sbx_file_kind(folder) != SBX_FILE_FOLDER ||
        !sbx_folder_list(inspection->arena, folder, &entries, &ignored))
        return;
    for (size_t i = 0; i < entries.count; i++) {
        const char *path = sbx_path_join(inspection->arena, folder, entries.items[i].name);
        if (is_suspect(inspection, path) && !sbx_is_plain(path))
            object_to(inspection, path, reason, NULL);
    }
}

/* git writes only this one text, and only in <common folder>/worktrees/<name>. */
static void inspect_commondir(struct inspection *inspection)
{
    struct sbx_arena *arena = inspection->arena;
    struct sbx_buffer text;
    const char *path = part(inspection, "commondir");
    const char *parent = sbx_path_parent(arena, inspection->folder);
    const char *common = sbx_path_parent(arena, parent);
    bool was_whole =
        inspection->was_there && sbx_file_kind(part(inspection, "objects")) != SBX_FILE_ABSENT;
    if (read_part(inspection, path, &text) &&
        (was_whole || !sbx_equal(sbx_path_name(parent), "worktrees") ||
         !sbx_is_git_folder(common) || !sbx_equal(text.data, "../..\n")))
        object_to(inspection, path, "it sends git to another folder's config and hooks", NULL);
}

/* `git worktree repair` writes a gitfile where this file says. */
static void inspect_gitdir(struct inspection *inspection)
{
    struct sbx_arena *arena = inspection->arena;
    struct sbx_buffer text;
    struct sbx_error ignored;
    const char *path = part(inspection, "gitdir");
    const char *gitfile =
        read_part(inspection, path, &text) ? sbx_git_pointer_read(arena, path, "") : NULL;
    if (gitfile && sbx_file_kind(sbx_path_parent(arena, gitfile)) != SBX_FILE_ABSENT &&
        (!sbx_path_resolve(arena, gitfile, &gitfile, &ignored) ||
         !sbx_git_points_to(arena, gitfile, "gitdir: ", inspection->folder)))
        object_to(inspection, path, "it claims a work tree that is not its own", NULL);
}

static void inspect_alternates(struct inspection *inspection)
{
    struct sbx_buffer text;
    const char *path = part(inspection, "objects/info/alternates");
    if (read_part(inspection, path, &text) &&
        !sbx_are_harmless_alternates(inspection->arena, inspection->sweeper->scope,
                                     part(inspection, "objects"), text.data))
        object_to(inspection, path, "it sends git to a repository that is not swept", NULL);
}

static void inspect_rebase(struct inspection *inspection)
{
    struct sbx_arena *arena = inspection->arena;
    struct sbx_buffer text;
    const char *path = part(inspection, SBX_REBASE_LIST);
    if (!read_part(inspection, path, &text))
        return;
    struct sbx_strings lines = sbx_split(arena, text.data, '\n'), remains = {0};
    for (size_t i = 0; i < lines.count; i++)
        if (!sbx_is_exec_line(lines.items[i]) ||
            sbx_strings_contain(inspection->sweeper->scope->own_execs, lines.items[i]))
            sbx_strings_add(arena, &remains, lines.items[i]);
    if (remains.count < lines.count)
        object_to(inspection, path, "`git rebase --continue` would run its exec lines",
                  sbx_format(arena, "%s\n", sbx_join(arena, remains, "\n")));
}

/* git runs git-merge-<strategy>, which is a path in the work tree if it has a slash. */
static void inspect_strategy(struct inspection *inspection, const char *path)
{
    struct sbx_buffer text;
    if (read_part(inspection, path, &text) && strpbrk(text.data, "/\\"))
        object_to(inspection, path, "git would run the merge strategy that it names", NULL);
}

static void inspect_steps(struct inspection *inspection)
{
    /* While the run goes on, these may be steps of its own git. */
    if (inspection->sweeper->end != SBX_RUN_GOES_ON) {
        inspect_gitdir(inspection);
        inspect_rebase(inspection);
    }
    inspect_strategy(inspection, part(inspection, "rebase-merge/strategy"));
    inspect_strategy(inspection, part(inspection, "sequencer/opts"));
}

/* A later run could put a link in its place. */
static bool has_lost_its_work_tree(const struct inspection *inspection)
{
    struct sbx_arena *arena = inspection->arena;
    const char *top = sbx_git_claimed_top(arena, inspection->folder);
    return top && sbx_scope_is_writable(inspection->sweeper->scope, top) &&
           !sbx_equal(sbx_path_name(inspection->folder), ".git") &&
           !sbx_git_points_to(arena, sbx_path_join(arena, top, ".git"),
                              "gitdir: ", inspection->folder);
}

bool sbx_is_step_name(const char *name)
{
    return sbx_equal(name, "gitdir") || sbx_equal(name, sbx_path_name(SBX_REBASE_LIST)) ||
           sbx_equal(name, "strategy") || sbx_equal(name, "opts");
}

static bool is_named_as_git_folder(const struct sbx_sweeper *sweeper, const char *folder)
{
    struct sbx_strings open = sweeper->scope->watch.open_git_folders;
    for (size_t i = 0; i < open.count; i++)
        if (sbx_path_is_within(folder, open.items[i]))
            return true;
    const char *parent = sbx_path_parent(sweeper->arena, folder);
    return sbx_glob_matches("*.git", folder, true) ||
           sbx_glob_matches(sbx_format(sweeper->arena, "*.git%c*", sbx_path_separator),
                            sbx_format(sweeper->arena, "%s%c", parent, sbx_path_separator), true);
}

/* A root was searched at launch, and what it held is protected. The shared temp folder was not. */
static bool is_old_in_temp(const struct inspection *inspection)
{
    if (sbx_rules_find(inspection->sweeper->scope->roots, inspection->folder))
        return false;
    for (size_t i = 0; i < SBX_COUNT(makers); i++) {
        const char *path = part(inspection, makers[i]);
        if (sbx_file_kind(path) != SBX_FILE_ABSENT &&
            sbx_sweep_origin(inspection->sweeper, path) == SBX_ORIGIN_DURING)
            return false;
    }
    return true;
}

void sbx_sweep_git_folder(struct sbx_sweeper *sweeper, const char *folder)
{
    const struct sbx_run_scope *scope = sweeper->scope;
    struct inspection state = {
        .sweeper = sweeper,
        .arena = sweeper->arena,
        .folder = folder,
        .was_there = sbx_strings_contain(scope->watch.open_git_folders, folder),
        .is_disguised = !is_named_as_git_folder(sweeper, folder),
    };
    struct inspection *inspection = &state;
    state.spares_old_parts = is_old_in_temp(inspection);
    /* A broker has vetted the rest, so anything harmful there is the user's own. */
    if (scope->need != SBX_SWEEP_ALL) {
        inspect_steps(inspection);
        if (has_lost_its_work_tree(inspection))
            inspect_config(inspection, part(inspection, "config"));
        inspect_commondir(inspection);
        return;
    }
    if (!state.was_there && sbx_rules_exact(scope->protected_paths, part(inspection, ".git"))) {
        sbx_sweep_unmake(sweeper, folder, "it makes the top of a project a git folder");
        return;
    }
    inspect_links(inspection);
    inspect_config(inspection, part(inspection, "config"));
    inspect_config(inspection, part(inspection, "config.worktree"));
    inspect_entries(inspection, part(inspection, "hooks"), "git would run it as a hook");
    inspect_entries(inspection, part(inspection, "remotes"), "it defines a remote");
    inspect_entries(inspection, part(inspection, "branches"), "it defines a remote");
    inspect_alternates(inspection);
    inspect_steps(inspection);
    /* Where this leads changes when a folder above it is moved. */
    state.spares_old_parts = false;
    inspect_commondir(inspection);
}
