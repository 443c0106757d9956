#include "sandbox/linux/aliases.h"

#include "base/file.h"
#include "base/path.h"

#include <stdint.h>
#include <string.h>

struct sbx_host_mount {
    const char *device;
    const char *inner; /* the part of the file system that is mounted */
    const char *point;
    bool has_twin; /* its file system is mounted elsewhere too */
};

static const char *unescape(struct sbx_arena *arena, const char *field)
{
    static const char *const escapes[][2] = {
        {"\\040", " "}, {"\\011", "\t"}, {"\\012", "\n"}, {"\\134", "\\"}};
    for (size_t i = 0; i < SBX_COUNT(escapes) && strchr(field, '\\'); i++)
        field = sbx_replace(arena, field, escapes[i][0], escapes[i][1]);
    return field;
}

struct sbx_host_mounts sbx_host_mounts_read(struct sbx_arena *arena)
{
    struct sbx_host_mounts mounts = {0};
    struct sbx_buffer text;
    struct sbx_error ignored; /* without /proc, the launch fails at a later step */
    if (!sbx_file_read(arena, "/proc/self/mountinfo", SIZE_MAX, &text, &ignored))
        return mounts;
    struct sbx_strings lines = sbx_split(arena, text.data, '\n');
    for (size_t i = 0; i < lines.count; i++) {
        struct sbx_strings fields = sbx_split(arena, lines.items[i], ' ');
        if (fields.count > 4)
            SBX_APPEND(arena, &mounts,
                       (struct sbx_host_mount){fields.items[2], unescape(arena, fields.items[3]),
                                               unescape(arena, fields.items[4])});
    }
    for (size_t i = 0; i < mounts.count; i++)
        for (size_t k = 0; k < mounts.count && !mounts.items[i].has_twin; k++)
            mounts.items[i].has_twin =
                k != i && sbx_equal(mounts.items[i].device, mounts.items[k].device);
    return mounts;
}

/* Asked for every credential, so the first letter rules most mounts out. */
static bool covers(const struct sbx_host_mount *mount, const char *path)
{
    return (mount->point[1] == path[1] || !mount->point[1]) &&
           sbx_path_is_within(path, mount->point);
}

static bool may_have_alias(struct sbx_host_mounts mounts, const char *path)
{
    for (size_t i = 0; i < mounts.count; i++)
        if (mounts.items[i].has_twin && covers(&mounts.items[i], path))
            return true;
    return false;
}

static const struct sbx_host_mount *mount_of(struct sbx_host_mounts mounts, const char *path)
{
    const struct sbx_host_mount *deepest = NULL;
    for (size_t i = 0; i < mounts.count; i++)
        if (covers(&mounts.items[i], path) &&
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

struct sbx_strings sbx_mount_aliases(struct sbx_arena *arena, struct sbx_host_mounts mounts,
                                     const char *path)
{
    struct sbx_strings aliases = {0};
    const struct sbx_host_mount *own = may_have_alias(mounts, path) ? mount_of(mounts, path) : NULL;
    if (!own || !own->has_twin)
        return aliases;
    const char *inner = rebase(arena, path, own->point, own->inner);
    for (size_t i = 0; i < mounts.count; i++) {
        const struct sbx_host_mount *other = &mounts.items[i];
        if (other == own || !sbx_equal(other->device, own->device))
            continue;
        const char *alias = NULL;
        if (sbx_path_is_within(inner, other->inner))
            alias = rebase(arena, inner, other->inner, other->point);
        else if (sbx_path_is_within(other->inner, inner))
            alias = other->point;
        if (alias && mount_of(mounts, alias) == other)
            sbx_strings_add(arena, &aliases, alias);
    }
    return aliases;
}
