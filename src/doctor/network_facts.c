#include "doctor/network_facts.h"

#include "base/environment.h"
#include "base/system.h"
#include "policy/bounds.h"
#include "proxy/upstream.h"
#include "sandbox/host_ports.h"
#include "sandbox/network_traits.h"

const char *sbx_proxy_trial_obstacle(const struct sbx_policy *policy)
{
    if (sbx_environment_get(policy->variables.set, "HTTP_PROXY"))
        return "the policy sets HTTP_PROXY itself";
    return policy->openings.hosts.count == SBX_MOST_HOST_RULES
               ? "the list has no room for the doctor's own rule"
               : NULL;
}

static json_t *describe_ports(struct sbx_port_rules rules, struct sbx_ports listening)
{
    json_t *ports = json_array();
    for (size_t i = 0; i < rules.count; i++)
        json_array_append_new(ports, json_pack("{si so sb}", "port", rules.items[i].port, "origin",
                                               sbx_json_text(rules.items[i].origin), "has_listener",
                                               sbx_ports_contain(listening, rules.items[i].port)));
    return ports;
}

/* Of the upstream proxies, only one on loopback can be seen to be absent with no connection. */
static json_t *absent_upstreams(const struct sbx_upstreams *upstreams, struct sbx_ports listening)
{
    const struct sbx_upstream *both[] = {&upstreams->plain, &upstreams->tunnels};
    size_t count = sbx_equal(both[0]->variable, both[1]->variable) ? 1 : SBX_COUNT(both);
    json_t *absent = json_array();
    for (size_t i = 0; i < count; i++) {
        const struct sbx_endpoint *server = &both[i]->server;
        bool is_here = sbx_equal(server->name, "localhost") ||
                       sbx_equal(server->name, "127.0.0.1") || sbx_equal(server->name, "::1");
        if (is_here && !sbx_ports_contain(listening, server->port))
            json_array_append_new(
                absent, json_pack("{ss si}", "variable", both[i]->variable, "port", server->port));
    }
    return absent;
}

json_t *sbx_gather_network(struct sbx_examination *exam, struct sbx_error *err)
{
    struct sbx_arena *arena = exam->arena;
    const struct sbx_policy *policy = exam->policy;
    const struct sbx_openings *openings = &policy->openings;
    struct sbx_ports listening = sbx_listening_ports(arena);
    struct sbx_upstreams upstreams = {0};
    bool has_list = sbx_host_rules_allow_any(openings->hosts);
    bool is_usable = !has_list || sbx_upstreams_read(arena, sbx_env_all(arena), &upstreams, err);
    return json_pack("{sb sb ss? so so so so}", "has_list", has_list, "leads_any_tool",
                     sbx_network_traits(arena, policy).leads_any_tool, "trial_obstacle",
                     sbx_proxy_trial_obstacle(policy), "upstream_error",
                     sbx_json_text(is_usable ? NULL : err->message), "absent_upstreams",
                     is_usable ? absent_upstreams(&upstreams, listening) : json_array(), "ports",
                     describe_ports(openings->ports, listening), "published",
                     describe_ports(openings->published, listening));
}
