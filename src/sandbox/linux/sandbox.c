/* sbx -- init -- the command */
#include "sandbox/sandbox.h"

#include "base/environment.h"
#include "base/file.h"
#include "base/linux/fd.h"
#include "base/system.h"
#include "sandbox/linux/channel.h"
#include "sandbox/linux/confine.h"
#include "sandbox/linux/placeholders.h"
#include "sandbox/linux/supervise.h"
#include "sandbox/linux/support.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static struct sbx_strings own_variables(struct sbx_arena *arena, const struct sbx_policy *policy,
                                        const char *temp)
{
    struct sbx_strings env = {0};
    const char *told = sbx_env_get(arena, "PWD");
    struct stat named, real;
    sbx_environment_set(arena, &env, "TMPDIR", temp);
    if (sbx_env_get(arena, "TMP"))
        sbx_environment_set(arena, &env, "TMP", temp);
    if (sbx_env_get(arena, "TEMP"))
        sbx_environment_set(arena, &env, "TEMP", temp);
    if (told && (stat(told, &named) != 0 || stat(policy->workspace, &real) != 0 ||
                 named.st_ino != real.st_ino || named.st_dev != real.st_dev))
        sbx_environment_set(arena, &env, "PWD", policy->workspace);
    return env;
}

bool sbx_sandbox_preview(struct sbx_arena *arena, const struct sbx_policy *policy,
                         struct sbx_strings *env, struct sbx_error *err)
{
    (void)err;
    *env = own_variables(arena, policy, sbx_linux_plan(arena, policy, NULL).temp);
    return true;
}

static bool check_machine(int landlock_abi, struct sbx_error *err)
{
    struct stat status;
    if (sbx_is_inside_sandbox()) {
        sbx_fail(err, "this is already inside sbx, and a sandbox cannot make another");
        return sbx_advise(err, "linux.nested", "Run the command directly: it is confined already.");
    }
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fstat(fd, &status) == 0 && S_ISDIR(status.st_mode))
            return sbx_fail(
                err, "standard stream %d is a folder, which would lead out of the sandbox", fd);
    if (landlock_abi >= SBX_LANDLOCK_LEAST_ABI)
        return true;
    sbx_fail(err, "sbx needs Landlock ABI %d, and this kernel offers %d", SBX_LANDLOCK_LEAST_ABI,
             landlock_abi);
    return sbx_advise(err, "linux.landlock",
                      "Use Linux 5.19 or later, with landlock in its lsm= list.");
}

/* An account without a home of its own, such as nobody, gets a cache that lasts one run. */
static void make_cache(struct sbx_arena *arena, struct sbx_policy *policy,
                       void (*warn)(const char *message))
{
    struct sbx_error why;
    if (!policy->cache || sbx_folder_make(policy->cache, &why))
        return;
    warn(sbx_format(arena, "caches will last this run only: %s", why.message));
    struct sbx_strings env = {0};
    for (size_t i = 0; i < policy->env.count; i++)
        sbx_strings_add(arena, &env,
                        sbx_replace(arena, policy->env.items[i], policy->cache, "/tmp/.cache"));
    policy->env = env;
    policy->cache = NULL;
}

/* A shell inside can take the terminal, but cannot name the group to give it back to. */
static void reclaim_terminal(int terminal)
{
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTTOU);
    pid_t foreground = tcgetpgrp(terminal);
    if (foreground > 0 && kill(-foreground, 0) != 0 && errno == ESRCH &&
        sigprocmask(SIG_BLOCK, &stop, NULL) == 0)
        tcsetpgrp(terminal, getpgrp());
}

static void prepare_process(struct sbx_launch_settings *settings)
{
    /* Init inherits the mask, and so outlives a Ctrl+C that the command handles. */
    sigset_t forwarded = sbx_forwarded_signals();
    sigprocmask(SIG_BLOCK, &forwarded, &settings->signal_mask);
    signal(SIGCHLD, SIG_DFL);
    /* Each root and placeholder takes descriptors. */
    getrlimit(RLIMIT_NOFILE, &settings->open_files);
    rlim_t most = settings->open_files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){most, most});
}

static bool describe(struct sbx_arena *arena, const struct sbx_policy *policy,
                     void (*warn)(const char *message), struct sbx_launch *launch,
                     struct sbx_error *err)
{
    launch->plan = sbx_linux_plan(arena, policy, launch->command.items[0]);
    for (size_t i = 0; i < launch->plan.mounts.count; i++)
        if (launch->plan.mounts.items[i].kind == SBX_MOUNT_DEAD)
            warn(sbx_format(arena,
                            "%s is a dead mount, and looks empty and read-only to the command",
                            launch->plan.mounts.items[i].path));
    launch->workspace = policy->workspace;
    launch->env = sbx_policy_environment(arena, policy);
    sbx_environment_merge(arena, &launch->env, own_variables(arena, policy, launch->plan.temp));
    return sbx_namespaces_choose(arena, policy->network, &launch->namespaces, err);
}

static bool run_init(struct sbx_arena *arena, struct sbx_launch *launch, uint64_t timeout_ms,
                     struct sbx_run_result *result, struct sbx_error *err)
{
    struct sbx_init init;
    if (!sbx_init_start(arena, launch, &init, err))
        return false;
    bool succeeded = sbx_landlock_grant_reads(arena, launch, err) &&
                     sbx_filter_compile(arena, launch->settings.landlock_abi, &launch->filter, err);
    if (succeeded) {
        /* If init is gone already, its report says why. */
        sbx_channel_send_buffer(init.channel, launch->filter);
        succeeded = sbx_supervise(arena, &init, timeout_ms, result, err);
    }
    if (!succeeded)
        kill(init.pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(init.pid, NULL, 0));
    return succeeded;
}

static bool means_changed(uint32_t code)
{
    return code == ENOENT || code == ENOTDIR || code == ELOOP || code == ESTALE;
}

bool sbx_sandbox_run(struct sbx_arena *arena, const struct sbx_run_request *request,
                     struct sbx_run_result *result, struct sbx_error *err)
{
    *result = (struct sbx_run_result){.exit_code = SBX_EXIT_REFUSED};
    struct sbx_policy policy = *request->policy;
    struct sbx_launch launch = {
        .settings = {.landlock_abi = sbx_landlock_abi(), .is_root = geteuid() == 0},
        .command = request->command,
    };
    if (!check_machine(launch.settings.landlock_abi, err) ||
        !sbx_landlock_create(arena, &launch.settings, err))
        return false;
    prepare_process(&launch.settings);
    int terminal = sbx_fd_keep(arena, open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC));

    launch.record = request->begin(request->context);
    make_cache(arena, &policy, request->warn);
    struct sbx_placeholders held = sbx_placeholders_hold(arena, &policy, request->warn);
    bool succeeded =
        (!held.vanished || sbx_fail_native(err, ENOENT, "cannot protect %s", held.vanished)) &&
        describe(arena, &policy, request->warn, &launch, err) &&
        run_init(arena, &launch, request->timeout_ms, result, err);
    result->has_lost_race = !succeeded && !result->started &&
                            result->exit_code == SBX_EXIT_REFUSED && means_changed(err->code);
    sbx_placeholders_release(held);
    reclaim_terminal(terminal);
    return succeeded;
}

/* This backend forks its stages. */
int sbx_sandbox_internal(struct sbx_arena *arena, struct sbx_strings args)
{
    (void)arena;
    (void)args;
    return SBX_EXIT_REFUSED;
}
