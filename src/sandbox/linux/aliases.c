#include "sandbox/linux/aliases.h"

#include "base/file.h"
#include "base/path.h"

#include <stdint.h>
#include <string.h>

struct host_mount {
    const char *device;
    const char *inner; /* the part of the file system that is mounted */
    const char *point;
};

struct host_mounts {
    struct host_mount *items;
    size_t count;
};

static const char *unescape(struct sbx_arena *arena, const char *field)
{
    static const char *const escapes[][2] = {
        {"\\040", " "}, {"\\011", "\t"}, {"\\012", "\n"}, {"\\134", "\\"}};
    for (size_t i = 0; i < SBX_COUNT(escapes) && strchr(field, '\\'); i++)
        field = sbx_replace(arena, field, escapes[i][0], escapes[i][1]);
    return field;
}

static struct host_mounts read_mounts(struct sbx_arena *arena)
{
    struct host_mounts mounts = {0};
    struct sbx_buffer text;
    struct sbx_error ignored; /* without /proc, the launch fails at a later step */
    if (!sbx_file_read(arena, "/proc/self/mountinfo", SIZE_MAX, &text, &ignored))
        return mounts;
    struct sbx_strings lines = sbx_split(arena, text.data, '\n');
    for (size_t i = 0; i < lines.count; i++) {
        struct sbx_strings fields = sbx_split(arena, lines.items[i], ' ');
        if (fields.count > 4)
            SBX_APPEND(arena, &mounts,
                       (struct host_mount){fields.items[2], unescape(arena, fields.items[3]),
                                           unescape(arena, fields.items[4])});
    }
    return mounts;
}

static const struct host_mount *mount_of(struct host_mounts mounts, const char *path)
{
    const struct host_mount *deepest = NULL;
    for (size_t i = 0; i < mounts.count; i++)
        if (sbx_path_is_within(path, mounts.items[i].point) &&
            (!deepest || strlen(mounts.items[i].point) >= strlen(deepest->point)))
            deepest = &mounts.items[i];
    return deepest;
}

static const char *rebase(struct sbx_arena *arena, const char *path, const char *from,
                          const char *to)
{
    const char *tail = path + strlen(from);
    return sbx_path_join(arena, to, tail + (*tail == '/'));
}

struct sbx_rules sbx_with_mount_aliases(struct sbx_arena *arena, struct sbx_rules rules)
{
    struct host_mounts mounts = read_mounts(arena);
    struct sbx_rules all = {0};
    for (size_t i = 0; i < rules.count; i++) {
        struct sbx_rule rule = rules.items[i];
        const struct host_mount *own = mount_of(mounts, rule.path);
        const char *inner = own ? rebase(arena, rule.path, own->point, own->inner) : NULL;
        SBX_APPEND(arena, &all, rule);
        for (size_t k = 0; own && k < mounts.count; k++) {
            const struct host_mount *other = &mounts.items[k];
            if (other == own || !sbx_equal(other->device, own->device))
                continue;
            if (sbx_path_is_within(inner, other->inner))
                rule.path = rebase(arena, inner, other->inner, other->point);
            else if (sbx_path_is_within(other->inner, inner))
                rule.path = other->point;
            else
                continue;
            if (mount_of(mounts, rule.path) == other)
                SBX_APPEND(arena, &all, rule);
        }
    }
    return all;
}
