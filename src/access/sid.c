#include "access/sid.h"

#include "access/bytes.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    HEADER_SIZE = 8
};

#define MAX_AUTHORITY 0xFFFFFFFFFFFFULL

const struct sbx_sid sbx_sid_everyone = {1, 1, {0, 0, 0, 0, 0, 1}, {0}};
const struct sbx_sid sbx_sid_creator_owner = {1, 1, {0, 0, 0, 0, 0, 3}, {0}};
const struct sbx_sid sbx_sid_creator_group = {1, 1, {0, 0, 0, 0, 0, 3}, {1}};
const struct sbx_sid sbx_sid_owner_rights = {1, 1, {0, 0, 0, 0, 0, 3}, {4}};
const struct sbx_sid sbx_sid_interactive = {1, 1, {0, 0, 0, 0, 0, 5}, {4}};
const struct sbx_sid sbx_sid_authenticated_users = {1, 1, {0, 0, 0, 0, 0, 5}, {11}};
const struct sbx_sid sbx_sid_system = {1, 1, {0, 0, 0, 0, 0, 5}, {18}};
const struct sbx_sid sbx_sid_administrators = {1, 2, {0, 0, 0, 0, 0, 5}, {32, 544}};
const struct sbx_sid sbx_sid_users = {1, 2, {0, 0, 0, 0, 0, 5}, {32, 545}};

struct sbx_sid sbx_sid_make(uint64_t authority, const uint32_t *parts, size_t count)
{
    struct sbx_sid sid = {.revision = 1, .count = (uint8_t)count};
    for (size_t i = 0; i < sizeof sid.authority; i++)
        sid.authority[sizeof sid.authority - 1 - i] = (uint8_t)(authority >> (8 * i));
    for (size_t i = 0; i < count; i++)
        sid.parts[i] = parts[i];
    return sid;
}

size_t sbx_sid_size(const struct sbx_sid *sid)
{
    return HEADER_SIZE + sid->count * sizeof sid->parts[0];
}

bool sbx_sid_equal(const struct sbx_sid *a, const struct sbx_sid *b)
{
    return a->count == b->count && memcmp(a, b, sbx_sid_size(a)) == 0;
}

bool sbx_sids_contain(struct sbx_sids list, const struct sbx_sid *sid)
{
    for (size_t i = 0; i < list.count; i++)
        if (sbx_sid_equal(&list.items[i], sid))
            return true;
    return false;
}

bool sbx_sid_read(const void *bytes, size_t size, struct sbx_sid *sid)
{
    const uint8_t *at = bytes;
    if (size < HEADER_SIZE || at[0] != 1 || at[1] > SBX_SID_MAX_PARTS)
        return false;
    struct sbx_sid found = {.revision = 1, .count = at[1]};
    if (size < sbx_sid_size(&found))
        return false;
    memcpy(found.authority, at + 2, sizeof found.authority);
    for (size_t i = 0; i < found.count; i++)
        found.parts[i] = read_u32(at + HEADER_SIZE + 4 * i);
    *sid = found;
    return true;
}

void sbx_sid_append(struct sbx_arena *arena, struct sbx_buffer *buffer, const struct sbx_sid *sid)
{
    sbx_buffer_add(arena, buffer, sid, HEADER_SIZE);
    for (size_t i = 0; i < sid->count; i++)
        append_number(arena, buffer, sid->parts[i], 4);
}

/* Reads "-<number>" and moves past it. */
static bool parse_field(const char **text, uint64_t limit, uint64_t *value)
{
    const char *at = *text;
    if (at[0] != '-' || !isdigit((unsigned char)at[1]))
        return false;
    char *end = NULL;
    *value = strtoull(at + 1, &end, sbx_starts_with(at, "-0x") ? 16 : 10);
    *text = end;
    return *value <= limit;
}

bool sbx_sid_from_text(const char *text, struct sbx_sid *sid)
{
    if (!sbx_starts_with(text, "S-1"))
        return false;
    text += strlen("S-1");
    uint64_t authority = 0;
    if (!parse_field(&text, MAX_AUTHORITY, &authority))
        return false;
    struct sbx_sid found = sbx_sid_make(authority, NULL, 0);
    while (*text) {
        uint64_t part = 0;
        if (found.count == SBX_SID_MAX_PARTS || !parse_field(&text, UINT32_MAX, &part))
            return false;
        found.parts[found.count++] = (uint32_t)part;
    }
    *sid = found;
    return true;
}

char *sbx_sid_to_text(struct sbx_arena *arena, const struct sbx_sid *sid)
{
    uint64_t authority = 0;
    for (size_t i = 0; i < sizeof sid->authority; i++)
        authority = authority << 8 | sid->authority[i];
    char *text = authority > UINT32_MAX ? sbx_format(arena, "S-1-0x%012" PRIX64, authority)
                                        : sbx_format(arena, "S-1-%" PRIu64, authority);
    for (size_t i = 0; i < sid->count; i++)
        text = sbx_format(arena, "%s-%" PRIu32, text, sid->parts[i]);
    return text;
}

const char *sbx_sid_name(const struct sbx_sid *sid)
{
    static const struct {
        const struct sbx_sid *sid;
        const char *name;
    } names[] = {
        {&sbx_sid_everyone, "Everyone"},
        {&sbx_sid_creator_owner, "CREATOR OWNER"},
        {&sbx_sid_creator_group, "CREATOR GROUP"},
        {&sbx_sid_owner_rights, "OWNER RIGHTS"},
        {&sbx_sid_interactive, "INTERACTIVE"},
        {&sbx_sid_authenticated_users, "Authenticated Users"},
        {&sbx_sid_system, "SYSTEM"},
        {&sbx_sid_administrators, "Administrators"},
        {&sbx_sid_users, "Users"},
    };
    for (size_t i = 0; i < SBX_COUNT(names); i++)
        if (sbx_sid_equal(names[i].sid, sid))
            return names[i].name;
    return NULL;
}
