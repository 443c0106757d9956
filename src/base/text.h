/* Strings and lists of strings. Results live in the arena. */
#ifndef SBX_BASE_TEXT_H
#define SBX_BASE_TEXT_H

#include "base/arena.h"

#include <stdbool.h>

#if defined(__MINGW32__) && !defined(__clang__)
#define SBX_PRINTF(string, first) __attribute__((format(gnu_printf, string, first)))
#elif defined(__GNUC__)
#define SBX_PRINTF(string, first) __attribute__((format(printf, string, first)))
#else
#define SBX_PRINTF(string, first)
#endif

/* Starts as {0}. Once it has an item, items[count] is NULL, so it can serve as an argv. */
struct sbx_strings {
    const char **items;
    size_t count;
};

/* Bytes that grow at the end. Starts as {0}; after any append, data[size] is NUL. */
struct sbx_buffer {
    char *data;
    size_t size;
    size_t capacity;
};

char *sbx_copy(struct sbx_arena *arena, const char *text);
char *sbx_copy_part(struct sbx_arena *arena, const char *text, size_t length);
char *sbx_format(struct sbx_arena *arena, const char *format, ...) SBX_PRINTF(2, 3);
char *sbx_replace(struct sbx_arena *arena, const char *text, const char *from, const char *to);
char *sbx_hex(struct sbx_arena *arena, const void *bytes, size_t size);

/* Control characters and invalid UTF-8 become \xNN, so that the text is safe on a terminal. */
char *sbx_printable(struct sbx_arena *arena, const char *text);

/* NULL equals nothing, not even NULL. */
bool sbx_equal(const char *a, const char *b);
bool sbx_equal_ignoring_case(const char *a, const char *b); /* ASCII letters only */
bool sbx_starts_with(const char *text, const char *prefix);
bool sbx_ends_with(const char *text, const char *suffix);
bool sbx_is_utf8(const char *text);

/* `*` matches any run of bytes and `?` any one byte. */
bool sbx_glob_matches(const char *pattern, const char *text, bool ignore_case);

/* Keeps the pointer, not a copy. */
void sbx_strings_add(struct sbx_arena *arena, struct sbx_strings *list, const char *text);
void sbx_strings_extend(struct sbx_arena *arena, struct sbx_strings *list, struct sbx_strings more);
bool sbx_strings_contain(struct sbx_strings list, const char *text);
void sbx_strings_sort(struct sbx_strings list);
char *sbx_join(struct sbx_arena *arena, struct sbx_strings list, const char *separator);
/* Leaves out empty parts. */
struct sbx_strings sbx_split(struct sbx_arena *arena, const char *text, char separator);

void sbx_buffer_add(struct sbx_arena *arena, struct sbx_buffer *buffer, const void *bytes,
                    size_t size);
void sbx_buffer_add_text(struct sbx_arena *arena, struct sbx_buffer *buffer, const char *text);

#endif
