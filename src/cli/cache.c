#include "cache/inventory.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/output.h"

#include <stdio.h>

static const char *const state_names[] = {
    [SBX_CACHE_IN_USE] = "in use",
    [SBX_CACHE_GONE] = "gone",
    [SBX_CACHE_REPLACED] = "replaced",
    [SBX_CACHE_UNKNOWN] = "unknown",
};

struct cache_options {
    bool prune;
    bool dry_run;
    bool json;
};

static const char *size_text(struct sbx_arena *arena, uint64_t bytes)
{
    static const char *const units[] = {"KB", "MB", "GB", "TB"};
    double size = (double)bytes / 1000;
    size_t unit = 0;
    for (; size >= 999.95 && unit + 1 < SBX_COUNT(units); unit++)
        size /= 1000;
    return sbx_format(arena, "%.1f %s", size, units[unit]);
}

static void print_table(struct sbx_arena *arena, struct sbx_caches caches, const bool *is_removed,
                        struct cache_options chosen)
{
    uint64_t total = 0, unwanted = 0;
    size_t unwanted_count = 0;
    for (size_t i = 0; i < caches.count; i++) {
        const struct sbx_cache *cache = &caches.items[i];
        bool is_counted =
            chosen.prune && !chosen.dry_run ? is_removed[i] : sbx_cache_is_unwanted(cache);
        if (!chosen.prune || is_counted)
            printf("%9s  %-8s  %s%s\n", size_text(arena, cache->bytes), state_names[cache->state],
                   sbx_printable(arena, cache->workspace ? cache->workspace : cache->path),
                   cache->is_agents ? "  (agents' sessions and logins)" : "");
        total += cache->bytes;
        unwanted += is_counted ? cache->bytes : 0;
        unwanted_count += is_counted;
    }
    size_t count = chosen.prune ? unwanted_count : caches.count;
    const char *verb = !chosen.prune ? "" : chosen.dry_run ? "Would remove " : "Removed ";
    printf("%s%zu cache%s, %s.", verb, count, count == 1 ? "" : "s",
           size_text(arena, chosen.prune ? unwanted : total));
    if (!chosen.prune && unwanted_count)
        printf(" `sbx cache --prune` frees %s.", size_text(arena, unwanted));
    puts("");
}

static void print_json(struct sbx_arena *arena, struct sbx_caches caches, const bool *is_removed)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < caches.count; i++) {
        const struct sbx_cache *cache = &caches.items[i];
        json_array_append_new(
            rows, json_pack("{ss so so ss sI sb}", "kind", cache->is_agents ? "agents" : "tools",
                            "path", sbx_json_text(cache->path), "workspace",
                            sbx_json_text(cache->workspace), "state", state_names[cache->state],
                            "bytes", (json_int_t)cache->bytes, "removed", is_removed[i]));
    }
    sbx_print_json(
        sbx_json_keep(arena, json_pack("{ss so}", "schema", "sbx-caches/1", "caches", rows)));
}

int sbx_command_cache(struct sbx_arena *arena, struct sbx_strings args)
{
    struct cache_options chosen = {0};
    const struct sbx_option options[] = {
        {"--prune", NULL, "remove the caches whose workspace is gone or replaced",
         .flag = &chosen.prune},
        {"--dry-run", NULL, "with --prune, only say what would be removed",
         .flag = &chosen.dry_run},
        {"--json", NULL, "print one JSON document", .flag = &chosen.json},
    };
    const struct sbx_syntax syntax = {
        .name = "cache",
        .usage = "[OPTIONS]",
        .about =
            "Lists each workspace's cache, and its agents' sessions and logins, with their sizes.\n"
            "Exits 1 if one cannot be removed.",
        .example = "sbx cache --prune --dry-run",
        .options = options,
        .option_count = SBX_COUNT(options),
    };
    struct sbx_error err;
    struct sbx_caches caches;
    enum sbx_parse_result parsed = sbx_options_parse(arena, &syntax, args, &err);
    if (parsed != SBX_PARSED)
        return parsed == SBX_PARSED_HELP ? SBX_EXIT_FINE
                                         : sbx_print_error(&err, SBX_EXIT_BAD_INPUT);
    if (!sbx_caches_list(arena, &caches, &err))
        return sbx_print_error(&err, SBX_EXIT_FOUND_PROBLEM);

    int exit_code = SBX_EXIT_FINE;
    bool *is_removed = sbx_alloc(arena, caches.count + 1, sizeof *is_removed);
    for (size_t i = 0; chosen.prune && !chosen.dry_run && i < caches.count; i++) {
        if (sbx_cache_is_unwanted(&caches.items[i]) && !sbx_cache_prune(&caches.items[i], &err))
            exit_code = sbx_print_error(&err, SBX_EXIT_FOUND_PROBLEM);
        else
            is_removed[i] = sbx_cache_is_unwanted(&caches.items[i]);
    }
    if (chosen.json)
        print_json(arena, caches, is_removed);
    else
        print_table(arena, caches, is_removed, chosen);
    return exit_code;
}
