#include "policy/secrets.h"

#include "policy/defaults.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define SPACES " \t\r\n"

struct shape {
    const char *prefix;
    size_t least;
    const char *signs;
};

struct sbx_secret_rules {
    struct sbx_strings harmless_names;
    struct sbx_strings names;
    struct sbx_strings names_unless_number;
    struct sbx_strings values; /* in capitals */
    struct {
        struct shape *items;
        size_t count;
    } shapes;
    bool begins_shape[UCHAR_MAX + 1];
};

static char *in_capitals(struct sbx_arena *arena, const char *text)
{
    char *copy = sbx_copy(arena, text);
    for (char *at = copy; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    return copy;
}

static void add_shape(struct sbx_arena *arena, struct sbx_secret_rules *rules, const char *row)
{
    char *signs;
    size_t length = strcspn(row, " "), least = strtoul(row + length, &signs, 10);
    struct shape shape = {sbx_copy_part(arena, row, length), least, signs + (*signs == ' ')};
    SBX_APPEND(arena, &rules->shapes, shape);
    rules->begins_shape[(unsigned char)*row] = true;
}

const struct sbx_secret_rules *sbx_secret_rules(struct sbx_arena *arena)
{
    struct sbx_secret_rules *rules = sbx_alloc(arena, 1, sizeof *rules);
    struct sbx_defaults rows = sbx_defaults_read(arena, "secrets.txt");
    for (size_t i = 0; i < rows.count; i++) {
        const char *heading = rows.items[i].heading, *text = rows.items[i].text;
        if (sbx_equal(heading, "token shapes"))
            add_shape(arena, rules, text);
        else if (sbx_equal(heading, "secret values"))
            sbx_strings_add(arena, &rules->values, in_capitals(arena, text));
        else if (sbx_equal(heading, "harmless names"))
            sbx_strings_add(arena, &rules->harmless_names, text);
        else if (sbx_equal(heading, "secret names unless a number"))
            sbx_strings_add(arena, &rules->names_unless_number, text);
        else
            sbx_strings_add(arena, &rules->names, text);
    }
    return rules;
}

/* "npm_authToken2" gives "^_NPM_AUTH_TOKEN_2_$". */
static const char *words_of(struct sbx_arena *arena, const char *name)
{
    char *words = sbx_alloc(arena, 2 * strlen(name) + sizeof "^__$", 1), *end = words;
    *end++ = '^';
    int last = 0;
    for (const unsigned char *at = (const unsigned char *)name; *at; last = *at++) {
        if (!isalnum(*at))
            continue;
        if (!isalnum(last) || (islower(last) && isupper(*at)) || !isdigit(last) != !isdigit(*at))
            *end++ = '_';
        *end++ = (char)toupper(*at);
    }
    memcpy(end, "_$", sizeof "_$");
    return words;
}

static bool has_any(const char *text, struct sbx_strings parts)
{
    for (size_t i = 0; i < parts.count; i++)
        if (strstr(text, parts.items[i]))
            return true;
    return false;
}

/* Removing HF_HUB_DISABLE_IMPLICIT_TOKEN=1 would turn something on. */
static bool is_switch(const char *value)
{
    static const char *const switches[] = {"", "0", "1", "true", "false", "yes", "no", "on", "off"};
    for (size_t i = 0; i < SBX_COUNT(switches); i++)
        if (sbx_equal_ignoring_case(value, switches[i]))
            return true;
    return false;
}

static bool is_named_a_secret(const struct sbx_secret_rules *rules, const char *words,
                              const char *value)
{
    bool is_suspect = has_any(words, rules->names) ||
                      (has_any(words, rules->names_unless_number) && value[strspn(value, DIGITS)]);
    return is_suspect && !has_any(words, rules->harmless_names) && !is_switch(value);
}

static bool has_shape(const char *text, const struct shape *shape)
{
    if (*text != *shape->prefix || !sbx_starts_with(text, shape->prefix))
        return false;
    text += strlen(shape->prefix);
    for (size_t i = 0; i < shape->least; i++)
        if (!isalnum((unsigned char)text[i]) && !(text[i] && strchr(shape->signs, text[i])))
            return false;
    return true;
}

/* Not inside a word, and not a name in a path: PATH must survive a folder called sk-ant-demo. */
static bool may_begin_token(const char *text, const char *at)
{
    if (at == text)
        return true;
    if (at[-1] == '/')
        return at - text > 2 && at[-2] == '/' && at[-3] == ':';
    return !isalnum((unsigned char)at[-1]) && !strchr("\\_.-", at[-1]);
}

static bool holds_token(const struct sbx_secret_rules *rules, const char *text)
{
    for (const char *at = text; *at; at++) {
        if (!rules->begins_shape[(unsigned char)*at] || !may_begin_token(text, at))
            continue;
        for (size_t i = 0; i < rules->shapes.count; i++)
            if (has_shape(at, &rules->shapes.items[i]))
                return true;
    }
    return false;
}

static bool holds_secret(struct sbx_arena *arena, const struct sbx_secret_rules *rules,
                         const char *value)
{
    const char *capitals = in_capitals(arena, value);
    for (size_t i = 0; i < rules->values.count; i++) {
        const char *found = strstr(capitals, rules->values.items[i]);
        if (found && found[strlen(rules->values.items[i])])
            return true;
    }
    return holds_token(rules, value);
}

/* The length of "user:password", or 0. `text` follows a "://". A password may hold a raw "/" or
 * "@", so only a port number tells "host:4873/@scope" from one. */
static size_t login_length(const char *text)
{
    size_t end = strcspn(text, "/?#" SPACES), colon = strcspn(text, ":/?#@" SPACES), length = 0;
    bool is_login = text[colon] == ':' && *text != '[' &&
                    !strchr("/?#,;|" SPACES, text[colon + 1 + strspn(text + colon + 1, DIGITS)]);
    for (size_t i = 0; i < end || (is_login && !length && text[i] && !strchr(SPACES, text[i]));
         i++) {
        if (text[i] == '@')
            length = i;
        else if (i >= end && sbx_starts_with(text + i, "//") && text[i - 1] == ':')
            break;
    }
    return length;
}

/* Copies the harmless part of the login at `text`, and returns what follows the login. */
static const char *copy_login(struct sbx_arena *arena, const struct sbx_secret_rules *rules,
                              const char *text, struct sbx_buffer *kept)
{
    size_t length = login_length(text);
    if (!length)
        return text;
    char *user = sbx_copy_part(arena, text, length), *password = strchr(user, ':');
    if (password)
        *password++ = '\0';
    /* Beside no real password, the user's name is the token. */
    bool is_token =
        holds_token(rules, user) || sbx_equal(password, "") || sbx_equal(password, "x-oauth-basic");
    if (is_token || !*user)
        return text + length + 1;
    sbx_buffer_add_text(arena, kept, user);
    return text + length;
}

/* A proxy's address, and Go's name for a database, often have no scheme. */
static const char *without_passwords(struct sbx_arena *arena, const struct sbx_secret_rules *rules,
                                     const char *words, const char *value)
{
    if (!strchr(value, '@'))
        return value;
    struct sbx_buffer kept = {0};
    const char *rest = value;
    if (!strstr(value, "://") && (strstr(words, "_PROXY_") || strstr(words, "_DSN_")))
        rest = copy_login(arena, rules, rest, &kept);
    for (const char *scheme_end; (scheme_end = strstr(rest, "://")) != NULL;) {
        const char *login = scheme_end + strlen("://");
        sbx_buffer_add(arena, &kept, rest, (size_t)(login - rest));
        rest = copy_login(arena, rules, login, &kept);
    }
    sbx_buffer_add_text(arena, &kept, rest);
    return sbx_equal(kept.data, value) ? value : kept.data;
}

const char *sbx_without_secret(struct sbx_arena *arena, const struct sbx_secret_rules *rules,
                               const char *name, const char *value)
{
    const char *words = words_of(arena, name);
    if (is_named_a_secret(rules, words, value))
        return NULL;
    value = without_passwords(arena, rules, words, value);
    if (!holds_secret(arena, rules, value))
        return value;
    /* git stops at once if one of its numbered values is missing. */
    return sbx_starts_with(words, "^_GIT_CONFIG_VALUE_") ? "" : NULL;
}
