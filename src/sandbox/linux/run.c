/* sbx -- init -- the command */
#include "sandbox/run.h"

#include "base/environment.h"
#include "base/linux/fd.h"
#include "base/system.h"
#include "sandbox/linux/channel.h"
#include "sandbox/linux/confine.h"
#include "sandbox/linux/git_front.h"
#include "sandbox/linux/groundwork.h"
#include "sandbox/linux/held_folders.h"
#include "sandbox/linux/network/gateway.h"
#include "sandbox/linux/reserve.h"
#include "sandbox/linux/supervise.h"
#include "sandbox/linux/support.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define LONGEST_TERMINAL_NAME 64
#define GIT_CROSSES_MOUNTS "GIT_DISCOVERY_ACROSS_FILESYSTEM"

struct sbx_run {
    struct sbx_arena arena; /* holds this too */
    struct sbx_supervisor supervisor;
    bool has_ended;                   /* only init is left */
    struct sbx_denial_table *denials; /* NULL without a broker */
    bool observes_reads;
    struct sbx_quota quota;
    struct sbx_gateway gateway;
};

static struct sbx_strings own_variables(struct sbx_arena *arena, const struct sbx_plan *plan,
                                        struct sbx_strings env)
{
    struct sbx_strings own = {0};
    const char *told = sbx_environment_get(env, "PWD"), *workspace = plan->policy->workspace;
    struct stat named, real;
    sbx_environment_set(arena, &own, "TMPDIR", plan->temp);
    if (sbx_environment_get(env, "TMP"))
        sbx_environment_set(arena, &own, "TMP", plan->temp);
    if (sbx_environment_get(env, "TEMP"))
        sbx_environment_set(arena, &own, "TEMP", plan->temp);
    if (plan->runtime)
        sbx_environment_set(arena, &own, "XDG_RUNTIME_DIR", plan->runtime);
    if (!sbx_environment_get(env, GIT_CROSSES_MOUNTS) && sbx_holding_splits_repository(arena, plan))
        sbx_environment_set(arena, &own, GIT_CROSSES_MOUNTS, "1");
    sbx_git_front_add_to_path(arena, plan, env, &own);
    bool is_users = sbx_environment_get(plan->policy->variables.set, "PWD");
    if (told && !is_users &&
        (stat(told, &named) != 0 || stat(workspace, &real) != 0 || named.st_ino != real.st_ino ||
         named.st_dev != real.st_dev))
        sbx_environment_set(arena, &own, "PWD", workspace);
    return own;
}

bool sbx_run_preview(struct sbx_arena *arena, const struct sbx_policy *policy,
                     struct sbx_strings env, struct sbx_strings *added, struct sbx_error *err)
{
    const struct sbx_plan *plan = sbx_plan_preview(arena, policy, err);
    struct sbx_upstreams upstreams;
    if (!plan)
        return false;
    *added = own_variables(arena, plan, env);
    sbx_gateway_variables(arena, plan, env, added);
    return sbx_gateway_upstreams(arena, plan, &upstreams, err);
}

static bool check_machine(const struct sbx_launch_settings *settings, struct sbx_error *err)
{
    struct stat status;
    if (sbx_is_inside_sandbox()) {
        sbx_fail(err, "this is already inside sbx, and a sandbox cannot make another");
        return sbx_advise(err, "linux.nested", "Run the command directly: it is confined already.");
    }
    for (size_t i = 0; i < SBX_COUNT(settings->streams); i++)
        if (fstat(settings->streams[i], &status) == 0 && S_ISDIR(status.st_mode))
            return sbx_fail(
                err, "standard stream %zu is a folder, which would lead out of the sandbox", i);
    if (settings->landlock_abi >= SBX_LANDLOCK_LEAST_ABI)
        return true;
    sbx_fail(err, "sbx needs Landlock ABI %d, and this kernel offers %d", SBX_LANDLOCK_LEAST_ABI,
             settings->landlock_abi);
    return sbx_advise(err, "linux.landlock",
                      "Use Linux 5.19 or later, with landlock in its lsm= list.");
}

static struct sbx_launch_settings settings_for(const struct sbx_run_request *request)
{
    struct sbx_launch_settings settings = {.landlock_abi = sbx_landlock_abi(),
                                           .is_root = geteuid() == 0};
    for (size_t i = 0; i < SBX_COUNT(settings.streams); i++)
        settings.streams[i] = (int)request->streams[i];
    pthread_sigmask(SIG_SETMASK, NULL, &settings.signal_mask);
    getrlimit(RLIMIT_NOFILE, &settings.open_files);
    if (request->most_open_files)
        settings.open_files.rlim_cur = request->most_open_files;
    return settings;
}

static const char *terminal_among(struct sbx_arena *arena,
                                  const struct sbx_launch_settings *settings)
{
    char *name = sbx_alloc(arena, LONGEST_TERMINAL_NAME, 1);
    for (size_t i = 0; i < SBX_COUNT(settings->streams); i++)
        if (ttyname_r(settings->streams[i], name, LONGEST_TERMINAL_NAME) == 0)
            return name;
    return NULL;
}

static void make_plan(struct sbx_run *run, const struct sbx_reservation *reserved,
                      struct sbx_groundwork_result laid, struct sbx_launch *launch)
{
    struct sbx_arena *arena = &run->arena;
    struct sbx_plan_inputs inputs = {
        &reserved->policy,          reserved->env,
        launch->command.items[0],   terminal_among(arena, &launch->settings),
        run->supervisor.has_broker, laid.temp_store,
        reserved->full_roots,       laid.host_mounts};
    launch->plan = sbx_plan_make(arena, inputs);
    /* Whoever can open it can lock it, and so stall other runs. */
    if (launch->ties.path)
        sbx_plan_mask(arena, &launch->plan, launch->ties.path);
    if (laid.temp_stores_in_reach)
        sbx_plan_mask(arena, &launch->plan, laid.temp_stores_in_reach);
    for (size_t i = 0; i < launch->plan.mounts.count; i++)
        if (launch->plan.mounts.items[i].kind == SBX_MOUNT_DEAD)
            sbx_warn(run->supervisor.events,
                     sbx_format(arena,
                                "%s is a dead mount, and looks empty and read-only to the command",
                                launch->plan.mounts.items[i].path));
}

static bool describe(struct sbx_run *run, const struct sbx_run_request *request,
                     struct sbx_launch *launch, struct sbx_error *err)
{
    struct sbx_arena *arena = &run->arena;
    bool has_broker = run->supervisor.has_broker;
    struct sbx_reservation *reserved = sbx_alloc(arena, 1, sizeof *reserved);
    struct sbx_filter_terms terms = {launch->settings.landlock_abi, has_broker,
                                     launch->quota.of_processes || launch->quota.of_memory};
    struct sbx_groundwork_result laid;
    struct sbx_groundwork *groundwork = request->groundwork;
    if (!groundwork && !(groundwork = sbx_groundwork_start(arena, NULL, err)))
        return false;
    sbx_groundwork_go_on(arena, groundwork, request->policy, terms);
    if (request->begin)
        launch->record = request->begin(request->events.context, has_broker);
    if (request->ties)
        launch->ties = *request->ties;
    if (!sbx_reserve(arena, request, has_broker, reserved, err) ||
        !sbx_namespaces_choose(arena, reserved->policy.network, &launch->namespaces, err) ||
        !sbx_groundwork_finish(groundwork, &laid, err))
        return false;
    launch->refusals = laid.filter;
    make_plan(run, reserved, laid, launch);
    launch->workspace = reserved->policy.workspace;
    launch->env = reserved->env;
    sbx_environment_merge(arena, &launch->env, own_variables(arena, &launch->plan, reserved->env));
    sbx_gateway_variables(arena, &launch->plan, reserved->env, &launch->env);
    return true;
}

static bool start_init(struct sbx_run *run, struct sbx_launch *launch, struct sbx_error *err)
{
    struct sbx_arena *arena = &run->arena;
    struct sbx_init *init = &run->supervisor.init;
    if (!sbx_gateway_prepare(arena, launch, &run->gateway, err))
        return false;
    bool has_init = sbx_init_start(arena, launch, init, err), is_ready;
    if (launch->network.hatch >= 0)
        close(launch->network.hatch);
    if (!has_init || !sbx_landlock_grant_reads(arena, launch, err) ||
        !sbx_gateway_open(arena, launch, &run->gateway, &is_ready, err))
        return false;
    /* If init has failed already, its report says why. */
    if (is_ready)
        sbx_channel_send(init->channel, &(unsigned char){SBX_ORDER_START}, 1);
    else
        shutdown(init->channel, SHUT_WR);
    return true;
}

static bool start(struct sbx_run *run, const struct sbx_run_request *request, struct sbx_error *err)
{
    struct sbx_arena *arena = &run->arena;
    struct sbx_supervisor *supervisor = &run->supervisor;
    struct sbx_launch launch = {.settings = settings_for(request), .command = request->command};
    launch.bell = supervisor->bell = sbx_fd_keep(arena, eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
    if (supervisor->bell < 0)
        return sbx_fail_native(err, errno, "cannot wait for signals");
    if (!check_machine(&launch.settings, err) || !sbx_landlock_create(arena, &launch.settings, err))
        return false;
    if (!sbx_quota_make(arena, request->policy->limits, &launch.quota, err))
        return false;
    run->quota = launch.quota;
    run->observes_reads = launch.observes_reads = request->observes_reads;
    supervisor->has_broker = !sbx_broker_obstacle(arena);
    if (supervisor->has_broker) {
        if (!(run->denials = launch.denials = sbx_denial_table_make(arena, err)))
            return false;
        supervisor->lookout =
            (struct sbx_lookout){sbx_denial_table_board(run->denials), request->policy};
    }
    return describe(run, request, &launch, err) && start_init(run, &launch, err);
}

static void note_lost_race(struct sbx_error *err)
{
    bool has_changed =
        err->code == ENOENT || err->code == ENOTDIR || err->code == ELOOP || err->code == ESTALE;
    if (err->kind == SBX_ERROR_OTHER && has_changed)
        err->kind = SBX_ERROR_LOST_RACE;
}

struct sbx_run *sbx_run_start(const struct sbx_run_request *request, struct sbx_error *err)
{
    struct sbx_arena arena = {0};
    struct sbx_run *run = sbx_alloc(&arena, 1, sizeof *run);
    run->arena = arena;
    run->supervisor.events = request->events;
    run->supervisor.start_ms = sbx_monotonic_ms();
    run->supervisor.timeout_ms = request->timeout_ms;
    if (start(run, request, err))
        return run;
    note_lost_race(err);
    sbx_run_close(run);
    return NULL;
}

bool sbx_run_wait(struct sbx_run *run, struct sbx_run_result *result, struct sbx_error *err)
{
    *result = (struct sbx_run_result){0};
    run->has_ended = sbx_supervise(&run->supervisor, result, err);
    if (run->has_ended) {
        sbx_quota_report(&run->arena, &run->quota, run->supervisor.events);
        return true;
    }
    if (!result->started)
        note_lost_race(err);
    return false;
}

struct sbx_denials sbx_run_denials(struct sbx_arena *arena, const struct sbx_run *run)
{
    struct sbx_denials denials = {0};
    if (run->gateway.proxy)
        sbx_denials_add_proxys(arena, &denials, sbx_proxy_refusals(arena, run->gateway.proxy));
    /* Without a broker, what goes round the proxy is refused unseen. */
    if (!run->denials)
        return denials;
    for (enum sbx_denial_kind kind = 0; kind < SBX_DENIAL_KINDS; kind++)
        denials.is_observed[kind] = kind != SBX_DENIED_READ || run->observes_reads;
    sbx_denial_table_read(arena, run->denials, &denials);
    return denials;
}

void sbx_run_signal(struct sbx_run *run, int number)
{
    sbx_supervisor_signal(&run->supervisor, number);
}

void sbx_run_close(struct sbx_run *run)
{
    struct sbx_arena arena = run->arena;
    struct sbx_init init = run->supervisor.init;
    sbx_lookout_dismiss(&run->supervisor.lookout);
    /* The kernel takes a while over init's namespaces, which is time to tidy up in. */
    if (run->has_ended)
        sbx_arena_free(&arena);
    sbx_init_end(&init);
    sbx_arena_free(&arena);
}
