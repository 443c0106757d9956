#include "verify/linux/keeper.h"

#include "base/linux/orphans.h"
#include "verify/linux/decoys.h"
#include "verify/linux/network.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    CANNOT_START = 127
};

static _Noreturn void give_up(const char *what)
{
    dprintf(STDERR_FILENO, "%s: %s\n", what, strerror(errno));
    _exit(CANNOT_START);
}

/* A probe must reach neither the user's terminal nor the harness's process group. */
static void leave_user_session(const struct sbx_process_request *request)
{
    for (size_t i = 0; i < request->decoy_count; i++) {
        if (!request->decoys[i].is_group)
            continue;
        int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC);
        if ((terminal >= 0 && ioctl(terminal, TIOCNOTTY) != 0) ||
            setpgid(0, (pid_t)request->decoys[i].handle) != 0)
            give_up("joining the decoy's group");
        return;
    }
    if (setsid() < 0)
        give_up("setsid");
}

static void pass_on_decoys(const struct sbx_process_request *request)
{
    for (size_t i = 0; i < request->decoy_count; i++) {
        const struct sbx_decoy *decoy = &request->decoys[i];
        if (decoy->is_inherited && fcntl((int)decoy->handle, F_SETFD, 0) != 0)
            give_up("fcntl");
        if (decoy->is_terminal && ioctl((int)decoy->handle, TIOCSCTTY, 0) != 0)
            give_up("TIOCSCTTY");
        if (decoy->is_network && !sbx_network_join((int)decoy->handle))
            give_up("joining the decoy network");
        if (decoy->mount_of && !sbx_mount_privately(decoy->mount_of, decoy->address))
            give_up("mount");
    }
}

static _Noreturn void become_launcher(const struct sbx_process_request *request,
                                      const int streams[3])
{
    sigset_t none;
    sigemptyset(&none);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigprocmask(SIG_SETMASK, &none, NULL);
    for (int i = 0; i < 3; i++)
        if (dup2(streams[i], i) < 0)
            give_up("dup2");
    leave_user_session(request);
    close_range(3, ~0U, CLOSE_RANGE_CLOEXEC);
    pass_on_decoys(request);
    if (chdir(request->folder) != 0)
        give_up(request->folder);
    execve(request->argv.items[0], (char *const *)request->argv.items,
           (char *const *)request->env.items);
    give_up(request->argv.items[0]);
}

void sbx_close_others(int kept)
{
    if (kept > 3)
        close_range(3, (unsigned)kept - 1, 0);
    close_range(kept < 3 ? 3 : (unsigned)kept + 1, ~0U, 0);
}

static _Noreturn void end_all(void)
{
    sbx_orphans_end();
    _exit(0);
}

/* Exits when there is no child left. */
static void reap(pid_t *launcher, int channel)
{
    int status;
    pid_t ended;
    while ((ended = waitpid(-1, &status, WNOHANG | __WALL)) > 0) {
        if (ended != *launcher)
            continue;
        uint32_t code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
        send(channel, &code, sizeof code, MSG_NOSIGNAL);
        *launcher = 0;
    }
    if (ended < 0)
        _exit(0);
}

void sbx_keeper_main(const struct sbx_process_request *request, const int streams[3], int channel)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    signal(SIGCHLD, SIG_DFL);
    if (setpgid(0, 0) != 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) != 0)
        _exit(1);
    pid_t launcher = fork();
    if (launcher == 0)
        become_launcher(request, streams);
    sbx_close_others(channel);

    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    struct pollfd events[] = {{channel, POLLIN, 0}, {signalfd(-1, &child, 0), POLLIN, 0}};
    for (;;) {
        struct signalfd_siginfo info;
        char order;
        reap(&launcher, channel);
        if (events[1].fd < 0 || poll(events, 2, -1) < 0 ||
            (events[1].revents && read(events[1].fd, &info, sizeof info) < 0) ||
            (events[0].revents && read(channel, &order, 1) != 1))
            end_all();
        if (events[0].revents && launcher > 0)
            kill(launcher, SIGKILL);
    }
}
