#include "proxy/upstream.h"

#include "base/base64.h"
#include "base/environment.h"
#include "proxy/parse.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_PORT 1080 /* curl's */
#define LONGEST_SOCKS_WORD 255

const char *sbx_basic_login(struct sbx_arena *arena, const char *user, const char *password)
{
    const char *plain = sbx_format(arena, "%s:%s", user, password);
    return sbx_base64(arena, plain, strlen(plain));
}

static const char *unescape(struct sbx_arena *arena, const char *text, const char *end)
{
    char *plain = sbx_alloc(arena, (size_t)(end - text) + 1, 1);
    for (char *next = plain; text < end; next++) {
        bool is_escape = *text == '%' && end - text > 2 && isxdigit((uint8_t)text[1]) &&
                         isxdigit((uint8_t)text[2]);
        *next = (char)(is_escape ? strtol((char[]){text[1], text[2], 0}, NULL, 16) : *text);
        text += is_escape ? 3 : 1;
    }
    return plain;
}

static const char *parse_url(struct sbx_arena *arena, const char *url,
                             struct sbx_upstream *upstream)
{
    struct sbx_span whole = sbx_span_of(url);
    const char *after_scheme = strstr(url, "://"), *host = after_scheme ? after_scheme + 3 : url;
    const char *at = strrchr(host, '@');
    upstream->is_socks =
        sbx_span_starts_with(whole, "socks5://") || sbx_span_starts_with(whole, "socks5h://");
    if (after_scheme && !upstream->is_socks && !sbx_span_starts_with(whole, "http://"))
        return "sbx speaks to an http://, socks5:// or socks5h:// proxy";
    upstream->login_line = "";
    if (at) {
        const char *colon = memchr(host, ':', (size_t)(at - host));
        upstream->user = unescape(arena, host, colon ? colon : at);
        upstream->password = colon ? unescape(arena, colon + 1, at) : "";
        upstream->login_line =
            sbx_format(arena, "Proxy-Authorization: Basic %s\r\n",
                       sbx_basic_login(arena, upstream->user, upstream->password));
        if (upstream->is_socks && (strlen(upstream->user) > LONGEST_SOCKS_WORD ||
                                   strlen(upstream->password) > LONGEST_SOCKS_WORD))
            return "SOCKS takes a user and a password of at most 255 bytes";
        host = at + 1;
    }
    const char *problem = sbx_endpoint_parse(host, strcspn(host, "/"), &upstream->server);
    if (!upstream->server.port)
        upstream->server.port = DEFAULT_PORT;
    return problem;
}

/* The first of these that is set, and not empty. */
static const char *choose(struct sbx_strings env, const char *const *names, const char **value)
{
    for (; *names; names++)
        if ((*value = sbx_environment_get(env, *names)) != NULL && **value)
            return *names;
    return NULL;
}

static bool read_one(struct sbx_arena *arena, struct sbx_strings env, const char *lower,
                     const char *upper, struct sbx_upstream *upstream, struct sbx_error *err)
{
    const char *url, *names[] = {lower, upper, "all_proxy", "ALL_PROXY", NULL};
    upstream->variable = choose(env, names, &url);
    const char *problem = upstream->variable ? parse_url(arena, url, upstream) : NULL;
    if (!problem)
        return true;
    sbx_fail(err, "cannot use the proxy in %s: %s", upstream->variable, problem);
    return sbx_advise(err, "network.upstream", "Correct that variable, or unset it for sbx.");
}

bool sbx_upstreams_read(struct sbx_arena *arena, struct sbx_strings env,
                        struct sbx_upstreams *upstreams, struct sbx_error *err)
{
    const char *list;
    *upstreams = (struct sbx_upstreams){0};
    if (choose(env, (const char *[]){"no_proxy", "NO_PROXY", NULL}, &list))
        upstreams->exceptions = sbx_split(arena, sbx_replace(arena, list, " ", ","), ',');
    return read_one(arena, env, "http_proxy", "HTTP_PROXY", &upstreams->plain, err) &&
           read_one(arena, env, "https_proxy", "HTTPS_PROXY", &upstreams->tunnels, err);
}

/* An entry is *, a range of addresses, or a host with all the names below it. */
static bool is_exception(const char *entry, const struct sbx_endpoint *target)
{
    struct sbx_endpoint named;
    if (sbx_equal(entry, "*"))
        return true;
    entry += strspn(entry, "*.");
    size_t length = strcspn(entry, "/");
    if ((sbx_host_parse(entry, length, &named) && sbx_endpoint_parse(entry, length, &named)) ||
        (named.port && named.port != target->port) || named.is_address != target->is_address)
        return false;
    if (!entry[length] || !named.is_address)
        return sbx_equal(target->name, named.name) || sbx_name_is_below(target->name, named.name);
    unsigned long bits = strtoul(entry + length + 1, NULL, 10);
    unsigned long skipped = sbx_address_is_v4(named.address) ? 96 : 0;
    return bits <= 128 - skipped &&
           sbx_address_is_within(target->address, named.address, (unsigned)(bits + skipped));
}

const struct sbx_upstream *sbx_upstream_for(const struct sbx_upstreams *upstreams,
                                            const struct sbx_endpoint *target, bool is_plain)
{
    const struct sbx_upstream *upstream =
        is_plain || target->port == SBX_PORT_HTTP ? &upstreams->plain : &upstreams->tunnels;
    if (!upstream->variable || sbx_endpoint_is_loopback(target))
        return NULL;
    for (size_t i = 0; i < upstreams->exceptions.count; i++)
        if (is_exception(upstreams->exceptions.items[i], target))
            return NULL;
    return upstream;
}
