/* For the readers of a config's tables, whose nodes are as toml.h describes them. */
#ifndef SBX_POLICY_CONFIG_NODES_H
#define SBX_POLICY_CONFIG_NODES_H

#include "base/json.h"

struct sbx_config_file {
    struct sbx_arena *arena;
    const char *name;
    struct sbx_error *err;
};

/* These two take NULL, and give it for what is absent. */
json_t *sbx_node_value(const json_t *node);
json_t *sbx_node_child(const json_t *node, const char *key);

/* Removes a child, so that the general reader does not see it. The arena keeps it. */
json_t *sbx_node_take(const struct sbx_config_file *file, const json_t *node, const char *key);

/* "<file>:<line>" */
const char *sbx_node_origin(const struct sbx_config_file *file, const json_t *node);

/* Fails with "<file>:<line>: <key> must be <what>", unless `holds`. */
bool sbx_node_must_be(const struct sbx_config_file *file, const json_t *node, const char *key,
                      bool holds, const char *what);
/* An absent one passes. */
bool sbx_node_must_be_table(const struct sbx_config_file *file, const json_t *node,
                            const char *key);

/* Fails, for a key that sbx has no way to follow. `advice` says what it has instead. */
bool sbx_node_refuse(const struct sbx_config_file *file, const json_t *node, const char *key,
                     const char *advice);

#endif
