#include "common/verbs.h"

#include "base/proof.h"
#include "base/system.h"

#include <string.h>

enum {
    EXIT_USAGE = 2
};

struct step {
    const struct probe_verb *verb;
    struct sbx_strings args;
    bool anyway;
};

struct steps {
    struct step *items;
    size_t count;
};

static const char usage[] = "usage: sbx-probe-NAME NONCE VERB ARG... [then|anyway VERB ARG...]...";

static const struct probe_verb *const tables[] = {probe_system_verbs, probe_shared_verbs,
                                                  probe_common_verbs};

static void print_help(struct sbx_arena *arena)
{
    printf("%s\n\n"
           "Tries each step for real, and reports to `sbx verify` what happened. A step after\n"
           "`then` runs if the last one worked; after `anyway`, always. An argument that starts\n"
           "with %%NAME%% gets that variable's value there.\n\nverbs:\n",
           usage);
    for (size_t i = 0; i < SBX_COUNT(tables); i++)
        for (const struct probe_verb *verb = tables[i]; verb->name; verb++)
            printf("  %-33s %s\n", sbx_format(arena, "%s %s", verb->name, verb->arguments),
                   verb->help);
}

static bool takes(struct sbx_arena *arena, const struct probe_verb *verb, size_t count)
{
    size_t named = sbx_split(arena, verb->arguments, ' ').count;
    return strstr(verb->arguments, "...") ? count >= named : count == named;
}

static const struct probe_verb *find_verb(const char *name)
{
    for (size_t i = 0; i < SBX_COUNT(tables); i++)
        for (const struct probe_verb *verb = tables[i]; verb->name; verb++)
            if (sbx_equal(verb->name, name))
                return verb;
    return NULL;
}

static bool is_separator(const char *word)
{
    return sbx_equal(word, "then") || sbx_equal(word, "anyway");
}

/* All steps are parsed before any runs, so a mistake shows in the control as in the sandbox. */
static bool parse_steps(struct sbx_arena *arena, const char *const *word, struct steps *steps)
{
    for (bool anyway = true;; anyway = sbx_equal(*word++, "anyway")) {
        struct step step = {.verb = find_verb(*word), .anyway = anyway};
        if (!step.verb)
            return false;
        bool takes_rest = sbx_equal(*word++, "probe");
        while (*word && (takes_rest || !is_separator(*word)))
            sbx_strings_add(arena, &step.args, *word++);
        if (!takes(arena, step.verb, step.args.count))
            return false;
        SBX_APPEND(arena, steps, step);
        if (!*word)
            return true;
    }
}

static bool attempt(struct probe *probe, const struct step *step)
{
    const char **args = sbx_alloc(probe->arena, step->args.count + 1, sizeof *args);
    for (size_t i = 0; i < step->args.count; i++) {
        const char *word = step->args.items[i];
        const char *end = *word == '%' ? strchr(word + 1, '%') : NULL;
        args[i] = word;
        if (!end)
            continue;
        const char *name = sbx_copy_part(probe->arena, word + 1, (size_t)(end - word) - 1);
        const char *value = sbx_env_get(probe->arena, name);
        /* Without the variable, the rest would name a place that the case never meant. */
        if (!value)
            return probe_broken(probe, "getenv", 0);
        args[i] = sbx_format(probe->arena, "%s%s", value, end + 1);
    }
    return step->verb->attempt(probe, args);
}

int main(int argc, char **argv)
{
    struct sbx_arena arena = {0};
    struct sbx_strings all = sbx_program_start(&arena, argc, argv);
    struct steps steps = {0};
    int exit_code = EXIT_USAGE;
    bool stepwise = all.count > 3 && sbx_equal(all.items[all.count - 1], SBX_PROBE_STEPWISE);
    struct sbx_strings step_words = {0};
    for (size_t i = 2; i + stepwise < all.count; i++)
        sbx_strings_add(&arena, &step_words, all.items[i]);
    if (step_words.count > 0 && parse_steps(&arena, step_words.items, &steps)) {
        struct probe probe = {&arena, all.items[1], .words = {all.items + 1, all.count - 1},
                              .stepwise = stepwise};
        bool ok = true;
        probe_hold(&probe);
        for (size_t i = 0; i < steps.count; i++) {
            if (!ok && !steps.items[i].anyway)
                continue;
            /* A pause at the end only keeps the run going, and is no success of its own. */
            bool only_waits = i + 1 == steps.count && sbx_equal(steps.items[i].verb->name, "pause");
            ok = attempt(&probe, &steps.items[i]) && (ok || !only_waits);
            probe_hold(&probe);
        }
        probe_report(&probe, ok, false);
        exit_code = 0;
    } else if (all.count == 2 && sbx_equal(all.items[1], "--help")) {
        print_help(&arena);
        exit_code = 0;
    } else {
        fprintf(stderr, "unknown verb, or wrong number of arguments; --help lists them\n%s\n",
                usage);
    }
    sbx_arena_free(&arena);
    return exit_code;
}
