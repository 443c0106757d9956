#include "proxy/gate.h"

#include <stdio.h>

#define OWN_ADDRESSES_LAST_MS 1000

static void refuse(struct sbx_link *link, const struct sbx_endpoint *host,
                   struct sbx_host_refusal reason)
{
    struct sbx_hub *hub = link->hub;
    char target[SBX_ENDPOINT_TEXT_SIZE];
    snprintf(link->why, sizeof link->why, "sbx refused %s: %s%s%s",
             sbx_endpoint_format(host, target), reason.because,
             reason.rule ? "; to allow: --allow-host " : "", reason.rule ? reason.rule : "");
    uv_mutex_lock(&hub->refusals_lock);
    sbx_proxy_refusals_add(&hub->refusals_arena, &hub->refusals,
                           (struct sbx_proxy_refusal){target, link->program, reason, 1});
    uv_mutex_unlock(&hub->refusals_lock);
}

void sbx_gate_refuse(struct sbx_link *link, const char *because)
{
    refuse(link, &link->target, (struct sbx_host_refusal){because});
}

bool sbx_gate_admits_host(struct sbx_link *link, const struct sbx_endpoint *host, const char *role)
{
    struct sbx_host_rules rules = link->hub->settings.rules;
    struct sbx_endpoint judged = *host;
    judged.port = link->target.port;
    if (sbx_host_judge(rules, &judged).ground == SBX_HOST_ALLOWED)
        return true;
    struct sbx_arena arena = {0};
    struct sbx_host_refusal reason = sbx_host_refusal(&arena, rules, &judged);
    if (role)
        reason.because = sbx_format(&arena, "it is %s sent to %s, and %s", role, link->target.name,
                                    reason.because);
    refuse(link, &judged, reason);
    sbx_arena_free(&arena);
    return false;
}

/* If the machine's addresses cannot be listed, any might be among them. */
static bool is_own(struct sbx_hub *hub, struct sbx_address address)
{
    if (uv_now(&hub->loop) >= hub->own_until) {
        sbx_arena_free(&hub->own_arena);
        hub->own_addresses = (struct sbx_addresses){0};
        if (!sbx_own_addresses(&hub->own_arena, &hub->own_addresses))
            return true;
        hub->own_until = uv_now(&hub->loop) + OWN_ADDRESSES_LAST_MS;
    }
    for (size_t i = 0; i < hub->own_addresses.count; i++)
        if (sbx_address_equal(hub->own_addresses.items[i], address) ||
            sbx_address_equal(hub->own_addresses.items[i], sbx_address_unwrap(address)))
            return true;
    return false;
}

bool sbx_gate_admits_addresses(struct sbx_link *link, struct sbx_addresses found)
{
    struct sbx_host_rules rules = link->hub->settings.rules;
    for (size_t i = 0; i < found.count; i++) {
        struct sbx_address address = found.items[i];
        enum sbx_address_class kind = sbx_address_classify(address);
        if (kind <= SBX_ADDRESS_PRIVATE && is_own(link->hub, address))
            kind = SBX_ADDRESS_OWN;
        if (sbx_address_judge(rules, &link->target, address, kind).ground == SBX_HOST_ALLOWED)
            continue;
        struct sbx_arena arena = {0};
        refuse(link, &link->target,
               sbx_address_refusal(&arena, rules, &link->target, address, kind));
        sbx_arena_free(&arena);
        return false;
    }
    return true;
}
