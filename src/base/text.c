#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *sbx_copy(struct sbx_arena *arena, const char *text)
{
    return sbx_copy_part(arena, text, strlen(text));
}

char *sbx_copy_part(struct sbx_arena *arena, const char *text, size_t length)
{
    char *copy = sbx_alloc(arena, length + 1, 1);
    if (length)
        memcpy(copy, text, length);
    return copy;
}

char *sbx_format(struct sbx_arena *arena, const char *format, ...)
{
    char short_text[256];
    va_list args;
    va_start(args, format);
    int length = vsnprintf(short_text, sizeof short_text, format, args);
    va_end(args);
    size_t size = length < 0 ? 1 : (size_t)length + 1;
    if (size <= sizeof short_text)
        return sbx_copy_part(arena, short_text, size - 1);
    char *text = sbx_alloc(arena, size, 1);
    va_start(args, format);
    vsnprintf(text, size, format, args);
    va_end(args);
    return text;
}

char *sbx_replace(struct sbx_arena *arena, const char *text, const char *from, const char *to)
{
    struct sbx_buffer result = {0};
    for (const char *found; *from && (found = strstr(text, from)) != NULL;) {
        sbx_buffer_add(arena, &result, text, (size_t)(found - text));
        sbx_buffer_add_text(arena, &result, to);
        text = found + strlen(from);
    }
    sbx_buffer_add_text(arena, &result, text);
    return result.data;
}

char *sbx_hex(struct sbx_arena *arena, const void *bytes, size_t size)
{
    static const char digits[] = "0123456789abcdef";
    const unsigned char *from = bytes;
    char *text = sbx_alloc(arena, size + 1, 2);
    for (size_t i = 0; i < size; i++) {
        text[2 * i] = digits[from[i] >> 4];
        text[2 * i + 1] = digits[from[i] & 15];
    }
    return text;
}

/* The length of the UTF-8 character at `text`, or 0 if there is no valid one. */
static size_t character_length(const char *text)
{
    static const unsigned long least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xC0 || bytes[0] > 0xF4)
        return 0;
    size_t length = bytes[0] < 0xE0 ? 2 : bytes[0] < 0xF0 ? 3 : 4;
    unsigned long value = bytes[0] & (0x7Fu >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
        value = value << 6 | (bytes[i] & 0x3Fu);
    }
    bool surrogate = value >= 0xD800 && value <= 0xDFFF;
    return value < least[length] || value > 0x10FFFF || surrogate ? 0 : length;
}

static bool is_control(const char *text)
{
    const unsigned char *bytes = (const unsigned char *)text;
    return bytes[0] < 0x20 || bytes[0] == 0x7F || (bytes[0] == 0xC2 && bytes[1] < 0xA0);
}

char *sbx_printable(struct sbx_arena *arena, const char *text)
{
    struct sbx_buffer result = {0};
    sbx_buffer_add_text(arena, &result, "");
    while (*text) {
        size_t length = character_length(text);
        if (length && !is_control(text)) {
            sbx_buffer_add(arena, &result, text, length);
            text += length;
        } else {
            char escape[5];
            snprintf(escape, sizeof escape, "\\x%02x", (unsigned char)*text++);
            sbx_buffer_add_text(arena, &result, escape);
        }
    }
    return result.data;
}

bool sbx_is_utf8(const char *text)
{
    for (size_t length; *text; text += length) {
        length = character_length(text);
        if (!length)
            return false;
    }
    return true;
}

static int fold(char letter, bool ignore_case)
{
    return ignore_case && letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

bool sbx_equal(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

bool sbx_equal_ignoring_case(const char *a, const char *b)
{
    if (!a || !b)
        return false;
    for (; fold(*a, true) == fold(*b, true); a++, b++)
        if (!*a)
            return true;
    return false;
}

bool sbx_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool sbx_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && strcmp(text + length - tail, suffix) == 0;
}

bool sbx_glob_matches(const char *pattern, const char *text, bool ignore_case)
{
    const char *after_star = NULL, *retry = NULL;
    while (*text) {
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = text;
        } else if (*pattern == '?' || fold(*pattern, ignore_case) == fold(*text, ignore_case)) {
            pattern++;
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = ++retry;
        } else {
            return false;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}

void sbx_strings_add(struct sbx_arena *arena, struct sbx_strings *list, const char *text)
{
    SBX_APPEND(arena, list, text);
}

void sbx_strings_extend(struct sbx_arena *arena, struct sbx_strings *list, struct sbx_strings more)
{
    for (size_t i = 0; i < more.count; i++)
        sbx_strings_add(arena, list, more.items[i]);
}

bool sbx_strings_contain(struct sbx_strings list, const char *text)
{
    for (size_t i = 0; i < list.count; i++)
        if (sbx_equal(list.items[i], text))
            return true;
    return false;
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void sbx_strings_sort(struct sbx_strings list)
{
    if (list.count)
        qsort((void *)list.items, list.count, sizeof *list.items, compare_strings);
}

char *sbx_join(struct sbx_arena *arena, struct sbx_strings list, const char *separator)
{
    struct sbx_buffer result = {0};
    sbx_buffer_add_text(arena, &result, "");
    for (size_t i = 0; i < list.count; i++) {
        sbx_buffer_add_text(arena, &result, i ? separator : "");
        sbx_buffer_add_text(arena, &result, list.items[i]);
    }
    return result.data;
}

struct sbx_strings sbx_split(struct sbx_arena *arena, const char *text, char separator)
{
    const char separators[] = {separator, '\0'};
    struct sbx_strings parts = {0};
    while (*(text += strspn(text, separators)) != '\0') {
        size_t length = strcspn(text, separators);
        sbx_strings_add(arena, &parts, sbx_copy_part(arena, text, length));
        text += length;
    }
    return parts;
}

void sbx_buffer_add(struct sbx_arena *arena, struct sbx_buffer *buffer, const void *bytes,
                    size_t size)
{
    if (!buffer->data || buffer->size + size >= buffer->capacity) {
        size_t capacity = buffer->size + size + buffer->capacity + 32;
        char *grown = sbx_alloc(arena, capacity, 1);
        if (buffer->data)
            memcpy(grown, buffer->data, buffer->size);
        buffer->data = grown;
        buffer->capacity = capacity;
    }
    if (size)
        memcpy(buffer->data + buffer->size, bytes, size);
    buffer->size += size;
    buffer->data[buffer->size] = '\0';
}

void sbx_buffer_add_text(struct sbx_arena *arena, struct sbx_buffer *buffer, const char *text)
{
    sbx_buffer_add(arena, buffer, text, strlen(text));
}
