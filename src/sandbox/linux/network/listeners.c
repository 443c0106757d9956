#include "sandbox/linux/network/listeners.h"

#include "proxy/socket_address.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define USUAL_PROXY_PORT 61080
#define LAST_MESSAGE 0xFF

union rights {
    struct cmsghdr header;
    char room[CMSG_SPACE(sizeof(int))];
};

uint16_t sbx_proxy_port(const struct sbx_openings *openings)
{
    uint16_t port = USUAL_PROXY_PORT;
    while (sbx_port_rules_find(openings->ports, port) ||
           sbx_port_rules_find(openings->published, port))
        port++;
    return sbx_host_rules_allow_any(openings->hosts) ? port : 0;
}

static int new_socket(bool is_v4)
{
    return socket(is_v4 ? AF_INET : AF_INET6, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

int sbx_listen_on_loopback(bool is_v4, uint16_t port)
{
    union sbx_socket_address where;
    socklen_t size = (socklen_t)sbx_socket_address_make(sbx_loopback(is_v4), port, &where);
    int fd = new_socket(is_v4);
    if (fd < 0 || (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
                   bind(fd, &where.any, size) == 0 && listen(fd, SOMAXCONN) == 0))
        return fd;
    int code = errno;
    close(fd);
    errno = code;
    return -1;
}

bool sbx_lacks_ipv6(int code)
{
    return code == EAFNOSUPPORT || code == EADDRNOTAVAIL;
}

/* Closes `fd`, which may be -1. */
static bool hand_over(int hatch, uint8_t label, int fd)
{
    union rights rights = {{CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS}};
    struct msghdr message = {.msg_iov = &(struct iovec){&label, 1}, .msg_iovlen = 1};
    if (fd >= 0) {
        memcpy(CMSG_DATA(&rights.header), &fd, sizeof fd);
        message.msg_control = &rights;
        message.msg_controllen = sizeof rights;
    }
    bool is_sent = TEMP_FAILURE_RETRY(sendmsg(hatch, &message, MSG_NOSIGNAL)) == 1;
    if (fd >= 0)
        close(fd);
    return is_sent;
}

/* -1 if the message has no descriptor. *label stays as it is if none comes. */
static int take_over(int hatch, uint8_t *label)
{
    union rights rights;
    struct msghdr message = {.msg_iov = &(struct iovec){label, 1},
                             .msg_iovlen = 1,
                             .msg_control = &rights,
                             .msg_controllen = sizeof rights};
    int fd = -1;
    if (TEMP_FAILURE_RETRY(recvmsg(hatch, &message, MSG_CMSG_CLOEXEC)) == 1 &&
        message.msg_controllen >= CMSG_LEN(sizeof fd))
        memcpy(&fd, CMSG_DATA(&rights.header), sizeof fd);
    errno = message.msg_flags & MSG_CTRUNC ? EMFILE : 0;
    return fd;
}

static bool send_listener(int hatch, enum sbx_door_kind kind, bool is_v4, uint16_t port)
{
    int fd = sbx_listen_on_loopback(is_v4, port);
    return fd < 0 ? !is_v4 && sbx_lacks_ipv6(errno) : hand_over(hatch, (uint8_t)kind, fd);
}

bool sbx_listeners_send(int hatch, const struct sbx_openings *openings)
{
    uint16_t proxy_port = sbx_proxy_port(openings);
    bool are_sent = !proxy_port || send_listener(hatch, SBX_DOOR_PROXY, true, proxy_port);
    for (size_t i = 0; are_sent && i < openings->ports.count; i++)
        are_sent = send_listener(hatch, SBX_DOOR_OUTWARD, true, openings->ports.items[i].port) &&
                   send_listener(hatch, SBX_DOOR_OUTWARD, false, openings->ports.items[i].port);
    return are_sent && hand_over(hatch, LAST_MESSAGE, -1);
}

bool sbx_listener_receive(int hatch, enum sbx_door_kind *kind, int *listener, bool *is_complete)
{
    uint8_t label = 0;
    *listener = take_over(hatch, &label);
    *kind = label == SBX_DOOR_PROXY ? SBX_DOOR_PROXY : SBX_DOOR_OUTWARD;
    *is_complete = label == LAST_MESSAGE;
    return *listener >= 0;
}

int sbx_inner_socket_ask(int hatch, bool is_v4)
{
    uint8_t label;
    return hand_over(hatch, is_v4, -1) ? take_over(hatch, &label) : -1;
}

bool sbx_inner_socket_give(int hatch)
{
    uint8_t is_v4 = LAST_MESSAGE;
    take_over(hatch, &is_v4);
    return is_v4 != LAST_MESSAGE && hand_over(hatch, 0, new_socket(is_v4));
}
