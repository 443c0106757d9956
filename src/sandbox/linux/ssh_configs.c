#include "sandbox/linux/ssh_configs.h"

#include "base/file.h"
#include "base/path.h"
#include "policy/bounds.h"
#include "policy/rules.h"
#include "policy/ruling.h"
#include "policy/wildcards.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOST_FILES 64
#define BLANKS " \t\r"

struct reader {
    struct sbx_arena *arena;
    const struct sbx_policy *policy;
    const char *base; /* what a relative path counts from */
    struct sbx_strings seen;
    struct sbx_rules copies;
};

static void take_file(struct reader *reader, const char *path);

static void take_pattern(struct reader *reader, const char *pattern)
{
    struct sbx_strings found = {0};
    struct sbx_error ignored;
    const char *path = sbx_path_join(reader->arena, reader->base, pattern);
    const char *folder = sbx_copy_part(reader->arena, path, strcspn(path, "*"));
    if (sbx_equal(folder, path)) {
        take_file(reader, path);
        return;
    }
    size_t length = (size_t)(strrchr(folder, '/') - folder) + 1;
    sbx_wildcards_expand(reader->arena, sbx_copy_part(reader->arena, path, length - (length > 1)),
                         path + length, &found, &ignored);
    for (size_t i = 0; i < found.count; i++)
        take_file(reader, found.items[i]);
}

static void take_line(struct reader *reader, const char *line)
{
    line += strspn(line, BLANKS);
    size_t length = strcspn(line, "=" BLANKS);
    if (length != strlen("Include") || strncasecmp(line, "Include", length) != 0)
        return;
    for (line += length; *(line += strspn(line, "=" BLANKS)) && *line != '#'; line += length) {
        bool is_quoted = *line == '"';
        line += is_quoted;
        length = strcspn(line, is_quoted ? "\"" : BLANKS);
        take_pattern(reader, sbx_copy_part(reader->arena, line, length));
        length += line[length] == '"';
    }
}

static void take_file(struct reader *reader, const char *path)
{
    struct sbx_arena *arena = reader->arena;
    struct sbx_error ignored;
    struct sbx_buffer text;
    struct stat status;
    if (reader->seen.count == MOST_FILES || stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        !sbx_path_resolve(arena, path, &path, &ignored) ||
        sbx_strings_contain(reader->seen, path) ||
        !sbx_policy_ruling(reader->policy, path, SBX_ACTION_READ).allowed ||
        sbx_policy_ruling(reader->policy, path, SBX_ACTION_WRITE).allowed ||
        !sbx_file_read(arena, path, SBX_MOST_SETTINGS_BYTES, &text, &ignored))
        return;
    sbx_strings_add(arena, &reader->seen, path);
    /* What ssh would refuse on the host, it still refuses. */
    if (status.st_uid == 0 && !(status.st_mode & (S_IWGRP | S_IWOTH)))
        SBX_APPEND(arena, &reader->copies,
                   (struct sbx_rule){path, "default: ssh's settings", true, text.data});
    struct sbx_strings lines = sbx_split(arena, text.data, '\n');
    for (size_t i = 0; i < lines.count; i++)
        take_line(reader, lines.items[i]);
}

struct sbx_rules sbx_ssh_configs(struct sbx_arena *arena, const struct sbx_policy *policy)
{
    struct reader reader = {arena, policy, "/etc/ssh"};
    if (geteuid() == 0)
        return reader.copies;
    take_file(&reader, "/etc/ssh/ssh_config");
    /* The user's own is a credential, unless a rule lifts that. */
    for (size_t i = 0; policy->allow_read.count && i < policy->homes.count; i++) {
        reader.base = sbx_path_join(arena, policy->homes.items[i], ".ssh");
        take_file(&reader, sbx_path_join(arena, reader.base, "config"));
    }
    return reader.copies;
}
