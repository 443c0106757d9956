#include "doctor/explain.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/output.h"

#include <stdio.h>

static void print_answer(struct sbx_arena *arena, const char *action,
                         const struct sbx_answer *answer)
{
    const char *verdict = answer->allowed ? "allowed" : "refused";
    enum sbx_colour colour = answer->allowed ? SBX_GREEN : SBX_RED;
    if (answer->unknown) {
        verdict = "unknown";
        colour = SBX_YELLOW;
    }
    printf("  %-7s %s%s%s  %s\n", action, sbx_colour(colour), verdict, sbx_colour(SBX_PLAIN),
           sbx_printable(arena, answer->because));
    const char *aim = answer->allowed ? "refuse" : "allow";
    if (answer->change)
        printf("%19sto %s: %s\n", "", answer->is_swept ? "keep it" : aim,
               sbx_printable(arena, answer->change));
}

static void print_explanation(struct sbx_arena *arena, const struct sbx_explanation *explanation)
{
    printf("%s%s\n", sbx_printable(arena, explanation->path),
           explanation->exists ? "" : " (does not exist yet)");
    print_answer(arena, "read", &explanation->read);
    print_answer(arena, "write", &explanation->write);
    print_answer(arena, "delete", &explanation->remove);
}

int sbx_command_explain(struct sbx_arena *arena, struct sbx_strings args)
{
    struct sbx_policy_flags flags = {0};
    struct sbx_strings paths = {0};
    bool json = false;
    const struct sbx_option options[] = {{"--json", NULL, "print JSON", .flag = &json}};
    const struct sbx_syntax syntax = {
        .name = "explain",
        .usage = "[POLICY] [--json] PATH",
        .about = "Says whether a sandboxed command could read, write and delete PATH, why, and "
                 "which flag\nwould change that. PATH need not exist.",
        .example = "sbx explain .git/hooks/pre-commit",
        .options = options,
        .option_count = SBX_COUNT(options),
        .policy = &flags,
        .operands = &paths,
    };
    struct sbx_error err;
    enum sbx_parse_result parsed = sbx_options_parse(arena, &syntax, args, &err);
    if (parsed != SBX_PARSED)
        return parsed == SBX_PARSED_HELP ? SBX_EXIT_FINE
                                         : sbx_print_error(&err, SBX_EXIT_BAD_INPUT);
    if (paths.count != 1) {
        sbx_fail(&err, "explain takes one PATH, and got %zu", paths.count);
        sbx_advise(&err, NULL, "For example: %s", syntax.example);
        return sbx_print_error(&err, SBX_EXIT_BAD_INPUT);
    }

    struct sbx_policy policy;
    struct sbx_explanation explanation;
    const char *path;
    if (!sbx_policy_resolve(arena, &flags, &policy, &err) ||
        !sbx_flag_path(arena, &flags, paths.items[0], &path, &err) ||
        !sbx_explain(arena, &policy, *paths.items[0] ? path : "", &explanation, &err))
        return sbx_print_error(&err, SBX_EXIT_BAD_INPUT);
    for (size_t i = 0; i < policy.warnings.count; i++)
        sbx_print_warning(policy.warnings.items[i]);
    if (json)
        sbx_print_json(sbx_json_keep(arena, sbx_explanation_to_json(&explanation)));
    else
        print_explanation(arena, &explanation);
    return SBX_EXIT_FINE;
}
