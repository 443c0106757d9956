/* config.toml. Its keys are Codex's, and settings that do not concern the sandbox are ignored. */
#ifndef SBX_POLICY_CONFIG_H
#define SBX_POLICY_CONFIG_H

#include "policy/policy.h"

/* In these lists a rule's path is the text as it stands in the file. */
struct sbx_config {
    bool read_only;
    bool network;
    struct sbx_rule windows_mode;
    struct sbx_rules writable_roots;
    struct sbx_rules protect;
    struct sbx_rules deny_read;
    struct sbx_rules allow_read;
    struct sbx_rules unset_env;
    struct sbx_rules excluded_env; /* globs that ignore case, as Codex's do */
};

/* `name` is for messages. `text` ends in a NUL. */
bool sbx_config_parse(struct sbx_arena *arena, const char *name, const char *text, size_t size,
                      struct sbx_config *config, struct sbx_error *err);

#endif
