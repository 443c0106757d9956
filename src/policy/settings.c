#include "policy/settings.h"

#include "base/file.h"
#include "policy/bounds.h"
#include "policy/defaults.h"
#include "policy/sieve.h"

static const struct format {
    const char *name;
    void (*sift)(struct sbx_sieve *sieve, const char *text);
} formats[] = {
    {"ini", sbx_sift_ini},   {"properties", sbx_sift_properties},
    {"yaml", sbx_sift_yaml}, {"toml", sbx_sift_toml},
    {"xml", sbx_sift_xml},
};

/* Gives the sieve its keys. NULL if the file has none. */
static const struct format *format_of(struct sbx_sieve *sieve, const char *name)
{
    struct sbx_defaults rows = sbx_defaults_read(sieve->arena, "settings.txt");
    struct sbx_strings words = {0};
    bool is_its_heading = false;
    const char *format = NULL;
    for (size_t i = 0; i < rows.count; i++) {
        if (!i || rows.items[i].heading != rows.items[i - 1].heading) {
            words = sbx_split(sieve->arena, rows.items[i].heading, ' ');
            is_its_heading = sbx_strings_contain(words, name);
        }
        if (is_its_heading) {
            format = words.items[0];
            sbx_strings_add(sieve->arena, &sieve->keys,
                            sbx_replace(sieve->arena, rows.items[i].text, "/", SBX_NESTED));
        }
    }
    for (size_t i = 0; i < SBX_COUNT(formats); i++)
        if (sbx_equal(format, formats[i].name))
            return &formats[i];
    return NULL;
}

/* Takes the text from `path` if it is NULL. The secrets do not stay in the caller's arena. */
static struct sbx_settings sift(struct sbx_arena *arena, const char *name, const char *path,
                                const char *text, struct sbx_rules open_urls)
{
    struct sbx_arena scratch = {0};
    struct sbx_sieve sieve = {&scratch};
    for (size_t i = 0; i < open_urls.count; i++)
        sbx_strings_add(&scratch, &sieve.open_urls, open_urls.items[i].path);
    struct sbx_buffer content;
    struct sbx_error why;
    const struct format *format = format_of(&sieve, name);
    if (format && !text) {
        if (sbx_file_read_text(&scratch, path, SBX_MOST_SETTINGS_BYTES, &content, &why))
            text = content.data;
        else if (!why.code) /* what the user cannot read, the host's tool does without too */
            sieve.problem = why.message;
    }
    if (format && text && *text) {
        sieve.secrets = sbx_secret_rules(&scratch);
        text = sbx_replace(&scratch, sbx_replace(&scratch, text, "\r\n", "\n"), "\r", "\n");
        format->sift(&sieve, text);
    }
    struct sbx_settings settings = {sieve.kept.size ? sbx_copy(arena, sieve.kept.data) : NULL,
                                    sieve.problem ? sbx_copy(arena, sieve.problem) : NULL};
    sbx_arena_free(&scratch);
    return settings;
}

struct sbx_settings sbx_settings_read(struct sbx_arena *arena, const struct sbx_policy *policy,
                                      const char *name, const char *path)
{
    return sift(arena, name, path, NULL, policy->given[SBX_OPTION_KEEP_URL]);
}

struct sbx_settings sbx_settings_sift(struct sbx_arena *arena, const char *name, const char *text)
{
    return sift(arena, name, NULL, text, (struct sbx_rules){0});
}
