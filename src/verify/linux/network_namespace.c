#include "verify/linux/network.h"

#include "base/file.h"
#include "base/path.h"
#include "verify/linux/decoys.h"

#include <arpa/inet.h>
#include <errno.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <sched.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

enum {
    LOOPBACK_INDEX = 1
};

/* A local route makes a range answer here though no interface has it, so that a proxy takes it for
 * other hosts. A whole address becomes the host's own. */
static const struct range {
    const char *address;
    uint8_t bits;
} ranges[] = {
    {"203.0.113.1", 32}, {"2001:db8:0:1::1", 128}, {"192.0.2.0", 24},
    {"2001:db8::", 48},  {"10.0.0.0", 24},         {"fd5b::", 64},
};

struct route_request {
    struct nlmsghdr header;
    char payload[64];
};

static void append(struct route_request *request, const void *bytes, size_t size)
{
    memcpy(request->payload + request->header.nlmsg_len - NLMSG_HDRLEN, bytes, size);
    request->header.nlmsg_len += (uint32_t)size;
}

static void append_attribute(struct route_request *request, uint16_t type, const void *bytes,
                             size_t size)
{
    append(request, &(struct rtattr){(uint16_t)RTA_LENGTH(size), type}, sizeof(struct rtattr));
    append(request, bytes, size);
}

static bool ask_kernel(int routes, struct route_request *request, uint16_t type)
{
    struct {
        struct nlmsghdr header;
        struct nlmsgerr outcome;
    } reply;
    request->header.nlmsg_type = type;
    request->header.nlmsg_flags =
        NLM_F_REQUEST | NLM_F_ACK | (type == RTM_SETLINK ? 0 : NLM_F_CREATE);
    if (send(routes, request, request->header.nlmsg_len, 0) < 0 ||
        recv(routes, &reply, sizeof reply, 0) < 0)
        return false;
    errno = -reply.outcome.error;
    return errno == 0;
}

static bool raise_loopback(int routes)
{
    struct route_request request = {{NLMSG_HDRLEN}};
    struct ifinfomsg link = {
        .ifi_index = LOOPBACK_INDEX, .ifi_flags = IFF_UP, .ifi_change = IFF_UP};
    append(&request, &link, sizeof link);
    return ask_kernel(routes, &request, RTM_SETLINK);
}

static bool add_range(int routes, struct range range)
{
    struct route_request request = {{NLMSG_HDRLEN}};
    uint8_t family = strchr(range.address, ':') ? AF_INET6 : AF_INET;
    size_t size = family == AF_INET6 ? 16 : 4;
    uint8_t address[16];
    inet_pton(family, range.address, address);
    if (range.bits == size * 8) {
        struct ifaddrmsg own = {family, range.bits, IFA_F_NODAD, RT_SCOPE_UNIVERSE, LOOPBACK_INDEX};
        append(&request, &own, sizeof own);
        append_attribute(&request, IFA_LOCAL, address, size);
        return ask_kernel(routes, &request, RTM_NEWADDR);
    }
    struct rtmsg route = {.rtm_family = family,
                          .rtm_dst_len = range.bits,
                          .rtm_table = RT_TABLE_LOCAL,
                          .rtm_protocol = RTPROT_STATIC,
                          .rtm_scope = RT_SCOPE_HOST,
                          .rtm_type = RTN_LOCAL};
    append(&request, &route, sizeof route);
    append_attribute(&request, RTA_DST, address, size);
    append_attribute(&request, RTA_OIF, &(int){LOOPBACK_INDEX}, sizeof(int));
    return ask_kernel(routes, &request, RTM_NEWROUTE);
}

static bool add_addresses(struct sbx_arena *arena, struct sbx_error *err)
{
    int routes = sbx_fd_keep(arena, socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE));
    if (routes < 0 || !raise_loopback(routes))
        return sbx_decoy_call_failed(err, "cannot raise loopback");
    for (size_t i = 0; i < SBX_COUNT(ranges); i++)
        if (!add_range(routes, ranges[i]))
            return sbx_fail_native(err, errno, "cannot add the address %s", ranges[i].address);
    /* Where this fails, the control of a case that pings says so. */
    const char *groups = sbx_format(arena, "%u %u", getegid(), getegid());
    struct sbx_error ignored;
    sbx_file_write("/proc/sys/net/ipv4/ping_group_range", groups, strlen(groups), &ignored);
    return true;
}

/* A lookup must not reach nscd or systemd-resolved: their sockets are files, and would take it out
 * of the namespace. */
static bool replace_name_service(struct sbx_arena *arena, const char *folder, struct sbx_error *err)
{
    static const struct {
        const char *place;
        const char *text;
        bool is_needed;
    } files[] = {
        {"/etc/resolv.conf", "nameserver " SBX_NETWORK_RESOLVER "\n", true},
        {"/etc/hosts", "127.0.0.1 localhost\n::1 localhost\n", false},
        {"/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n", false},
        {"/var/run/nscd/socket", "", false},
        {"/run/systemd/resolve/io.systemd.Resolve", "", false},
    };
    for (size_t i = 0; i < SBX_COUNT(files); i++) {
        const char *own = sbx_path_join(arena, folder, sbx_path_name(files[i].place));
        if (!sbx_file_write(own, files[i].text, strlen(files[i].text), err))
            return false;
        if (mount(own, files[i].place, NULL, MS_BIND, NULL) != 0 &&
            (errno != ENOENT || files[i].is_needed))
            return sbx_fail_native(err, errno, "cannot mount over %s", files[i].place);
    }
    return true;
}

bool sbx_network_make(struct sbx_arena *arena, const char *folder, struct sbx_error *err)
{
    if (!sbx_enter_mount_namespace() || unshare(CLONE_NEWNET) != 0)
        return sbx_decoy_call_failed(err, "cannot make a network namespace");
    return add_addresses(arena, err) && sbx_folder_make(folder, err) &&
           replace_name_service(arena, folder, err);
}

bool sbx_network_join(int maker)
{
    /* Root needed no user namespace, and cannot enter the one that it is in. */
    const int kinds = CLONE_NEWNET | CLONE_NEWNS;
    return setns(maker, kinds | CLONE_NEWUSER) == 0 ||
           (errno == EINVAL && setns(maker, kinds) == 0);
}
