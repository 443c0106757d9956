#include "doctor/checks.h"

#include <string.h>

const char *sbx_health_name(enum sbx_health health)
{
    static const char *const names[SBX_HEALTH_LEVELS] = {"ok", "skip", "warn", "fail"};
    return names[health];
}

const char *sbx_first_name(struct sbx_arena *arena, const char *dotted)
{
    return sbx_copy_part(arena, dotted, strcspn(dotted, "."));
}

size_t sbx_check_rule_count(const struct sbx_check *check)
{
    size_t count = 0;
    while (count < SBX_CHECK_MAX_RULES && check->rules[count].subject)
        count++;
    return count;
}

static bool is_named(struct sbx_arena *arena, const struct sbx_check *check, const char *pattern)
{
    return sbx_glob_matches(pattern, check->id, false) ||
           sbx_equal(pattern, sbx_first_name(arena, check->id));
}

/* Causes come before their effects, so that the first problem shown is the one to fix. */
static struct sbx_checks all_checks(struct sbx_arena *arena)
{
    static const char *const areas[] = {
        "config", "linux",   "token", "setup",  "accounts", "runner",  "desktop", "workspace",
        "reads",  "outside", "state", "launch", "network",  "program", "tools",
    };
    static const struct sbx_check *const parts[] = {
        sbx_shared_checks,       sbx_linux_checks,        sbx_windows_setup_checks,
        sbx_windows_file_checks, sbx_windows_tool_checks,
    };
    struct sbx_checks checks = {0};
    for (size_t area = 0; area < SBX_COUNT(areas); area++)
        for (size_t part = 0; part < SBX_COUNT(parts); part++)
            for (const struct sbx_check *check = parts[part]; check->id; check++)
                if (is_named(arena, check, areas[area]))
                    SBX_APPEND(arena, &checks, check);
    return checks;
}

static bool names_any(struct sbx_arena *arena, struct sbx_checks checks, const char *pattern)
{
    for (size_t i = 0; i < checks.count; i++)
        if (is_named(arena, checks.items[i], pattern))
            return true;
    return false;
}

/* A check of another OS counts only when it is asked for by its id; it is then shown as skipped. */
static bool is_selected(struct sbx_arena *arena, const struct sbx_check *check, const char *os,
                        struct sbx_strings patterns)
{
    if (os && check->os && !sbx_equal(os, check->os))
        return sbx_strings_contain(patterns, check->id);
    for (size_t i = 0; i < patterns.count; i++)
        if (is_named(arena, check, patterns.items[i]))
            return true;
    return patterns.count == 0;
}

bool sbx_checks_select(struct sbx_arena *arena, const char *os, struct sbx_strings patterns,
                       struct sbx_checks *checks, struct sbx_error *err)
{
    struct sbx_checks all = all_checks(arena);
    *checks = (struct sbx_checks){0};
    for (size_t i = 0; i < all.count; i++)
        if (is_selected(arena, all.items[i], os, patterns))
            SBX_APPEND(arena, checks, all.items[i]);
    for (size_t i = 0; i < patterns.count; i++) {
        if (names_any(arena, *checks, patterns.items[i]))
            continue;
        sbx_fail(err, "no check%s%s is called %s", os ? " for " : "", os ? os : "",
                 patterns.items[i]);
        return sbx_advise(err, NULL, "`sbx doctor --list` shows them all.");
    }
    return true;
}

static json_t *check_to_json(struct sbx_arena *arena, const struct sbx_check *check)
{
    struct sbx_strings covers = {0};
    json_t *rules = json_array();
    for (size_t i = 0; i < sbx_check_rule_count(check); i++) {
        const struct sbx_check_rule *rule = &check->rules[i];
        struct sbx_strings kinds = sbx_split(arena, rule->covers ? rule->covers : "", ' ');
        for (size_t n = 0; n < kinds.count; n++)
            if (!sbx_strings_contain(covers, kinds.items[n]))
                sbx_strings_add(arena, &covers, kinds.items[n]);
        json_array_append_new(rules,
                              json_pack("{ss ss ss?}", "status", sbx_health_name(rule->health),
                                        "says", rule->says, "fix", rule->fix));
    }
    return json_pack("{ss ss ss? so ss? so}", "id", check->id, "title", check->title, "os",
                     check->os, "covers", sbx_json_texts(covers), "codes", check->codes, "rules",
                     rules);
}

json_t *sbx_checks_to_json(struct sbx_arena *arena, struct sbx_checks checks)
{
    json_t *list = json_array();
    for (size_t i = 0; i < checks.count; i++)
        json_array_append_new(list, check_to_json(arena, checks.items[i]));
    return json_pack("{so}", "checks", list);
}
