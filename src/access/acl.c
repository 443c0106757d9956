#include "access/acl.h"

#include "access/bytes.h"

#include <inttypes.h>
#include <string.h>

enum {
    ACL_HEADER_SIZE = 8,
    ACE_HEADER_SIZE = 4,
    MASK_SIZE = 4,
    OLDEST_REVISION = 2,
    NEWEST_REVISION = 4,
};

/* Object and compound entries put other fields before their SID. */
static bool starts_with_mask_and_sid(uint8_t type)
{
    return type <= 0x3 || type == SBX_ACE_ALLOW_CALLBACK || type == SBX_ACE_DENY_CALLBACK ||
           type == 0xD || type == 0xE || (type >= SBX_ACE_LABEL && type <= 0x15);
}

static size_t ace_size(const struct sbx_ace *ace)
{
    size_t fields = ace->sid.revision ? MASK_SIZE + sbx_sid_size(&ace->sid) : 0;
    return ACE_HEADER_SIZE + fields + ace->rest_size;
}

static bool read_ace(const uint8_t *at, size_t room, struct sbx_ace *ace)
{
    if (room < ACE_HEADER_SIZE)
        return false;
    size_t size = read_u16(at + 2);
    if (size < ACE_HEADER_SIZE || size > room || size % 4 != 0)
        return false;
    *ace = (struct sbx_ace){.type = at[0], .flags = at[1]};
    if (starts_with_mask_and_sid(ace->type)) {
        size_t offset = ACE_HEADER_SIZE + MASK_SIZE;
        if (size < offset || !sbx_sid_read(at + offset, size - offset, &ace->sid))
            return false;
        ace->mask = read_u32(at + ACE_HEADER_SIZE);
    }
    size_t used = ace_size(ace);
    ace->rest = at + used;
    ace->rest_size = size - used;
    return true;
}

bool sbx_acl_read(struct sbx_arena *arena, const void *bytes, size_t size, struct sbx_acl *acl,
                  struct sbx_error *err)
{
    const uint8_t *start = bytes;
    if (size < ACL_HEADER_SIZE)
        return sbx_fail(err, "the ACL is cut short");
    size_t end = read_u16(start + 2);
    if (end < ACL_HEADER_SIZE || end > size)
        return sbx_fail(err, "the ACL claims %zu bytes and has %zu", end, size);
    if (start[0] < OLDEST_REVISION || start[0] > NEWEST_REVISION)
        return sbx_fail(err, "the ACL has the unknown revision %d", start[0]);

    *acl = (struct sbx_acl){.revision = start[0]};
    size_t count = read_u16(start + 4);
    for (size_t offset = ACL_HEADER_SIZE; acl->count < count;) {
        struct sbx_ace ace;
        if (!read_ace(start + offset, end - offset, &ace))
            return sbx_fail(err, "entry %zu of the ACL is malformed", acl->count + 1);
        SBX_APPEND(arena, acl, ace);
        offset += ace_size(&ace);
    }
    return true;
}

size_t sbx_acl_size(const struct sbx_acl *acl)
{
    size_t size = ACL_HEADER_SIZE;
    for (size_t i = 0; i < acl->count; i++)
        size += ace_size(&acl->items[i]);
    return size;
}

static void append_ace(struct sbx_arena *arena, struct sbx_buffer *bytes, const struct sbx_ace *ace)
{
    append_number(arena, bytes, ace->type, 1);
    append_number(arena, bytes, ace->flags, 1);
    append_number(arena, bytes, ace_size(ace), 2);
    if (ace->sid.revision) {
        append_number(arena, bytes, ace->mask, MASK_SIZE);
        sbx_sid_append(arena, bytes, &ace->sid);
    }
    if (ace->rest_size)
        sbx_buffer_add(arena, bytes, ace->rest, ace->rest_size);
}

bool sbx_acl_write(struct sbx_arena *arena, const struct sbx_acl *acl, struct sbx_buffer *bytes,
                   struct sbx_error *err)
{
    size_t size = sbx_acl_size(acl);
    if (size > SBX_ACL_MAX_SIZE)
        return sbx_fail(err, "an ACL of %zu entries needs %zu bytes, and Windows allows %d",
                        acl->count, size, SBX_ACL_MAX_SIZE);
    *bytes = (struct sbx_buffer){0};
    append_number(arena, bytes, acl->revision ? acl->revision : OLDEST_REVISION, 2);
    append_number(arena, bytes, size, 2);
    append_number(arena, bytes, acl->count, 4);
    for (size_t i = 0; i < acl->count; i++)
        append_ace(arena, bytes, &acl->items[i]);
    return true;
}

bool sbx_ace_equal(const struct sbx_ace *a, const struct sbx_ace *b)
{
    return a->type == b->type && a->flags == b->flags && a->mask == b->mask &&
           sbx_sid_equal(&a->sid, &b->sid) && a->rest_size == b->rest_size &&
           (a->rest_size == 0 || memcmp(a->rest, b->rest, a->rest_size) == 0);
}

static const char *type_text(struct sbx_arena *arena, uint8_t type)
{
    switch (type) {
    case SBX_ACE_ALLOW:
        return "A";
    case SBX_ACE_DENY:
        return "D";
    case SBX_ACE_ALLOW_CALLBACK:
        return "XA";
    case SBX_ACE_DENY_CALLBACK:
        return "XD";
    case SBX_ACE_LABEL:
        return "ML";
    default:
        return sbx_format(arena, "0x%x", type);
    }
}

char *sbx_ace_text(struct sbx_arena *arena, const struct sbx_ace *ace)
{
    static const char *const flag_names[] = {"OI", "CI", "NP", "IO", "ID"};
    struct sbx_strings flags = {0};
    for (size_t bit = 0; bit < SBX_COUNT(flag_names); bit++)
        if (ace->flags & 1U << bit)
            sbx_strings_add(arena, &flags, flag_names[bit]);
    return sbx_format(arena, "(%s;%s;0x%" PRIx32 ";;;%s)", type_text(arena, ace->type),
                      sbx_join(arena, flags, ""), ace->mask,
                      ace->sid.revision ? sbx_sid_to_text(arena, &ace->sid) : "");
}
