#include "doctor/log_words.h"

#include "base/path.h"
#include "doctor/destination.h"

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

/* Whether a sign of one or two words ends with the one at `last`. */
static bool comes_before_host(struct sbx_arena *arena, struct sbx_defaults signs,
                              struct sbx_strings words, size_t last)
{
    const char *word = words.items[last];
    const char *pair = last ? sbx_format(arena, "%s %s", words.items[last - 1], word) : word;
    for (size_t i = 0; i < signs.count; i++)
        if (sbx_equal(signs.items[i].heading, "before a host") &&
            (sbx_equal_ignoring_case(signs.items[i].text, word) ||
             sbx_equal_ignoring_case(signs.items[i].text, pair)))
            return true;
    return false;
}

/* A name with no dot is most often prose, or the start of a login that a break has cut. Of two
 * mentions of one host, that with the port counts. */
static void add_host(struct sbx_arena *arena, struct sbx_log_line *found, struct sbx_endpoint host)
{
    if (!strpbrk(host.name, ".:") && !sbx_endpoint_is_loopback(&host))
        return;
    for (size_t i = 0; i < found->hosts.count; i++) {
        struct sbx_endpoint *known = &found->hosts.items[i];
        if (sbx_equal(known->name, host.name) &&
            (!known->port || !host.port || known->port == host.port)) {
            known->port = host.port ? host.port : known->port;
            return;
        }
    }
    SBX_APPEND(arena, &found->hosts, host);
}

/* As in "a.example port 22", "host='a.example', port=22" and "a.example (192.0.2.1), port 22". */
static uint16_t port_after(struct sbx_strings words, size_t host)
{
    uint16_t port = 0;
    for (size_t i = host + 1; i <= host + 2 && i + 1 < words.count; i++)
        if (sbx_equal_ignoring_case(words.items[i], "port") &&
            !sbx_port_parse(words.items[i + 1], strlen(words.items[i + 1]), &port))
            return port;
    return sbx_equal(words.items[0], "ssh") ? SBX_PORT_SSH : 0;
}

static void find_hosts(struct sbx_arena *arena, struct sbx_defaults signs, struct sbx_strings words,
                       bool is_of_network, struct sbx_log_line *found)
{
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        struct sbx_destination url = sbx_destination_parse(word, false);
        struct sbx_endpoint host;
        if (url.form == SBX_FORM_URL && (!url.problem || url.lacks_only_port)) {
            add_host(arena, found, url.endpoint);
        } else if (is_of_network && i > 0 && comes_before_host(arena, signs, words, i - 1) &&
                   (!sbx_endpoint_parse(word, strlen(word), &host) ||
                    !sbx_host_parse(word, strlen(word), &host))) {
            host.port = host.port ? host.port : port_after(words, i);
            add_host(arena, found, host);
        }
    }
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
    found.speaks_of_proxy = has_sign(signs, "proxy", said.data);
    bool is_of_network = found.speaks_of_proxy || has_sign(signs, "network", said.data);
    found.speaks_of_absence = has_sign(signs, "missing", said.data);
    found.speaks_of_denial = has_sign(signs, "denied", said.data);
    found.speaks_of_removal = has_sign(signs, "removal", said.data);
    found.speaks_of_writing = has_sign(signs, "read-only", said.data) ||
                              ((has_failed || found.speaks_of_denial) && !found.speaks_of_absence &&
                               (found.speaks_of_removal || has_sign(signs, "change", said.data)));
    if (has_failed || is_of_network)
        find_hosts(arena, signs, words, is_of_network, &found);
    return found;
}
