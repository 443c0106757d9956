/* config.toml. Its keys are Codex's, and settings that do not concern the sandbox are ignored. */
#ifndef SBX_POLICY_CONFIG_H
#define SBX_POLICY_CONFIG_H

#include "policy/policy.h"

/* Codex's ignore_default_excludes. */
struct sbx_default_excludes {
    const char *origin; /* NULL if the file does not have the key */
    bool ignored;
};

struct sbx_config {
    struct sbx_layer layer;
    /* Codex's ways to remove variables, which no option has. */
    struct sbx_strings excluded_env; /* globs that ignore case */
    struct sbx_default_excludes default_excludes;
    /* Paths that Codex's permissions make read-only, which does not bind a workspace below. */
    struct sbx_layer unless_above_workspace;
    /* Permissions that do not read :root: where they were selected, or NULL, and what they read. */
    const char *lists_reads;
    struct sbx_strings listed_reads;
    struct sbx_agent agent; /* with no origin if the file has none */
    struct sbx_strings warnings;
};

/* `name` is for messages. `text` ends in a NUL. */
bool sbx_config_parse(struct sbx_arena *arena, const char *name, const char *text, size_t size,
                      struct sbx_config *config, struct sbx_error *err);

#endif
