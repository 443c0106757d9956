/* The formats with one setting a line: npm's ini, and Java's properties. */
#include "policy/sieve.h"

#include <string.h>

/* npm ends an unquoted value at a comment, and saves a ; or # that is none behind a backslash. */
static const char *ini_value(const struct sbx_sieve *sieve, const char *text)
{
    text = sbx_sieve_trim(sieve, text, strlen(text));
    const char *quote = *text == '"' || *text == '\'' ? strchr(text + 1, *text) : NULL;
    size_t length = quote ? (size_t)(quote - text) : 0;
    while (text[length] && !strchr(";#", text[length]))
        length += text[length] == '\\' && text[length + 1] ? 2 : 1;
    return sbx_sieve_trim(sieve, text, length);
}

/* What follows a [section] is none of npm's settings. */
void sbx_sift_ini(struct sbx_sieve *sieve, const char *text)
{
    struct sbx_strings lines = sbx_split(sieve->arena, text, '\n');
    for (size_t i = 0; i < lines.count && *lines.items[i] != '['; i++) {
        const char *line = lines.items[i];
        size_t length = strcspn(line, "=;#");
        const char *typed = sbx_sieve_trim(sieve, line, length);
        const char *key = sbx_replace(sieve->arena, typed, "[]", "");
        if (*key == '"' || *key == '\'')
            key = sbx_replace(sieve->arena, key, *key == '"' ? "\"" : "'", "");
        const char *value = line[length] == '=' ? ini_value(sieve, line + length + 1) : "true";
        if ((value = sbx_sieve_value(sieve, key, value)) != NULL)
            sbx_sieve_keep(sieve, sbx_format(sieve->arena, "%s=%s\n", typed, value));
    }
}

/* Joins the lines that end in an odd number of backslashes, which a comment cannot. */
static const char *next_property(struct sbx_arena *arena, const char **text)
{
    struct sbx_buffer joined = {0};
    for (bool goes_on = true; goes_on;) {
        const char *line = *text + strspn(*text, " \t\f");
        size_t length = strcspn(line, "\n"), slashes = 0;
        *text = line + length + (line[length] != '\0');
        if (!joined.data && (*line == '#' || *line == '!'))
            return "";
        while (slashes < length && line[length - 1 - slashes] == '\\')
            slashes++;
        goes_on = slashes % 2;
        sbx_buffer_add(arena, &joined, line, length - goes_on);
    }
    return joined.data;
}

void sbx_sift_properties(struct sbx_sieve *sieve, const char *text)
{
    while (*text) {
        const char *line = next_property(sieve->arena, &text);
        const char *key = sbx_copy_part(sieve->arena, line, strcspn(line, "=: \t"));
        const char *value = line + strlen(key);
        value += strspn(value, " \t");
        value += *value == '=' || *value == ':';
        value = sbx_replace(sieve->arena, value + strspn(value, " \t"), "\\:", ":");
        if ((value = sbx_sieve_value(sieve, key, value)) != NULL)
            sbx_sieve_keep(sieve, sbx_format(sieve->arena, "%s=%s\n", key, value));
    }
}
