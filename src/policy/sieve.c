#include "policy/sieve.h"

#include <string.h>

#define BLANKS " \t\n"

/* As a proxy's address, a value loses a password even if it has no scheme. */
static const char *without_secret(struct sbx_sieve *sieve, const char *key, const char *text)
{
    text = sbx_without_secret(sieve->arena, sieve->secrets, "proxy", text);
    return text ? sbx_sieve_urls(sieve, key, text) : NULL;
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
            return sbx_equal(without_secret(sieve, "", key), key);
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
        return without_secret(sieve, key, value);
    const char *spaced = sbx_replace(sieve->arena, value, "\t", " ");
    struct sbx_strings words = sbx_split(sieve->arena, spaced, ' '), kept = {0};
    const char *start = sbx_format(sieve->arena, "%s ", key);
    for (size_t i = 0; i < sieve->keys.count; i++)
        for (size_t k = 0; sbx_starts_with(sieve->keys.items[i], start) && k < words.count; k++)
            if (sbx_glob_matches(sieve->keys.items[i] + strlen(start), words.items[k], false))
                sbx_strings_add(sieve->arena, &kept, words.items[k]);
    return kept.count ? without_secret(sieve, key, sbx_join(sieve->arena, kept, " ")) : NULL;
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
