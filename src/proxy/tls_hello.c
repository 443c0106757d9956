#include "proxy/tls_hello.h"

#include "base/text.h"

enum {
    RECORD_CIPHER_CHANGE = 20,
    RECORD_ALERT = 21,
    RECORD_HANDSHAKE = 22,
    RECORD_HEARTBEAT = 24,
    TLS_MAJOR = 3,
    HIGHEST_LENIENT_MAJOR = 15, /* Go's server takes any of these in a first record */
    CLIENT_HELLO = 1,
    RANDOM_SIZE = 32,
    SERVER_NAME = 0,
    HOST_NAME = 0,
};

/* Reads no further than it must, since another protocol may be waiting for its answer. */
static bool could_be_tls(struct sbx_cursor *cursor)
{
    unsigned type = sbx_cursor_number(cursor, 1);
    if (type & 0x80) { /* a hello in SSL 2's form, which has no name */
        sbx_cursor_take(cursor, 1);
        bool is_hello = sbx_cursor_number(cursor, 1) == CLIENT_HELLO;
        return is_hello && sbx_cursor_number(cursor, 1) == TLS_MAJOR;
    }
    if (type < RECORD_CIPHER_CHANGE || type > RECORD_HEARTBEAT)
        return false;
    unsigned major = sbx_cursor_number(cursor, 1);
    if (major == TLS_MAJOR || major > HIGHEST_LENIENT_MAJOR || type > RECORD_HANDSHAKE)
        return major == TLS_MAJOR;
    sbx_cursor_take(cursor, 1);
    unsigned length = sbx_cursor_number(cursor, 2);
    if (type == RECORD_HANDSHAKE)
        return length && sbx_cursor_number(cursor, 1) == CLIENT_HELLO;
    return length == (type == RECORD_ALERT ? 2 : 1);
}

/* A hello may be cut into any number of records. */
static enum sbx_parsed join_records(struct sbx_arena *arena, struct sbx_span bytes,
                                    struct sbx_span *body)
{
    struct sbx_buffer joined = {0};
    for (struct sbx_cursor records = {bytes};;) {
        if (sbx_cursor_number(&records, 1) != RECORD_HANDSHAKE && !records.ran_out)
            return SBX_MALFORMED;
        sbx_cursor_take(&records, 2);
        struct sbx_span part = sbx_cursor_counted(&records, 2);
        if (!part.size)
            return records.ran_out && bytes.size < SBX_LONGEST_HEAD ? SBX_NEEDS_MORE
                                                                    : SBX_MALFORMED;
        sbx_buffer_add(arena, &joined, part.data, part.size);
        struct sbx_cursor message = {{joined.data, joined.size}};
        if (sbx_cursor_number(&message, 1) != CLIENT_HELLO)
            return SBX_MALFORMED;
        *body = sbx_cursor_counted(&message, 3);
        if (!message.ran_out)
            return message.rest.size ? SBX_MALFORMED : SBX_PARSED;
    }
}

static bool is_used_up(struct sbx_cursor cursor)
{
    return !cursor.ran_out && !cursor.rest.size;
}

static bool read_name(struct sbx_span extension, struct sbx_tls_hello *hello)
{
    struct sbx_cursor outer = {extension}, list = {sbx_cursor_counted(&outer, 2)};
    bool is_first = !hello->has_name, is_host = sbx_cursor_number(&list, 1) == HOST_NAME;
    struct sbx_span name = sbx_cursor_counted(&list, 2);
    hello->has_name = true;
    return is_first && is_host && is_used_up(outer) && is_used_up(list) &&
           !sbx_host_parse(name.data, name.size, &hello->name);
}

static bool read_hello(struct sbx_span body, struct sbx_tls_hello *hello)
{
    struct sbx_cursor cursor = {body};
    sbx_cursor_take(&cursor, 2 + RANDOM_SIZE);
    sbx_cursor_counted(&cursor, 1); /* the session */
    sbx_cursor_counted(&cursor, 2); /* the cipher suites */
    sbx_cursor_counted(&cursor, 1); /* the compression methods */
    if (is_used_up(cursor))
        return true;
    struct sbx_cursor extensions = {sbx_cursor_counted(&cursor, 2)};
    while (extensions.rest.size) {
        unsigned type = sbx_cursor_number(&extensions, 2);
        struct sbx_span extension = sbx_cursor_counted(&extensions, 2);
        if (type == SERVER_NAME && !read_name(extension, hello))
            return false;
    }
    return is_used_up(cursor) && is_used_up(extensions);
}

enum sbx_parsed sbx_tls_hello_parse(struct sbx_span bytes, struct sbx_tls_hello *hello)
{
    struct sbx_cursor start = {bytes};
    *hello = (struct sbx_tls_hello){.is_tls = could_be_tls(&start)};
    if (start.ran_out || !hello->is_tls)
        return start.ran_out ? SBX_NEEDS_MORE : SBX_PARSED;
    struct sbx_arena arena = {0};
    struct sbx_span body;
    enum sbx_parsed parsed = join_records(&arena, bytes, &body);
    if (parsed == SBX_PARSED && !read_hello(body, hello))
        parsed = SBX_MALFORMED;
    sbx_arena_free(&arena);
    return parsed;
}
