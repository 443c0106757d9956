#include "policy/sieve.h"

#include <ctype.h>
#include <string.h>

#define BLANKS " \t\n"
#define ENDS_URL BLANKS "\"'"
#define HIDDEN "hidden"
#define SHORTEST_TOKEN 16
#define MOST_TURNS_IN_NAME 2

/* Several registries take their token as a name in the path. Unlike a name that a person chose, it
 * keeps turning from letters to digits and back, or from small letters to capitals. */
static bool looks_random(const char *word, size_t length)
{
    size_t turns = 0;
    for (size_t i = 1; i < length; i++) {
        int last = (unsigned char)word[i - 1], next = (unsigned char)word[i];
        turns += (islower(last) && isupper(next)) || (isalpha(last) && isdigit(next)) ||
                 (isdigit(last) && isalpha(next));
    }
    return length >= SHORTEST_TOKEN && turns > MOST_TURNS_IN_NAME;
}

/* A # or a quote in a password ends the URL early, and leaves "user:pass" where the host is. */
static bool is_cut_login(const char *host, size_t length)
{
    const char *colon = strchr("[$", *host) ? NULL : memchr(host, ':', length);
    return colon && colon[1] != '$' &&
           colon + 1 + strspn(colon + 1, "0123456789]") != host + length;
}

/* The URL stays, so that its tool fails rather than turn to a public registry. */
static void add_unless(struct sbx_sieve *sieve, bool is_secret, struct sbx_buffer *kept,
                       const char *text, size_t length)
{
    sbx_buffer_add(sieve->arena, kept, is_secret ? HIDDEN : text,
                   is_secret ? strlen(HIDDEN) : length);
    if (is_secret)
        sieve->problem = "part of a URL looks like a secret, and reads \"" HIDDEN "\"";
}

/* Returns what follows the URL, or the "://" of the next one in a list. */
static const char *add_path(struct sbx_sieve *sieve, struct sbx_buffer *kept, const char *at)
{
    while (*at && !strchr("?#" ENDS_URL, *at) && !sbx_starts_with(at, "://")) {
        size_t length = 1;
        while (*at != '/' && at[length] && !strchr("/:?#" ENDS_URL, at[length]))
            length++;
        add_unless(sieve, looks_random(at, length), kept, at, length);
        at += length;
    }
    return *at == ':' ? at : at + strcspn(at, ENDS_URL);
}

/* A user's name may be a token, and so may a query. */
static const char *without_logins(struct sbx_sieve *sieve, const char *text)
{
    struct sbx_buffer kept = {0};
    for (const char *at; (at = strstr(text, "://")) != NULL;) {
        at += strlen("://");
        sbx_buffer_add(sieve->arena, &kept, text, (size_t)(at - text));
        for (const char *end = at + strcspn(at, "/?#" ENDS_URL), *sign = at; sign < end; sign++)
            at = *sign == '@' ? sign + 1 : at;
        size_t length = strcspn(at, "/?#," ENDS_URL);
        add_unless(sieve, is_cut_login(at, length), &kept, at, length);
        text = add_path(sieve, &kept, at + length);
    }
    sbx_buffer_add_text(sieve->arena, &kept, text);
    return kept.data;
}

/* As a proxy's address, a value loses a password even if it has no scheme. */
static const char *without_secret(struct sbx_sieve *sieve, const char *text)
{
    text = sbx_without_secret(sieve->arena, sieve->secrets, "proxy", text);
    return text ? without_logins(sieve, text) : NULL;
}

/* The length of the first `count` names of a key. */
static size_t length_of_names(const char *key, size_t count)
{
    size_t length = 0;
    while (key[length] && (key[length] != *SBX_NESTED || --count))
        length++;
    return length;
}

static size_t count_names(const char *key)
{
    size_t count = 1;
    for (; *key; key++)
        count += *key == *SBX_NESTED;
    return count;
}

/* A * does not reach into the keys below. */
static bool matches(const char *row, const char *key)
{
    return sbx_glob_matches(row, key, false) && count_names(row) == count_names(key);
}

static bool allows(struct sbx_sieve *sieve, const char *key)
{
    for (size_t i = 0; i < sieve->keys.count; i++)
        if (!strchr(sieve->keys.items[i], ' ') && matches(sieve->keys.items[i], key))
            return sbx_equal(without_secret(sieve, key), key);
    return false;
}

bool sbx_sieve_leads_to(const struct sbx_sieve *sieve, const char *key)
{
    struct sbx_arena scratch = {0};
    bool leads = false;
    for (size_t i = 0, count = count_names(key); !leads && i < sieve->keys.count; i++) {
        const char *row = sieve->keys.items[i];
        char *head = sbx_copy_part(&scratch, row, length_of_names(row, count));
        head[strcspn(head, "@")] = '\0';
        leads = matches(head, key);
    }
    sbx_arena_free(&scratch);
    return leads;
}

const char *sbx_sieve_value(struct sbx_sieve *sieve, const char *key, const char *value)
{
    if (allows(sieve, key))
        return without_secret(sieve, value);
    const char *spaced = sbx_replace(sieve->arena, value, "\t", " ");
    struct sbx_strings words = sbx_split(sieve->arena, spaced, ' '), kept = {0};
    const char *start = sbx_format(sieve->arena, "%s ", key);
    for (size_t i = 0; i < sieve->keys.count; i++)
        for (size_t k = 0; sbx_starts_with(sieve->keys.items[i], start) && k < words.count; k++)
            if (sbx_glob_matches(sieve->keys.items[i] + strlen(start), words.items[k], false))
                sbx_strings_add(sieve->arena, &kept, words.items[k]);
    return kept.count ? without_secret(sieve, sbx_join(sieve->arena, kept, " ")) : NULL;
}

void sbx_sieve_keep(struct sbx_sieve *sieve, const char *text)
{
    sbx_buffer_add_text(sieve->arena, &sieve->kept, text);
}

const char *sbx_sieve_key(const struct sbx_sieve *sieve, const char *parent, const char *name)
{
    return *parent ? sbx_format(sieve->arena, "%s" SBX_NESTED "%s", parent, name) : name;
}

const char *sbx_sieve_trim(const struct sbx_sieve *sieve, const char *text, size_t length)
{
    for (; length && strchr(BLANKS, *text); length--)
        text++;
    while (length && strchr(BLANKS, text[length - 1]))
        length--;
    return sbx_copy_part(sieve->arena, text, length);
}
