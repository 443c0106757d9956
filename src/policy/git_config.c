/* Reads git's config syntax. git itself is not asked: it may be absent, it takes longer than the
 * whole launch, and it would run unconfined on files that a command may have written. */
#include "policy/git_config.h"

#include <string.h>

#define BOM "\xEF\xBB\xBF"
#define LONGEST_HEADER 4096 /* each key repeats it, so a longer one could exhaust memory */

struct reader {
    struct sbx_arena *arena;
    const char *at;
    const char *end;
    struct sbx_buffer word;
    struct sbx_git_setting current;
};

/* The end of the text reads as the end of a line. */
static char peek(struct reader *reader)
{
    if (reader->end - reader->at >= 2 && reader->at[0] == '\r' && reader->at[1] == '\n')
        reader->at++;
    return reader->at < reader->end ? *reader->at : '\n';
}

static char take(struct reader *reader)
{
    char letter = peek(reader);
    reader->at += reader->at < reader->end;
    return letter;
}

static bool take_if(struct reader *reader, char wanted)
{
    return peek(reader) == wanted && take(reader);
}

static bool is_blank(char letter)
{
    return letter == ' ' || letter == '\t' || letter == '\r';
}

static bool is_letter(char letter)
{
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z');
}

static void skip_blanks(struct reader *reader)
{
    while (is_blank(peek(reader)))
        take(reader);
}

static void skip_line(struct reader *reader)
{
    while (peek(reader) != '\n')
        take(reader);
}

static void keep(struct reader *reader, char letter)
{
    sbx_buffer_add(reader->arena, &reader->word, &letter, 1);
}

static const char *kept(struct reader *reader, size_t length)
{
    return sbx_copy_part(reader->arena, length ? reader->word.data : "", length);
}

static const char *read_name(struct reader *reader, bool with_dots)
{
    reader->word.size = 0;
    for (char letter; is_letter(letter = peek(reader)) || (letter >= '0' && letter <= '9') ||
                      letter == '-' || (with_dots && letter == '.');
         take(reader))
        keep(reader, is_letter(letter) ? (char)(letter | 0x20) : letter);
    return kept(reader, reader->word.size);
}

static bool read_header(struct reader *reader)
{
    const char *start = reader->at, *section = read_name(reader, true), *subsection = NULL;
    if (is_blank(peek(reader))) {
        skip_blanks(reader);
        if (!take_if(reader, '"'))
            return false;
        for (reader->word.size = 0; !take_if(reader, '"'); keep(reader, take(reader))) {
            take_if(reader, '\\');
            if (peek(reader) == '\n')
                return false;
        }
        subsection = kept(reader, reader->word.size);
    }
    bool is_too_long = reader->at - start > LONGEST_HEADER;
    reader->current.section = sbx_format(reader->arena, "%.*s", LONGEST_HEADER, section);
    reader->current.subsection =
        subsection ? sbx_format(reader->arena, "%.*s", LONGEST_HEADER, subsection) : NULL;
    return take_if(reader, ']') && (*section || subsection) && !is_too_long;
}

static bool read_escape(struct reader *reader)
{
    static const char typed[] = "ntb\\\"", meant[] = "\n\t\b\\\"";
    char letter = take(reader);
    const char *known = letter ? strchr(typed, letter) : NULL;
    if (known)
        keep(reader, meant[known - typed]);
    return known || letter == '\n';
}

static bool read_value(struct reader *reader)
{
    size_t without_trailing_blanks = 0;
    bool is_quoted = false;
    for (reader->word.size = 0; peek(reader) != '\n';) {
        char letter = take(reader);
        if (!is_quoted && is_blank(letter)) {
            if (reader->word.size)
                keep(reader, letter);
            continue;
        }
        if (!is_quoted && (letter == '#' || letter == ';')) {
            skip_line(reader);
            break;
        }
        if (letter == '"')
            is_quoted = !is_quoted;
        else if (letter != '\\')
            keep(reader, letter);
        else if (!read_escape(reader))
            return false;
        without_trailing_blanks = reader->word.size;
    }
    reader->current.value = kept(reader, without_trailing_blanks);
    return !is_quoted;
}

static bool read_setting(struct reader *reader, struct sbx_git_config *config)
{
    struct sbx_git_setting *setting = &reader->current;
    setting->name = read_name(reader, false);
    setting->value = NULL;
    while (take_if(reader, ' ') || take_if(reader, '\t'))
        continue;
    if (peek(reader) != '\n' && !(take_if(reader, '=') && read_value(reader)))
        return false;
    setting->key = sbx_format(reader->arena, "%s.%s%s%s", setting->section,
                              setting->subsection ? setting->subsection : "",
                              setting->subsection ? "." : "", setting->name);
    SBX_APPEND(reader->arena, config, *setting);
    return true;
}

struct sbx_git_config sbx_git_config_parse(struct sbx_arena *arena, const char *text, size_t size)
{
    struct sbx_git_config config = {.is_malformed = memchr(text, '\0', size) != NULL};
    struct reader reader = {arena, text, text + size, .current.section = ""};
    if (size >= sizeof BOM - 1 && memcmp(text, BOM, sizeof BOM - 1) == 0)
        reader.at += sizeof BOM - 1;
    while (reader.at < reader.end) {
        char letter = peek(&reader);
        if (letter == '\n' || is_blank(letter)) {
            take(&reader);
        } else if (letter == '#' || letter == ';') {
            skip_line(&reader);
        } else if (take_if(&reader, '[') ? !read_header(&reader)
                                         : !is_letter(letter) || !read_setting(&reader, &config)) {
            config.is_malformed = true;
            skip_line(&reader);
        }
    }
    return config;
}

const char *sbx_git_config_last(struct sbx_git_config config, const char *key)
{
    for (size_t i = config.count; i-- > 0;)
        if (sbx_equal(config.items[i].key, key))
            return config.items[i].value;
    return NULL;
}
