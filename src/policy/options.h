/* The POLICY options, whose rows are in options.def, and the layers that set them. */
#ifndef SBX_POLICY_OPTIONS_H
#define SBX_POLICY_OPTIONS_H

#include "base/text.h"

enum sbx_option_id {
#define OPTION(id, ...) SBX_OPTION_##id,
#include "policy/options.def"
#undef OPTION
    SBX_OPTION_COUNT
};

/* Of the first three, the last setting counts. The others add up. */
enum sbx_option_kind {
    SBX_SWITCH,
    SBX_ONE_WORD,
    SBX_ONE_PATH,
    SBX_WORDS,
    SBX_PORTS,     /* numbers in the config */
    SBX_VARIABLES, /* NAME=VALUE; a table in the config */
    SBX_PATHS,
    SBX_PATTERNS, /* paths that may have wildcards */
};

struct sbx_policy_option {
    const char *name; /* "deny_read" is --deny-read, and that key everywhere else */
    enum sbx_option_kind kind;
    const char *argument; /* NULL for a switch */
    const char *help;

    const char *alias;
    const char *config_table; /* if not [sbx] */
    const char *config_key;   /* if not the name */
    const char *shown_as;     /* in --dry-run, if not the name */
    bool has_no_key;          /* in the config */
    bool is_not_for_cases;    /* the harness sets it itself */
};

extern const struct sbx_policy_option sbx_policy_options[SBX_OPTION_COUNT];

bool sbx_option_repeats(enum sbx_option_id id);
/* "--deny-read", or for a switch that is off, "--no-network". */
const char *sbx_option_flag(struct sbx_arena *arena, enum sbx_option_id id, bool is_off);

/* One flag, or one item of a config's key. */
struct sbx_setting {
    enum sbx_option_id option;
    const char *text;   /* as it was written; NULL for a switch */
    const char *origin; /* "--write" or "<config file>:<line>" */
    bool is_off;        /* a switch */
};

struct sbx_layer {
    struct sbx_setting *items;
    size_t count;
    const char *folder; /* relative paths count from it */
};

/* NULL if the layer does not set the option. */
const struct sbx_setting *sbx_layer_last(const struct sbx_layer *layer, enum sbx_option_id id);
const char *sbx_layer_text(const struct sbx_layer *layer, enum sbx_option_id id);

/* The flags that would give this layer again. */
struct sbx_strings sbx_layer_words(struct sbx_arena *arena, const struct sbx_layer *layer);

#endif
