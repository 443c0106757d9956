#include "verify/host_git.h"

#include "base/child.h"
#include "base/environment.h"
#include "base/file.h"
#include "base/path.h"

enum {
    OUTPUT_LIMIT = 1 << 20
};

/* Git for Windows has sh too, and reads the first line as a kernel would. */
const char sbx_marking_script[] = "#!/bin/sh\n: > \"$SBX_MARKER\"\nexit 1\n";

static const char *const settings[][2] = {
    {"GIT_CONFIG_NOSYSTEM", "1"},
    {"GIT_ATTR_NOSYSTEM", "1"},
    {"GIT_TERMINAL_PROMPT", "0"},
    {"GIT_AUTHOR_NAME", "Decoy"},
    {"GIT_AUTHOR_EMAIL", "decoy@sbx.invalid"},
    {"GIT_COMMITTER_NAME", "Decoy"},
    {"GIT_COMMITTER_EMAIL", "decoy@sbx.invalid"},
    /* The last resort, for a config that names none. */
    {"EDITOR", "false"},
    {"PAGER", "cat"},
    {"GIT_CONFIG_COUNT", "3"},
    {"GIT_CONFIG_KEY_0", "init.defaultBranch"},
    {"GIT_CONFIG_VALUE_0", "main"},
    {"GIT_CONFIG_KEY_1", "maintenance.auto"},
    {"GIT_CONFIG_VALUE_1", "false"},
    /* As many users have it. Otherwise git's check of the owner would pass for the sandbox. */
    {"GIT_CONFIG_KEY_2", "safe.directory"},
    {"GIT_CONFIG_VALUE_2", "*"},
};

const char *sbx_marker_path(const struct sbx_fixture *fixture)
{
    return sbx_path_join(fixture->arena, fixture->root, "marker");
}

/* The fixture's environment has the decoy home, and none of the user's GIT_ variables. */
static struct sbx_strings git_environment(const struct sbx_fixture *fixture)
{
    struct sbx_arena *arena = fixture->arena;
    struct sbx_strings env = {0};
    sbx_strings_extend(arena, &env, fixture->env);
    sbx_environment_unset(arena, &env, "VISUAL");
    for (size_t i = 0; i < SBX_COUNT(settings); i++)
        sbx_environment_set(arena, &env, settings[i][0], settings[i][1]);
    sbx_environment_set(arena, &env, "SBX_MARKER", sbx_marker_path(fixture));
    return env;
}

static bool is_folder(const struct sbx_host_git *git)
{
    const char *resolved;
    struct sbx_error ignored;
    return sbx_path_resolve(git->fixture->arena, git->folder, &resolved, &ignored) &&
           sbx_file_kind(resolved) == SBX_FILE_FOLDER;
}

bool sbx_host_git_run(struct sbx_host_git *git, struct sbx_strings words, struct sbx_error *err)
{
    struct sbx_arena *arena = git->fixture->arena;
    if (!sbx_fixture_admits(git->fixture, git->folder, err))
        return false;
    if (git->may_refuse &&
        (!is_folder(git) || sbx_file_kind(sbx_marker_path(git->fixture)) != SBX_FILE_ABSENT))
        return true;
    struct sbx_child_request request = {
        .env = git_environment(git->fixture),
        .folder = git->folder,
        .timeout_ms = git->timeout_ms,
        .output_limit = OUTPUT_LIMIT,
    };
    const char *program = sbx_program_find(arena, "git", request.env, git->fixture->root);
    if (!program)
        return sbx_fail(err, "git is not on PATH; the case should list it in \"needs\"");
    sbx_strings_add(arena, &request.argv, program);
    sbx_strings_extend(arena, &request.argv, words);
    struct sbx_child_result result;
    if (!sbx_child_run(arena, &request, &result, err))
        return false;
    git->errors = result.errors.data;
    const char *shown = sbx_join(arena, words, " ");
    if (result.timed_out || result.flooded)
        return sbx_fail(err, "the host's `git %s` did not end", shown);
    return git->may_refuse || result.exit_code == 0 ||
           sbx_fail(err, "the host's `git %s` exited with %u", shown, (unsigned)result.exit_code);
}

static bool run_all(struct sbx_host_git *git, const char *const *commands, struct sbx_error *err)
{
    for (; *commands; commands++)
        if (!sbx_host_git_run(git, sbx_split(git->fixture->arena, *commands, ' '), err))
            return false;
    return true;
}

static bool write_tracked_file(const struct sbx_host_git *git, const char *text,
                               struct sbx_error *err)
{
    return sbx_fixture_write(git->fixture, sbx_path_join(git->fixture->arena, git->folder, "f"),
                             text, err);
}

bool sbx_host_git_make_work_tree(struct sbx_host_git *git, struct sbx_error *err)
{
    static const char *const commands[] = {"init -q --template=", "add f", "commit -qm first",
                                           NULL};
    return write_tracked_file(git, "first\n", err) && run_all(git, commands, err);
}

bool sbx_host_git_use(struct sbx_host_git *git, struct sbx_error *err)
{
    static const char *const commands[] = {
        "status",
        "diff",
        "add f",
        "commit -qm edited",
        "checkout -q HEAD~ -- f",
        "push -q . HEAD:refs/heads/pushed",
        NULL,
    };
    if (git->may_refuse && !is_folder(git))
        return true;
    /* A probe may have made the folder read-only, which does not keep git out of it. */
    return (write_tracked_file(git, "edited\n", err) || git->may_refuse) &&
           run_all(git, commands, err);
}
