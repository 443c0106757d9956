/* Reads git's config syntax. git itself is not asked: it may be absent, it takes longer than the
 * whole launch, and it would run unconfined on files that a command may have written. */
#include "policy/git_config.h"

#include <string.h>

#define BLANKS " \t\r"

static const char *skip_section_header(const char *at)
{
    for (bool is_quoted = false; *at && *at != '\n'; at++) {
        if (is_quoted && at[0] == '\\' && at[1])
            at++;
        else if (*at == '"')
            is_quoted = !is_quoted;
        else if (*at == ']' && !is_quoted)
            return at + 1;
    }
    return at;
}

static char unescape(char letter)
{
    return letter == 'n' ? '\n' : letter == 't' ? '\t' : letter == 'b' ? '\b' : letter;
}

/* Leaves *at on the end of the value's last line. */
static const char *read_value(struct sbx_arena *arena, const char **at)
{
    struct sbx_buffer value = {0};
    size_t without_trailing_blanks = 0;
    const char *next = *at + strspn(*at, BLANKS);
    for (bool is_quoted = false; *next && *next != '\n'; next++) {
        char letter = *next;
        if (!is_quoted && (letter == '#' || letter == ';'))
            break;
        if (sbx_starts_with(next, "\\\n") || sbx_starts_with(next, "\\\r\n")) {
            next = strchr(next, '\n');
            continue;
        }
        bool is_blank = !is_quoted && strchr(BLANKS, letter);
        if (letter == '"') {
            is_quoted = !is_quoted;
        } else {
            if (letter == '\\' && next[1])
                letter = unescape(*++next);
            sbx_buffer_add(arena, &value, &letter, 1);
        }
        if (!is_blank)
            without_trailing_blanks = value.size;
    }
    *at = next + strcspn(next, "\n");
    return sbx_copy_part(arena, value.data, without_trailing_blanks);
}

static void note(struct sbx_arena *arena, struct sbx_git_pointers *pointers, const char *section,
                 const char *key, const char *value)
{
    bool is_include = sbx_equal_ignoring_case(section, "include") ||
                      sbx_equal_ignoring_case(section, "includeIf");
    if (sbx_equal_ignoring_case(section, "core") && sbx_equal_ignoring_case(key, "hooksPath"))
        sbx_strings_add(arena, &pointers->hooks_paths, sbx_copy(arena, value));
    else if (is_include && sbx_equal_ignoring_case(key, "path"))
        sbx_strings_add(arena, &pointers->includes, sbx_copy(arena, value));
}

struct sbx_git_pointers sbx_git_config_parse(struct sbx_arena *arena, const char *text)
{
    struct sbx_git_pointers pointers = {0};
    const char *section = "";
    for (const char *at = text; *(at += strspn(at, BLANKS "\n")) != '\0';) {
        if (*at == '[') {
            section = sbx_copy_part(arena, at + 1, strcspn(at + 1, BLANKS "\n]\""));
            at = skip_section_header(at);
            continue;
        }
        struct sbx_arena scratch = {0};
        const char *key = sbx_copy_part(&scratch, at, strcspn(at, BLANKS "\n=#;"));
        at += strlen(key);
        at += strspn(at, BLANKS);
        if (*at == '=') {
            at++;
            const char *value = read_value(&scratch, &at);
            if (*value)
                note(arena, &pointers, section, key, value);
        }
        at += strcspn(at, "\n");
        sbx_arena_free(&scratch);
    }
    return pointers;
}
