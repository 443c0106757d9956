/* The order of a launch on Windows: check the machine, start the proxy, find the command, prepare
 * the files, start the command in its mode, tidy up. */
#include "sandbox/run.h"

#include "base/environment.h"
#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "proxy/proxy.h"
#include "sandbox/windows/files/grants.h"
#include "sandbox/windows/launch/command.h"
#include "sandbox/windows/launch/denybin.h"
#include "sandbox/windows/launch/modes.h"
#include "sandbox/windows/launch/run_locks.h"
#include "sandbox/windows/launch/session.h"
#include "sandbox/windows/launch/stage.h"
#include "windows_launch/launch_environment.h"

/* Stands for the private temp folder until it exists. */
#define UNMADE_TEMP "<private temp folder>"

#define DLL_INIT_FAILED 0xC0000142U
#define LOADER_ACCESS_DENIED 0xC0000022U

struct sbx_run {
    struct sbx_arena arena;     /* holds this too, and the run's lock */
    struct sbx_arena processes; /* ends every process of the launch */
    struct sbx_run_request request;
    struct sbx_windows_launch launch;
    struct sbx_grants grants;
    bool has_grants;
    struct sbx_supervision watched;
};

static bool is_elevated(const struct sbx_policy *policy)
{
    return policy->mode == SBX_MODE_ELEVATED;
}

static bool has_advisory_block(const struct sbx_policy *policy)
{
    return !is_elevated(policy) && !policy->network;
}

static void add_once(struct sbx_arena *arena, struct sbx_strings *list, const char *path)
{
    if (!sbx_strings_contain(*list, path))
        sbx_strings_add(arena, list, path);
}

/* The nearest folder from the workspace up that holds a .git, or else the workspace. */
static const char *enclosing_repository(struct sbx_arena *arena, const char *workspace)
{
    for (const char *at = workspace; !sbx_path_is_root(at); at = sbx_path_parent(arena, at))
        if (sbx_file_kind(sbx_path_join(arena, at, ".git")) != SBX_FILE_ABSENT)
            return at;
    return workspace;
}

/* git refuses a repository that another user owns, or that Administrators own once that group is
 * deny-only. */
static struct sbx_strings repositories(struct sbx_arena *arena, const struct sbx_policy *policy)
{
    struct sbx_strings folders = {0};
    add_once(arena, &folders, enclosing_repository(arena, policy->workspace));
    for (size_t i = 0; i < policy->roots.count; i++)
        add_once(arena, &folders, policy->roots.items[i].path);
    for (size_t i = 0; i < policy->protected_paths.count; i++) {
        const char *path = policy->protected_paths.items[i].path;
        if (sbx_equal_ignoring_case(sbx_path_name(path), ".git"))
            add_once(arena, &folders, sbx_path_parent(arena, path));
    }
    return folders;
}

/* It lies in the user's registry, which a sandbox account does not have. Group Policy comes first.
 */
static const char *users_execution_policy(struct sbx_arena *arena)
{
    static const wchar_t *const keys[] = {
        L"Software\\Policies\\Microsoft\\Windows\\PowerShell",
        L"Software\\Microsoft\\PowerShell\\1\\ShellIds\\Microsoft.PowerShell",
    };
    for (size_t i = 0; i < SBX_COUNT(keys); i++) {
        wchar_t value[32];
        DWORD size = sizeof value;
        if (RegGetValueW(HKEY_CURRENT_USER, keys[i], L"ExecutionPolicy", RRF_RT_REG_SZ, NULL, value,
                         &size) == ERROR_SUCCESS)
            return sbx_narrow(arena, value);
    }
    return NULL;
}

static struct sbx_strings own_variables(struct sbx_arena *arena, const struct sbx_policy *policy,
                                        struct sbx_strings env, const char *temp)
{
    struct sbx_environment_inputs inputs = {
        .inherited = env,
        .temp = temp,
        .denybin = has_advisory_block(policy) ? sbx_denybin_folder(arena, policy->state) : NULL,
        .repositories = repositories(arena, policy),
        .execution_policy = is_elevated(policy) ? users_execution_policy(arena) : NULL,
    };
    return sbx_launch_variables(arena, &inputs);
}

static struct sbx_strings environment(struct sbx_arena *arena,
                                      const struct sbx_windows_launch *launch, const char *temp)
{
    const struct sbx_run_request *request = launch->request;
    struct sbx_strings env = request->env;
    sbx_environment_merge(arena, &env, own_variables(arena, request->policy, request->env, temp));
    sbx_environment_merge(arena, &env, launch->gateway.variables);
    return env;
}

/* Changes nothing, so that a machine which cannot enforce the policy is left as it was. */
static bool check_machine(struct sbx_arena *arena, struct sbx_windows_launch *launch,
                          struct sbx_error *err)
{
    const struct sbx_policy *policy = launch->request->policy;
    launch->role = policy->network ? SBX_ACCOUNT_ONLINE : SBX_ACCOUNT_OFFLINE;
    if (is_elevated(policy) && (!sbx_setup_state_load(arena, &launch->setup, err) ||
                                !sbx_setup_state_verify(arena, &launch->setup, launch->role, err)))
        return false;
    return sbx_gateway_check(arena, launch->request, &launch->setup, err) &&
           sbx_own_sids(arena, &launch->caller, err) && sbx_token_trial(&launch->caller, err);
}

static bool find_command(struct sbx_arena *arena, struct sbx_windows_launch *launch,
                         const char **program, struct sbx_error *err)
{
    const struct sbx_policy *policy = launch->request->policy;
    if (has_advisory_block(policy) && !sbx_denybin_make(arena, policy->state, err))
        return false;
    launch->command.folder = policy->workspace;
    launch->command.env = environment(arena, launch, UNMADE_TEMP);
    return sbx_command_find(arena, launch->request->command, launch->request->env, &launch->command,
                            program, err) &&
           sbx_path_resolve(arena, *program, program, err);
}

static bool identify(const struct sbx_windows_launch *launch, struct sbx_identity *identity,
                     struct sbx_error *err)
{
    uint32_t parts[5] = {21};
    if (!sbx_random(parts + 1, sizeof parts - sizeof parts[0], err))
        return false;
    identity->run = sbx_sid_make(5, parts, SBX_COUNT(parts));
    if (!sbx_sid_from_text(launch->caller.user, &identity->user) ||
        (is_elevated(launch->request->policy) &&
         !sbx_sid_from_text(launch->setup.group_sid, &identity->group)))
        return sbx_fail(err, "the SID of the user or of the sandbox group is malformed");
    return true;
}

static bool prepare_files(struct sbx_arena *arena, struct sbx_windows_launch *launch,
                          const char *program, struct sbx_grants *grants, struct sbx_error *err)
{
    const struct sbx_run_request *request = launch->request;
    struct sbx_grants_request *wanted = sbx_alloc(arena, 1, sizeof *wanted);
    *wanted = (struct sbx_grants_request){
        .policy = request->policy,
        .program = program,
        .search_path = sbx_environment_get(launch->command.env, "PATH"),
        .events = request->events,
    };
    if (!identify(launch, &wanted->identity, err) ||
        !sbx_grants_prepare(arena, wanted, grants, err))
        return false;
    launch->run_sid = sbx_sid_to_text(arena, &wanted->identity.run);
    for (size_t i = 0; i < grants->restricting.count; i++)
        sbx_strings_add(arena, &launch->file_sids,
                        sbx_sid_to_text(arena, &grants->restricting.items[i]));
    if (grants->temp_is_private)
        sbx_strings_add(arena, &launch->private_temp, grants->temp);
    launch->command.env = environment(arena, launch, grants->temp);
    return true;
}

static bool launch_in_mode(struct sbx_run *run, struct sbx_error *err)
{
    run->watched.locks = run->launch.locks;
    run->watched.timeout_ms = run->request.timeout_ms;
    return is_elevated(run->request.policy)
               ? sbx_launch_elevated(&run->processes, &run->launch, &run->watched, err)
               : sbx_launch_unelevated(&run->processes, &run->launch, &run->watched, err);
}

/* A process that cannot reach its window station, desktop or console ends without a word. */
static void warn_if_not_loaded(struct sbx_arena *arena, const struct sbx_windows_launch *launch,
                               uint32_t exit_code)
{
    if (exit_code != DLL_INIT_FAILED && exit_code != LOADER_ACCESS_DENIED)
        return;
    sbx_warn(launch->request->events,
             sbx_format(arena,
                        "the command ended with %s (0x%08X), so it probably did not "
                        "load; it ran as %s; sbx has the logon SID %s; %s",
                        sbx_native_name(exit_code), (unsigned)exit_code,
                        is_elevated(launch->request->policy)
                            ? launch->setup.accounts[launch->role].sid
                            : launch->caller.user,
                        launch->caller.logon, sbx_station_describe(arena)));
}

static bool start(struct sbx_run *run, struct sbx_error *err)
{
    struct sbx_arena *arena = &run->arena;
    const struct sbx_run_request *request = &run->request;
    struct sbx_windows_launch *launch = &run->launch;
    const char *program = NULL, *shared_temp = request->policy->shared_temp;
    if (!sbx_stage("checking the machine",
                   check_machine(arena, launch, err) &&
                       sbx_run_enrol(arena, request->policy->state, &launch->locks, err),
                   err) ||
        !sbx_stage("starting the proxy", sbx_gateway_open(arena, request, &launch->gateway, err),
                   err) ||
        !sbx_stage("finding the command", find_command(arena, launch, &program, err), err))
        return false;
    if (request->begin)
        request->begin(request->events.context, false); /* its record is held by this process */
    run->has_grants = sbx_stage("preparing the files",
                                (!shared_temp || sbx_folder_make(shared_temp, err)) &&
                                    prepare_files(arena, launch, program, &run->grants, err),
                                err);
    return run->has_grants && sbx_stage("creating the command", launch_in_mode(run, err), err);
}

struct sbx_run *sbx_run_start(const struct sbx_run_request *request, struct sbx_error *err)
{
    struct sbx_arena arena = {0};
    struct sbx_run *run = sbx_alloc(&arena, 1, sizeof *run);
    run->arena = arena;
    run->request = *request;
    run->launch.request = &run->request;
    if (start(run, err))
        return run;
    sbx_run_close(run);
    return NULL;
}

bool sbx_run_wait(struct sbx_run *run, struct sbx_run_result *result, struct sbx_error *err)
{
    *result = (struct sbx_run_result){.exit_code = SBX_EXIT_REFUSED};
    if (!sbx_supervise_job(&run->watched, result, err))
        return false;
    sbx_arena_free(&run->processes); /* gives the console its modes back, before any warning */
    warn_if_not_loaded(&run->arena, &run->launch, result->exit_code);
    return true;
}

/* Windows tells only an administrator's audit log what it refuses. The proxy's refusals are listed,
 * but do not make the network an observed kind: a direct connection fails unseen. */
struct sbx_denials sbx_run_denials(struct sbx_arena *arena, const struct sbx_run *run)
{
    struct sbx_denials denials = {0};
    struct sbx_proxy *proxy = run->launch.gateway.proxy;
    if (proxy)
        sbx_denials_add_proxys(arena, &denials, sbx_proxy_refusals(arena, proxy));
    return denials;
}

/* In the unelevated mode the command shares the console, and has had the event from Windows. */
void sbx_run_signal(struct sbx_run *run, int number)
{
    sbx_supervision_interrupt(&run->watched, (DWORD)number);
}

void sbx_run_close(struct sbx_run *run)
{
    struct sbx_error untidy = {0};
    sbx_arena_free(&run->processes);
    if (run->has_grants && !sbx_grants_finish(&run->arena, &run->grants, &untidy))
        sbx_warn(run->request.events, untidy.message);
    struct sbx_arena arena = run->arena;
    sbx_arena_free(&arena);
}

bool sbx_run_preview(struct sbx_arena *arena, const struct sbx_policy *policy,
                     struct sbx_strings env, struct sbx_strings *added, struct sbx_error *err)
{
    *added =
        own_variables(arena, policy, env, policy->shared_temp ? policy->shared_temp : UNMADE_TEMP);
    return sbx_gateway_preview(arena, policy, env, added, err) &&
           sbx_grants_check(arena, policy, err);
}
