/* A URL loses its login, its query, and each name in its path that defaults/url-paths.txt does not
 * clear. The rest stays, so that its tool fails rather than turn to a public registry. */
#include "policy/sieve.h"

#include "policy/defaults.h"

#include <ctype.h>
#include <string.h>

#define ENDS_URL " \t\n\"'"
#define SCHEME_END "://"
#define HIDDEN "hidden"
#define DIGITS "0123456789"
#define SHORTEST_TOKEN 16
#define MOST_TURNS_IN_NAME 2
#define MOST_DIGITS 2
#define MOST_WORDS_IN_NAME 4

struct sbx_url_rules {
    struct sbx_strings keys, layouts, hosts, words;
};

static const struct sbx_url_rules *rules_of(struct sbx_sieve *sieve)
{
    if (sieve->url_rules)
        return sieve->url_rules;
    struct sbx_arena *arena = sieve->arena;
    struct sbx_url_rules *rules = sbx_alloc(arena, 1, sizeof *rules);
    struct sbx_defaults rows = sbx_defaults_read(arena, "url-paths.txt");
    for (size_t i = 0; i < rows.count; i++) {
        struct sbx_default row = rows.items[i];
        if (sbx_equal(row.heading, "words"))
            sbx_strings_extend(arena, &rules->words, sbx_split(arena, row.text, ' '));
        else if (sbx_equal(row.heading, "keys"))
            sbx_strings_add(arena, &rules->keys, row.text);
        else
            sbx_strings_add(arena, *row.heading == 'h' ? &rules->hosts : &rules->layouts, row.text);
    }
    return sieve->url_rules = rules;
}

static bool is_among(struct sbx_strings globs, const char *text)
{
    for (size_t i = 0; i < globs.count; i++)
        if (sbx_glob_matches(globs.items[i], text, true))
            return true;
    return false;
}

/* Unlike a name that a person chose, it keeps turning from letters to digits and back, or from
 * small letters to capitals. */
static bool looks_random(const char *word)
{
    size_t turns = 0, length = strlen(word);
    for (size_t i = 1; i < length; i++) {
        int last = (unsigned char)word[i - 1], next = (unsigned char)word[i];
        turns += (islower(last) && isupper(next)) || (isalpha(last) && isdigit(next)) ||
                 (isdigit(last) && isalpha(next));
    }
    return length >= SHORTEST_TOKEN && turns > MOST_TURNS_IN_NAME;
}

static bool is_made_of(const char *text, size_t length, const char *signs)
{
    for (size_t i = 0; i < length; i++)
        if (!isalnum((unsigned char)text[i]) && !strchr(signs, text[i]))
            return false;
    return true;
}

/* The variable's own rules decide whether the command gets its value. */
static bool is_variable(const char *name)
{
    size_t length = strlen(name);
    return sbx_glob_matches("${*}", name, false) && is_made_of(name + 2, length - 3, "_.");
}

static bool is_common(struct sbx_sieve *sieve, const char *name)
{
    struct sbx_arena *arena = sieve->arena;
    const char *dashed = sbx_replace(arena, sbx_replace(arena, name, "_", "-"), ".", "-");
    struct sbx_strings words = sbx_split(arena, dashed, '-');
    size_t digits = 0;
    for (size_t i = 0; i < words.count; i++)
        if (!words.items[i][strspn(words.items[i], DIGITS)])
            digits += strlen(words.items[i]);
        else if (!is_among(rules_of(sieve)->words, words.items[i]))
            return is_variable(name);
    return digits <= MOST_DIGITS && words.count <= MOST_WORDS_IN_NAME;
}

/* How many of the first names the layout covers; 0 if it does not fit. */
static size_t fit(struct sbx_sieve *sieve, const char *layout, struct sbx_strings names,
                  bool may_look_random)
{
    struct sbx_strings places = sbx_split(sieve->arena, layout, '/');
    for (size_t i = 0; i < places.count; i++) {
        const char *name = i < names.count ? names.items[i] : NULL;
        if (!name || !sbx_glob_matches(places.items[i], name, true) ||
            !is_made_of(name, strlen(name), "-_.@%+~* ") ||
            (!may_look_random && looks_random(name)))
            return 0;
    }
    return places.count;
}

static size_t longer(size_t a, size_t b)
{
    return a > b ? a : b;
}

static size_t cleared_by_layout(struct sbx_sieve *sieve, struct sbx_strings names)
{
    struct sbx_strings layouts = rules_of(sieve)->layouts;
    size_t cleared = 0;
    for (size_t i = 0; i < layouts.count; i++)
        cleared = longer(cleared, fit(sieve, layouts.items[i], names, false));
    return cleared;
}

static size_t cleared_by_host(struct sbx_sieve *sieve, const char *host, struct sbx_strings names)
{
    struct sbx_strings hosts = rules_of(sieve)->hosts;
    size_t cleared = 0;
    for (size_t i = 0; i < hosts.count; i++) {
        struct sbx_strings row = sbx_split(sieve->arena, hosts.items[i], ' ');
        if (sbx_glob_matches(row.items[0], host, true))
            cleared = longer(cleared, fit(sieve, row.items[1], names, true));
    }
    return cleared;
}

static size_t cleared_by_user(struct sbx_sieve *sieve, const char *host, struct sbx_strings names)
{
    size_t cleared = 0;
    for (size_t i = 0; i < sieve->open_urls.count; i++) {
        const char *url = sieve->open_urls.items[i], *start = strstr(url, SCHEME_END);
        struct sbx_strings open =
            sbx_split(sieve->arena, start ? start + strlen(SCHEME_END) : url, '/');
        bool is_start = open.count && open.count <= names.count + 1 &&
                        sbx_equal_ignoring_case(open.items[0], host);
        for (size_t k = 1; is_start && k < open.count; k++)
            is_start = sbx_glob_matches(open.items[k], names.items[k - 1], true);
        cleared = longer(cleared, is_start ? open.count - 1 : 0);
    }
    return cleared;
}

static void add_unless(struct sbx_sieve *sieve, bool is_secret, struct sbx_buffer *kept,
                       const char *text)
{
    sbx_buffer_add_text(sieve->arena, kept, is_secret ? HIDDEN : text);
    if (is_secret)
        sieve->problem = "part of a URL may be a secret, and reads \"" HIDDEN
                         "\". If it is none, name the URL with --keep-url.";
}

static void add_path(struct sbx_sieve *sieve, struct sbx_buffer *kept, const char *host,
                     const char *path)
{
    struct sbx_strings names = sbx_split(sieve->arena, path, '/');
    size_t cleared = names.count ? longer(cleared_by_host(sieve, host, names),
                                          cleared_by_user(sieve, host, names))
                                 : 0;
    bool is_whole = true;
    for (size_t i = 0; i < names.count; i++) {
        struct sbx_strings rest = {names.items + i, names.count - i};
        if (i >= cleared && is_whole)
            cleared = i + cleared_by_layout(sieve, rest);
        bool is_secret = i >= cleared && !is_common(sieve, names.items[i]);
        is_whole &= !is_secret;
        sbx_buffer_add_text(sieve->arena, kept, "/");
        add_unless(sieve, is_secret, kept, names.items[i]);
    }
    sbx_buffer_add_text(sieve->arena, kept, sbx_ends_with(path, "/") ? "/" : "");
}

/* A # or a quote in a password ends the URL early, and leaves "user:pass" where the host is. */
static bool is_cut_login(const char *host)
{
    const char *colon = strchr("[$", *host) ? NULL : strchr(host, ':');
    return colon && colon[1] != '$' && colon[1 + strspn(colon + 1, DIGITS "]")];
}

/* So does a raw / or ? in a token. A scope starts with an @, and Azure's "feed@Release" is no
 * host. */
static bool has_late_login_end(const char *url)
{
    const char *end = url + strcspn(url, "/?#");
    bool has_dot = memchr(url, '.', (size_t)(end - url)) != NULL;
    for (const char *at = end; *at; at++)
        if (*at == '@' && at[-1] != '/' && (!has_dot || strcspn(at, ".:") < strcspn(at, "/")))
            return true;
    return false;
}

/* Of the `length` bytes that follow a scheme. A user's name may be a token too. */
static void add_url(struct sbx_sieve *sieve, struct sbx_buffer *kept, const char *text,
                    size_t length)
{
    char *url = sbx_copy_part(sieve->arena, text, length);
    bool is_doubtful = has_late_login_end(url);
    url[strcspn(url, "?#")] = '\0';
    for (char *end = url + strcspn(url, "/"), *sign = url; sign < end; sign++)
        url = *sign == '@' ? sign + 1 : url;
    const char *host = sbx_copy_part(sieve->arena, url, strcspn(url, "/\\"));
    is_doubtful = is_doubtful &&
                  !cleared_by_user(sieve, host, sbx_split(sieve->arena, url + strlen(host), '/'));
    add_unless(sieve, is_doubtful || is_cut_login(host), kept, host);
    add_path(sieve, kept, host, url + strlen(host));
}

/* These name a folder, and take no token. */
static bool is_local(const char *url)
{
    return sbx_glob_matches("file:*", url, true) || sbx_glob_matches("?:*", url, false) ||
           strspn(url, "/") == 1 || strchr(".~\\", *url);
}

static const char *one_url(struct sbx_sieve *sieve, const char *text)
{
    size_t length = strlen(text);
    size_t quotes = length > 1 && strchr("\"'", *text) && text[length - 1] == *text;
    const char *url = text + quotes, *slash = strchr(url, '/');
    size_t start = slash && slash[1] == '/' && (slash == url || slash[-1] == ':')
                       ? (size_t)(slash - text) + strlen("//")
                       : quotes;
    if (is_local(url) && !strpbrk(url, "@?"))
        return text;
    struct sbx_buffer kept = {0};
    sbx_buffer_add(sieve->arena, &kept, text, start);
    add_url(sieve, &kept, text + start, length - quotes - start);
    sbx_buffer_add(sieve->arena, &kept, text, quotes);
    return kept.data;
}

/* Up to the next URL in a list, or the list's end. */
static size_t length_of_url(const char *text, bool is_in_list)
{
    size_t length = strcspn(text, ENDS_URL);
    for (size_t i = 0; i < length; i++)
        if (text[i] == ',' &&
            sbx_starts_with(text + i + 1 + strspn(text + i + 1, "hpstHPST"), SCHEME_END))
            return i;
    while (is_in_list && length && strchr(",]", text[length - 1]))
        length--;
    return length;
}

const char *sbx_sieve_urls(struct sbx_sieve *sieve, const char *key, const char *text)
{
    struct sbx_buffer kept = {0};
    if (!strpbrk(text, "/\\?"))
        return text;
    text = sbx_replace(sieve->arena, text, "\\/", "/");
    if (is_among(rules_of(sieve)->keys, key))
        return one_url(sieve, text);
    bool is_list = *text == '[';
    for (const char *at; (at = strstr(text, SCHEME_END)) != NULL;) {
        at += strlen(SCHEME_END);
        sbx_buffer_add(sieve->arena, &kept, text, (size_t)(at - text));
        size_t length = length_of_url(at, is_list);
        add_url(sieve, &kept, at, length);
        text = at + length;
    }
    sbx_buffer_add_text(sieve->arena, &kept, text);
    return kept.data;
}
