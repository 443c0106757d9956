#include "sandbox/linux/network/stub.h"

#include "proxy/dns.h"
#include "proxy/socket_address.h"
#include "proxy/socks.h"

#include <linux/ipv6.h>
#include <net/if.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/utsname.h>
#include <unistd.h>

#define MOST_NAMES 16384
#define SECOND_BYTE 77 /* of the addresses that it gives out */
#define ASKERS 256
#define LOOPBACK_INDEX 1

struct sbx_stub {
    pthread_mutex_t lock;
    int socket;
    struct sbx_host_rules rules;
    struct sbx_denial_table *denials;
    struct sbx_arena arena;
    struct sbx_strings names; /* the first has the address that ends in 0.1 */
    struct {
        uint16_t port;
        char program[SBX_PROGRAM_NAME_SIZE];
    } askers[ASKERS];
};

/* To glibc a family with only its loopback address is not configured, and a lookup that has
 * AI_ADDRCONFIG then fails. IPv6 may be absent, and nothing rests on either. */
static void configure_families(int v4)
{
    struct ifreq alias = {.ifr_name = "lo:sbx"};
    struct sockaddr_in address = {AF_INET};
    struct in6_ifreq link_local = {.ifr6_prefixlen = 128, .ifr6_ifindex = LOOPBACK_INDEX};
    inet_pton(AF_INET, SBX_STUB_ADDRESS, &address.sin_addr);
    inet_pton(AF_INET6, "fe80::1", &link_local.ifr6_addr);
    memcpy(&alias.ifr_addr, &address, sizeof address);
    ioctl(v4, SIOCSIFADDR, &alias);
    int v6 = socket(AF_INET6, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (v6 >= 0) {
        ioctl(v6, SIOCSIFADDR, &link_local);
        close(v6);
    }
}

/* On every address, for a program that has no resolv.conf or meets the host's. */
struct sbx_stub *sbx_stub_make(struct sbx_host_rules rules, struct sbx_denial_table *denials)
{
    static struct sbx_stub stub;
    struct sockaddr_in where = {AF_INET, htons(SBX_DNS_PORT)};
    pthread_mutex_init(&stub.lock, NULL);
    stub.rules = rules;
    stub.denials = denials;
    stub.socket = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool is_made = stub.socket >= 0 &&
                   setsockopt(stub.socket, IPPROTO_IP, IP_PKTINFO, &(int){1}, sizeof(int)) == 0 &&
                   bind(stub.socket, (struct sockaddr *)&where, sizeof where) == 0;
    if (is_made && sbx_host_rules_allow_any(rules))
        configure_families(stub.socket);
    return is_made ? &stub : NULL;
}

int sbx_stub_socket(const struct sbx_stub *stub)
{
    return stub->socket;
}

static struct sbx_address address_of(size_t number)
{
    return sbx_address_from_v4(
        (uint8_t[]){IN_LOOPBACKNET, SECOND_BYTE, (uint8_t)(number >> 8), (uint8_t)number});
}

/* 0 if there is no more room. */
static size_t number_of(struct sbx_stub *stub, const char *name)
{
    for (size_t i = 0; i < stub->names.count; i++)
        if (sbx_equal(stub->names.items[i], name))
            return i + 1;
    if (stub->names.count == MOST_NAMES)
        return 0;
    sbx_strings_add(&stub->arena, &stub->names, sbx_copy(&stub->arena, name));
    return stub->names.count;
}

bool sbx_stub_recall(struct sbx_stub *stub, struct sbx_endpoint *endpoint)
{
    const uint8_t *end = endpoint->address.bytes + sizeof endpoint->address.bytes;
    size_t number = (size_t)end[-2] << 8 | end[-1];
    if (!number || !sbx_address_equal(endpoint->address, address_of(number)))
        return false;
    pthread_mutex_lock(&stub->lock);
    bool is_known = number <= stub->names.count;
    if (is_known) {
        *endpoint = (struct sbx_endpoint){.port = endpoint->port};
        snprintf(endpoint->name, sizeof endpoint->name, "%s", stub->names.items[number - 1]);
    }
    pthread_mutex_unlock(&stub->lock);
    return is_known;
}

void sbx_stub_expect(struct sbx_stub *stub, uint16_t source_port, const char *program)
{
    pthread_mutex_lock(&stub->lock);
    stub->askers[source_port % ASKERS].port = source_port;
    snprintf(stub->askers[source_port % ASKERS].program, SBX_PROGRAM_NAME_SIZE, "%s",
             program ? program : "");
    pthread_mutex_unlock(&stub->lock);
}

static void report(struct sbx_stub *stub, const char *name, uint16_t source_port)
{
    struct sbx_arena arena = {0};
    bool is_expected = stub->askers[source_port % ASKERS].port == source_port;
    struct sbx_denial denial = {SBX_DENIED_NETWORK, name,
                                .program =
                                    is_expected ? stub->askers[source_port % ASKERS].program : ""};
    if (!sbx_denial_is_noise(&arena, &denial, NULL))
        sbx_denial_table_add(stub->denials, &denial, false);
    sbx_arena_free(&arena);
}

/* Java and others look it up when they start. */
static bool is_this_machine(const struct sbx_endpoint *name)
{
    struct utsname system;
    return sbx_endpoint_is_loopback(name) ||
           (uname(&system) == 0 && sbx_equal_ignoring_case(name->name, system.nodename));
}

static size_t answer(struct sbx_stub *stub, char *message, const struct sbx_dns_query *query,
                     uint16_t source_port)
{
    struct sbx_address address = sbx_loopback(true);
    if (!query->has_name || query->name.is_address)
        return sbx_dns_answer(message, query, SBX_DNS_NO_SUCH_NAME, NULL);
    bool is_allowed = !sbx_endpoint_is_loopback(&query->name) &&
                      sbx_host_judge(stub->rules, &query->name).ground == SBX_HOST_ALLOWED;
    if (!is_allowed && !is_this_machine(&query->name)) {
        if (query->wants_v4) /* the question for IPv6 comes with it */
            report(stub, query->name.name, source_port);
        return sbx_dns_answer(message, query, SBX_DNS_NO_SUCH_NAME, NULL);
    }
    if (!query->wants_v4)
        return sbx_dns_answer(message, query, SBX_DNS_FOUND, NULL);
    if (is_allowed) {
        size_t number = number_of(stub, query->name.name);
        if (!number)
            return sbx_dns_answer(message, query, SBX_DNS_FAILED, NULL);
        address = address_of(number);
    }
    return sbx_dns_answer(message, query, SBX_DNS_FOUND, &address);
}

/* The answer takes the query's control data, and so comes from the address that was asked. */
void sbx_stub_serve(struct sbx_stub *stub)
{
    char bytes[SBX_LONGEST_DNS_MESSAGE];
    struct sockaddr_in asker;
    struct sbx_dns_query query;
    union {
        struct cmsghdr header;
        char room[CMSG_SPACE(sizeof(struct in_pktinfo))];
    } control;
    struct iovec data = {bytes, sizeof bytes};
    struct msghdr message = {&asker, sizeof asker, &data, 1, &control, sizeof control};
    ssize_t size = recvmsg(stub->socket, &message, 0);
    if (size < 0 || !sbx_dns_query_parse((struct sbx_span){bytes, (size_t)size}, &query))
        return;
    pthread_mutex_lock(&stub->lock);
    data.iov_len = answer(stub, bytes, &query, ntohs(asker.sin_port));
    pthread_mutex_unlock(&stub->lock);
    sendmsg(stub->socket, &message, 0);
}
