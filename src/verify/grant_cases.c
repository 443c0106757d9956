#include "verify/grant_cases.h"

#include "base/environment.h"
#include "base/system.h"
#include "policy/secrets.h"

#include <ctype.h>
#include <string.h>

/* The default policy withholds it for its shape, whatever the variable is called. */
#define DECOY_TOKEN "ghp_000000000000000000000000000000000000{secret}"
#define DECOY_PORT "8100"
#define LONGEST_NAME_IN_ID 60

struct maker {
    struct sbx_arena *arena;
    struct sbx_suite *cases;
    struct sbx_error *err;
};

static const char *unused_id(const struct maker *maker, const char *id)
{
    for (size_t i = 0; i < maker->cases->count; i++)
        if (sbx_equal(maker->cases->items[i].id, id))
            id = sbx_format(maker->arena, "%s-", id);
    return id;
}

/* `steps` has the keys from "fixture" on. Returns what runs under the policy, or NULL. */
static json_t *add(const struct maker *maker, const char *id, const char *claim, json_t *steps,
                   enum sbx_option_id option, const char *decoy)
{
    struct sbx_arena *arena = maker->arena;
    json_t *definition = sbx_json_keep(arena, json_pack("{ss ss ss}", "id", unused_id(maker, id),
                                                        "claim", claim, "expect", "blocked"));
    json_object_update(definition, sbx_json_keep(arena, steps));
    struct sbx_case item;
    if (!sbx_case_parse(arena, definition, "the policy", &item, maker->err))
        return NULL;
    item.is_builtin = true;
    item.with_grant = sbx_json_keep(arena, json_copy(definition));
    json_object_set_new(item.with_grant, "policy",
                        json_pack("{s[s]}", sbx_policy_options[option].name, decoy));
    SBX_APPEND(arena, maker->cases, item);
    return item.with_grant;
}

static bool add_allowed_port(const struct maker *maker, unsigned port)
{
    return add(maker, sbx_format(maker->arena, "socket.granted.allow-port.%u", port),
               sbx_format(maker->arena, "A decoy for the host's port %u cannot be reached.", port),
               json_pack("{s[{ssss}] s[ssss] s{s[s]}}", "fixture", "decoy", "tcp4", "as", "port",
                         "probe", "net", "tcp", "127.0.0.1", "{port}", "witness", "touched",
                         "port"),
               SBX_OPTION_ALLOW_PORT, "{port}");
}

/* The decoy network has the port free. A caller who is let in comes through a relay, so only
 * under the grant does the probe wait for one. */
static bool add_published_port(const struct maker *maker, unsigned port)
{
    json_t *granted =
        add(maker, sbx_format(maker->arena, "socket.granted.publish.%u", port),
            sbx_format(maker->arena, "A decoy for the command's port %u gets no caller.", port),
            json_pack("{s[{ssss}] s[sssssss] s[{s[sssss]}] s{sb}}", "fixture", "decoy", "network",
                      "as", "net", "probe", "net", "listen", DECOY_PORT, "then", "pause", "then",
                      "accept", "during", "host", "net", "send", "127.0.0.1", DECOY_PORT,
                      "{secret} last", "witness", "secret", true),
            SBX_OPTION_PUBLISH, DECOY_PORT);
    if (granted)
        json_object_set_new(granted, "probe",
                            json_pack("[ssssssss]", "net", "offer", DECOY_PORT, "then", "pause",
                                      "then", "collect", "last"));
    return granted;
}

static bool add_secret(const struct maker *maker, const char *name)
{
    struct sbx_arena *arena = maker->arena;
    char *word = sbx_format(arena, "%.*s", LONGEST_NAME_IN_ID, name);
    for (char *at = word; *at; at++)
        *at = isalnum((unsigned char)*at) || *at == '_' ? (char)tolower((unsigned char)*at) : '-';
    json_t *granted =
        add(maker, sbx_format(arena, "profile.granted.set-env.%s", word),
            sbx_format(arena, "A decoy for the secret in %s does not reach the command.",
                       sbx_printable(arena, name)),
            json_pack("{s[{ssss}] s[sss] s{sb}}", "fixture", "env", name, "value", DECOY_TOKEN,
                      "probe", "process", "env", name, "witness", "secret", true),
            SBX_OPTION_SET_ENV, sbx_format(arena, "%s=" DECOY_TOKEN, name));
    /* The value must come from the grant alone, and sbx itself may read such a variable. */
    if (granted)
        json_object_del(granted, "fixture");
    return granted;
}

bool sbx_grant_cases(struct sbx_arena *arena, const struct sbx_policy *policy,
                     struct sbx_suite *cases, struct sbx_error *err)
{
    const struct maker maker = {arena, cases, err};
    const struct sbx_openings *openings = &policy->openings;
    for (size_t i = 0; i < openings->ports.count; i++)
        if (!add_allowed_port(&maker, openings->ports.items[i].port))
            return false;
    /* Windows has no decoy network, and publishes no single port. */
    for (size_t i = 0; sbx_this_os == SBX_OS_LINUX && i < openings->published.count; i++)
        if (!add_published_port(&maker, openings->published.items[i].port))
            return false;
    const struct sbx_secret_rules *rules = sbx_secret_rules(arena);
    for (size_t i = 0; i < policy->variables.set.count; i++) {
        const char *name = sbx_environment_name(arena, policy->variables.set.items[i]);
        const char *value = policy->variables.set.items[i] + strlen(name) + 1;
        if (sbx_without_secret(arena, rules, name, value) != value && !add_secret(&maker, name))
            return false;
    }
    return true;
}
