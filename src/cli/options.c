#include "cli/options.h"

#include <stdio.h>
#include <string.h>

/* One of the command's own options, or else a POLICY option. */
struct choice {
    struct sbx_option option;
    struct sbx_layer *layer;
    struct sbx_setting setting; /* that it adds to the layer, but for the text */
};

struct choices {
    struct choice *items;
    size_t count;
};

static void add_policy_option(struct sbx_arena *arena, struct choices *choices,
                              struct sbx_layer *layer, enum sbx_option_id id, bool is_off)
{
    const struct sbx_policy_option *row = &sbx_policy_options[id];
    const char *flag = sbx_option_flag(arena, id, is_off);
    SBX_APPEND(arena, choices,
               (struct choice){{flag, row->argument, row->help, .alias = row->alias},
                               layer,
                               {id, NULL, flag, is_off}});
}

static struct choices list_choices(struct sbx_arena *arena, const struct sbx_syntax *syntax)
{
    struct choices choices = {0};
    for (size_t i = 0; i < syntax->option_count; i++)
        SBX_APPEND(arena, &choices, (struct choice){syntax->options[i]});
    for (enum sbx_option_id id = 0; syntax->policy && id < SBX_OPTION_COUNT; id++) {
        add_policy_option(arena, &choices, &syntax->policy->typed, id, false);
        if (sbx_policy_options[id].kind == SBX_SWITCH)
            add_policy_option(arena, &choices, &syntax->policy->typed, id, true);
    }
    return choices;
}

static void print_help(struct sbx_arena *arena, const struct sbx_syntax *syntax,
                       struct choices choices)
{
    printf("Usage: sbx %s %s\n\n%s\n", syntax->name, syntax->usage, syntax->about);
    for (size_t i = 0; i < choices.count; i++) {
        const struct sbx_option *option = &choices.items[i].option;
        if (i == 0 || i == syntax->option_count)
            puts(i < syntax->option_count ? "\nOptions:" : "\nPOLICY:");
        const char *spelling = sbx_format(arena, "%s%s%s %s", option->alias ? option->alias : "",
                                          option->alias ? ", " : "", option->name,
                                          option->argument ? option->argument : "");
        printf("  %-20s %s\n", spelling,
               choices.items[i].setting.is_off ? "turn that off again" : option->help);
    }
    printf("\nExample:\n  %s\n", syntax->example);
}

/* What a second use of the option would contradict, or NULL. */
static const char *earlier_value(const struct choice *choice)
{
    if (!choice->layer)
        return choice->option.value ? *choice->option.value : NULL;
    enum sbx_option_id id = choice->setting.option;
    return sbx_option_repeats(id) ? NULL : sbx_layer_text(choice->layer, id);
}

static void store(struct sbx_arena *arena, struct choice choice, const char *value)
{
    choice.setting.text = value;
    if (choice.layer)
        SBX_APPEND(arena, choice.layer, choice.setting);
    else if (choice.option.list)
        sbx_strings_add(arena, choice.option.list, value);
    else if (choice.option.value)
        *choice.option.value = value;
    else if (choice.option.flag)
        *choice.option.flag = true;
}

/* Takes the option at *next, and its value. */
static bool take_option(struct sbx_arena *arena, struct choices choices, struct sbx_strings args,
                        size_t *next, struct sbx_error *err)
{
    const char *word = args.items[*next];
    const char *name = sbx_copy_part(arena, word, strcspn(word, "="));
    const char *value = word[strlen(name)] ? word + strlen(name) + 1 : NULL;
    const struct choice *choice = NULL;
    for (size_t i = 0; i < choices.count; i++)
        if (sbx_equal(choices.items[i].option.name, name) ||
            sbx_equal(choices.items[i].option.alias, name))
            choice = &choices.items[i];
    if (!choice)
        return sbx_fail(err, "unknown option %s", name);
    const char *argument = choice->option.argument;
    if (!argument && value)
        return sbx_fail(err, "%s takes no value", name);
    if (argument && !value && *next + 1 < args.count && !sbx_equal(args.items[*next + 1], "--"))
        value = args.items[++*next];
    if (argument && (!value || !*value))
        return sbx_fail(err, "%s needs a value: %s %s", name, name, argument);
    if (earlier_value(choice) && !sbx_equal(earlier_value(choice), value))
        return sbx_fail(err, "%s is given twice", name);
    store(arena, *choice, value);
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
    struct choices choices = list_choices(arena, syntax);
    bool is_valid = true;
    for (size_t i = 0; is_valid && i < args.count; i++) {
        const char *word = args.items[i];
        if (sbx_equal(word, "--help") || sbx_equal(word, "-h")) {
            print_help(arena, syntax, choices);
            return SBX_PARSED_HELP;
        }
        if (sbx_equal(word, "--")) {
            is_valid = take_rest(arena, syntax, args, i + 1, err);
            break;
        }
        is_valid = word[0] == '-' && word[1] ? take_option(arena, choices, args, &i, err)
                                             : take_operand(arena, syntax, word, err);
    }
    if (is_valid)
        return SBX_PARSED;
    sbx_advise(err, NULL, "See sbx %s --help.", syntax->name);
    return SBX_PARSE_FAILED;
}
