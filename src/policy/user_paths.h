/* From a path as the user wrote it to the absolute paths that it means. */
#ifndef SBX_POLICY_USER_PATHS_H
#define SBX_POLICY_USER_PATHS_H

#include "policy/resolver.h"

/* The paths of one option. A rule's path is the text as it was written. */
struct sbx_written_paths {
    struct sbx_rules configured;
    const char *config_folder;
    struct sbx_strings typed;
    const char *current_folder;
    const char *flag;
    bool has_wildcards; /* then the roots must be resolved already */
};

/* Adds to `rules`, and warns of what looks like a mistake. */
bool sbx_resolve_written(struct sbx_resolver *resolver, struct sbx_written_paths written,
                         struct sbx_rules *rules);

#endif
