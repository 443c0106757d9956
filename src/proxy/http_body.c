#include "proxy/http_body.h"

#define LARGEST_CHUNK (UINT64_C(1) << 48)

bool sbx_http_is_control(char letter)
{
    return ((uint8_t)letter < ' ' && letter != '\t') || letter == 0x7F;
}

static int hex_value(char letter)
{
    if (letter >= '0' && letter <= '9')
        return letter - '0';
    letter |= 0x20;
    return letter >= 'a' && letter <= 'f' ? letter - 'a' + 10 : -1;
}

static enum sbx_body_state end_line(struct sbx_http_body *body, char letter,
                                    enum sbx_body_state next)
{
    body->after_line = next;
    return letter == '\r' ? SBX_BODY_LINE_FEED : SBX_BODY_MALFORMED;
}

static enum sbx_body_state state_after(struct sbx_http_body *body, char letter)
{
    enum sbx_body_state after_size = body->left ? SBX_BODY_CHUNK_DATA : SBX_BODY_TRAILER_START;
    switch (body->state) {
    case SBX_BODY_CHUNK_START:
    case SBX_BODY_CHUNK_SIZE:
        if (hex_value(letter) >= 0 && body->left < LARGEST_CHUNK) {
            body->left = body->left << 4 | (uint64_t)hex_value(letter);
            return SBX_BODY_CHUNK_SIZE;
        }
        if (body->state == SBX_BODY_CHUNK_START)
            return SBX_BODY_MALFORMED;
        return letter == ';' ? SBX_BODY_CHUNK_EXTENSION : end_line(body, letter, after_size);
    case SBX_BODY_CHUNK_EXTENSION:
        return sbx_http_is_control(letter) ? end_line(body, letter, after_size) : body->state;
    case SBX_BODY_CHUNK_END:
        return end_line(body, letter, SBX_BODY_CHUNK_START);
    case SBX_BODY_TRAILER_START:
        return (uint8_t)letter > ' ' ? SBX_BODY_TRAILER : end_line(body, letter, SBX_BODY_ENDED);
    case SBX_BODY_TRAILER:
        return sbx_http_is_control(letter) ? end_line(body, letter, SBX_BODY_TRAILER_START)
                                           : body->state;
    default:
        return letter == '\n' ? body->after_line : SBX_BODY_MALFORMED;
    }
}

size_t sbx_http_body_scan(struct sbx_http_body *body, struct sbx_span bytes)
{
    size_t used = 0;
    while (used < bytes.size && body->state > SBX_BODY_MALFORMED) {
        if (body->state == SBX_BODY_UNTIL_CLOSE)
            return bytes.size;
        if (body->state != SBX_BODY_COUNTED && body->state != SBX_BODY_CHUNK_DATA) {
            body->state = state_after(body, bytes.data[used]);
            used += body->state != SBX_BODY_MALFORMED;
            continue;
        }
        size_t part = bytes.size - used < body->left ? bytes.size - used : (size_t)body->left;
        used += part;
        body->left -= part;
        if (!body->left)
            body->state = body->state == SBX_BODY_COUNTED ? SBX_BODY_ENDED : SBX_BODY_CHUNK_END;
    }
    return used;
}
