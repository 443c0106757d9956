#include "doctor/redact.h"

#include "base/path.h"
#include "base/system.h"

#include <ctype.h>
#include <string.h>

enum {
    /* A shorter name counts only as a word of its own, or little would be left to read. */
    DISTINCT_NAME_LENGTH = 5,
    SID_MACHINE_PARTS = 3,
};

struct secret {
    const char *text;
    const char *stand_in;
};

struct secrets {
    struct secret *items;
    size_t count;
};

static void add_secrets(struct sbx_arena *arena, struct secrets *secrets, struct sbx_strings names,
                        const char *stand_in)
{
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        /* "root" is the same everywhere, and a word of sbx's own. */
        if (name[0] && !sbx_path_is_root(name) && !sbx_equal(name, "root"))
            SBX_APPEND(arena, secrets, (struct secret){sbx_printable(arena, name), stand_in});
    }
}

static char fold(char character)
{
    return (char)(character == '\\' ? '/' : tolower((unsigned char)character));
}

static bool stands_at(const char *text, const char *at, const struct secret *secret)
{
    size_t length = 0;
    for (; secret->text[length]; length++)
        if (fold(at[length]) != fold(secret->text[length]))
            return false;
    if (length >= DISTINCT_NAME_LENGTH && secret->stand_in[0] != '~')
        return true;
    return (at == text || !isalnum((unsigned char)at[-1])) && !isalnum((unsigned char)at[length]);
}

static const struct secret *longest_at(const char *text, const char *at, struct secrets secrets)
{
    const struct secret *longest = NULL;
    for (size_t i = 0; i < secrets.count; i++) {
        const struct secret *secret = &secrets.items[i];
        if (stands_at(text, at, secret) &&
            (!longest || strlen(secret->text) > strlen(longest->text)))
            longest = secret;
    }
    return longest;
}

/* Copies the start of a machine's, a domain's or an Entra ID account's SID, and returns what
 * follows its identifying numbers. NULL if there is no such SID here. */
static const char *hide_sid(struct sbx_arena *arena, const char *at, struct sbx_buffer *shown)
{
    static const char *const prefixes[] = {"S-1-5-21", "S-1-12-1"};
    for (size_t i = 0; i < SBX_COUNT(prefixes); i++) {
        if (!sbx_starts_with(at, prefixes[i]))
            continue;
        at += strlen(prefixes[i]);
        for (int n = 0; n < SID_MACHINE_PARTS && at[0] == '-' && isdigit((unsigned char)at[1]); n++)
            at += 1 + strspn(at + 1, "0123456789");
        sbx_buffer_add_text(arena, shown, sbx_format(arena, "%s-<id>", prefixes[i]));
        return at;
    }
    return NULL;
}

static const char *redact_text(struct sbx_arena *arena, const char *text, struct secrets secrets)
{
    struct sbx_buffer shown = {0};
    sbx_buffer_add_text(arena, &shown, "");
    for (const char *at = text; *at;) {
        const char *after_sid = hide_sid(arena, at, &shown);
        const struct secret *secret = longest_at(text, at, secrets);
        if (after_sid) {
            at = after_sid;
        } else if (secret) {
            sbx_buffer_add_text(arena, &shown, secret->stand_in);
            at += strlen(secret->text);
        } else {
            sbx_buffer_add(arena, &shown, at++, 1);
        }
    }
    return shown.data;
}

/* These hold sbx's own fixed words, which the rules match and which a host may be named after. */
static bool is_keyword(const char *key)
{
    static const char *const keys[] = {"os", "mode", "id", "status", "check", "kind", "exit"};
    for (size_t i = 0; i < SBX_COUNT(keys); i++)
        if (sbx_equal(key, keys[i]))
            return true;
    return false;
}

static void redact_value(struct sbx_arena *arena, json_t *value, struct secrets secrets)
{
    if (json_is_string(value))
        json_string_set_nocheck(value, redact_text(arena, json_string_value(value), secrets));
    for (size_t i = 0; i < json_array_size(value); i++)
        redact_value(arena, json_array_get(value, i), secrets);
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        if (!is_keyword(json_object_iter_key(at)))
            redact_value(arena, json_object_iter_value(at), secrets);
}

void sbx_redact(struct sbx_arena *arena, json_t *facts, const struct sbx_private_names *names)
{
    struct secrets secrets = {0};
    add_secrets(arena, &secrets, names->homes, "~");
    add_secrets(arena, &secrets, names->users, "<user>");
    add_secrets(arena, &secrets, names->hosts, "<host>");
    redact_value(arena, facts, secrets);
}

static void add_home(struct sbx_arena *arena, struct sbx_private_names *names, const char *home)
{
    const char *resolved = NULL;
    struct sbx_error ignored;
    if (!home)
        return;
    sbx_strings_add(arena, &names->homes, home);
    if (sbx_path_resolve(arena, home, &resolved, &ignored))
        sbx_strings_add(arena, &names->homes, resolved);
}

struct sbx_private_names sbx_private_names(struct sbx_arena *arena)
{
    static const char *const user_variables[] = {"USER", "LOGNAME", "SUDO_USER", "USERNAME"};
    struct sbx_private_names names = {0};
    add_home(arena, &names, sbx_user_folder(arena, SBX_FOLDER_HOME));
    const char *account_home = sbx_user_folder(arena, SBX_FOLDER_ACCOUNT_HOME);
    add_home(arena, &names, account_home);
    if (account_home)
        sbx_strings_add(arena, &names.users, sbx_path_name(account_home));
    for (size_t i = 0; i < SBX_COUNT(user_variables); i++) {
        const char *user = sbx_env_get(arena, user_variables[i]);
        if (user)
            sbx_strings_add(arena, &names.users, user);
    }
    sbx_private_names_add_native(arena, &names);
    return names;
}
