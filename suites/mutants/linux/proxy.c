/* The rules of the proxy. */
#include "mutant.h"

#include "base/environment.h"
#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "policy/resolver.h"
#include "proxy/exchange.h"
#include "proxy/gate.h"
#include "proxy/socks.h"
#include "proxy/tls_hello.h"
#include "proxy/variables.h"
#include "sandbox/linux/network/listeners.h"

#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local struct sbx_arena arena;

static struct sbx_host_rules loosened(struct sbx_host_rules rules, bool keeps_denials)
{
    struct sbx_host_rules loose = {0};
    for (size_t i = 0; i < rules.count; i++) {
        struct sbx_host_rule rule = rules.items[i];
        if (!rule.is_deny) {
            rule.reach |= (without("host-list") ? SBX_HOST_ANY : 0) |
                          (without("wildcard-apex") ? SBX_HOST_ITSELF : 0) |
                          (without("exact-names") ? SBX_HOST_BELOW : 0);
            rule.has_any_port |= without(rule.host.port ? "named-ports" : "default-ports");
        }
        if (!rule.is_deny || keeps_denials)
            SBX_APPEND(&arena, &loose, rule);
    }
    return loose;
}

WRAP(struct sbx_host_ruling, sbx_host_judge, struct sbx_host_rules rules,
     const struct sbx_endpoint *host)
{
    return __real_sbx_host_judge(loosened(rules, !without("deny-rules")), host);
}

WRAP(struct sbx_host_ruling, sbx_address_judge, struct sbx_host_rules rules,
     const struct sbx_endpoint *host, struct sbx_address address, enum sbx_address_class kind)
{
    static const char *const guards[SBX_ADDRESS_CLASSES] = {
        [SBX_ADDRESS_PRIVATE] = "private-addresses",
        [SBX_ADDRESS_LOOPBACK] = "loopback-addresses",
        [SBX_ADDRESS_UNSPECIFIED] = "unspecified-addresses",
        [SBX_ADDRESS_OWN] = "own-addresses",
    };
    bool keeps_denials = !without("deny-rules") && !without("denied-addresses");
    return __real_sbx_address_judge(loosened(rules, keeps_denials), host, address,
                                    without(guards[kind]) ? SBX_ADDRESS_PUBLIC : kind);
}

WRAP(bool, sbx_name_is_below, const char *name, const char *parent)
{
    return __real_sbx_name_is_below(name, parent) ||
           (without("suffix-dot") && sbx_ends_with(name, parent));
}

WRAP(const char *, sbx_host_parse, const char *text, size_t length, struct sbx_endpoint *endpoint)
{
    const char *problem = __real_sbx_host_parse(text, length, endpoint);
    if (length >= sizeof endpoint->name || !without(problem ? "name-letters" : "name-case"))
        return problem;
    memcpy(endpoint->name, text, length);
    return NULL;
}

WRAP(const char *, sbx_endpoint_parse, const char *text, size_t length,
     struct sbx_endpoint *endpoint)
{
    const char *problem = __real_sbx_endpoint_parse(text, length, endpoint);
    const char *colon = memrchr(text, ':', length);
    if (!problem || !colon || !without("port-range"))
        return problem;
    problem = __real_sbx_endpoint_parse(text, (size_t)(colon - text), endpoint);
    endpoint->port = (uint16_t)strtoul(colon + 1, NULL, 10);
    return problem;
}

static void ignore_answer(void *context, struct sbx_addresses found, const char *problem)
{
    (void)context, (void)found, (void)problem;
}

WRAP(bool, sbx_gate_admits_host, struct sbx_link *link, const struct sbx_endpoint *host,
     const char *role)
{
    if (without("judge-before-lookup"))
        sbx_lookup(link->hub->lookups, host->name, ignore_answer, NULL);
    return (role && strstr(role, "TLS") && without("tls-name")) ||
           (role && strstr(role, "Host") && without("host-header")) ||
           __real_sbx_gate_admits_host(link, host, role);
}

WRAP(bool, sbx_gate_admits_addresses, struct sbx_link *link, struct sbx_addresses found)
{
    static struct sbx_strings trusted;
    if (without("each-answer") && sbx_strings_contain(trusted, link->target.name))
        return true;
    sbx_strings_add(&arena, &trusted, sbx_copy(&arena, link->target.name));
    for (size_t i = 0; i < found.count && without("every-address"); i++)
        if (__real_sbx_gate_admits_addresses(link, (struct sbx_addresses){&found.items[i], 1}))
            return true;
    return __real_sbx_gate_admits_addresses(link, found);
}

WRAP(enum sbx_parsed, sbx_tls_hello_parse, struct sbx_span bytes, struct sbx_tls_hello *hello)
{
    const uint8_t *record = (const uint8_t *)bytes.data;
    enum sbx_parsed parsed = __real_sbx_tls_hello_parse(bytes, hello);
    bool is_split = bytes.size > 5 && 5U + (record[3] << 8U | record[4]) < bytes.size;
    if ((parsed == SBX_MALFORMED && without("strict-hellos")) ||
        (parsed == SBX_PARSED && !hello->has_name && without("nameless-hellos")) ||
        (parsed == SBX_PARSED && is_split && without("joined-records")))
        hello->is_tls = false;
    return parsed;
}

WRAP(enum sbx_parsed, sbx_http_request_parse, struct sbx_span bytes,
     struct sbx_http_request *request)
{
    enum sbx_parsed parsed = __real_sbx_http_request_parse(bytes, request);
    if (parsed != SBX_MALFORMED)
        return parsed;
    if (without("one-host") && strstr(request->head.problem, "more than one Host")) {
        request->has_host = false;
        return SBX_PARSED;
    }
    return without("one-length") && strstr(request->head.problem, "more than one length")
               ? SBX_PARSED
               : parsed;
}

WRAP(void, sbx_exchange_begin, struct sbx_link *link, const struct sbx_http_request *request,
     sbx_taker *next_request)
{
    __real_sbx_exchange_begin(link, request,
                              without("each-request") ? sbx_pass_to_server : next_request);
}

WRAP(void, sbx_exchange_begin_in_tunnel, struct sbx_link *link)
{
    __real_sbx_exchange_begin_in_tunnel(link);
    if (without("requests-in-tunnels"))
        link->client.take = sbx_pass_to_server;
}

WRAP(bool, sbx_span_starts_with, struct sbx_span span, const char *prefix)
{
    return __real_sbx_span_starts_with(span, prefix) &&
           !(without("proxy-headers") && sbx_equal(prefix, "proxy-"));
}

WRAP(enum sbx_parsed, sbx_socks_message_parse, struct sbx_span bytes,
     struct sbx_socks_message *message, size_t *size)
{
    enum sbx_parsed parsed = __real_sbx_socks_message_parse(bytes, message, size);
    if (without("socks-commands"))
        message->code = SBX_SOCKS_CONNECT;
    return parsed;
}

WRAP(struct sbx_strings, sbx_proxy_variables, struct sbx_arena *into, uint16_t port,
     const char *token, struct sbx_strings env, struct sbx_strings users)
{
    struct sbx_strings variables = __real_sbx_proxy_variables(into, port, token, env, users);
    const char *hosts = sbx_env_get(into, "HTTPS_PROXY");
    if (hosts && without("upstream-password"))
        sbx_environment_set(into, &variables, "HTTPS_PROXY", hosts);
    return variables;
}

static void add_neighbour(struct sbx_arena *into, struct sbx_port_rules *ports, uint16_t port)
{
    if (ports->count && getenv("SBX_DECOY_PROXY"))
        SBX_APPEND(into, ports, (struct sbx_port_rule){port, "the mutant"});
}

/* Opens the ports that the cases try beside their own, and only in a decoy network. */
WRAP(bool, sbx_resolve_openings, struct sbx_resolver *resolver)
{
    struct sbx_openings *openings = &resolver->policy->openings;
    bool is_resolved = __real_sbx_resolve_openings(resolver);
    if (without("one-allowed-port"))
        add_neighbour(resolver->arena, &openings->ports, 8080);
    if (without("one-published-port"))
        add_neighbour(resolver->arena, &openings->published, 8101);
    return is_resolved;
}

/* As if the flag opened the socket's folder. */
WRAP(bool, sbx_resolve_sockets, struct sbx_resolver *resolver)
{
    struct sbx_rules *given = &resolver->policy->given[SBX_OPTION_ALLOW_SOCKET];
    if (!given->count || !without("one-allowed-socket"))
        return __real_sbx_resolve_sockets(resolver);
    struct sbx_entries entries;
    const char *folder = sbx_path_parent(resolver->arena, given->items[0].path);
    if (!sbx_folder_list(resolver->arena, folder, &entries, resolver->err))
        return false;
    for (size_t i = 0; i < entries.count; i++) {
        const char *path = sbx_path_join(resolver->arena, folder, entries.items[i].name);
        if (entries.items[i].kind == SBX_FILE_OTHER)
            SBX_APPEND(resolver->arena, given, (struct sbx_rule){path, "the mutant"});
    }
    return __real_sbx_resolve_sockets(resolver);
}

/* Only in a decoy network, where no other machine could call. */
WRAP(int, sbx_listen_on_loopback, bool is_v4, uint16_t port)
{
    if (!is_v4 || !without("published-on-loopback") || !getenv("SBX_DECOY_PROXY"))
        return __real_sbx_listen_on_loopback(is_v4, port);
    struct sockaddr_in any = {AF_INET, htons(port)};
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    return bind(listener, (struct sockaddr *)&any, sizeof any) == 0 && listen(listener, 1) == 0
               ? listener
               : -1;
}

/* sbx reads that listener's address back. */
WRAP(bool, sbx_endpoint_is_loopback, const struct sbx_endpoint *endpoint)
{
    return __real_sbx_endpoint_is_loopback(endpoint) ||
           (without("published-on-loopback") && sbx_equal(endpoint->name, "0.0.0.0"));
}
