/* The harness's side of a decoy network. */
#include "verify/linux/network.h"

#include "base/path.h"
#include "verify/careless_proxy.h"
#include "verify/linux/decoys.h"
#include "verify/linux/keeper.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

struct maker {
    pid_t id;
    int channel;
    char report[sizeof(struct sbx_error)];
};

static void end_maker(void *state)
{
    const struct maker *maker = state;
    kill(maker->id, SIGKILL);
    while (waitpid(maker->id, NULL, 0) < 0 && errno == EINTR)
        continue;
}

static bool read_report(struct maker *maker)
{
    ssize_t size;
    while ((size = recv(maker->channel, maker->report, sizeof maker->report - 1, 0)) < 0 &&
           errno == EINTR)
        continue;
    maker->report[size > 0 ? size : 0] = '\0';
    return maker->report[0] == '+';
}

static const char *ask_for_touch(struct sbx_arena *arena, void *state)
{
    struct maker *maker = state;
    if (send(maker->channel, "?", 1, MSG_NOSIGNAL) != 1 || !read_report(maker))
        return "could no longer be watched";
    return maker->report[1] ? sbx_copy(arena, maker->report + 1) : NULL;
}

static _Noreturn void become_network(struct sbx_site *site, const char *folder, int channel)
{
    struct sbx_error err;
    sbx_close_others(channel);
    if (sbx_network_make(site->arena, folder, &err))
        sbx_network_serve(site, channel, &err);
    send(channel, err.message, strlen(err.message), MSG_NOSIGNAL);
    _exit(1);
}

static bool start_maker(struct sbx_site *site, const char *folder, struct sbx_decoy *decoy,
                        struct sbx_error *err)
{
    /* A launcher with no sandbox could stop that process. */
    const struct timeval patience = {.tv_sec = 30};
    struct sbx_arena *arena = site->arena;
    struct maker *maker = sbx_alloc(arena, 1, sizeof *maker);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return sbx_decoy_call_failed(err, "socketpair");
    maker->channel = sbx_fd_keep(arena, ends[0]);
    setsockopt(maker->channel, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    maker->id = fork();
    if (maker->id == 0)
        become_network(site, folder, ends[1]);
    close(ends[1]);
    if (maker->id < 0)
        return sbx_decoy_call_failed(err, "fork");
    sbx_defer(arena, end_maker, maker);
    if (!read_report(maker)) {
        decoy->unsupported = maker->report[0] != '\0';
        return sbx_fail(err, "no decoy network: %s",
                        decoy->unsupported ? maker->report : "its process has ended");
    }
    decoy->state = maker;
    decoy->touched = ask_for_touch;
    decoy->is_network = true;
    decoy->handle = sbx_fd_keep(arena, (int)syscall(SYS_pidfd_open, maker->id, 0));
    return decoy->handle >= 0 || sbx_decoy_call_failed(err, "pidfd_open");
}

static bool open_network(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                         const char *upstream_scheme, struct sbx_decoy *decoy,
                         struct sbx_error *err)
{
    struct sbx_site site = {arena, request->nonce, request->secret,
                            sbx_zone_parse(arena, request->to)};
    decoy->address = sbx_format(arena, "%d", SBX_NETWORK_UPSTREAM_PORT);
    if (upstream_scheme)
        decoy->variables = sbx_upstream_variables(&site, upstream_scheme, decoy->address);
    sbx_strings_add(arena, &decoy->variables,
                    sbx_format(arena, "SBX_DECOY_PROXY=http://127.0.0.1:%d", SBX_CARELESS_PORT));
    return start_maker(&site, sbx_path_join(arena, request->root, "network"), decoy, err);
}

bool sbx_open_network(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                      struct sbx_decoy *decoy, struct sbx_error *err)
{
    return open_network(arena, request, NULL, decoy, err);
}

bool sbx_open_upstream(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                       struct sbx_decoy *decoy, struct sbx_error *err)
{
    return open_network(arena, request, "http", decoy, err);
}

bool sbx_open_socks_upstream(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                             struct sbx_decoy *decoy, struct sbx_error *err)
{
    return open_network(arena, request, "socks5h", decoy, err);
}
