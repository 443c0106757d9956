#include "cli/options.h"

#include <stdio.h>
#include <string.h>

struct option_list {
    struct sbx_option *items;
    size_t count;
};

static void add_options(struct sbx_arena *arena, struct option_list *list,
                        const struct sbx_option *options, size_t count)
{
    for (size_t i = 0; i < count; i++)
        SBX_APPEND(arena, list, options[i]);
}

static void add_policy_options(struct sbx_arena *arena, struct option_list *list,
                               struct sbx_policy_flags *flags)
{
    const struct sbx_option options[] = {
        {"--cwd", "DIR", "the workspace (default: the current folder)", .value = &flags->cwd,
         .alias = "-C"},
        {"--write", "PATH", "one more writable folder or file, or a protected path to lift",
         .list = &flags->write},
        {"--new-project", NULL, "protect only the names that exist at launch",
         .flag = &flags->new_project},
        {"--read-only", NULL, "nothing is writable but the temp folder", .flag = &flags->read_only},
        {"--network", NULL, "allow the network", .flag = &flags->network},
        {"--protect", "PATH", "one more read-only path in a root; * and ** are wildcards",
         .list = &flags->protect},
        {"--deny-read", "PATH", "one more unreadable path; * and ** are wildcards",
         .list = &flags->deny_read},
        {"--allow-read", "PATH", "lift a default credential rule", .list = &flags->allow_read},
        {"--unset-env", "GLOB", "remove variables from the environment", .list = &flags->unset_env},
        {"--keep-env", "GLOB", "pass on variables that look like secrets",
         .list = &flags->keep_env},
        {"--set-env", "NAME=VALUE", "set a variable", .list = &flags->set_env},
        {"--temp", "DIR", "a temp folder that several runs share", .value = &flags->temp},
        {"--mode", "MODE", "on Windows: elevated (default) or unelevated", .value = &flags->mode},
        {"--config", "FILE", "read this config.toml instead of the user's",
         .value = &flags->config},
    };
    add_options(arena, list, options, SBX_COUNT(options));
}

static void print_help(struct sbx_arena *arena, const struct sbx_syntax *syntax,
                       struct option_list options)
{
    printf("Usage: sbx %s %s\n\n%s\n", syntax->name, syntax->usage, syntax->about);
    for (size_t i = 0; i < options.count; i++) {
        const struct sbx_option *option = &options.items[i];
        if (i == 0 || i == syntax->option_count)
            puts(i < syntax->option_count ? "\nOptions:" : "\nPOLICY:");
        const char *spelling = sbx_format(arena, "%s%s%s %s", option->alias ? option->alias : "",
                                          option->alias ? ", " : "", option->name,
                                          option->argument ? option->argument : "");
        printf("  %-20s %s\n", spelling, option->help);
    }
    printf("\nExample:\n  %s\n", syntax->example);
}

/* Takes the option at *next, and its value. */
static bool take_option(struct sbx_arena *arena, struct option_list options,
                        struct sbx_strings args, size_t *next, struct sbx_error *err)
{
    const char *word = args.items[*next];
    const char *name = sbx_copy_part(arena, word, strcspn(word, "="));
    const char *value = word[strlen(name)] ? word + strlen(name) + 1 : NULL;
    const struct sbx_option *option = NULL;
    for (size_t i = 0; i < options.count; i++)
        if (sbx_equal(options.items[i].name, name) || sbx_equal(options.items[i].alias, name))
            option = &options.items[i];
    if (!option)
        return sbx_fail(err, "unknown option %s", name);
    if (option->flag) {
        *option->flag = true;
        return !value || sbx_fail(err, "%s takes no value", name);
    }
    if (!value && *next + 1 < args.count && !sbx_equal(args.items[*next + 1], "--"))
        value = args.items[++*next];
    if (!value || !*value)
        return sbx_fail(err, "%s needs a value: %s %s", name, name, option->argument);
    if (option->list)
        sbx_strings_add(arena, option->list, value);
    else if (*option->value && !sbx_equal(*option->value, value))
        return sbx_fail(err, "%s is given twice", name);
    else
        *option->value = value;
    return true;
}

static bool take_operand(struct sbx_arena *arena, const struct sbx_syntax *syntax, const char *word,
                         struct sbx_error *err)
{
    if (!syntax->operands)
        return sbx_fail(err, "unexpected argument %s%s", word,
                        syntax->command ? "; a command goes after --" : "");
    sbx_strings_add(arena, syntax->operands, word);
    return true;
}

static bool take_rest(struct sbx_arena *arena, const struct sbx_syntax *syntax,
                      struct sbx_strings args, size_t first, struct sbx_error *err)
{
    for (size_t i = first; i < args.count; i++) {
        if (syntax->command)
            sbx_strings_add(arena, syntax->command, args.items[i]);
        else if (!take_operand(arena, syntax, args.items[i], err))
            return false;
    }
    return !syntax->command || first < args.count || sbx_fail(err, "no command after --");
}

enum sbx_parse_result sbx_options_parse(struct sbx_arena *arena, const struct sbx_syntax *syntax,
                                        struct sbx_strings args, struct sbx_error *err)
{
    struct option_list options = {0};
    add_options(arena, &options, syntax->options, syntax->option_count);
    if (syntax->policy)
        add_policy_options(arena, &options, syntax->policy);

    bool is_valid = true;
    for (size_t i = 0; is_valid && i < args.count; i++) {
        const char *word = args.items[i];
        if (sbx_equal(word, "--help") || sbx_equal(word, "-h")) {
            print_help(arena, syntax, options);
            return SBX_PARSED_HELP;
        }
        if (sbx_equal(word, "--")) {
            is_valid = take_rest(arena, syntax, args, i + 1, err);
            break;
        }
        is_valid = word[0] == '-' && word[1] ? take_option(arena, options, args, &i, err)
                                             : take_operand(arena, syntax, word, err);
    }
    if (is_valid)
        return SBX_PARSED;
    sbx_advise(err, NULL, "See sbx %s --help.", syntax->name);
    return SBX_PARSE_FAILED;
}
