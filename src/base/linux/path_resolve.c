/* The paths that only the disk can tell. */
#include "base/file.h"
#include "base/linux/exact_open.h"
#include "base/path.h"
#include "base/system.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#define MOST_LINKS 40 /* as in the kernel */

bool sbx_path_resolve(struct sbx_arena *arena, const char *path, const char **resolved,
                      struct sbx_error *err)
{
    const char *done = "/", *rest = path;
    if (!sbx_path_is_absolute(path) && !sbx_current_folder(arena, &done, err))
        return false;
    /* One call in place of one for each name. After an absent name, ".." could lead to a link. */
    bool is_direct = *path == '/' && !strstr(path, "..") && sbx_has_no_link(path);
    for (int links = 0; *(rest += strspn(rest, "/")) != '\0';) {
        const char *name = sbx_copy_part(arena, rest, strcspn(rest, "/"));
        rest += strlen(name);
        if (sbx_equal(name, "."))
            continue;
        if (sbx_equal(name, "..")) {
            done = sbx_path_parent(arena, done);
            continue;
        }
        const char *next = sbx_path_join(arena, done, name);
        char target[PATH_MAX];
        ssize_t length = is_direct ? 0 : readlink(next, target, sizeof target);
        if (length < 0 && errno != EINVAL && errno != ENOENT && errno != ENOTDIR && errno != EACCES)
            return sbx_fail_native(err, errno, "cannot resolve %s", path);
        if (length <= 0) {
            done = next;
            continue;
        }
        if (++links > MOST_LINKS)
            return sbx_fail_native(err, ELOOP, "cannot resolve %s", path);
        rest = sbx_format(arena, "%.*s%s", (int)length, target, rest);
        if (target[0] == '/')
            done = "/";
    }
    *resolved = done;
    return true;
}

bool sbx_own_path(struct sbx_arena *arena, const char **path, struct sbx_error *err)
{
    return sbx_link_read(arena, "/proc/self/exe", path, err);
}
