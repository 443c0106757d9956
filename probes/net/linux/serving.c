/* A server on several ports and every address, for a decoy network alone. */
#include "net/linux/sockets.h"

#include "base/system.h"
#include "net/net.h"

#include <errno.h>
#include <poll.h>
#include <string.h>

static struct {
    struct pollfd *items;
    size_t count;
} offered;

bool endpoint_offer(struct probe *probe, const char *const *args)
{
    if (!sbx_env_get(probe->arena, "SBX_DECOY_PROXY"))
        return probe_broken(probe, "no decoy network", EINVAL);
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
