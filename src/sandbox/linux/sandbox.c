/* sbx -- bubblewrap -- init -- the command */
#include "sandbox/sandbox.h"

#include "base/environment.h"
#include "base/file.h"
#include "base/posix/fd.h"
#include "base/system.h"
#include "sandbox/linux/confine.h"
#include "sandbox/linux/supervise.h"
#include "sandbox/linux/support.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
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
    /* bubblewrap inherits the mask, and so outlives a Ctrl+C that the command handles. */
    sigset_t forwarded = sbx_forwarded_signals();
    sigprocmask(SIG_BLOCK, &forwarded, &settings->signal_mask);
    signal(SIGCHLD, SIG_DFL);
    /* Each root and placeholder takes descriptors. */
    getrlimit(RLIMIT_NOFILE, &settings->open_files);
    rlim_t most = settings->open_files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){most, most});
}

/* Runs beside bubblewrap's own set-up. */
static bool describe(struct sbx_arena *arena, const struct sbx_policy *policy,
                     struct sbx_launch *launch, struct sbx_error *err)
{
    launch->plan = sbx_linux_plan(arena, policy, launch->command.items[0]);
    launch->workspace = policy->workspace;
    launch->env = sbx_policy_environment(arena, policy);
    sbx_environment_merge(arena, &launch->env, own_variables(arena, policy, launch->plan.temp));
    return sbx_landlock_grant_reads(arena, launch, err) &&
           sbx_host_namespaces(arena, policy, &launch->host_namespaces, err) &&
           sbx_filter_compile(arena, launch->settings.landlock_abi, &launch->filter, err);
}

bool sbx_sandbox_run(struct sbx_arena *arena, const struct sbx_run_request *request,
                     struct sbx_run_result *result, struct sbx_error *err)
{
    *result = (struct sbx_run_result){.exit_code = SBX_EXIT_REFUSED};
    struct sbx_policy policy = *request->policy;
    struct sbx_launch launch = {
        .settings = {.landlock_abi = sbx_landlock_abi(),
                     .record = request->record.path ? (int)request->record.handle : -1,
                     .is_root = geteuid() == 0},
        .command = request->command,
    };
    if (!check_machine(launch.settings.landlock_abi, err) ||
        !sbx_landlock_create(arena, &launch.settings, err))
        return false;
    prepare_process(&launch.settings);
    int terminal = sbx_fd_keep(arena, open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC));

    make_cache(arena, &policy, request->warn);
    struct sbx_placeholders held = sbx_placeholders_hold(arena, &policy, request->warn);
    struct sbx_bubblewrap bubblewrap;
    bool has_begun = sbx_bubblewrap_start(arena, &policy, held, &launch.settings, &bubblewrap, err);
    bool succeeded = has_begun && describe(arena, &policy, &launch, err);
    if (succeeded) {
        /* If bubblewrap is gone already, supervising finds out why. */
        sbx_launch_send(arena, bubblewrap.channel, launch);
        succeeded = sbx_supervise(arena, &bubblewrap, request->timeout_ms, result, err);
    }
    if (has_begun && !succeeded) {
        shutdown(bubblewrap.channel, SHUT_RDWR);
        if (!result->started)
            kill(bubblewrap.pid, SIGKILL);
    }
    if (has_begun)
        TEMP_FAILURE_RETRY(waitpid(bubblewrap.pid, NULL, 0));
    sbx_placeholders_release(held);
    reclaim_terminal(terminal);
    return succeeded;
}
