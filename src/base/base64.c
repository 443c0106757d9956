#include "base/base64.h"

#include <stdint.h>
#include <string.h>

char *sbx_base64(struct sbx_arena *arena, const void *bytes, size_t size)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const uint8_t *source = bytes;
    char *text = sbx_alloc(arena, size / 3 + 2, 4);
    for (size_t at = 0; at < size; at += 3) {
        uint32_t group = 0;
        for (size_t i = at; i < at + 3; i++)
            group = group << 8 | (i < size ? source[i] : 0);
        for (size_t i = 0; i < 4; i++)
            text[at / 3 * 4 + i] = at + i <= size ? digits[group >> (18 - 6 * i) & 63] : '=';
    }
    return text;
}

struct sbx_buffer sbx_base64url_decode(struct sbx_arena *arena, const char *text)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
    struct sbx_buffer bytes = {0};
    sbx_buffer_add_text(arena, &bytes, "");
    for (uint32_t bits = 0, count = 0; *text && strchr(digits, *text); text++) {
        bits = bits << 6 | (uint32_t)(strchr(digits, *text) - digits);
        if ((count += 6) >= 8) {
            count -= 8;
            sbx_buffer_add(arena, &bytes, &(uint8_t){(uint8_t)(bits >> count)}, 1);
        }
    }
    return bytes;
}
