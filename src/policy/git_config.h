#ifndef SBX_POLICY_GIT_CONFIG_H
#define SBX_POLICY_GIT_CONFIG_H

#include "base/text.h"

struct sbx_git_setting {
    const char *section;    /* in lower case */
    const char *subsection; /* NULL if there is none */
    const char *name;       /* in lower case */
    const char *key;        /* all three, joined by dots */
    const char *value;      /* NULL for a name that stands alone, which means true */
};

/* Every setting, in the file's order. */
struct sbx_git_config {
    struct sbx_git_setting *items;
    size_t count;
    /* A line was left out because git would refuse it, or the text has a NUL in it. */
    bool is_malformed;
};

struct sbx_git_config sbx_git_config_parse(struct sbx_arena *arena, const char *text, size_t size);

/* The value that counts, or NULL. */
const char *sbx_git_config_last(struct sbx_git_config config, const char *key);

#endif
