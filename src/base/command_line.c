#include "base/command_line.h"

#include <string.h>

struct line {
    struct sbx_arena *arena;
    struct sbx_buffer text;
};

static void add(struct line *line, const char *text)
{
    sbx_buffer_add_text(line->arena, &line->text, text);
}

static bool ends_with_ignoring_case(const char *text, size_t length, const char *lower_suffix)
{
    size_t count = strlen(lower_suffix);
    if (length < count)
        return false;
    for (size_t i = 0; i < count; i++) {
        int letter = (unsigned char)text[length - count + i];
        if ((letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter) != lower_suffix[i])
            return false;
    }
    return true;
}

enum sbx_program_kind sbx_program_kind_of(const char *path)
{
    const char *name = path;
    for (const char *at = path; *at; at++)
        if (*at == '\\' || *at == '/')
            name = at + 1;
    size_t length = strlen(name);
    while (length > 0 && (name[length - 1] == '.' || name[length - 1] == ' '))
        length--;
    if (ends_with_ignoring_case(name, length, ".bat") ||
        ends_with_ignoring_case(name, length, ".cmd"))
        return SBX_PROGRAM_BATCH;
    if ((length == 3 && ends_with_ignoring_case(name, length, "cmd")) ||
        (length == 7 && ends_with_ignoring_case(name, length, "cmd.exe")))
        return SBX_PROGRAM_CMD;
    return SBX_PROGRAM_PLAIN;
}

/* Backslashes are doubled only before a quote, the closing one included. */
static const char *in_quotes(struct sbx_arena *arena, const char *argument)
{
    char *quoted = sbx_alloc(arena, strlen(argument) + 2, 2);
    char *out = quoted;
    size_t backslashes = 0;
    *out++ = '"';
    for (const char *at = argument; *at; at++) {
        if (*at == '"') {
            memset(out, '\\', backslashes + 1);
            out += backslashes + 1;
        }
        backslashes = *at == '\\' ? backslashes + 1 : 0;
        *out++ = *at;
    }
    memset(out, '\\', backslashes);
    out[backslashes] = '"';
    return quoted;
}

const char *sbx_quote_argument(struct sbx_arena *arena, const char *argument)
{
    return !*argument || strpbrk(argument, " \t\r\n\v\"") ? in_quotes(arena, argument) : argument;
}

static size_t utf16_length(const char *text)
{
    size_t units = 0;
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        if ((*at & 0xC0) != 0x80)
            units += *at >= 0xF0 ? 2 : 1;
    return units;
}

static bool has_control_or_space(const char *text)
{
    for (; *text; text++)
        if ((unsigned char)*text <= ' ')
            return true;
    return false;
}

/* The first word has no escapes: it ends at the next quote, or at any byte up to a space. */
static bool add_program(struct line *line, const char *program, struct sbx_error *err)
{
    if (!*program || strchr(program, '"'))
        return sbx_fail(err, "'%s' cannot name a program on Windows: it is empty or holds a quote",
                        sbx_printable(line->arena, program));
    add(line, has_control_or_space(program) ? sbx_format(line->arena, "\"%s\"", program) : program);
    return true;
}

static bool finish(const struct line *line, size_t limit, const char **text, struct sbx_error *err)
{
    if (!sbx_is_utf8(line->text.data))
        return sbx_fail(err, "the command line is not UTF-8");
    size_t length = utf16_length(line->text.data);
    if (length > limit) {
        sbx_fail(err, "the command line has %zu characters, and %s takes at most %zu", length,
                 limit == SBX_CMD_LINE_LIMIT ? "cmd.exe" : "Windows", limit);
        return sbx_advise(err, NULL, "Pass the long part in a file.");
    }
    *text = line->text.data;
    return true;
}

bool sbx_command_line_plain(struct sbx_arena *arena, struct sbx_strings argv, const char **line,
                            struct sbx_error *err)
{
    struct line built = {.arena = arena};
    if (!add_program(&built, argv.items[0], err))
        return false;
    for (size_t i = 1; i < argv.count; i++) {
        add(&built, " ");
        add(&built, sbx_quote_argument(arena, argv.items[i]));
    }
    return finish(&built, SBX_COMMAND_LINE_LIMIT, line, err);
}

/* Switches may run together, as in /d/s/c. /r is an old name for /c. */
static bool starts_script(const char *word)
{
    size_t length = strlen(word);
    return word[0] == '/' && !strchr(word, ' ') &&
           (ends_with_ignoring_case(word, length, "/c") ||
            ends_with_ignoring_case(word, length, "/k") ||
            ends_with_ignoring_case(word, length, "/r"));
}

/* A word with quotes of its own is already in cmd.exe's language. */
static const char *as_typed(struct sbx_arena *arena, const char *word)
{
    return (!*word || strpbrk(word, " \t")) && !strchr(word, '"') ? in_quotes(arena, word) : word;
}

/* cmd.exe drops the first and the last quote, and knows no escape for those between. */
static void add_script(struct line *line, const char **words, size_t count)
{
    add(line, " \"");
    for (size_t i = 0; i < count; i++) {
        add(line, i > 0 ? " " : "");
        add(line, count == 1 ? words[i] : as_typed(line->arena, words[i]));
    }
    add(line, "\"");
}

bool sbx_command_line_cmd(struct sbx_arena *arena, struct sbx_strings argv, const char **line,
                          struct sbx_error *err)
{
    struct line built = {.arena = arena};
    /* cmd.exe would take the /c in C:/Windows/System32/cmd.exe for its switch. */
    if (!add_program(&built, sbx_replace(arena, argv.items[0], "/", "\\"), err))
        return false;
    size_t next = 1;
    for (bool in_script = false; next < argv.count && !in_script; next++) {
        in_script = starts_script(argv.items[next]);
        add(&built, " ");
        add(&built, argv.items[next]);
    }
    if (next < argv.count)
        add_script(&built, argv.items + next, argv.count - next);
    if (strpbrk(built.text.data, "\r\n")) {
        sbx_fail(err, "the command holds a line break, and cmd.exe would drop what follows it");
        return sbx_advise(err, NULL, "Join the lines with &, or put them in a .cmd file.");
    }
    return finish(&built, SBX_CMD_LINE_LIMIT, line, err);
}

static bool check_batch_word(struct sbx_arena *arena, const char *word, struct sbx_error *err)
{
    const char *found = strpbrk(word, "\r\n%\"");
    if (!found)
        return true;
    const char *what = *found == '%' ? "a percent sign" : "a line break";
    sbx_fail(err, "'%s' holds %s, which cmd.exe would act on before the batch file gets it",
             sbx_printable(arena, word), *found == '"' ? "a quote" : what);
    return sbx_advise(err, NULL,
                      "Start the program that the batch file starts, or write the line yourself "
                      "after cmd /c.");
}

/* Plain words stay bare, because batch files compare %1 with them. */
static const char *batch_word(struct sbx_arena *arena, const char *word)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
                                "#$*+-./:?@\\_";
    return *word && !word[strspn(word, plain)] ? word : in_quotes(arena, word);
}

bool sbx_command_line_batch(struct sbx_arena *arena, const char *cmd_path, struct sbx_strings argv,
                            const char **line, struct sbx_error *err)
{
    struct line built = {.arena = arena};
    if (!add_program(&built, cmd_path, err))
        return false;
    add(&built, " /d /e:on /v:off /s /c \"");
    for (size_t i = 0; i < argv.count; i++) {
        if (!check_batch_word(arena, argv.items[i], err))
            return false;
        add(&built, i > 0 ? " " : "");
        add(&built, i > 0 ? batch_word(arena, argv.items[i]) : in_quotes(arena, argv.items[i]));
    }
    add(&built, "\"");
    return finish(&built, SBX_CMD_LINE_LIMIT, line, err);
}
