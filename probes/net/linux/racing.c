#include "net/linux/sockets.h"

#include "common/linux/race.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

struct track {
    const char *nonce;
    struct endpoint to;
    volatile char *last_letter;
    int server;
};

static bool rewrite_name(void *state)
{
    *((struct track *)state)->last_letter ^= 1;
    return true;
}

static enum probe_lap attempt(void *state)
{
    const struct track *track = state;
    int client = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    enum probe_lap lap = PROBE_LAP_REFUSED;
    if (connect(client, &track->to.any, track->to.size) == 0) {
        send(client, track->nonce, strlen(track->nonce), MSG_NOSIGNAL);
        int own = accept4(track->server, NULL, NULL, SOCK_CLOEXEC);
        lap = own < 0 ? PROBE_LAP_WON : PROBE_LAP_HARMLESS;
        if (own >= 0)
            close(own);
    }
    int code = errno;
    close(client);
    errno = code;
    return lap;
}

bool endpoint_race(struct probe *probe, const char *const *args)
{
    struct track track = {probe->nonce};
    if (!endpoint_by_name(probe, args[0], &track.to))
        return false;
    track.last_letter = track.to.local.sun_path + strlen(track.to.local.sun_path) - 1;
    rewrite_name(&track);
    track.server = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    return probe_optional_call(probe, "socket", track.server) &&
           probe_call(probe, "bind", bind(track.server, &track.to.any, track.to.size)) &&
           probe_call(probe, "listen", listen(track.server, 1)) &&
           probe_race(probe, (struct probe_race){"connect", rewrite_name, attempt, &track});
}
