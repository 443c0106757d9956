#include "unit/access_fixture.h"

#include <stdlib.h>

struct sbx_sid fixture_sid(const char *name)
{
    static const char *const names[][2] = {
        {"user", "S-1-5-21-1-2-3-1001"},  {"other", "S-1-5-21-1-2-3-1002"},
        {"group", "S-1-5-21-1-2-3-1003"}, {"root", "S-1-5-21-7-7-7-1"},
        {"guard", "S-1-5-21-7-7-7-2"},    {"everyone", "S-1-1-0"},
        {"users", "S-1-5-32-545"},        {"admins", "S-1-5-32-544"},
        {"owner-rights", "S-1-3-4"},      {"creator", "S-1-3-0"},
        {"low", "S-1-16-4096"},           {"high", "S-1-16-12288"},
    };
    for (size_t i = 0; i < SBX_COUNT(names); i++)
        if (sbx_equal(name, names[i][0]))
            name = names[i][1];
    struct sbx_sid sid;
    if (!sbx_sid_from_text(name, &sid))
        abort();
    return sid;
}

struct sbx_sids fixture_sids(struct sbx_arena *arena, const char *names)
{
    struct sbx_strings words = sbx_split(arena, names, ' ');
    struct sbx_sids sids = {0};
    for (size_t i = 0; i < words.count; i++)
        SBX_APPEND(arena, &sids, fixture_sid(words.items[i]));
    return sids;
}

struct sbx_acl fixture_acl(struct sbx_arena *arena, const char *entries)
{
    struct sbx_strings words = sbx_split(arena, entries, ' ');
    struct sbx_acl acl = {0};
    for (size_t i = 0; i < words.count; i++) {
        struct sbx_strings fields = sbx_split(arena, words.items[i], ':');
        struct sbx_ace ace = {
            .type = (uint8_t)strtoul(fields.items[0], NULL, 16),
            .flags = (uint8_t)strtoul(fields.items[1], NULL, 16),
            .mask = (uint32_t)strtoul(fields.items[2], NULL, 16),
        };
        if (fields.count > 3)
            ace.sid = fixture_sid(fields.items[3]);
        SBX_APPEND(arena, &acl, ace);
    }
    return acl;
}

struct sbx_descriptor fixture_descriptor(struct sbx_arena *arena, const char *owner,
                                         const char *dacl)
{
    return (struct sbx_descriptor){
        .owner = fixture_sid(owner),
        .group = fixture_sid("group"),
        .has_dacl = dacl != NULL,
        .dacl = fixture_acl(arena, dacl ? dacl : ""),
    };
}
