/* Codex's default_permissions, [permissions.NAME] and [features.network_proxy], as settings. */
#ifndef SBX_POLICY_CODEX_PERMISSIONS_H
#define SBX_POLICY_CODEX_PERMISSIONS_H

#include "policy/config.h"
#include "policy/config_nodes.h"

/* Each is NULL if the file lacks it. */
struct sbx_codex_nodes {
    const json_t *selection;
    const json_t *profiles;
    const json_t *proxy;
};

struct sbx_codex_nodes sbx_codex_take(const struct sbx_config_file *file, const json_t *document);

/* Once the rest of the file is in `config`. */
bool sbx_codex_read(const struct sbx_config_file *file, struct sbx_codex_nodes nodes,
                    struct sbx_config *config);

/* The steps of that. A chain holds the selected profile's ancestors, and then itself. */
struct sbx_codex_chain {
    const json_t **items;
    size_t count;
    const char *base; /* the built-in profile that it starts from, or NULL */
};

bool sbx_codex_read_files(const struct sbx_config_file *file, const json_t *selection,
                          struct sbx_codex_chain chain, struct sbx_config *config);
bool sbx_codex_read_network(const struct sbx_config_file *file, const json_t *proxy,
                            struct sbx_codex_chain chain, struct sbx_config *config);

#endif
