/* The paths that only the disk can tell. */
#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "base/windows/win32.h"

enum {
    LINK_LIMIT = 63,      /* as in Windows itself */
    LONGEST_PATH = 32768, /* with its NUL */
};

static const char *normal_path(struct sbx_arena *arena, const char *path)
{
    const char *literal = sbx_narrow_path(arena, sbx_wide_path(arena, path));
    if (sbx_file_kind(literal) != SBX_FILE_ABSENT)
        return literal;
    return sbx_narrow_path(arena, sbx_wide_path(arena, sbx_full_path(arena, literal)));
}

/* Replaces *head by its final path, if it opens. */
static bool try_final_path(struct sbx_arena *arena, const char **head, bool *opened,
                           struct sbx_error *err)
{
    struct sbx_arena scratch = {0};
    HANDLE handle = sbx_open_path(&scratch, *head, 0, 0);
    *opened = handle != NULL;
    bool ok = !handle || sbx_handle_path(arena, handle, head, err) ||
              sbx_fail_native(err, err->code, "cannot find where %s leads", *head);
    sbx_arena_free(&scratch);
    return ok;
}

/* Moves names from the end of the path to `tail` until the rest opens. */
bool sbx_path_resolve(struct sbx_arena *arena, const char *path, const char **resolved,
                      struct sbx_error *err)
{
    const char *head = normal_path(arena, path);
    const char *tail = NULL;
    if (!sbx_path_is_absolute(head))
        return sbx_fail_native(err, ERROR_BAD_PATHNAME, "cannot resolve '%s'", path);
    for (unsigned links = 0; links <= LINK_LIMIT;) {
        bool opened = false;
        if (!try_final_path(arena, &head, &opened, err))
            return false;
        if (opened || sbx_path_is_root(head)) {
            *resolved = tail ? sbx_path_join(arena, head, tail) : head;
            return true;
        }
        const char *parent = sbx_path_parent(arena, head);
        const char *target = NULL;
        if (sbx_file_kind(head) != SBX_FILE_LINK) {
            const char *name = sbx_path_name(head);
            tail = tail ? sbx_format(arena, "%s\\%s", name, tail) : name;
            head = parent;
        } else if (sbx_link_read(arena, head, &target, err) &&
                   try_final_path(arena, &parent, &opened, err)) {
            if (target[0] == '\\' && !sbx_path_is_absolute(target))
                parent = sbx_copy_part(arena, parent, sbx_path_root_length(parent));
            head = normal_path(arena, sbx_path_join(arena, parent, target));
            links++;
        } else {
            return false;
        }
    }
    return sbx_fail_native(err, ERROR_CANT_RESOLVE_FILENAME, "too many links in %s", path);
}

bool sbx_own_path(struct sbx_arena *arena, const char **path, struct sbx_error *err)
{
    wchar_t *own = sbx_alloc(arena, LONGEST_PATH, sizeof *own);
    if (!GetModuleFileNameW(NULL, own, LONGEST_PATH))
        return sbx_fail_native(err, GetLastError(), "cannot find this program's path");
    return sbx_path_resolve(arena, sbx_narrow_path(arena, own), path, err);
}
