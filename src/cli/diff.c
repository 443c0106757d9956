#include "verify/diff.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/output.h"

#include <stdio.h>

static const struct {
    const char *heading;
    enum sbx_colour colour;
} sections[SBX_CHANGE_KINDS] = {
    [SBX_CHANGE_FAILING] = {"Regressions", SBX_RED},
    [SBX_CHANGE_SKIPPED] = {"Passes lost to a skip", SBX_RED},
    [SBX_CHANGE_GONE] = {"Passes that are gone", SBX_RED},
    [SBX_CHANGE_FIX] = {"Fixes", SBX_GREEN},
    [SBX_CHANGE_NEW] = {"New cases", SBX_BOLD},
    [SBX_CHANGE_REMOVED] = {"Removed cases", SBX_YELLOW},
    [SBX_CHANGE_OTHER] = {"Other changes", SBX_YELLOW},
};

static const char *status_of(const json_t *result)
{
    return result ? sbx_json_get_text(result, "status") : "absent";
}

static void print_change(struct sbx_arena *arena, const struct sbx_change *change)
{
    const char *claim = sbx_json_get_text(change->after ? change->after : change->before, "claim");
    printf("  %s: %s -> %s%s\n", sbx_printable(arena, change->id), status_of(change->before),
           status_of(change->after), change->redefined ? " (definition changed)" : "");
    printf("      %s\n", sbx_printable(arena, claim));
    if (change->before)
        printf("      old  %s\n", sbx_diff_evidence(arena, change->before));
    if (change->after)
        printf("      new  %s\n", sbx_diff_evidence(arena, change->after));
}

static void print_totals(const struct sbx_diff *diff)
{
    const struct sbx_changes *changes = diff->changes;
    printf("%zu regressed", sbx_diff_regressions(diff));
    if (sbx_diff_regressions(diff))
        printf(" (%zu newly failing, %zu lost to a skip, %zu gone)",
               changes[SBX_CHANGE_FAILING].count, changes[SBX_CHANGE_SKIPPED].count,
               changes[SBX_CHANGE_GONE].count);
    printf(", %zu fixed, %zu new, %zu removed, %zu changed otherwise, %zu unchanged",
           changes[SBX_CHANGE_FIX].count, changes[SBX_CHANGE_NEW].count,
           changes[SBX_CHANGE_REMOVED].count, changes[SBX_CHANGE_OTHER].count, diff->unchanged);
    if (diff->still_failing)
        printf(" (%zu still failing)", diff->still_failing);
    printf("\n");
}

static void print_diff(struct sbx_arena *arena, const struct sbx_diff *diff)
{
    for (size_t kind = 0; kind < SBX_CHANGE_KINDS; kind++) {
        struct sbx_changes changes = diff->changes[kind];
        if (changes.count == 0)
            continue;
        printf("%s%s (%zu)%s\n", sbx_colour(sections[kind].colour), sections[kind].heading,
               changes.count, sbx_colour(SBX_PLAIN));
        for (size_t i = 0; i < changes.count; i++)
            print_change(arena, &changes.items[i]);
        printf("\n");
    }
    for (size_t i = 0; i < diff->notes.count; i++)
        printf("note: %s\n", sbx_printable(arena, diff->notes.items[i]));
    print_totals(diff);
}

static bool compare_files(struct sbx_arena *arena, struct sbx_strings paths,
                          struct sbx_strings only, struct sbx_diff *diff, struct sbx_error *err)
{
    struct sbx_saved_report before, after;
    if (paths.count != 2) {
        sbx_fail(err, "diff takes two reports, and was given %zu", paths.count);
        return sbx_advise(err, NULL, "Run: sbx diff OLD.json NEW.json");
    }
    if (!sbx_saved_report_load(arena, paths.items[0], &before, err) ||
        !sbx_saved_report_load(arena, paths.items[1], &after, err) ||
        !sbx_saved_reports_select(arena, &before, &after, only, err))
        return false;
    *diff = sbx_diff_reports(arena, &before, &after);
    return true;
}

int sbx_command_diff(struct sbx_arena *arena, struct sbx_strings args)
{
    bool json = false;
    struct sbx_strings paths = {0}, only = {0};
    const struct sbx_option options[] = {
        {"--only", "GLOB", "compare the cases whose id or family matches", .list = &only},
        {.name = "--json", .help = "print the comparison as JSON", .flag = &json},
    };
    const struct sbx_syntax syntax = {
        .name = "diff",
        .usage = "[--only GLOB]... [--json] OLD.json NEW.json",
        .about = "Compares two reports of `sbx verify`. Exits 1 if a case that passed has another\n"
                 "status or is gone, or if a case is newly a fail, an error or a known gap.",
        .example = "sbx diff last-release.json report.json",
        .options = options,
        .option_count = SBX_COUNT(options),
        .operands = &paths,
    };

    struct sbx_error err;
    struct sbx_diff diff = {0};
    enum sbx_parse_result parsed = sbx_options_parse(arena, &syntax, args, &err);
    if (parsed == SBX_PARSED_HELP)
        return SBX_EXIT_FINE;
    if (parsed == SBX_PARSE_FAILED || !compare_files(arena, paths, only, &diff, &err))
        return sbx_print_error(&err, SBX_EXIT_BAD_INPUT);

    if (json)
        sbx_print_json(sbx_diff_to_json(arena, &diff));
    else
        print_diff(arena, &diff);
    return sbx_diff_regressions(&diff) ? SBX_EXIT_FOUND_PROBLEM : SBX_EXIT_FINE;
}
