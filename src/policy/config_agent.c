/* Reads [sbx.agent]. */
#include "policy/agents.h"

#include <string.h>

#define BESIDE "../"
#define SCHEME "https://"

static bool is_plain_name(const char *name)
{
    return name[strspn(name, ".")] && !strpbrk(name, "/\\:=*");
}

static bool read_texts(const struct sbx_config_file *file, const json_t *node, const char *key,
                       struct sbx_strings *texts)
{
    const json_t *list = sbx_node_value(node);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *text = json_string_value(sbx_node_value(json_array_get(list, i)));
        if (text && *text)
            sbx_strings_add(file->arena, texts, text);
    }
    return sbx_node_must_be(file, node, key,
                            json_is_array(list) && texts->count == json_array_size(list),
                            "a list of strings");
}

static bool read_variables(const struct sbx_config_file *file, const json_t *node, const char *key,
                           struct sbx_strings *names)
{
    bool is_read = read_texts(file, node, key, names);
    for (size_t i = 0; is_read && i < names->count; i++)
        is_read = sbx_node_must_be(file, node, key, is_plain_name(names->items[i]),
                                   "a list of variables' names");
    return is_read;
}

/* "NAME", "../NAME", and among the settings "NAME/" or "NAME = STAND-IN", as a need has too. */
static struct sbx_agent_item item_of(struct sbx_arena *arena, const char *text,
                                     enum sbx_agent_item_kind kind)
{
    struct sbx_agent_item item = {kind, .lies_beside = sbx_starts_with(text, BESIDE)};
    text += item.lies_beside ? strlen(BESIDE) : 0;
    size_t length = strlen(text);
    const char *sign = kind < SBX_AGENT_COPY ? strstr(text, " = ") : NULL;
    if (sign) {
        item.stand_in = sign + strlen(" = ");
        length = (size_t)(sign - text);
    } else if (kind == SBX_AGENT_SETTING && sbx_ends_with(text, "/")) {
        item.kind = SBX_AGENT_FOLDER;
        length--;
    }
    item.name = sbx_copy_part(arena, text, length);
    return item;
}

static bool read_items(const struct sbx_config_file *file, const json_t *node, const char *key,
                       enum sbx_agent_item_kind kind, struct sbx_agent *agent)
{
    struct sbx_strings texts = {0};
    bool is_read = read_texts(file, node, key, &texts);
    for (size_t i = 0; is_read && i < texts.count; i++) {
        struct sbx_agent_item item = item_of(file->arena, texts.items[i], kind);
        SBX_APPEND(file->arena, &agent->items, item);
        is_read = kind == SBX_AGENT_NEED
                      ? sbx_node_must_be(file, node, key,
                                         item.stand_in && sbx_starts_with(item.name, "~/"),
                                         "a list of \"~/PATH = TEXT\"")
                      : sbx_node_must_be(file, node, key, is_plain_name(item.name),
                                         "a list of names directly in the folder");
    }
    return is_read;
}

static bool parse_renewal(struct sbx_arena *arena, const char *text, struct sbx_renewal *renewal)
{
    struct sbx_strings words = sbx_split(arena, text, ' ');
    if (words.count != 3 || !sbx_starts_with(words.items[1], SCHEME))
        return false;
    *renewal = (struct sbx_renewal){words.items[0], words.items[1], words.items[2]};
    const char *host = renewal->url + strlen(SCHEME);
    if (sbx_endpoint_parse(host, strcspn(host, "/"), &renewal->service))
        return false;
    renewal->service.port = renewal->service.port ? renewal->service.port : SBX_PORT_HTTPS;
    return true;
}

static bool read_renewals(const struct sbx_config_file *file, const json_t *node, const char *key,
                          struct sbx_agent *agent)
{
    struct sbx_strings texts = {0};
    bool is_read = read_texts(file, node, key, &texts);
    for (size_t i = 0; is_read && i < texts.count; i++) {
        struct sbx_renewal renewal = {0};
        is_read =
            sbx_node_must_be(file, node, key, parse_renewal(file->arena, texts.items[i], &renewal),
                             "a list of \"KEY " SCHEME "HOST/PATH CLIENT_ID\"");
        SBX_APPEND(file->arena, &agent->renewals, renewal);
    }
    return is_read;
}

static bool read_key(const struct sbx_config_file *file, const json_t *node, const char *key,
                     struct sbx_agent *agent)
{
    if (sbx_equal(key, "variables"))
        return read_variables(file, node, key, &agent->variables);
    if (sbx_equal(key, "parent_variables"))
        return read_variables(file, node, key, &agent->parent_variables);
    if (sbx_equal(key, "needs"))
        return read_items(file, node, key, SBX_AGENT_NEED, agent);
    if (sbx_equal(key, "settings"))
        return read_items(file, node, key, SBX_AGENT_SETTING, agent);
    if (sbx_equal(key, "copies"))
        return read_items(file, node, key, SBX_AGENT_COPY, agent);
    if (sbx_equal(key, "logins"))
        return read_items(file, node, key, SBX_AGENT_LOGIN, agent);
    if (sbx_equal(key, "renewals"))
        return read_renewals(file, node, key, agent);
    return sbx_equal(key, "folder") || sbx_fail(file->err, "%s: unknown key %s in [sbx.agent]",
                                                sbx_node_origin(file, node), key);
}

bool sbx_agent_parse(const struct sbx_config_file *file, const json_t *node,
                     struct sbx_agent *agent)
{
    const char *folder = json_string_value(sbx_node_value(sbx_node_child(node, "folder"))), *key;
    *agent = (struct sbx_agent){sbx_node_origin(file, node), folder};
    json_t *child;
    json_object_foreach(sbx_node_value(node), key, child)
    {
        if (!read_key(file, child, key, agent))
            return false;
    }
    bool is_whole = folder && sbx_starts_with(folder, "~/") &&
                    is_plain_name(strrchr(folder, '/') + 1) &&
                    agent->variables.count + agent->parent_variables.count;
    return sbx_node_must_be(file, node, "[sbx.agent]", is_whole,
                            "a table with a folder below ~/, and a variable that moves it");
}
