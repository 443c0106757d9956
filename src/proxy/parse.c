#include "proxy/parse.h"

#include <string.h>

struct sbx_span sbx_cursor_take(struct sbx_cursor *cursor, size_t size)
{
    struct sbx_span taken = {cursor->rest.data, size};
    if (cursor->ran_out || size > cursor->rest.size) {
        cursor->ran_out = true;
        cursor->rest.size = 0;
        return (struct sbx_span){"", 0};
    }
    cursor->rest = (struct sbx_span){taken.data + size, cursor->rest.size - size};
    return taken;
}

uint32_t sbx_cursor_number(struct sbx_cursor *cursor, size_t size)
{
    struct sbx_span bytes = sbx_cursor_take(cursor, size);
    uint32_t number = 0;
    for (size_t i = 0; i < bytes.size; i++)
        number = number << 8 | (uint8_t)bytes.data[i];
    return number;
}

struct sbx_span sbx_cursor_counted(struct sbx_cursor *cursor, size_t prefix_size)
{
    return sbx_cursor_take(cursor, sbx_cursor_number(cursor, prefix_size));
}

struct sbx_span sbx_span_of(const char *text)
{
    return (struct sbx_span){text, strlen(text)};
}

bool sbx_span_starts_with(struct sbx_span span, const char *text)
{
    for (size_t i = 0; text[i]; i++) {
        if (i == span.size)
            return false;
        char letter = span.data[i];
        if ((letter >= 'A' && letter <= 'Z' ? letter | 0x20 : letter) != text[i])
            return false;
    }
    return true;
}

bool sbx_span_is(struct sbx_span span, const char *text)
{
    return span.size == strlen(text) && sbx_span_starts_with(span, text);
}

bool sbx_span_is_secret(struct sbx_span span, const char *secret)
{
    if (span.size != strlen(secret))
        return false;
    volatile unsigned difference = 0;
    for (size_t i = 0; i < span.size; i++)
        difference |= (uint8_t)(span.data[i] ^ secret[i]);
    return !difference;
}
