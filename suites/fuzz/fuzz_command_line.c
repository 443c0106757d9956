/* The input is a program and its arguments, separated by '~'. */
#include "base/command_line.h"

#include <stdlib.h>
#include <string.h>

static void require(bool holds)
{
    if (!holds)
        abort();
}

static struct sbx_strings words_of(struct sbx_arena *arena, char *text)
{
    struct sbx_strings words = {0};
    sbx_strings_add(arena, &words, text);
    while ((text = strchr(text, '~')) != NULL) {
        *text++ = '\0';
        sbx_strings_add(arena, &words, text);
    }
    return words;
}

/* Reads one argument by Microsoft's "Parsing C command-line arguments". */
static const char *next_argument(struct sbx_arena *arena, const char **line)
{
    const char *at = *line;
    struct sbx_buffer word = {0};
    sbx_buffer_add_text(arena, &word, "");
    for (bool quoted = false; *at && (quoted || (*at != ' ' && *at != '\t')); at++) {
        size_t backslashes = strspn(at, "\\");
        if (at[backslashes] != '"') {
            sbx_buffer_add(arena, &word, at, 1);
            continue;
        }
        sbx_buffer_add(arena, &word, at, backslashes / 2);
        at += backslashes;
        if (backslashes % 2)
            sbx_buffer_add_text(arena, &word, "\"");
        else
            quoted = !quoted;
    }
    *line = at;
    return word.data;
}

static void check_round_trip(struct sbx_arena *arena, struct sbx_strings words, const char *line)
{
    size_t quotes = line[0] == '"';
    require(sbx_starts_with(line + quotes, words.items[0]));
    line += strlen(words.items[0]) + 2 * quotes;
    for (size_t i = 1; i < words.count; i++) {
        require(*line++ == ' ');
        require(sbx_equal(next_argument(arena, &line), words.items[i]));
    }
    require(*line == '\0');
}

/* After cmd.exe has dropped the outer quotes, nothing that it acts on may be left. */
static void check_inert(const char *line)
{
    const char *last = strrchr(line, '"');
    bool quoted = false;
    for (const char *at = strchr(line, '"') + 1; at < last; at++) {
        quoted ^= *at == '"';
        require(!strchr(quoted ? "%\r\n" : "%\r\n&|<>^()!,;=", *at));
    }
    require(!quoted && last[1] == '\0');
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct sbx_arena arena = {0};
    struct sbx_error err;
    struct sbx_strings words = words_of(&arena, sbx_copy_part(&arena, (const char *)data, size));
    const char *line = NULL;
    (void)sbx_program_kind_of(words.items[0]);
    if (sbx_command_line_plain(&arena, words, &line, &err))
        check_round_trip(&arena, words, line);
    if (sbx_command_line_batch(&arena, "cmd", words, &line, &err))
        check_inert(line);
    if (sbx_command_line_cmd(&arena, words, &line, &err))
        require(!strpbrk(line, "\r\n"));
    sbx_arena_free(&arena);
    return 0;
}
