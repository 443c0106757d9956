/* One table per command gives both its parser and its --help. */
#ifndef SBX_CLI_OPTIONS_H
#define SBX_CLI_OPTIONS_H

#include "policy/policy.h"

/* Exactly one of flag, value and list is set. */
struct sbx_option {
    const char *name;     /* "--output" */
    const char *argument; /* "FILE"; NULL for a flag */
    const char *help;
    bool *flag;
    const char **value;
    struct sbx_strings *list;
    const char *alias; /* "-C" */
};

struct sbx_syntax {
    const char *name;  /* "verify" */
    const char *usage; /* what follows "sbx verify" */
    const char *about;
    const char *example;
    const struct sbx_option *options;
    size_t option_count;
    struct sbx_policy_flags *policy; /* set: the POLICY flags are accepted too */
    struct sbx_strings *operands;    /* set: other words are accepted, and go here */
    struct sbx_strings *command;     /* set: the words after "--" go here; at least one */
};

enum sbx_parse_result {
    SBX_PARSED,
    SBX_PARSED_HELP, /* the help was printed */
    SBX_PARSE_FAILED,
};

/* `args` are the words after the command's name. */
enum sbx_parse_result sbx_options_parse(struct sbx_arena *arena, const struct sbx_syntax *syntax,
                                        struct sbx_strings args, struct sbx_error *err);

#endif
