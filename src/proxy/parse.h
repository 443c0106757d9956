/* What the proxy's parsers share. Each is a pure function of the bytes that have come so far. */
#ifndef SBX_PROXY_PARSE_H
#define SBX_PROXY_PARSE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The most that any parser waits for: an HTTP head, or a TLS hello. */
#define SBX_LONGEST_HEAD (64 << 10)

enum sbx_parsed {
    SBX_PARSED,
    SBX_NEEDS_MORE,
    SBX_MALFORMED,
};

/* Bytes of someone else's buffer. */
struct sbx_span {
    const char *data;
    size_t size;
};

/* Takes bytes from the front. Past the end it gives zeros and empty spans, and remembers that. */
struct sbx_cursor {
    struct sbx_span rest;
    bool ran_out;
};

struct sbx_span sbx_cursor_take(struct sbx_cursor *cursor, size_t size);
/* Big-endian, of at most four bytes. */
uint32_t sbx_cursor_number(struct sbx_cursor *cursor, size_t size);
/* A number of `prefix_size` bytes, and then as many bytes. */
struct sbx_span sbx_cursor_counted(struct sbx_cursor *cursor, size_t prefix_size);

struct sbx_span sbx_span_of(const char *text);
/* These two ignore the case of ASCII letters. `text` is in lower case. */
bool sbx_span_is(struct sbx_span span, const char *text);
bool sbx_span_starts_with(struct sbx_span span, const char *text);
/* Takes as long wherever the two differ. */
bool sbx_span_is_secret(struct sbx_span span, const char *secret);

#endif
