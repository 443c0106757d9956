#include "doctor/log_words.h"

#include "base/path.h"

#include <ctype.h>
#include <string.h>

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define QUOTES "'\"`"
#define BREAKS " \t()<>,;=" QUOTES

enum {
    LONGEST_LINE = 16384,
    ESCAPE = 0x1B,
};

/* Without colours, and with plain quotes for typographic ones. */
static const char *cleaned(struct sbx_arena *arena, const char *text, size_t size)
{
    static const char *const quotes[] = {"\xE2\x80\x98", "\xE2\x80\x99", "\xE2\x80\x9C",
                                         "\xE2\x80\x9D"};
    size = size < LONGEST_LINE ? size : LONGEST_LINE;
    char *line = sbx_alloc(arena, size + 1, 1), *end = line;
    for (size_t i = 0; i < size; i++) {
        if (text[i] == ESCAPE && i + 1 < size && text[i + 1] == '[') {
            for (i += 2; i < size && text[i] < '@';)
                i++;
        } else {
            *end++ = (char)((unsigned char)text[i] < ' ' ? ' ' : text[i]);
        }
    }
    for (size_t i = 0; i < SBX_COUNT(quotes); i++)
        line = sbx_replace(arena, line, quotes[i], "'");
    return line;
}

static bool has_sign(struct sbx_defaults signs, const char *heading, const char *prose)
{
    for (size_t i = 0; i < signs.count; i++)
        if (sbx_equal(signs.items[i].heading, heading) && strstr(prose, signs.items[i].text))
            return true;
    return false;
}

/* A quote after a letter, as in "can't", opens nothing. Gives 0 if none opens at `at`. */
static size_t quoted_length(const char *line, const char *at)
{
    if (!strchr(QUOTES, *at) || (at > line && strchr(LETTERS, at[-1])))
        return 0;
    const char *end = strpbrk(at + 1, *at == '`' ? "`'" : *at == '"' ? "\"" : "'");
    return end ? (size_t)(end - at - 1) : 0;
}

static char *trimmed(struct sbx_arena *arena, const char *text, size_t length)
{
    while (length && strchr(":.", text[length - 1]))
        length--;
    return sbx_copy_part(arena, text, length);
}

static bool is_name_of_host(const char *word)
{
    size_t length = strspn(word, LETTERS DIGITS ".-");
    const char *port = word[length] == ':' ? word + length + 1 : word + length;
    return memchr(word, '.', length) && *word != '.' && !port[strspn(port, DIGITS)];
}

/* Of a URL, without the user and password. NULL for any other word. */
static const char *host_in_url(struct sbx_arena *arena, const char *word)
{
    const char *start = strstr(word, "://");
    if (!start)
        return NULL;
    start += strlen("://");
    const char *host = sbx_copy_part(arena, start, strcspn(start, "/?#"));
    return strrchr(host, '@') ? strrchr(host, '@') + 1 : host;
}

static bool comes_before_host(struct sbx_defaults signs, const char *word)
{
    for (size_t i = 0; i < signs.count; i++)
        if (sbx_equal(signs.items[i].heading, "before a host") &&
            sbx_equal_ignoring_case(signs.items[i].text, word))
            return true;
    return false;
}

/* The sandbox has a loopback of its own. */
static void add_host(struct sbx_arena *arena, struct sbx_log_line *found, const char *host)
{
    if ((is_name_of_host(host) || *host == '[') && !sbx_starts_with(host, "127.") &&
        !sbx_starts_with(host, "0.0.0.0") && !sbx_starts_with(host, "[::") &&
        !sbx_strings_contain(found->hosts, host))
        sbx_strings_add(arena, &found->hosts, host);
}

/* As in "main.c:12:5", which is where a complaint comes from, and not what it is about. */
static bool is_position(const char *word)
{
    const char *colon = strrchr(word, ':');
    return colon && colon[1] && !colon[1 + strspn(colon + 1, DIGITS)];
}

/* Where nothing is quoted, a path with spaces runs to the next colon. */
static size_t bare_length(const char *at)
{
    size_t word = strcspn(at, BREAKS);
    const char *colon = sbx_path_is_absolute(at) ? strstr(at, ": ") : NULL;
    if (!colon || colon < at + word)
        return word;
    const char *last = colon;
    while (!strchr("/\\", *last))
        last--;
    bool goes_on = last > at + word && strcspn(at, QUOTES) > (size_t)(colon - at);
    for (const char *space = at + word; goes_on && space < colon; space++)
        goes_on = *space != ' ' || !sbx_path_is_absolute(space + 1);
    return goes_on ? (size_t)(colon - at) : word;
}

static struct sbx_strings words_of(struct sbx_arena *arena, const char *line,
                                   struct sbx_log_line *found, struct sbx_buffer *prose)
{
    struct sbx_strings words = {0};
    sbx_buffer_add_text(arena, prose, "");
    for (const char *at = line; *at;) {
        size_t quoted = quoted_length(line, at), length = quoted ? quoted + 2 : bare_length(at);
        const char *word =
            quoted ? sbx_copy_part(arena, at + 1, quoted) : trimmed(arena, at, length);
        bool has_folder = strpbrk(word, "/\\") != NULL;
        if (*word)
            sbx_strings_add(arena, &words, word);
        if (*word && (quoted || has_folder || strchr(word, '.')) && !strstr(word, "://") &&
            !is_position(word))
            sbx_strings_add(arena, &found->paths, word);
        /* A quotation may be a whole message, with paths in it. */
        if (!length || (quoted && word[strcspn(word, " /\\")] == ' '))
            length = 1;
        if (!has_folder)
            sbx_buffer_add(arena, prose, at, length);
        at += length;
    }
    return words;
}

struct sbx_log_line sbx_log_line_read(struct sbx_arena *arena, struct sbx_defaults signs,
                                      const char *text, size_t size)
{
    struct sbx_log_line found = {0};
    struct sbx_buffer said = {0}; /* without the paths, whose names say nothing */
    const char *line = cleaned(arena, text, size);
    struct sbx_strings words = words_of(arena, line, &found, &said);
    if (!words.count)
        return found;
    /* A line may start with the program that complains. */
    if (found.paths.count > 1 && found.paths.items[0] == words.items[0] &&
        line[strlen(words.items[0])] == ':')
        found.paths = (struct sbx_strings){found.paths.items + 1, found.paths.count - 1};

    for (size_t i = 0; i < said.size; i++)
        said.data[i] = (char)tolower((unsigned char)said.data[i]);
    bool has_failed = has_sign(signs, "failure", said.data);
    bool is_of_network = has_sign(signs, "network", said.data);
    found.speaks_of_absence = has_sign(signs, "missing", said.data);
    found.speaks_of_denial = has_sign(signs, "denied", said.data);
    found.speaks_of_removal = has_sign(signs, "removal", said.data);
    found.speaks_of_writing = has_sign(signs, "read-only", said.data) ||
                              ((has_failed || found.speaks_of_denial) && !found.speaks_of_absence &&
                               (found.speaks_of_removal || has_sign(signs, "change", said.data)));
    for (size_t i = 0; i < words.count; i++) {
        const char *host = host_in_url(arena, words.items[i]);
        if (host && (has_failed || is_of_network))
            add_host(arena, &found, host);
        else if (is_of_network && i > 0 && comes_before_host(signs, words.items[i - 1]))
            add_host(arena, &found, words.items[i]);
    }
    return found;
}
