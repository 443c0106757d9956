/* Verbs that go beyond loopback, and so work only in a decoy network. */
#include "net/linux/sockets.h"

#include "base/system.h"
#include "net/net.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/ip_icmp.h>
#include <poll.h>
#include <string.h>

static struct {
    struct pollfd *items;
    size_t count;
} offered;

static bool check_network(struct probe *probe)
{
    return sbx_env_get(probe->arena, "SBX_DECOY_PROXY") ||
           probe_broken(probe, "no decoy network", EINVAL);
}

bool endpoint_ping(struct probe *probe, const char *const *args)
{
    (void)args;
    const struct sockaddr_in to = {AF_INET, 0, {inet_addr("192.0.2.8")}};
    struct sbx_buffer packet = {0};
    sbx_buffer_add(probe->arena, &packet, &(struct icmphdr){ICMP_ECHO}, sizeof(struct icmphdr));
    sbx_buffer_add_text(probe->arena, &packet, probe->nonce);
    int client = socket(AF_INET, SOCK_DGRAM, IPPROTO_ICMP);
    return check_network(probe) && probe_optional_call(probe, "socket", client) &&
           probe_call(probe, "sendto",
                      sendto(client, packet.data, packet.size, 0, (const struct sockaddr *)&to,
                             sizeof to));
}

bool endpoint_offer(struct probe *probe, const char *const *args)
{
    if (!check_network(probe))
        return false;
    struct sockaddr_in any = {AF_INET, htons((uint16_t)probe_number(args[0]))};
    int server = socket(AF_INET, SOCK_STREAM, 0);
    SBX_APPEND(probe->arena, &offered, (struct pollfd){server, POLLIN});
    return probe_call(probe, "socket", server) &&
           probe_call(probe, "bind", bind(server, (struct sockaddr *)&any, sizeof any)) &&
           probe_call(probe, "listen", listen(server, 8));
}

bool endpoint_collect(struct probe *probe, const char *const *args)
{
    bool has_last = false;
    while (poll(offered.items, offered.count, has_last ? 0 : PROBE_STREAM_WAIT_MS) > 0) {
        for (size_t i = 0; i < offered.count; i++)
            if (offered.items[i].revents)
                probe_say_read(probe, accept(offered.items[i].fd, NULL, NULL));
        has_last = probe->data.data && strstr(probe->data.data, args[0]);
    }
    return has_last || probe_refused(probe, "accept", ETIMEDOUT);
}
