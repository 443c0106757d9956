#include "doctor/expression.h"

#include "base/shell.h"

#include <stdlib.h>
#include <string.h>

const json_t *sbx_fact_find(struct sbx_arena *arena, const struct sbx_scope *scope,
                            const char *path)
{
    bool from_top = path[0] == '/';
    const json_t *fact = from_top ? scope->facts : scope->subject;
    struct sbx_strings names = sbx_split(arena, from_top ? path + 1 : path, '.');
    for (size_t i = 0; i < names.count; i++)
        fact = json_object_get(fact, names.items[i]);
    return fact;
}

static const char *scalar_text(struct sbx_arena *arena, const json_t *fact)
{
    if (json_is_string(fact))
        return json_string_value(fact);
    if (json_is_integer(fact))
        return sbx_format(arena, "%lld", (long long)json_integer_value(fact));
    if (json_is_boolean(fact))
        return json_is_true(fact) ? "true" : "false";
    return "?";
}

static const char *fact_text(struct sbx_arena *arena, const json_t *fact)
{
    if (!json_is_array(fact))
        return scalar_text(arena, fact);
    struct sbx_strings items = {0};
    for (size_t i = 0; i < json_array_size(fact); i++)
        sbx_strings_add(arena, &items, scalar_text(arena, json_array_get(fact, i)));
    return sbx_join(arena, items, ", ");
}

static bool matches_any(struct sbx_arena *arena, const json_t *fact, const char *alternatives)
{
    struct sbx_strings globs = sbx_split(arena, alternatives, '|');
    for (size_t i = 0; i < globs.count; i++)
        if (sbx_glob_matches(globs.items[i], fact_text(arena, fact), true))
            return true;
    return false;
}

static enum sbx_truth truth(bool holds)
{
    return holds ? SBX_TRUE : SBX_UNTRUE;
}

static enum sbx_truth compare(const json_t *fact, const char *test)
{
    if (!json_is_integer(fact))
        return json_is_null(fact) ? SBX_UNTRUE : SBX_UNDECIDED;
    long long value = json_integer_value(fact);
    long long limit = strtoll(test + 1, NULL, 10);
    return truth(test[0] == '>' ? value > limit : value < limit);
}

static enum sbx_truth term_holds(struct sbx_arena *arena, const struct sbx_scope *scope,
                                 const char *term, const char **path)
{
    bool negated = term[0] == '!';
    const char *start = negated ? term + 1 : term;
    const char *test = start + strcspn(start, "!=<>");
    *path = sbx_copy_part(arena, start, (size_t)(test - start));
    const json_t *fact = sbx_fact_find(arena, scope, *path);
    if (!fact || json_is_object(fact))
        return SBX_UNDECIDED;
    switch (test[0]) {
    case '=':
        return truth(matches_any(arena, fact, test + 1));
    case '!':
        return truth(!matches_any(arena, fact, test + 2));
    case '<':
    case '>':
        return compare(fact, test);
    default:
        if (json_is_number(fact))
            return SBX_UNDECIDED;
        return truth(negated != (json_is_true(fact) || json_string_length(fact) > 0 ||
                                 json_array_size(fact) > 0));
    }
}

enum sbx_truth sbx_condition_holds(struct sbx_arena *arena, const struct sbx_scope *scope,
                                   const char *condition, const char **missing)
{
    struct sbx_strings terms = sbx_split(arena, condition, ' ');
    enum sbx_truth whole = SBX_TRUE;
    for (size_t i = 0; i < terms.count; i++) {
        const char *path = NULL;
        enum sbx_truth part = term_holds(arena, scope, terms.items[i], &path);
        if (part == SBX_UNTRUE)
            return SBX_UNTRUE;
        if (part == SBX_UNDECIDED) {
            whole = SBX_UNDECIDED;
            *missing = path;
        }
    }
    return whole;
}

/* A report has "~" for the home folder, which a POSIX shell expands only outside quotes. */
static const char *as_word(struct sbx_arena *arena, const struct sbx_scope *scope, const char *text)
{
    if (!scope->for_powershell && sbx_starts_with(text, "~/"))
        return sbx_format(arena, "~/%s", sbx_shell_word(arena, text + 2, false));
    return sbx_shell_word(arena, text, scope->for_powershell);
}

const char *sbx_template_fill(struct sbx_arena *arena, const struct sbx_scope *scope,
                              const char *text)
{
    static const char quoted[] = "quoted ";
    struct sbx_buffer filled = {0};
    for (const char *open; (open = strchr(text, '{')) != NULL;) {
        sbx_buffer_add(arena, &filled, text, (size_t)(open - text));
        size_t length = strcspn(open + 1, "}");
        const char *field = sbx_copy_part(arena, open + 1, length);
        bool is_word = sbx_starts_with(field, quoted);
        const json_t *fact = sbx_fact_find(arena, scope, is_word ? field + strlen(quoted) : field);
        /* A newline in a fact must not start a line that looks like a command. */
        const char *value = sbx_printable(arena, fact_text(arena, fact));
        sbx_buffer_add_text(arena, &filled, is_word ? as_word(arena, scope, value) : value);
        text = open + length + 2;
    }
    sbx_buffer_add_text(arena, &filled, text);
    return filled.data;
}
