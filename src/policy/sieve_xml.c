/* XML with no document type, as Maven's and NuGet's settings are. */
#include "policy/sieve.h"

#include "policy/bounds.h"

#include <string.h>

#define BLANKS " \t\n"

struct element {
    const char *name;
    const char *key;
    bool is_kept;
};

struct reader {
    struct sbx_sieve *sieve;
    const char *at;
    struct element open[SBX_MOST_CONFIG_NESTING];
    size_t depth;
    struct sbx_buffer text; /* since the last tag */
};

static bool skip(struct reader *reader, const char *word)
{
    bool is_there = sbx_starts_with(reader->at, word);
    reader->at += is_there ? strlen(word) : 0;
    return is_there;
}

/* Moves past `end`, and returns what came before it. NULL if it never comes. */
static const char *take_until(struct reader *reader, const char *end)
{
    const char *start = reader->at, *found = strstr(start, end);
    if (!found)
        return NULL;
    reader->at = found + strlen(end);
    return sbx_copy_part(reader->sieve->arena, start, (size_t)(found - start));
}

static const char *take_name(struct reader *reader)
{
    const char *name =
        sbx_copy_part(reader->sieve->arena, reader->at, strcspn(reader->at, "<>/=" BLANKS));
    reader->at += strlen(name);
    reader->at += strspn(reader->at, BLANKS);
    return name;
}

/* A numbered character could hide the @ that ends a login. */
static const char *shown_of(struct sbx_sieve *sieve, const char *key, const char *value)
{
    return strstr(value, "&#") ? NULL : sbx_sieve_value(sieve, key, value);
}

static bool take_attribute(struct reader *reader, const struct element *element)
{
    struct sbx_sieve *sieve = reader->sieve;
    const char *name = take_name(reader);
    if (!*name || !skip(reader, "="))
        return false;
    reader->at += strspn(reader->at, BLANKS);
    const char *quote = *reader->at == '"' ? "\"" : "'";
    const char *value = skip(reader, quote) ? take_until(reader, quote) : NULL;
    if (!value)
        return false;
    reader->at += strspn(reader->at, BLANKS);
    const char *key = sbx_format(sieve->arena, "%s@%s", element->key, name);
    if (element->is_kept && (value = shown_of(sieve, key, value)) != NULL)
        sbx_sieve_keep(sieve, sbx_format(sieve->arena, " %s=%s%s%s", name, quote, value, quote));
    return true;
}

static bool close_element(struct reader *reader, const char *name)
{
    struct sbx_sieve *sieve = reader->sieve;
    if (!reader->depth || !sbx_equal(name, reader->open[reader->depth - 1].name))
        return false;
    const struct element *element = &reader->open[--reader->depth];
    if (element->is_kept) {
        const char *text = reader->text.size ? reader->text.data : "";
        text = shown_of(sieve, element->key, sbx_sieve_trim(sieve, text, reader->text.size));
        sbx_sieve_keep(sieve, sbx_format(sieve->arena, "%s</%s>\n", text ? text : "", name));
    }
    reader->text = (struct sbx_buffer){0};
    return true;
}

static bool open_element(struct reader *reader)
{
    struct sbx_sieve *sieve = reader->sieve;
    struct element element = {take_name(reader)};
    struct element parent =
        reader->depth ? reader->open[reader->depth - 1] : (struct element){"", "", true};
    if (!*element.name || reader->depth == SBX_COUNT(reader->open))
        return false;
    element.key = parent.is_kept ? sbx_sieve_key(sieve, parent.key, element.name) : "";
    element.is_kept = parent.is_kept && sbx_sieve_leads_to(sieve, element.key);
    reader->open[reader->depth++] = element;
    reader->text = (struct sbx_buffer){0};
    if (element.is_kept)
        sbx_sieve_keep(sieve, sbx_format(sieve->arena, "<%s", element.name));
    while (*reader->at != '>' && *reader->at != '/')
        if (!take_attribute(reader, &element))
            return false;
    if (element.is_kept)
        sbx_sieve_keep(sieve, ">");
    return skip(reader, ">") || (skip(reader, "/>") && close_element(reader, element.name));
}

static bool take_piece(struct reader *reader)
{
    struct sbx_arena *arena = reader->sieve->arena;
    if (skip(reader, "<!--"))
        return take_until(reader, "-->");
    if (skip(reader, "<?"))
        return take_until(reader, "?>");
    if (skip(reader, "<![CDATA[")) {
        const char *raw = take_until(reader, "]]>");
        if (raw)
            sbx_buffer_add_text(
                arena, &reader->text,
                sbx_replace(arena, sbx_replace(arena, raw, "&", "&amp;"), "<", "&lt;"));
        return raw;
    }
    if (skip(reader, "</"))
        return close_element(reader, take_name(reader)) && skip(reader, ">");
    if (skip(reader, "<"))
        return open_element(reader);
    size_t length = strcspn(reader->at, "<");
    sbx_buffer_add(arena, &reader->text, reader->at, length);
    reader->at += length;
    return true;
}

void sbx_sift_xml(struct sbx_sieve *sieve, const char *text)
{
    struct reader reader = {sieve, text};
    /* It names the encoding. */
    const char *declared = skip(&reader, "<?xml ") ? take_until(&reader, "?>") : NULL;
    if (declared)
        sbx_sieve_keep(sieve, sbx_format(sieve->arena, "<?xml %s?>\n", declared));
    size_t start = sieve->kept.size;
    bool is_valid = true;
    while (is_valid && *reader.at)
        is_valid = take_piece(&reader);
    if (!is_valid || reader.depth) {
        size_t line = 1;
        for (; text < reader.at; text++)
            line += *text == '\n';
        sieve->problem = sbx_format(sieve->arena, "line %zu is not plain, valid XML", line);
    }
    if (!is_valid || reader.depth || sieve->kept.size == start)
        sieve->kept = (struct sbx_buffer){0};
}
