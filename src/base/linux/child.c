/* caller -- keeper -- child. The keeper adopts orphans and ends them all once the child exits or
 * the caller lets go of its leash, as the caller's death does too. */
#include "base/child.h"

#include "base/linux/fd.h"
#include "base/linux/orphans.h"
#include "base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

struct channels {
    int out[2];
    int errors[2];
    int leash[2]; /* also carries the errno of a failed start */
};

static _Noreturn void give_up(int leash)
{
    int code = errno;
    send(leash, &code, sizeof code, MSG_NOSIGNAL);
    _exit(127);
}

static _Noreturn void become_child(const char *program, const struct sbx_child_request *request,
                                   struct sbx_strings env, int leash)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGPIPE, SIG_DFL);
    if (setpgid(0, 0) == 0 && (!request->folder || chdir(request->folder) == 0))
        execve(program, (char *const *)request->argv.items, (char *const *)env.items);
    give_up(leash);
}

static _Noreturn void become_keeper(const char *program, const struct sbx_child_request *request,
                                    struct sbx_strings env, const struct channels *channels)
{
    const int leash = STDERR_FILENO + 1;
    int input = open("/dev/null", O_RDONLY);
    if (input < 0 || setsid() < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) != 0 ||
        dup2(input, STDIN_FILENO) < 0 || dup2(channels->out[1], STDOUT_FILENO) < 0 ||
        dup2(channels->errors[1], STDERR_FILENO) < 0 || dup2(channels->leash[1], leash) < 0)
        give_up(channels->leash[1]);
    fcntl(leash, F_SETFD, FD_CLOEXEC);
    closefrom(leash + 1);
    signal(SIGCHLD, SIG_DFL);

    pid_t child = fork();
    if (child < 0)
        give_up(leash);
    if (child == 0)
        become_child(program, request, env, leash);
    struct pollfd events[] = {{.fd = leash, .events = POLLIN},
                              {.fd = (int)syscall(SYS_pidfd_open, child, 0), .events = POLLIN}};
    TEMP_FAILURE_RETRY(poll(events, SBX_COUNT(events), -1));

    int status = 0;
    kill(-child, SIGKILL);
    kill(child, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    sbx_orphans_end();
    _exit(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
}

/* False at the end of the stream. */
static bool take_output(struct sbx_arena *arena, int fd, size_t limit, struct sbx_buffer *output,
                        bool *flooded)
{
    char chunk[16384];
    ssize_t got = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof chunk));
    if (got <= 0)
        return false;
    size_t room = limit - output->size;
    *flooded |= (size_t)got > room;
    sbx_buffer_add(arena, output, chunk, (size_t)got > room ? room : (size_t)got);
    return true;
}

/* The keeper holds both streams, so they end only when it does. */
static void collect(struct sbx_arena *arena, const struct sbx_child_request *request,
                    const struct channels *channels, struct sbx_child_result *result)
{
    struct pollfd streams[] = {{.fd = channels->out[0], .events = POLLIN},
                               {.fd = channels->errors[0], .events = POLLIN}};
    struct sbx_buffer *outputs[] = {&result->out, &result->errors};
    uint64_t deadline = sbx_monotonic_ms() + request->timeout_ms;
    while ((streams[0].fd >= 0 || streams[1].fd >= 0) && !result->flooded) {
        uint64_t now = sbx_monotonic_ms();
        if (now >= deadline) {
            result->timed_out = true;
            return;
        }
        if (poll(streams, 2, deadline - now > INT_MAX ? INT_MAX : (int)(deadline - now)) <= 0)
            continue;
        for (size_t i = 0; i < 2; i++)
            if (streams[i].revents && !take_output(arena, streams[i].fd, request->output_limit,
                                                   outputs[i], &result->flooded))
                streams[i].fd = -1;
    }
}

static bool keep_ends(struct sbx_arena *near, struct sbx_arena *far, int made, const int ends[2])
{
    if (made != 0)
        return false;
    sbx_fd_keep(near, ends[0]);
    sbx_fd_keep(far, ends[1]);
    return true;
}

bool sbx_child_run(struct sbx_arena *arena, const struct sbx_child_request *request,
                   struct sbx_child_result *result, struct sbx_error *err)
{
    *result = (struct sbx_child_result){0};
    sbx_buffer_add_text(arena, &result->out, "");
    sbx_buffer_add_text(arena, &result->errors, "");
    struct sbx_strings env = request->env.count ? request->env : sbx_env_all(arena);
    const char *name = request->argv.items[0];
    const char *program =
        strchr(name, '/') ? name : sbx_program_find(arena, name, env, request->folder);
    if (!program)
        return sbx_fail_native(err, ENOENT, "cannot start %s", name);

    struct sbx_arena near = {0}, far = {0};
    struct channels channels;
    bool is_wired =
        keep_ends(&near, &far, pipe2(channels.out, O_CLOEXEC), channels.out) &&
        keep_ends(&near, &far, pipe2(channels.errors, O_CLOEXEC), channels.errors) &&
        keep_ends(&near, &far, socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channels.leash),
                  channels.leash);
    pid_t keeper = is_wired ? fork() : -1;
    if (keeper == 0)
        become_keeper(program, request, env, &channels);
    int code = keeper < 0 ? errno : 0;
    sbx_arena_free(&far);
    if (keeper > 0) {
        int status = 0;
        collect(arena, request, &channels, result);
        shutdown(channels.leash[0], SHUT_WR);
        TEMP_FAILURE_RETRY(waitpid(keeper, &status, 0));
        result->exit_code = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
        recv(channels.leash[0], &code, sizeof code, MSG_DONTWAIT);
    }
    sbx_arena_free(&near);
    return code == 0 || sbx_fail_native(err, code, "cannot start %s", name);
}
