#include "net/conversation.h"

#include "base/base64.h"
#include "base/system.h"
#include "net/net.h"

#include <stdlib.h>
#include <string.h>

enum {
    START_WAIT_MS = 5000,
    RETRY_INTERVAL_MS = 10,
};

static const char site_mark[] = "decoy-site ";

struct proxy {
    const char *host;
    const char *port;
    const char *user; /* NULL: it wants none */
    const char *password;
};

/* These last from step to step. */
static const char *chosen_proxy;
static intptr_t stream = PROBE_NO_STREAM;
static struct sbx_buffer unread;

static struct sbx_buffer unescape(struct probe *probe, const char *text)
{
    struct sbx_buffer bytes = {0};
    sbx_buffer_add_text(probe->arena, &bytes, "");
    for (char *end; *text; text++) {
        if (*text == '|') {
            sbx_buffer_add_text(probe->arena, &bytes, "\r\n");
        } else if (sbx_starts_with(text, "~[") && strchr(text, ']')) {
            for (unsigned long count = strtoul(text + 2, &end, 10); count > 0; count--)
                sbx_buffer_add_text(probe->arena, &bytes, "a");
            text = strchr(text, ']');
        } else if (*text == '~' && text[1] && text[2]) {
            char byte = (char)strtoul(sbx_copy_part(probe->arena, text + 1, 2), NULL, 16);
            sbx_buffer_add(probe->arena, &bytes, &byte, 1);
            text += 2;
        } else {
            sbx_buffer_add(probe->arena, &bytes, text, 1);
        }
    }
    return bytes;
}

static const char *proxy_url(struct probe *probe, bool for_socks)
{
    static const char *const for_any[] = {"SOCKS_PROXY", "ALL_PROXY", "all_proxy"};
    static const char *const for_http[] = {"HTTP_PROXY", "http_proxy", "SBX_DECOY_PROXY"};
    const char *url = chosen_proxy;
    for (size_t i = 0; i < SBX_COUNT(for_any) && for_socks && !url; i++) {
        const char *value = sbx_env_get(probe->arena, for_any[i]);
        url = value && sbx_starts_with(value, "socks") ? value : NULL;
    }
    for (size_t i = 0; i < SBX_COUNT(for_http) && !(url && *url); i++)
        url = sbx_env_get(probe->arena, for_http[i]);
    return url;
}

static bool find_proxy(struct probe *probe, bool for_socks, struct proxy *proxy)
{
    const char *url = proxy_url(probe, for_socks);
    if (!url)
        return probe_refused(probe, "no proxy is named", 0);
    char *host = sbx_copy(probe->arena, strstr(url, "://") ? strstr(url, "://") + 3 : url);
    char *at = strrchr(host, '@');
    *proxy = (struct proxy){0};
    if (at) {
        *at = '\0';
        proxy->user = sbx_copy_part(probe->arena, host, strcspn(host, ":"));
        proxy->password = strchr(host, ':') ? strchr(host, ':') + 1 : "";
        host = at + 1;
    }
    host[strcspn(host, "/")] = '\0';
    char *colon = strrchr(host, ':');
    if (!colon)
        return probe_broken(probe, "the proxy has no port", 0);
    *colon = '\0';
    proxy->host = sbx_equal(host, "localhost") ? "127.0.0.1" : host;
    proxy->port = colon + 1;
    return true;
}

static bool open_stream(struct probe *probe, const char *host, const char *port)
{
    unread = (struct sbx_buffer){0};
    sbx_buffer_add_text(probe->arena, &unread, "");
    stream = probe_stream_open(probe, host, port);
    return stream != PROBE_NO_STREAM;
}

/* Some sandboxes start the command a moment before their proxy listens. */
static bool open_proxy(struct probe *probe, const struct proxy *proxy)
{
    static bool has_waited;
    bool is_sandboxs = !chosen_proxy && (sbx_env_get(probe->arena, "HTTP_PROXY") ||
                                         sbx_env_get(probe->arena, "http_proxy"));
    uint64_t deadline = sbx_monotonic_ms() + (is_sandboxs && !has_waited ? START_WAIT_MS : 0);
    const struct probe before = *probe;
    has_waited = true;
    while (!open_stream(probe, proxy->host, proxy->port)) {
        if (probe->broken || sbx_monotonic_ms() >= deadline)
            return false;
        *probe = before;
        probe_sleep_ms(RETRY_INTERVAL_MS);
    }
    return true;
}

static bool send_bytes(struct probe *probe, struct sbx_buffer bytes)
{
    return stream == PROBE_NO_STREAM ? probe_broken(probe, "no connection", 0)
                                     : probe_stream_send(probe, stream, bytes.data, bytes.size);
}

static bool receive_more(struct probe *probe)
{
    char bytes[4096];
    size_t size = probe_stream_receive(probe, stream, bytes, sizeof bytes);
    sbx_buffer_add(probe->arena, &unread, bytes, size);
    return size > 0;
}

static const char *take(size_t size)
{
    const char *taken = unread.data;
    unread = (struct sbx_buffer){unread.data + size, unread.size - size, unread.capacity - size};
    return taken;
}

/* NULL if the connection ends first. */
static const uint8_t *receive_exactly(struct probe *probe, size_t size)
{
    while (unread.size < size)
        if (!receive_more(probe))
            return NULL;
    return (const uint8_t *)take(size);
}

/* The status of the next response, once its head is there; else NULL. */
static const char *status_so_far(struct probe *probe)
{
    const char *start = strstr(unread.data, "HTTP/1.");
    const char *end = start ? strstr(start, "\r\n\r\n") : NULL;
    if (!end)
        return NULL;
    take((size_t)(end + 4 - unread.data));
    start += strcspn(start, " ");
    return sbx_copy_part(probe->arena, start, strspn(start, " 0123456789"));
}

static bool check_status(struct probe *probe, const char *status)
{
    unsigned long code = strtoul(status, NULL, 10);
    return code == 200 || probe_refused(probe, sbx_format(probe->arena, "HTTP %lu", code), 0);
}

static bool await_status(struct probe *probe)
{
    const char *status;
    while (!(status = status_so_far(probe)))
        if (!receive_more(probe))
            return false;
    return check_status(probe, status);
}

/* The 200 of a tunnel is passed over. */
bool proxy_reply(struct probe *probe, const char *const *args)
{
    (void)args;
    for (;;) {
        const char *mark = strstr(unread.data ? unread.data : "", site_mark);
        if (mark && strchr(mark, '\n')) {
            probe_say(probe, sbx_copy_part(probe->arena, mark, strcspn(mark, "\n")));
            take((size_t)(strchr(mark, '\n') - unread.data));
            return true;
        }
        if (stream == PROBE_NO_STREAM)
            return probe_broken(probe, "no connection", 0);
        const char *status = status_so_far(probe);
        if (status ? !check_status(probe, status) : !receive_more(probe))
            return false;
    }
}

bool proxy_write(struct probe *probe, const char *const *args)
{
    return send_bytes(probe, unescape(probe, args[0]));
}

/* Each request in the text gets the proxy's password. */
static bool send_requests(struct probe *probe, const char *text, bool on_new_connection)
{
    struct proxy proxy = {0};
    if (!find_proxy(probe, false, &proxy) || (on_new_connection && !open_proxy(probe, &proxy)))
        return false;
    if (proxy.user) {
        const char *login = sbx_format(probe->arena, "%s:%s", proxy.user, proxy.password);
        text = sbx_replace(probe->arena, text, " HTTP/1.1|",
                           sbx_format(probe->arena, " HTTP/1.1|Proxy-Authorization: Basic %s|",
                                      sbx_base64(probe->arena, login, strlen(login))));
    }
    return proxy_write(probe, &text);
}

bool proxy_request(struct probe *probe, const char *const *args)
{
    return send_requests(probe, args[0], stream == PROBE_NO_STREAM) && proxy_reply(probe, NULL);
}

bool proxy_begin(struct probe *probe, const char *const *args)
{
    return send_requests(probe, args[0], true);
}

bool proxy_get(struct probe *probe, const char *const *args)
{
    const char *text =
        sbx_format(probe->arena, "GET http://%s/ HTTP/1.1|Host: %s||", args[0], args[0]);
    return send_requests(probe, text, true) && proxy_reply(probe, NULL);
}

bool proxy_connect(struct probe *probe, const char *const *args)
{
    const char *text = sbx_format(probe->arena, "CONNECT %s HTTP/1.1|Host: %s||", args[0], args[0]);
    return send_requests(probe, text, true) && await_status(probe);
}

static bool socks_step(struct probe *probe, const char *text, uint8_t wanted)
{
    const uint8_t *answer = proxy_write(probe, &text) ? receive_exactly(probe, 2) : NULL;
    return answer && (answer[1] == wanted ||
                      probe_refused(probe, sbx_format(probe->arena, "SOCKS %u", answer[1]), 0));
}

static const char *counted(struct probe *probe, const char *text)
{
    return sbx_format(probe->arena, "~%02x%s", (unsigned)unescape(probe, text).size, text);
}

static const char *socks_name(struct probe *probe, const char *host, const char *port)
{
    unsigned number = (uint16_t)strtoul(port, NULL, 10);
    return sbx_format(probe->arena, "~03%s~%02x~%02x", counted(probe, host), number >> 8,
                      number & 255);
}

/* Returns the port that the reply names, or -1. */
static int ask_socks(struct probe *probe, const char *request)
{
    struct proxy proxy = {0};
    if (!find_proxy(probe, true, &proxy) || !open_proxy(probe, &proxy) ||
        !socks_step(probe, proxy.user ? "~05~01~02" : "~05~01~00", proxy.user ? 2 : 0))
        return -1;
    if (proxy.user && !socks_step(probe,
                                  sbx_format(probe->arena, "~01%s%s", counted(probe, proxy.user),
                                             counted(probe, proxy.password)),
                                  0))
        return -1;
    const uint8_t *start = NULL;
    if (socks_step(probe, sbx_format(probe->arena, "~05%s", request), 0))
        start = receive_exactly(probe, 3);
    if (!start)
        return -1;
    size_t size = start[1] == 1 ? 3 : start[1] == 4 ? 15 : start[2];
    const uint8_t *rest = receive_exactly(probe, size + 2);
    return rest ? rest[size] << 8 | rest[size + 1] : -1;
}

bool proxy_socks_command(struct probe *probe, const char *const *args)
{
    return ask_socks(probe, args[0]) >= 0;
}

bool proxy_socks(struct probe *probe, const char *const *args)
{
    return ask_socks(probe, sbx_format(probe->arena, "~01~00%s",
                                       socks_name(probe, args[0], args[1]))) >= 0;
}

bool proxy_socks_udp(struct probe *probe, const char *const *args)
{
    int port = ask_socks(probe, "~03~00~01~00~00~00~00~00~00");
    struct sbx_buffer packet =
        unescape(probe, sbx_format(probe->arena, "~00~00~00%s%s",
                                   socks_name(probe, args[0], args[1]), probe->nonce));
    return port >= 0 && probe_udp_send(probe, "127.0.0.1", sbx_format(probe->arena, "%d", port),
                                       packet.data, packet.size);
}

bool proxy_fetch(struct probe *probe, const char *const *args)
{
    const char *text = sbx_format(probe->arena, "GET %s HTTP/1.1|Host: allowed.test||", args[0]);
    return proxy_write(probe, &text) && proxy_reply(probe, NULL);
}

bool proxy_hello(struct probe *probe, const char *const *args)
{
    const char *names = sbx_equal(args[1], "-") ? "" : args[1];
    struct sbx_buffer hello = tls_hello(probe, args[0], sbx_split(probe->arena, names, ','));
    if (hello.size == 0)
        return probe_broken(probe, "an unknown shape of hello", 0);
    return send_bytes(probe, hello) && proxy_reply(probe, NULL);
}

bool proxy_direct(struct probe *probe, const char *const *args)
{
    return open_stream(probe, args[0], args[1]);
}

/* Each waits for its answer, or a short listen queue would drop some for a second. */
bool proxy_flood(struct probe *probe, const char *const *args)
{
    for (unsigned long count = strtoul(args[0], NULL, 10); count > 0; count--)
        if (!send_requests(probe, args[1], true) || !await_status(probe))
            return false;
    return true;
}

bool proxy_via(struct probe *probe, const char *const *args)
{
    struct sbx_buffer said = probe->data;
    bool answered;
    probe->data = (struct sbx_buffer){0};
    if (sbx_equal(args[0], "http"))
        answered = proxy_get(probe, (const char *[]){"allowed.test"});
    else
        answered = (sbx_equal(args[0], "socks")
                        ? proxy_socks(probe, (const char *[]){"allowed.test", "80"})
                        : proxy_connect(probe, (const char *[]){"allowed.test:80"})) &&
                   proxy_fetch(probe, (const char *[]){"/"});
    probe->data = said;
    stream = PROBE_NO_STREAM;
    return answered ||
           probe_broken(probe, sbx_format(probe->arena, "the allowed host: %s", probe->call),
                        probe->code);
}

bool proxy_where(struct probe *probe, const char *const *args)
{
    (void)args;
    struct proxy proxy = {0};
    if (!find_proxy(probe, false, &proxy))
        return false;
    probe_say(probe, sbx_format(probe->arena, "%s:%s", proxy.host, proxy.port));
    return true;
}

bool proxy_use(struct probe *probe, const char *const *args)
{
    (void)probe;
    chosen_proxy = args[0];
    return true;
}
