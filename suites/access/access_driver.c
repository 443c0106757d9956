/* The access model as a filter, for the comparison with Samba.
 * Each input line is "<descriptor in hex> <desired> <privileges> <SID>...". Each output line is
 * the granted mask in hex, "denied" or "unknown". */
#include "access/check.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIRST_SID = 3
};

static bool answer(struct sbx_arena *arena, struct sbx_strings words)
{
    if (words.count < FIRST_SID)
        return false;
    size_t size = strlen(words.items[0]) / 2;
    uint8_t *bytes = sbx_alloc(arena, size, 1);
    for (size_t i = 0; i < size; i++) {
        const char digits[] = {words.items[0][2 * i], words.items[0][2 * i + 1], '\0'};
        bytes[i] = (uint8_t)strtoul(digits, NULL, 16);
    }
    struct sbx_token token = {.privileges = (unsigned)strtoul(words.items[2], NULL, 16)};
    for (size_t i = FIRST_SID; i < words.count; i++) {
        struct sbx_sid sid;
        if (!sbx_sid_from_text(words.items[i], &sid))
            return false;
        SBX_APPEND(arena, &token.enabled, sid);
    }
    struct sbx_error err;
    struct sbx_descriptor descriptor;
    if (!sbx_descriptor_read(arena, bytes, size, &descriptor, &err))
        return false;
    uint32_t desired = (uint32_t)strtoul(words.items[1], NULL, 16);
    struct sbx_access access = sbx_access_check(&descriptor, &token, desired, &sbx_file_mapping);
    if (access.verdict == SBX_ACCESS_ALLOWED)
        return printf("%x\n", (unsigned)access.granted) > 0;
    return puts(access.verdict == SBX_ACCESS_DENIED ? "denied" : "unknown") >= 0;
}

int main(void)
{
    char line[4096];
    bool fine = true;
    while (fine && fgets(line, sizeof line, stdin)) {
        struct sbx_arena arena = {0};
        line[strcspn(line, "\r\n")] = '\0';
        fine = answer(&arena, sbx_split(&arena, line, ' '));
        sbx_arena_free(&arena);
    }
    return fine ? 0 : 1;
}
