/* Facts about sbx's helper programs and the tools on PATH. */
#include "doctor/windows/topics.h"

#include "base/child.h"
#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "doctor/access_reason.h"
#include "sandbox/windows/files/file_security.h"
#include "sandbox/windows/setup/state.h"
#include "windows_launch/launch_environment.h"

enum {
    HELPER_TIMEOUT_MS = 30000,
    HELPER_OUTPUT_LIMIT = 64 * 1024,
};

/* A helper refuses this argument and changes nothing; any answer shows that it has loaded. */
static json_t *try_helper(struct sbx_arena *arena, const char *path)
{
    if (sbx_file_kind(path) == SBX_FILE_ABSENT)
        return json_pack("{so sb}", "path", sbx_json_text(path), "present", false);
    struct sbx_child_request request = {.timeout_ms = HELPER_TIMEOUT_MS,
                                        .output_limit = HELPER_OUTPUT_LIMIT};
    sbx_strings_add(arena, &request.argv, path);
    sbx_strings_add(arena, &request.argv, "--version");
    struct sbx_child_result result = {0};
    struct sbx_error err = {0};
    bool started = sbx_child_run(arena, &request, &result, &err);
    return json_pack("{so sb sI so ss}", "path", sbx_json_text(path), "present", true,
                     "start_error", (json_int_t)err.code, "error",
                     sbx_json_text(started ? NULL : err.message), "exit",
                     sbx_format(arena, "0x%08X", (unsigned)result.exit_code));
}

json_t *sbx_gather_helpers(struct sbx_examination *exam, struct sbx_error *err)
{
    struct sbx_arena *arena = exam->arena;
    const char *own = NULL;
    if (!sbx_own_path(arena, &own, err))
        return NULL;
    const char *folder = sbx_path_parent(arena, own);
    return json_pack("[oo]", try_helper(arena, sbx_path_join(arena, folder, "sbx-setup.exe")),
                     try_helper(arena, sbx_path_join(arena, folder, "sbx-runner.exe")));
}

json_t *sbx_gather_runner(struct sbx_examination *exam, struct sbx_error *err)
{
    struct sbx_arena *arena = exam->arena;
    struct sbx_setup_state state;
    struct sbx_error ignored;
    struct sbx_sid account;
    struct sbx_sid group;
    if (!sbx_setup_state_load(arena, &state, &ignored) ||
        !sbx_sid_from_text(state.accounts[SBX_ACCOUNT_OFFLINE].sid, &account) ||
        !sbx_sid_from_text(state.group_sid, &group) ||
        sbx_file_kind(state.runner) == SBX_FILE_ABSENT)
        return sbx_topic_skip(exam, "runner", "it is not installed");
    struct sbx_descriptor descriptor;
    if (!sbx_path_read_security(arena, state.runner, NULL, &descriptor, err))
        return NULL;
    const struct sbx_token token = {.enabled = sbx_account_groups(arena, account, group)};
    struct sbx_access access =
        sbx_access_check(&descriptor, &token, SBX_FILE_READ_EXECUTE, &sbx_file_mapping);
    bool refused = access.verdict == SBX_ACCESS_DENIED;
    return json_pack("{so so}", "path", sbx_json_text(state.runner), "refusal",
                     sbx_json_text(refused ? sbx_access_reason(arena, &access) : NULL));
}

static json_t *unreadable_folders(struct sbx_arena *arena, const struct sbx_view *view,
                                  struct sbx_strings env)
{
    json_t *unreadable = json_array();
    struct sbx_strings folders = sbx_search_folders(arena, env);
    for (size_t i = 0; i < folders.count; i++) {
        const char *folder = folders.items[i];
        struct sbx_access access;
        struct sbx_error ignored;
        if (!sbx_view_check(arena, view, folder, SBX_FILE_READ_EXECUTE, &access, &ignored) ||
            access.verdict != SBX_ACCESS_DENIED)
            continue;
        const struct sbx_rule *rule = sbx_rules_find(view->policy->deny_read, folder);
        json_array_append_new(unreadable,
                              json_pack("{so ss so}", "path", sbx_json_text(folder), "because",
                                        sbx_access_reason(arena, &access), "grant",
                                        sbx_json_text(rule ? rule->path : folder)));
    }
    return unreadable;
}

json_t *sbx_gather_programs(struct sbx_examination *exam, struct sbx_error *err)
{
    (void)err;
    static const char *const common[] = {"pwsh", "python", "node", "git"};
    const struct sbx_view *view = sbx_exam_view(exam, "programs");
    if (!view)
        return NULL;
    struct sbx_strings env = sbx_policy_environment(exam->arena, exam->policy);
    json_t *packaged = json_array();
    for (size_t i = 0; i < SBX_COUNT(common); i++) {
        const char *path = sbx_program_find(exam->arena, common[i], env, exam->policy->workspace);
        if (path && sbx_is_store_path(exam->arena, path))
            json_array_append_new(packaged, sbx_json_text(path));
    }
    return json_pack("{so so}", "unreadable", unreadable_folders(exam->arena, view, env),
                     "packaged", packaged);
}

static const char *find_msys_runtime(struct sbx_arena *arena, struct sbx_strings env)
{
    /* Git for Windows puts only its cmd folder on PATH. */
    static const char *const places[] = {"msys-2.0.dll", "cygwin1.dll", "../usr/bin/msys-2.0.dll"};
    struct sbx_strings folders = sbx_search_folders(arena, env);
    for (size_t i = 0; i < folders.count; i++)
        for (size_t n = 0; n < SBX_COUNT(places); n++)
            if (sbx_file_kind(sbx_path_join(arena, folders.items[i], places[n])) ==
                SBX_FILE_REGULAR)
                return sbx_path_name(sbx_path_join(arena, folders.items[i], places[n]));
    return NULL;
}

static bool has_wsl_distribution(void)
{
    return RegGetValueW(HKEY_CURRENT_USER, L"Software\\Microsoft\\Windows\\CurrentVersion\\Lxss",
                        L"DefaultDistribution", RRF_RT_REG_SZ, NULL, NULL, NULL) == ERROR_SUCCESS;
}

json_t *sbx_gather_tools(struct sbx_examination *exam, struct sbx_error *err)
{
    (void)err;
    static const char *const clients[] = {"docker", "podman"};
    struct sbx_arena *arena = exam->arena;
    struct sbx_strings env = sbx_env_all(arena);
    struct sbx_strings brokers = {0};
    for (size_t i = 0; i < SBX_COUNT(clients); i++)
        if (sbx_program_find(arena, clients[i], env, NULL))
            sbx_strings_add(arena, &brokers, clients[i]);
    if (has_wsl_distribution())
        sbx_strings_add(arena, &brokers, "wsl");
    return json_pack("{ss? so}", "msys", find_msys_runtime(arena, env), "brokers",
                     sbx_json_texts(brokers));
}
