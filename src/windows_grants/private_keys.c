#include "windows_grants/private_keys.h"

#include "base/file.h"
#include "base/path.h"

#include <string.h>

enum {
    LARGEST_CONFIG = 1 << 20,
    MOST_CONFIGS = 256,
};

bool sbx_name_may_be_key(const char *name)
{
    static const char *const patterns[] = {"id_*",  "*.pem",   "*.key",     "*.ppk",    "*.txt",
                                           "*.rsa", "*.priv*", "*.openssh", "*.ed25519"};
    for (size_t i = 0; i < SBX_COUNT(patterns); i++)
        if (sbx_glob_matches(patterns[i], name, true))
            return true;
    return !sbx_glob_matches("?*.*", name, false);
}

bool sbx_bytes_are_private_key(const char *bytes, size_t size)
{
    /* The markers are ASCII, so these are their letters in UTF-16 and after a byte order mark too.
     */
    struct sbx_arena arena = {0};
    char *text = sbx_alloc(&arena, size + 1, 1);
    for (size_t i = 0, length = 0; i < size; i++)
        if (bytes[i] && (unsigned char)bytes[i] < 0x80)
            text[length++] = bytes[i];
    bool found = sbx_starts_with(text, "PuTTY-User-Key-File-");
    /* A certificate, or words about the key, may come first. */
    struct sbx_strings lines = sbx_split(&arena, text, '\n');
    for (size_t i = 0; i < lines.count && !found; i++)
        found = sbx_glob_matches("-----BEGIN *PRIVATE KEY-----*", lines.items[i], false);
    sbx_arena_free(&arena);
    return found;
}

/* The keyword, which an equals sign may follow, and then its values, which may be in quotes. */
static struct sbx_strings words_of(struct sbx_arena *arena, const char *line)
{
    struct sbx_strings words = {0};
    for (;;) {
        line += strspn(line, words.count == 1 ? " \t\r=" : " \t\r");
        if (!*line || *line == '#')
            return words;
        bool is_quoted = *line == '"' || *line == '\'';
        const char quote[] = {*line, '\r', '\0'};
        const char *ends = words.count ? " \t\r" : " \t\r=";
        line += is_quoted;
        size_t length = strcspn(line, is_quoted ? quote : ends);
        sbx_strings_add(arena, &words, sbx_copy_part(arena, line, length));
        line += length + (is_quoted && line[length]);
    }
}

static const char *expand(struct sbx_arena *arena, const char *home, const char *folder,
                          const char *value)
{
    static const char *const spellings[] = {"~", "%d", "${HOME}", "${USERPROFILE}"};
    for (size_t i = 0; i < SBX_COUNT(spellings); i++)
        if (sbx_starts_with(value, spellings[i]))
            value = sbx_format(arena, "%s%s", home, value + strlen(spellings[i]));
    return sbx_path_join(arena, folder, value);
}

static void add_file(struct sbx_arena *arena, struct sbx_strings *files, const char *path)
{
    struct sbx_error ignored;
    /* Looking at a share could hold a launch up, and sbx changes nothing there. */
    if (!sbx_starts_with(path, "\\\\") && sbx_path_resolve(arena, path, &path, &ignored) &&
        sbx_file_kind(path) == SBX_FILE_REGULAR && !sbx_strings_contain(*files, path))
        sbx_strings_add(arena, files, path);
}

static void add_matches(struct sbx_arena *arena, struct sbx_strings *files, const char *pattern)
{
    const char *folder = sbx_path_parent(arena, pattern);
    struct sbx_entries entries = {0};
    struct sbx_error ignored;
    if (sbx_starts_with(folder, "\\\\") || !sbx_folder_list(arena, folder, &entries, &ignored))
        return;
    for (size_t i = 0; i < entries.count; i++)
        if (sbx_glob_matches(sbx_path_name(pattern), entries.items[i].name, true))
            add_file(arena, files, sbx_path_join(arena, folder, entries.items[i].name));
}

void sbx_ssh_named_files(struct sbx_arena *arena, const char *home, struct sbx_strings *files)
{
    const char *ssh = sbx_path_join(arena, home, ".ssh");
    struct sbx_strings configs = {0};
    add_file(arena, &configs, sbx_path_join(arena, ssh, "config"));
    for (size_t i = 0; i < configs.count && i < MOST_CONFIGS; i++) {
        struct sbx_buffer text;
        struct sbx_error ignored;
        add_file(arena, files, configs.items[i]);
        if (!sbx_file_read_text(arena, configs.items[i], LARGEST_CONFIG, &text, &ignored))
            continue;
        struct sbx_strings lines = sbx_split(arena, text.data, '\n');
        for (size_t j = 0; j < lines.count; j++) {
            struct sbx_strings words = words_of(arena, lines.items[j]);
            for (size_t k = 1; k < words.count; k++) {
                if (sbx_equal_ignoring_case(words.items[0], "Include"))
                    add_matches(arena, &configs, expand(arena, home, ssh, words.items[k]));
                else if (sbx_equal_ignoring_case(words.items[0], "IdentityFile"))
                    add_file(arena, files, expand(arena, home, home, words.items[k]));
            }
        }
    }
}
