/* Any bytes as a security descriptor. Input that starts with "hex:" is decoded first, so that the
 * seeds can be read. */
#include "access/check.h"
#include "access/inherit.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static void require(bool condition)
{
    if (!condition)
        abort();
}

static struct sbx_buffer decode(struct sbx_arena *arena, const uint8_t *text, size_t size)
{
    struct sbx_buffer bytes = {0};
    for (size_t i = 0; i + 1 < size; i++) {
        if (!isxdigit(text[i]) || !isxdigit(text[i + 1]))
            continue;
        const char digits[] = {(char)text[i], (char)text[i + 1], '\0'};
        uint8_t byte = (uint8_t)strtoul(digits, NULL, 16);
        sbx_buffer_add(arena, &bytes, &byte, 1);
        i++;
    }
    return bytes;
}

static void check_round_trip(struct sbx_arena *arena, const struct sbx_descriptor *first)
{
    struct sbx_error err;
    struct sbx_buffer bytes;
    struct sbx_descriptor second;
    require(sbx_descriptor_write(arena, first, &bytes, &err));
    require(sbx_descriptor_read(arena, bytes.data, bytes.size, &second, &err));
    require(first->has_dacl == second.has_dacl && first->dacl.count == second.dacl.count);
    require(sbx_sid_equal(&first->owner, &second.owner));
    for (size_t i = 0; i < first->dacl.count; i++)
        require(sbx_ace_equal(&first->dacl.items[i], &second.dacl.items[i]));
}

static void check_that_restricting_never_grants(const struct sbx_descriptor *descriptor)
{
    struct sbx_sid sids[] = {sbx_sid_everyone, sbx_sid_users, sbx_sid_administrators};
    struct sbx_token token = {.enabled = {sids, SBX_COUNT(sids)}};
    uint32_t plain =
        sbx_access_check(descriptor, &token, SBX_MAXIMUM_ALLOWED, &sbx_file_mapping).granted;
    token.restricting = (struct sbx_sids){sids, 1};
    token.write_restricted = true;
    uint32_t restricted =
        sbx_access_check(descriptor, &token, SBX_MAXIMUM_ALLOWED, &sbx_file_mapping).granted;
    require((restricted & ~plain) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct sbx_arena arena = {0};
    struct sbx_error err;
    struct sbx_descriptor descriptor;
    if (size >= 4 && memcmp(data, "hex:", 4) == 0) {
        struct sbx_buffer bytes = decode(&arena, data + 4, size - 4);
        data = (const uint8_t *)bytes.data;
        size = bytes.size;
    }
    if (sbx_descriptor_read(&arena, data, size, &descriptor, &err)) {
        check_round_trip(&arena, &descriptor);
        check_that_restricting_never_grants(&descriptor);
        struct sbx_acl child =
            sbx_acl_inherit(&arena, &descriptor.dacl, true, &descriptor.owner, &descriptor.group);
        for (size_t i = 0; i < child.count; i++)
            require(sbx_ace_text(&arena, &child.items[i])[0] == '(');
    }
    sbx_arena_free(&arena);
    return 0;
}
