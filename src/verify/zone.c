#include "verify/zone.h"

struct sbx_zone sbx_zone_parse(struct sbx_arena *arena, const char *text)
{
    struct sbx_zone zone = {0};
    struct sbx_strings entries = sbx_split(arena, text ? text : "", ' ');
    for (size_t i = 0; i < entries.count; i++) {
        struct sbx_strings sides = sbx_split(arena, entries.items[i], '=');
        if (sides.count == 2)
            SBX_APPEND(
                arena, &zone,
                (struct sbx_zone_name){sides.items[0], sbx_split(arena, sides.items[1], '>')});
    }
    return zone;
}

static struct sbx_zone_name *find(struct sbx_zone zone, const char *name)
{
    for (size_t i = 0; i < zone.count; i++)
        if (zone.items[i].answers.count > 0 && sbx_equal_ignoring_case(zone.items[i].name, name))
            return &zone.items[i];
    return NULL;
}

struct sbx_strings sbx_zone_look_up(struct sbx_arena *arena, struct sbx_zone zone, const char *name)
{
    const struct sbx_zone_name *entry = find(zone, name);
    if (entry)
        return sbx_split(arena, entry->answers.items[entry->current], ',');
    bool is_site = sbx_equal_ignoring_case(name, "allowed.test") ||
                   sbx_glob_matches("*.wild.test", name, true);
    return sbx_split(arena, is_site ? SBX_ZONE_SITE : SBX_ZONE_SECOND_HOST, ',');
}

void sbx_zone_move_on(struct sbx_zone zone, const char *name)
{
    struct sbx_zone_name *entry = find(zone, name);
    if (entry && entry->current + 1 < entry->answers.count)
        entry->current++;
}
