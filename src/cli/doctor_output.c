#include "cli/doctor_output.h"

#include "cli/output.h"

#include <stdio.h>
#include <string.h>

enum {
    SUMMARY_WIDTH = 82
};

void sbx_print_checks(struct sbx_checks checks)
{
    for (size_t i = 0; i < checks.count; i++) {
        const struct sbx_check *check = checks.items[i];
        printf("%-23s %-8s %s\n", check->id, check->os ? check->os : "all", check->title);
    }
}

void sbx_print_repairs(struct sbx_arena *arena, struct sbx_strings done)
{
    for (size_t i = 0; i < done.count; i++)
        printf("fixed %s\n", sbx_printable(arena, done.items[i]));
    puts(done.count > 0 ? "" : "Nothing of sbx's own needed repair.\n");
}

static void print_health(enum sbx_health health)
{
    static const enum sbx_colour colours[SBX_HEALTH_LEVELS] = {SBX_GREEN, SBX_PLAIN, SBX_YELLOW,
                                                               SBX_RED};
    printf("%s%-4s%s  ", sbx_colour(colours[health]), sbx_health_name(health),
           sbx_colour(SBX_PLAIN));
}

static const char *tally(struct sbx_arena *arena, const size_t totals[SBX_HEALTH_LEVELS])
{
    static const char *const words[SBX_HEALTH_LEVELS] = {"ok", "skipped", "with a warning",
                                                         "failed"};
    struct sbx_strings parts = {0};
    for (size_t i = 0; i < SBX_HEALTH_LEVELS; i++)
        if (totals[i] > 0)
            sbx_strings_add(arena, &parts, sbx_format(arena, "%zu %s", totals[i], words[i]));
    return sbx_join(arena, parts, ", ");
}

static void print_problems(struct sbx_arena *arena, const struct sbx_outcome *outcome)
{
    const struct sbx_finding *problems = outcome->problems.items;
    for (size_t i = 0; i < outcome->problems.count; i++) {
        printf("      ");
        print_health(problems[i].health);
        printf("%s: %s\n", outcome->check->id, problems[i].says);
        if (i + 1 < outcome->problems.count && sbx_equal(problems[i].fix, problems[i + 1].fix))
            continue;
        struct sbx_strings lines = sbx_split(arena, problems[i].fix, '\n');
        for (size_t n = 0; n < lines.count; n++)
            printf("            %s%s%s%s\n", n > 0 ? "  " : "",
                   sbx_colour(n > 0 ? SBX_BOLD : SBX_PLAIN), lines.items[n], sbx_colour(SBX_PLAIN));
    }
    if (outcome->more > 0)
        printf("            and %zu more\n", outcome->more);
}

static void print_area(struct sbx_arena *arena, const struct sbx_outcome *outcomes, size_t count)
{
    size_t totals[SBX_HEALTH_LEVELS] = {0};
    enum sbx_health worst = SBX_HEALTH_OK;
    struct sbx_strings summaries = {0};
    for (size_t i = 0; i < count; i++) {
        totals[outcomes[i].health]++;
        worst = outcomes[i].health > worst ? outcomes[i].health : worst;
        if (outcomes[i].health == worst && !sbx_strings_contain(summaries, outcomes[i].summary))
            sbx_strings_add(arena, &summaries, outcomes[i].summary);
    }
    const char *summary = sbx_join(arena, summaries, ", ");
    if (worst >= SBX_HEALTH_WARN || (summaries.count > 1 && strlen(summary) > SUMMARY_WIDTH))
        summary = tally(arena, totals);
    print_health(worst);
    printf("%-10s %s\n", sbx_first_name(arena, outcomes[0].check->id), summary);
    for (size_t i = 0; i < count; i++)
        print_problems(arena, &outcomes[i]);
}

void sbx_print_diagnosis(struct sbx_arena *arena, const struct sbx_diagnosis *diagnosis)
{
    const struct sbx_outcome *outcomes = diagnosis->items;
    for (size_t first = 0, end = 0; first < diagnosis->count; first = end) {
        const char *area = sbx_first_name(arena, outcomes[first].check->id);
        while (end < diagnosis->count &&
               sbx_equal(area, sbx_first_name(arena, outcomes[end].check->id)))
            end++;
        print_area(arena, outcomes + first, end - first);
    }
    printf("\n%zu check%s: %s\n", diagnosis->count, diagnosis->count == 1 ? "" : "s",
           tally(arena, diagnosis->totals));
}
