#include "policy/config_nodes.h"

json_t *sbx_node_value(const json_t *node)
{
    return json_object_get(node, "value");
}

json_t *sbx_node_child(const json_t *node, const char *key)
{
    return json_object_get(sbx_node_value(node), key);
}

json_t *sbx_node_take(const struct sbx_config_file *file, const json_t *node, const char *key)
{
    json_t *child = sbx_node_child(node, key);
    if (child) {
        sbx_json_keep(file->arena, json_incref(child));
        json_object_del(sbx_node_value(node), key);
    }
    return child;
}

const char *sbx_node_origin(const struct sbx_config_file *file, const json_t *node)
{
    return sbx_format(file->arena, "%s:%d", file->name,
                      (int)json_integer_value(json_object_get(node, "line")));
}

bool sbx_node_must_be(const struct sbx_config_file *file, const json_t *node, const char *key,
                      bool holds, const char *what)
{
    return holds ||
           sbx_fail(file->err, "%s: %s must be %s", sbx_node_origin(file, node), key, what);
}

bool sbx_node_must_be_table(const struct sbx_config_file *file, const json_t *node, const char *key)
{
    return sbx_node_must_be(file, node, key, !node || json_is_object(sbx_node_value(node)),
                            "a table");
}

bool sbx_node_refuse(const struct sbx_config_file *file, const json_t *node, const char *key,
                     const char *advice)
{
    sbx_fail(file->err, "%s: sbx cannot honour %s", sbx_node_origin(file, node), key);
    return sbx_advise(file->err, NULL, "%s", advice);
}
