/* YAML in block style, as Yarn and Bundler write it. */
#include "policy/sieve.h"

#include "policy/bounds.h"

#include <stdint.h>
#include <string.h>

/* A key with no value on its line. It is copied once something below it is. */
struct parent {
    size_t indent;
    const char *key;
    const char *line; /* NULL once it is copied */
};

struct reader {
    struct sbx_sieve *sieve;
    struct parent parents[SBX_MOST_CONFIG_NESTING];
    size_t depth;
    size_t skipped_below; /* lines deeper than this go on a value; SIZE_MAX if none do */
};

/* The length of the quoted text at the start, or 0. */
static size_t quoted_length(const char *text)
{
    const char *end = *text == '"' || *text == '\'' ? strchr(text + 1, *text) : NULL;
    return end ? (size_t)(end + 1 - text) : 0;
}

/* Where the colon after a key is, or NULL. */
static const char *end_of_key(const char *text)
{
    for (text += quoted_length(text); (text = strchr(text, ':')) != NULL; text++)
        if (!text[1] || text[1] == ' ' || text[1] == '\t')
            return text;
    return NULL;
}

static const char *without_comment(const struct sbx_sieve *sieve, const char *line)
{
    const char *at = line;
    while (*at && (*at != '#' || (at > line && !strchr(" \t", at[-1]))))
        at += quoted_length(at) ? quoted_length(at) : 1;
    return sbx_sieve_trim(sieve, line, (size_t)(at - line));
}

/* A scalar, or a list of them, that ends on its line and refers to nothing. */
static bool is_plain(const char *value)
{
    if (*value == '[')
        return sbx_ends_with(value, "]") && !strchr(value, '{') && !end_of_key(value);
    if (*value == '"' || *value == '\'')
        return quoted_length(value) == strlen(value);
    return !strchr("|>{&*!", *value) && !end_of_key(value);
}

static void keep(struct reader *reader, const char *key, const char *start, const char *value)
{
    struct sbx_sieve *sieve = reader->sieve;
    if (!is_plain(value)) {
        if (sbx_sieve_leads_to(sieve, key))
            sieve->problem = "a setting is not written as plain lines of KEY: VALUE";
        return;
    }
    if ((value = sbx_sieve_value(sieve, key, value)) == NULL)
        return;
    for (size_t i = 0; i < reader->depth; i++) {
        if (reader->parents[i].line)
            sbx_sieve_keep(sieve, reader->parents[i].line);
        reader->parents[i].line = NULL;
    }
    sbx_sieve_keep(sieve, sbx_format(sieve->arena, "%s%s\n", start, value));
}

static void take_line(struct reader *reader, size_t indent, const char *text)
{
    struct sbx_sieve *sieve = reader->sieve;
    bool is_item = sbx_starts_with(text, "- ");
    while (reader->depth && reader->parents[reader->depth - 1].indent >= indent + is_item)
        reader->depth--;
    const char *key = reader->depth ? reader->parents[reader->depth - 1].key : "";
    const char *colon = is_item ? NULL : end_of_key(text);
    const char *value = colon ? colon + 1 : text + is_item;
    value += strspn(value, " \t");
    const char *start =
        sbx_format(sieve->arena, "%*s%.*s", (int)indent, "", (int)(value - text), text);
    if (*text == '{' && !reader->depth)
        sieve->problem = "it is not written as plain lines of KEY: VALUE";
    if (colon) {
        size_t quoted = quoted_length(text);
        key = sbx_sieve_key(sieve, key,
                            quoted ? sbx_copy_part(sieve->arena, text + 1, quoted - 2)
                                   : sbx_sieve_trim(sieve, text, (size_t)(colon - text)));
    }
    bool is_parent = !*value && reader->depth < SBX_COUNT(reader->parents);
    reader->skipped_below = is_parent ? SIZE_MAX : indent;
    if (is_parent)
        reader->parents[reader->depth++] =
            (struct parent){indent, key, sbx_format(sieve->arena, "%s\n", start)};
    else if (*value)
        keep(reader, key, start, value);
}

void sbx_sift_yaml(struct sbx_sieve *sieve, const char *text)
{
    struct reader reader = {sieve, .skipped_below = SIZE_MAX};
    struct sbx_strings lines = sbx_split(sieve->arena, text, '\n');
    for (size_t i = 0; i < lines.count; i++) {
        size_t indent = strspn(lines.items[i], " ");
        const char *line = without_comment(sieve, lines.items[i]);
        if (*line && indent <= reader.skipped_below && !sbx_equal(line, "---"))
            take_line(&reader, indent, line);
    }
}
