/* config.toml. Its keys are Codex's, and settings that do not concern the sandbox are ignored. */
#ifndef SBX_POLICY_CONFIG_H
#define SBX_POLICY_CONFIG_H

#include "policy/policy.h"

/* Codex's ignore_default_excludes. */
struct sbx_default_excludes {
    const char *origin; /* NULL if the file does not have the key */
    bool ignored;
};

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
    struct sbx_rules keep_env;
    struct sbx_rules set_env; /* NAME=value */
    struct sbx_rules codex_set_env;
    struct sbx_default_excludes default_excludes;
};

/* `name` is for messages. `text` ends in a NUL. */
bool sbx_config_parse(struct sbx_arena *arena, const char *name, const char *text, size_t size,
                      struct sbx_config *config, struct sbx_error *err);

#endif
