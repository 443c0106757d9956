/* This is no shell. It finds more words than a shell would, since a word counts only where a file
 * has that name. */
#include "policy/git_commands.h"

#include "base/path.h"

#include <string.h>

#define STARTS_COMMAND ";|&(`\n"
#define ENDS_WORD STARTS_COMMAND " \t\"'=<>)"
#define VARIABLE_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_{}"

static bool is_listed(struct sbx_defaults keys, const char *heading, const char *word)
{
    for (size_t i = 0; i < keys.count; i++)
        if (sbx_equal(keys.items[i].heading, heading) &&
            sbx_glob_matches(keys.items[i].text, sbx_path_name(word), false))
            return true;
    return false;
}

static void add(struct sbx_arena *arena, struct sbx_git_places *places, enum sbx_git_use use,
                const char *path)
{
    if (*path)
        SBX_APPEND(arena, places, (struct sbx_git_place){use, path});
}

/* In "$PWD/tools/x" or "$(git rev-parse --show-toplevel)/tools/x" the start is unknown. The top,
 * the git folder and the home folder are what people put there. */
static void add_after_expansion(struct sbx_arena *arena, struct sbx_git_places *places,
                                const char *tail)
{
    static const char *const starts[] = {".", ".git", "~"};
    for (size_t i = 0; *tail == '/' && i < SBX_COUNT(starts); i++)
        add(arena, places, SBX_GIT_ARGUMENT, sbx_format(arena, "%s%s", starts[i], tail));
}

static void add_quoted_texts(struct sbx_arena *arena, struct sbx_git_places *places,
                             const char *line)
{
    for (const char *open = line, *close;
         (open = strpbrk(open, "\"'")) != NULL && (close = strchr(open + 1, *open)) != NULL;
         open = close + 1) {
        const char *before = open;
        while (before > line && before[-1] == ' ')
            before--;
        if (before == line || before[-1] != '>')
            add(arena, places, SBX_GIT_ARGUMENT,
                sbx_copy_part(arena, open + 1, (size_t)(close - open - 1)));
    }
}

struct scanner {
    struct sbx_arena *arena;
    struct sbx_defaults keys;
    struct sbx_git_places *places;
    /* A word with one of these is the program; a bare name is looked up on PATH. NULL: the program
     * has been named. */
    const char *marks_program;
    const char *last_word;
    const char *folder; /* where a cd has led, or "" */
};

static void take_word(struct scanner *scanner, const char *word, bool may_follow_expansion)
{
    struct sbx_arena *arena = scanner->arena;
    const char *marks = scanner->marks_program, *last = scanner->last_word;
    scanner->last_word = word;
    if (*word == '-')
        return;
    if (sbx_equal(last, "cd") || sbx_equal(last, "-C"))
        scanner->folder = word;
    if (*word == '$')
        add_after_expansion(arena, scanner->places, word + 1 + strspn(word + 1, VARIABLE_LETTERS));
    else if (may_follow_expansion)
        add_after_expansion(arena, scanner->places, word);
    bool is_script =
        sbx_equal(marks, "./") && last && is_listed(scanner->keys, "interpreter", last);
    bool is_program = marks && (is_script || strpbrk(word, marks)) && !strpbrk(word, "$%*");
    enum sbx_git_use use = SBX_GIT_ARGUMENT;
    if (is_program)
        use = sbx_equal(marks, "/") ? SBX_GIT_PROGRAM : SBX_GIT_SCRIPT;
    add(arena, scanner->places, use, word);
    if (*scanner->folder)
        add(arena, scanner->places, use, sbx_path_join(arena, scanner->folder, word));
    bool passes_on =
        is_listed(scanner->keys, "interpreter", word) || is_listed(scanner->keys, "prefix", word);
    scanner->marks_program = marks && passes_on ? "./" : NULL;
}

static size_t word_length(const char *at)
{
    size_t length = strcspn(at, ENDS_WORD);
    while (length && at[length - 1] == '\\' && at[length] == ' ')
        length += 1 + strcspn(at + length + 1, ENDS_WORD);
    return length;
}

void sbx_git_command_places(struct sbx_arena *arena, struct sbx_defaults keys, const char *line,
                            struct sbx_git_places *places)
{
    /* Some settings take a path with no shell between, so its blanks are part of it. */
    add(arena, places, SBX_GIT_ARGUMENT, line);
    add_quoted_texts(arena, places, line);
    struct scanner scanner = {arena, keys, places, .marks_program = "/", .folder = ""};
    bool is_output = false, is_assignment = false;
    for (const char *at = line; *at;) {
        size_t length = word_length(at);
        if (!length) {
            is_output |= *at == '>';
            is_assignment = is_assignment && strchr("=\"'", *at);
            if (strchr(STARTS_COMMAND, *at++))
                scanner.marks_program = "/";
            continue;
        }
        /* In "A=1 tools/x" the program is still to come. */
        const char *marks = scanner.marks_program;
        is_assignment |= at[length] == '=';
        if (is_assignment)
            scanner.marks_program = NULL;
        if (!is_output)
            take_word(&scanner, sbx_replace(arena, sbx_copy_part(arena, at, length), "\\ ", " "),
                      at > line && strchr(")\"`", at[-1]));
        if (is_assignment)
            scanner.marks_program = marks;
        is_output = false;
        at += length;
    }
}
