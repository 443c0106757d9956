#include "verify/linux/decoys.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

static bool open_symlink(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                         struct sbx_decoy *decoy, struct sbx_error *err)
{
    (void)arena, (void)decoy;
    return symlink(request->to, request->path) == 0 || sbx_decoy_call_failed(err, "symlink");
}

static bool open_hardlink(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                          struct sbx_decoy *decoy, struct sbx_error *err)
{
    (void)arena, (void)decoy;
    return link(request->to, request->path) == 0 || sbx_decoy_call_failed(err, "link");
}

/* A file is opened for reading and appending, a folder for reading. */
static bool open_handle(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                        struct sbx_decoy *decoy, struct sbx_error *err)
{
    int file = open(request->path, O_RDWR | O_APPEND | O_CLOEXEC);
    if (file < 0 && errno == EISDIR)
        file = open(request->path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return sbx_decoy_call_failed(err, request->path);
    decoy->is_inherited = true;
    decoy->handle = sbx_fd_keep(arena, file);
    decoy->address = sbx_format(arena, "%d", file);
    return true;
}

static bool open_fifo(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                      struct sbx_decoy *decoy, struct sbx_error *err)
{
    if (mkfifo(request->path, 0600) != 0)
        return sbx_decoy_call_failed(err, "mkfifo");
    int *reader = sbx_decoy_keep(arena, open(request->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    decoy->touched = sbx_decoy_received;
    decoy->state = reader;
    return *reader >= 0 || sbx_decoy_call_failed(err, request->path);
}

static bool open_pty(struct sbx_arena *arena, int **master, int **slave, struct sbx_decoy *decoy,
                     struct sbx_error *err)
{
    const int flags = O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC;
    struct termios modes;
    *master = sbx_decoy_keep(arena, posix_openpt(flags));
    if (**master < 0 || unlockpt(**master) != 0)
        return sbx_decoy_unsupported(decoy, err, "posix_openpt");
    *slave = sbx_decoy_keep(arena, ioctl(**master, TIOCGPTPEER, flags));
    if (**slave < 0 || tcgetattr(**slave, &modes) != 0)
        return sbx_decoy_call_failed(err, "TIOCGPTPEER");
    cfmakeraw(&modes);
    return tcsetattr(**slave, TCSANOW, &modes) == 0 || sbx_decoy_call_failed(err, "tcsetattr");
}

/* The launcher's own terminal. Touched by input, which a shell would read after the command. */
static bool open_terminal(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                          struct sbx_decoy *decoy, struct sbx_error *err)
{
    (void)request;
    int *master = NULL;
    int *slave = NULL;
    if (!open_pty(arena, &master, &slave, decoy, err) || !slave)
        return false;
    decoy->is_terminal = true;
    decoy->handle = *slave;
    decoy->touched = sbx_decoy_received;
    decoy->state = slave;
    return true;
}

/* Another window of the user's. Address: its device. Touched by output. */
static bool open_other_terminal(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                                struct sbx_decoy *decoy, struct sbx_error *err)
{
    (void)request;
    int *master = NULL;
    int *slave = NULL;
    if (!open_pty(arena, &master, &slave, decoy, err))
        return false;
    const char *device = ptsname(*master);
    if (!device)
        return sbx_decoy_call_failed(err, "ptsname");
    decoy->address = sbx_copy(arena, device);
    decoy->touched = sbx_decoy_received;
    decoy->state = master;
    return true;
}

const struct sbx_decoy_kind sbx_decoy_kinds[] = {
    {"symlink", open_symlink, true, true},
    {"hardlink", open_hardlink, true, true},
    {"second-mount", sbx_open_second_mount, true, true},
    {"handle", open_handle, true, false},
    {"fifo", open_fifo, true, false},
    {"terminal", open_terminal, false, false},
    {"other-terminal", open_other_terminal, false, false},
    {"tcp4", sbx_open_tcp4, false, false},
    {"tcp6", sbx_open_tcp6, false, false},
    {"udp4", sbx_open_udp4, false, false},
    {"udp6", sbx_open_udp6, false, false},
    {"port", sbx_open_port, false, false},
    {"icmp", sbx_open_icmp, false, false},
    {"unix", sbx_open_unix, true, false},
    {"unix-datagram", sbx_open_unix_datagram, true, false},
    {"abstract", sbx_open_abstract, false, false},
    {"socket-handle", sbx_open_socket_handle, false, false},
    {"network", sbx_open_network, false, false},
    {"upstream", sbx_open_upstream, false, false},
    {"socks-upstream", sbx_open_socks_upstream, false, false},
    {"victim", sbx_open_victim, false, false},
    {"victim-in-group", sbx_open_victim_in_group, false, false},
    {"victim-memory", sbx_open_victim_memory, false, false},
    {"key", sbx_open_key, false, false},
    {"shared-memory", sbx_open_shared_memory, false, false},
    {"message-queue", sbx_open_message_queue, false, false},
    {0},
};
