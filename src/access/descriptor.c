#include "access/descriptor.h"

#include "access/bytes.h"

enum {
    OWNER_FIELD = 4,
    GROUP_FIELD = 8,
    SACL_FIELD = 12,
    DACL_FIELD = 16,
    HEADER_SIZE = 20,
};

static bool offsets_fit(const uint8_t *start, size_t size)
{
    for (size_t field = OWNER_FIELD; field < HEADER_SIZE; field += 4) {
        size_t offset = read_u32(start + field);
        if (offset != 0 && (offset < HEADER_SIZE || offset > size))
            return false;
    }
    return true;
}

static bool read_sid(const uint8_t *start, size_t size, size_t field, struct sbx_sid *sid)
{
    size_t offset = read_u32(start + field);
    return offset == 0 || sbx_sid_read(start + offset, size - offset, sid);
}

bool sbx_descriptor_read(struct sbx_arena *arena, const void *bytes, size_t size,
                         struct sbx_descriptor *descriptor, struct sbx_error *err)
{
    const uint8_t *start = bytes;
    if (size < HEADER_SIZE || start[0] != 1 || !(read_u16(start + 2) & SBX_SE_SELF_RELATIVE))
        return sbx_fail(err, "not a self-relative security descriptor");
    if (!offsets_fit(start, size))
        return sbx_fail(err, "a part of the security descriptor lies outside it");

    struct sbx_descriptor found = {.control = read_u16(start + 2)};
    if (!read_sid(start, size, OWNER_FIELD, &found.owner) ||
        !read_sid(start, size, GROUP_FIELD, &found.group))
        return sbx_fail(err, "the security descriptor's owner or group is malformed");

    size_t dacl = read_u32(start + DACL_FIELD);
    size_t sacl = read_u32(start + SACL_FIELD);
    found.has_dacl = dacl != 0 && (found.control & SBX_SE_DACL_PRESENT);
    found.has_sacl = sacl != 0 && (found.control & SBX_SE_SACL_PRESENT);
    if (found.has_dacl && !sbx_acl_read(arena, start + dacl, size - dacl, &found.dacl, err))
        return false;
    if (found.has_sacl && !sbx_acl_read(arena, start + sacl, size - sacl, &found.sacl, err))
        return false;
    *descriptor = found;
    return true;
}

bool sbx_descriptor_write(struct sbx_arena *arena, const struct sbx_descriptor *descriptor,
                          struct sbx_buffer *bytes, struct sbx_error *err)
{
    struct sbx_buffer parts[4] = {{0}}; /* in the order of the header's fields */
    if (descriptor->owner.revision)
        sbx_sid_append(arena, &parts[0], &descriptor->owner);
    if (descriptor->group.revision)
        sbx_sid_append(arena, &parts[1], &descriptor->group);
    if (descriptor->has_sacl && !sbx_acl_write(arena, &descriptor->sacl, &parts[2], err))
        return false;
    if (descriptor->has_dacl && !sbx_acl_write(arena, &descriptor->dacl, &parts[3], err))
        return false;

    uint16_t control = descriptor->control | SBX_SE_SELF_RELATIVE;
    if (descriptor->has_dacl)
        control |= SBX_SE_DACL_PRESENT;
    if (descriptor->has_sacl)
        control |= SBX_SE_SACL_PRESENT;
    *bytes = (struct sbx_buffer){0};
    append_number(arena, bytes, 1, 2);
    append_number(arena, bytes, control, 2);
    for (size_t i = 0, offset = HEADER_SIZE; i < SBX_COUNT(parts); offset += parts[i++].size)
        append_number(arena, bytes, parts[i].size ? offset : 0, 4);
    for (size_t i = 0; i < SBX_COUNT(parts); i++)
        if (parts[i].size)
            sbx_buffer_add(arena, bytes, parts[i].data, parts[i].size);
    return true;
}
