#include "verify/process.h"

#include "base/linux/fd.h"
#include "verify/linux/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    READ_LIMIT = 2 << 20, /* more than a pipe can hold */
    KEEPER_FAILED = 127,
};

struct sbx_process_native {
    pid_t keeper;
    int channel;
    int input;
    int outputs[2]; /* negative after their end */
};

static void end_keeper(void *resource)
{
    const struct sbx_process_native *native = resource;
    shutdown(native->channel, SHUT_RDWR);
    while (waitpid(native->keeper, NULL, 0) < 0 && errno == EINTR)
        continue;
}

static bool make_pipe(struct sbx_arena *reader_arena, int *reader, struct sbx_arena *writer_arena,
                      int *writer)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    *reader = sbx_fd_keep(reader_arena, ends[0]);
    *writer = sbx_fd_keep(writer_arena, ends[1]);
    return true;
}

/* `theirs` gets the ends that only the keeper's side needs. The input's reading end stays open
 * here too, so that writing to it never raises SIGPIPE. */
static bool fork_keeper(struct sbx_arena *arena, struct sbx_arena *theirs,
                        const struct sbx_process_request *request,
                        struct sbx_process_native *native)
{
    int streams[3];
    int channel[2];
    if (!make_pipe(arena, &streams[0], arena, &native->input) ||
        !make_pipe(arena, &native->outputs[0], theirs, &streams[1]) ||
        !make_pipe(arena, &native->outputs[1], theirs, &streams[2]) ||
        fcntl(native->outputs[0], F_SETFL, O_NONBLOCK) != 0 ||
        fcntl(native->outputs[1], F_SETFL, O_NONBLOCK) != 0 ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, channel) != 0)
        return false;
    native->channel = sbx_fd_keep(arena, channel[0]);
    sbx_fd_keep(theirs, channel[1]);
    native->keeper = fork();
    if (native->keeper == 0)
        sbx_keeper_main(request, streams, channel[1]);
    return native->keeper > 0;
}

bool sbx_process_start(struct sbx_arena *arena, const struct sbx_process_request *request,
                       struct sbx_process *process, struct sbx_error *err)
{
    *process = (struct sbx_process){.native = sbx_alloc(arena, 1, sizeof *process->native)};
    sbx_buffer_add_text(arena, &process->out, "");
    sbx_buffer_add_text(arena, &process->errors, "");
    struct sbx_arena theirs = {0};
    bool started = fork_keeper(arena, &theirs, request, process->native);
    if (started)
        sbx_defer(arena, end_keeper, process->native);
    else
        sbx_fail_native(err, errno, "cannot start a process");
    sbx_arena_free(&theirs);
    return started;
}

static void drain(struct sbx_arena *arena, int *source, struct sbx_buffer *buffer)
{
    char chunk[16384];
    for (size_t total = 0; *source >= 0 && total + sizeof chunk <= READ_LIMIT;) {
        ssize_t size = read(*source, chunk, sizeof chunk);
        if (size == 0)
            *source = -1;
        if (size <= 0)
            return;
        sbx_buffer_add(arena, buffer, chunk, (size_t)size);
        total += (size_t)size;
    }
}

void sbx_process_poll(struct sbx_arena *arena, struct sbx_process *process, uint32_t wait_ms)
{
    struct sbx_process_native *native = process->native;
    struct pollfd events[] = {
        {process->ended ? -1 : native->channel, POLLIN, 0},
        {native->outputs[0], POLLIN, 0},
        {native->outputs[1], POLLIN, 0},
    };
    if (poll(events, SBX_COUNT(events), (int)wait_ms) <= 0)
        return;
    if (events[0].revents) {
        process->ended = true;
        if (recv(native->channel, &process->exit_code, sizeof process->exit_code, 0) <= 0)
            process->exit_code = KEEPER_FAILED;
    }
    drain(arena, &native->outputs[0], &process->out);
    drain(arena, &native->outputs[1], &process->errors);
}

void sbx_process_send(struct sbx_process *process, char byte)
{
    while (write(process->native->input, &byte, 1) < 0 && errno == EINTR)
        continue;
}

void sbx_process_kill(struct sbx_process *process)
{
    send(process->native->channel, "k", 1, MSG_NOSIGNAL);
}

bool sbx_process_all_end(struct sbx_process *process, uint32_t wait_ms)
{
    struct pollfd closed = {process->native->channel, POLLIN, 0};
    return poll(&closed, 1, (int)wait_ms) > 0;
}
