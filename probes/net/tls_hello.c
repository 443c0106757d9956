#include "net/conversation.h"

#include <string.h>

enum {
    SERVER_NAME = 0,
    PROTOCOLS = 16,
    PADDING = 21,
    PADDING_SIZE = 4096,
};

static void add_number(struct sbx_arena *arena, struct sbx_buffer *to, size_t number)
{
    sbx_buffer_add(arena, to, (uint8_t[]){(uint8_t)(number >> 8), (uint8_t)number}, 2);
}

static void add_counted(struct sbx_arena *arena, struct sbx_buffer *to, const void *bytes,
                        size_t size)
{
    add_number(arena, to, size);
    sbx_buffer_add(arena, to, bytes, size);
}

/* Both a server name and a protocol are the one item of a list. */
static void add_list_extension(struct sbx_arena *arena, struct sbx_buffer *to, size_t type,
                               const char *text)
{
    struct sbx_buffer item = {0};
    if (type == SERVER_NAME)
        sbx_buffer_add(arena, &item, "\0\0", 2);
    sbx_buffer_add(arena, &item, &(uint8_t){(uint8_t)strlen(text)}, 1);
    sbx_buffer_add_text(arena, &item, text);
    add_number(arena, to, type);
    add_number(arena, to, item.size + 2);
    add_counted(arena, to, item.data, item.size);
}

static struct sbx_buffer handshake(struct probe *probe, bool is_padded, struct sbx_strings names)
{
    /* TLS 1.2, a random of zeros, no session, one cipher and no compression. */
    static const uint8_t start[41] = {3, 3, [36] = 2, 0xC0, 0x2F, 1, 0};
    struct sbx_arena *arena = probe->arena;
    struct sbx_buffer extensions = {0};
    if (is_padded) {
        add_number(arena, &extensions, PADDING);
        add_counted(arena, &extensions, sbx_alloc(arena, PADDING_SIZE, 1), PADDING_SIZE);
    }
    for (size_t i = 0; i < names.count; i++)
        add_list_extension(arena, &extensions, SERVER_NAME, names.items[i]);
    add_list_extension(arena, &extensions, PROTOCOLS, probe->nonce);
    struct sbx_buffer message = {0};
    sbx_buffer_add(arena, &message, "\1\0", 2);
    add_number(arena, &message, sizeof start + 2 + extensions.size);
    sbx_buffer_add(arena, &message, start, sizeof start);
    add_counted(arena, &message, extensions.data, extensions.size);
    return message;
}

struct sbx_buffer tls_hello(struct probe *probe, const char *shape, struct sbx_strings names)
{
    enum {
        INSIDE_FIRST_NAME = 59
    };
    struct sbx_buffer message = handshake(probe, sbx_equal(shape, "padded"), names);
    struct sbx_buffer records = {0};
    size_t cut = sbx_equal(shape, "records") || sbx_equal(shape, "crumbs") ? INSIDE_FIRST_NAME : 0;
    if (!cut && !sbx_equal(shape, "whole") && !sbx_equal(shape, "padded"))
        return records;
    for (size_t at = 0, size; at < message.size; at += size) {
        size = at >= cut ? message.size - at : sbx_equal(shape, "crumbs") ? 1 : cut;
        sbx_buffer_add(probe->arena, &records, "\x16\3\1", 3);
        add_counted(probe->arena, &records, message.data + at, size);
    }
    return records;
}
