#include "doctor/explain_network.h"

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "doctor/remedies.h"
#include "proxy/upstream.h"
#include "sandbox/network_traits.h"

struct question {
    struct sbx_arena *arena;
    const struct sbx_policy *policy;
    struct sbx_network_traits traits;
    struct sbx_upstreams upstreams;
    struct sbx_host_explanation *explanation;
};

static const char *flag(struct sbx_arena *arena, enum sbx_option_id option, const char *value)
{
    struct sbx_refusal refusal = {0};
    SBX_APPEND(arena, &refusal.allow, (struct sbx_setting){option, value});
    return sbx_refusal_flags(arena, &refusal);
}

static const char *port_flag(struct sbx_arena *arena, enum sbx_option_id option, uint16_t port)
{
    return flag(arena, option, sbx_format(arena, "%u", port));
}

static struct sbx_answer allowed(const char *because, const char *change)
{
    return (struct sbx_answer){.allowed = true, .because = because, .change = change};
}

static struct sbx_answer refused(const char *because, const char *change)
{
    return (struct sbx_answer){.because = because, .change = change};
}

static void add_condition(struct question *question, const char *condition)
{
    sbx_strings_add(question->arena, &question->explanation->conditions, condition);
}

static bool denies_an_address(struct sbx_host_rules rules)
{
    for (size_t i = 0; i < rules.count; i++)
        if (rules.items[i].is_deny && rules.items[i].host.is_address)
            return true;
    return false;
}

static void add_conditions(struct question *question, const struct sbx_host_rule *rule)
{
    const struct sbx_endpoint *host = &question->explanation->host;
    const struct sbx_upstream *upstream = sbx_upstream_for(&question->upstreams, host, false);
    if (upstream)
        add_condition(question, sbx_format(question->arena, "the proxy in %s passes it on",
                                           upstream->variable));
    else if (!host->is_address && !sbx_endpoint_is_loopback(host))
        add_condition(
            question,
            sbx_format(question->arena,
                       "each of its addresses is %s and not this machine's, or is allowed "
                       "itself%s; they were not looked up",
                       sbx_equal(rule->host.name, host->name) ? "public or private" : "public",
                       denies_an_address(question->policy->openings.hosts) ? ", and none is denied"
                                                                           : ""));
    if (question->explanation->is_loopback)
        add_condition(question, "the tool asks the proxy, which most skip for loopback");
    else if (!question->traits.leads_any_tool)
        add_condition(question, "the tool honours the proxy variables");
}

static struct sbx_answer by_list(struct question *question)
{
    struct sbx_arena *arena = question->arena;
    const struct sbx_endpoint *host = &question->explanation->host;
    struct sbx_host_rules rules = question->policy->openings.hosts;
    struct sbx_host_ruling ruling = sbx_host_judge(rules, host);
    if (ruling.ground == SBX_HOST_ALLOWED && question->traits.closes_proxy)
        return refused("an earlier sbx made the filters, which close the proxy", "sbx setup");
    if (ruling.ground == SBX_HOST_ALLOWED) {
        add_conditions(question, ruling.rule);
        return allowed(
            sbx_format(arena, "%s allows it", sbx_host_rule_word(arena, ruling.rule)),
            flag(arena, SBX_OPTION_DENY_HOST,
                 sbx_endpoint_format(host, sbx_alloc(arena, SBX_ENDPOINT_TEXT_SIZE, 1))));
    }
    struct sbx_host_refusal reason = sbx_host_refusal(arena, rules, host);
    if (ruling.ground == SBX_HOST_DENIED)
        return refused(reason.because, sbx_drop_word(arena, ruling.rule->origin));
    return refused(reason.because,
                   reason.rule ? flag(arena, SBX_OPTION_ALLOW_HOST, reason.rule) : NULL);
}

static struct sbx_answer by_port_rule(struct sbx_arena *arena, const struct sbx_port_rule *rule,
                                      const char *whose, bool is_allowed)
{
    return (struct sbx_answer){
        .allowed = is_allowed,
        .because = sbx_format(arena, "port %u is the %s (%s)", rule->port, whose, rule->origin),
        .change = is_allowed ? sbx_drop_word(arena, rule->origin) : NULL};
}

/* A connection to an unspecified address arrives at one of the two. */
static bool is_usual_loopback(const struct sbx_endpoint *host)
{
    static const char *const addresses[] = {"127.0.0.1", "::1", "0.0.0.0", "::"};
    for (size_t i = 0; i < SBX_COUNT(addresses); i++)
        if (sbx_equal(host->name, addresses[i]))
            return true;
    return !host->is_address && sbx_endpoint_is_loopback(host);
}

static struct sbx_answer to_loopback(struct question *question)
{
    struct sbx_arena *arena = question->arena;
    const struct sbx_openings *openings = &question->policy->openings;
    const struct sbx_endpoint *host = &question->explanation->host;
    struct sbx_network_traits traits = question->traits;
    const struct sbx_port_rule *rule = sbx_port_rules_find(openings->ports, host->port);
    bool is_reserved = host->port >= traits.first_reserved && host->port <= traits.last_reserved;
    if (rule && is_usual_loopback(host) && traits.loopback == SBX_LOOPBACK_OWN)
        return by_port_rule(arena, rule, "host's", true);
    if (host->port && host->port >= traits.first_for_proxies &&
        host->port <= traits.last_for_proxies && is_usual_loopback(host))
        return allowed("the filters open that port of 127.0.0.1, for sbx's proxies", NULL);
    if (traits.loopback == SBX_LOOPBACK_SHARED && !is_reserved)
        return allowed("set-up has opened the loopback", "sbx setup");
    if (sbx_host_judge(openings->hosts, host).ground == SBX_HOST_ALLOWED ||
        !is_usual_loopback(host))
        return by_list(question);
    if (is_reserved)
        return refused("sbx keeps that port for itself", NULL);
    if (traits.loopback == SBX_LOOPBACK_CLOSED)
        return refused("the filters close the loopback too", "sbx setup --allow-loopback");
    if ((rule = sbx_port_rules_find(openings->published, host->port)) != NULL)
        return by_port_rule(arena, rule, "command's", false);
    return refused("the sandbox has a loopback of its own",
                   port_flag(arena, SBX_OPTION_ALLOW_PORT, host->port));
}

static struct sbx_answer from_loopback(const struct question *question)
{
    struct sbx_arena *arena = question->arena;
    const struct sbx_openings *openings = &question->policy->openings;
    const struct sbx_endpoint *host = &question->explanation->host;
    const struct sbx_port_rule *rule = sbx_port_rules_find(openings->published, host->port);
    if (question->policy->network)
        return question->explanation->connect;
    if (question->traits.loopback == SBX_LOOPBACK_SHARED)
        return allowed("the command shares the host's loopback", NULL);
    if (question->traits.loopback == SBX_LOOPBACK_CLOSED)
        return refused("the filters close the loopback too", "sbx setup --allow-loopback");
    if (!is_usual_loopback(host))
        return refused("only 127.0.0.1 and ::1 can be published", NULL);
    if (rule)
        return by_port_rule(arena, rule, "command's", true);
    if ((rule = sbx_port_rules_find(openings->ports, host->port)) != NULL)
        return by_port_rule(arena, rule, "host's", false);
    return refused("the host cannot reach a server of the command's there",
                   port_flag(arena, SBX_OPTION_PUBLISH, host->port));
}

static struct sbx_answer connecting(struct question *question)
{
    const struct sbx_policy *policy = question->policy;
    if (policy->network)
        return allowed(sbx_format(question->arena, "the network is open (%s)",
                                  policy->given[SBX_OPTION_NETWORK].items[0].origin),
                       "--no-network");
    if (policy->mode == SBX_MODE_UNELEVATED) {
        add_condition(question, "the tool ignores the proxy variables");
        return allowed("the unelevated mode stops no socket", "--mode elevated");
    }
    return question->explanation->is_loopback ? to_loopback(question) : by_list(question);
}

bool sbx_explain_host(struct sbx_arena *arena, const struct sbx_policy *policy,
                      struct sbx_endpoint host, struct sbx_host_explanation *explanation,
                      struct sbx_error *err)
{
    struct question question = {arena, policy, sbx_network_traits(arena, policy),
                                .explanation = explanation};
    if (!sbx_plan_preview(arena, policy, err) ||
        (sbx_host_rules_allow_any(policy->openings.hosts) &&
         !sbx_upstreams_read(arena, sbx_env_all(arena), &question.upstreams, err)))
        return false;
    *explanation = (struct sbx_host_explanation){
        host, .is_loopback = sbx_endpoint_is_loopback(&host) || is_usual_loopback(&host)};
    explanation->connect = connecting(&question);
    if (explanation->is_loopback)
        explanation->publish = from_loopback(&question);
    return true;
}

json_t *sbx_host_explanation_to_json(const struct sbx_host_explanation *explanation)
{
    return json_pack("{ss si so so so?}", "host", explanation->host.name, "port",
                     explanation->host.port, "connect", sbx_answer_to_json(&explanation->connect),
                     "conditions", sbx_json_texts(explanation->conditions), "publish",
                     explanation->is_loopback ? sbx_answer_to_json(&explanation->publish) : NULL);
}

struct sbx_answer sbx_explain_socket(struct sbx_arena *arena, const struct sbx_policy *policy,
                                     const char *path)
{
    if (!sbx_user_may_write(arena, path))
        return refused("its permissions refuse it even without a sandbox", NULL);
    if (!sbx_network_traits(arena, policy).opens_sockets)
        return refused("with no broker, this kernel lets sbx open no socket", NULL);
    const struct sbx_plan *plan = sbx_plan_preview(arena, policy, &(struct sbx_error){0});
    if (plan && sbx_paths_contain(policy->openings.sockets, path)) {
        struct sbx_decision seen = sbx_decide(arena, plan, path, SBX_ACTION_READ);
        const char *origin = sbx_rules_find(policy->allow_read, path)->origin;
        if (!seen.allowed && seen.reason != SBX_REASON_PERMISSIONS)
            return sbx_answer_word(arena, policy, &seen);
        return allowed(sbx_format(arena, "it is an allowed socket (%s)", origin),
                       sbx_drop_word(arena, origin));
    }
    struct sbx_denial denial = {SBX_DENIED_SOCKET, path};
    const struct sbx_refusal *refusal = sbx_refusals_word(arena, &(struct sbx_policy_flags){0},
                                                          policy, (struct sbx_denials){&denial, 1})
                                            .items;
    return refused(refusal->because, sbx_refusal_flags(arena, refusal));
}
