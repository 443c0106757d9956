#include "base/path.h"

#include "base/windows/win32.h"

#include <string.h>

const char sbx_path_separator = '\\';
const char sbx_path_list_separator = ';';

static bool is_separator(char letter)
{
    return letter == '\\' || letter == '/';
}

static bool has_drive(const char *path)
{
    int letter = path[0] | 0x20;
    return letter >= 'a' && letter <= 'z' && path[1] == ':';
}

static bool is_device_path(const char *path)
{
    return sbx_starts_with(path, "\\\\?\\") || sbx_starts_with(path, "\\\\.\\");
}

size_t sbx_path_root_length(const char *path)
{
    if (has_drive(path))
        return is_separator(path[2]) ? 3 : 0;
    if (!is_separator(path[0]) || !is_separator(path[1]))
        return 0;
    size_t server_end = 2 + strcspn(path + 2, "\\/");
    if (server_end == 2 || !path[server_end])
        return 0;
    size_t share_length = strcspn(path + server_end + 1, "\\/");
    return share_length ? server_end + 1 + share_length : 0;
}

static bool wide_names_equal(const char *a, const char *b, size_t length)
{
    struct sbx_arena arena = {0};
    const char *first = sbx_copy_part(&arena, a, length);
    const char *second = sbx_copy_part(&arena, b, length);
    bool equal = sbx_is_utf8(first) && sbx_is_utf8(second) &&
                 CompareStringOrdinal(sbx_wide(&arena, first), -1, sbx_wide(&arena, second), -1,
                                      TRUE) == CSTR_EQUAL;
    sbx_arena_free(&arena);
    return equal;
}

bool sbx_path_bytes_equal(const char *a, const char *b, size_t length)
{
    size_t present = strnlen(a, length);
    if (present != strnlen(b, length))
        return false;
    return memcmp(a, b, present) == 0 || wide_names_equal(a, b, present);
}

const char *sbx_full_path(struct sbx_arena *arena, const char *path)
{
    const wchar_t *wide = sbx_wide(arena, path);
    DWORD count = GetFullPathNameW(wide, 0, NULL, NULL);
    wchar_t *full = sbx_alloc(arena, (size_t)count + 1, sizeof *full);
    DWORD length = GetFullPathNameW(wide, count, full, NULL);
    return length > 0 && length < count ? sbx_narrow(arena, full) : path;
}

/* The \\?\ form switches off all parsing, so ".", ".." and extra separators have to go first. */
static const char *without_dots(struct sbx_arena *arena, const char *absolute)
{
    const char *path = sbx_replace(arena, absolute, "/", "\\");
    size_t root = sbx_path_root_length(path);
    struct sbx_strings names = sbx_split(arena, path + root, '\\');
    size_t kept = 0;
    for (size_t i = 0; i < names.count; i++) {
        if (sbx_equal(names.items[i], ".."))
            kept -= kept > 0;
        else if (!sbx_equal(names.items[i], "."))
            names.items[kept++] = names.items[i];
    }
    names.count = kept;
    return sbx_format(arena, "%.*s%s%s", (int)root, path, kept && !has_drive(path) ? "\\" : "",
                      sbx_join(arena, names, "\\"));
}

wchar_t *sbx_wide_path(struct sbx_arena *arena, const char *path)
{
    if (!is_device_path(path) && !sbx_path_root_length(path))
        path = sbx_full_path(arena, path);
    if (is_device_path(path) || !sbx_path_root_length(path))
        return sbx_wide(arena, path);
    path = without_dots(arena, path);
    if (has_drive(path))
        return sbx_wide(arena, sbx_format(arena, "\\\\?\\%s", path));
    if (is_device_path(path))
        return sbx_wide(arena, path);
    return sbx_wide(arena, sbx_format(arena, "\\\\?\\UNC%s%s", path + 1,
                                      path[sbx_path_root_length(path)] ? "" : "\\"));
}

char *sbx_narrow_path(struct sbx_arena *arena, const wchar_t *path)
{
    char *text = sbx_narrow(arena, path);
    if (sbx_starts_with(text, "\\??\\")) /* as a link stores it */
        text[1] = '\\';
    if (_strnicmp(text, "\\\\?\\UNC\\", 8) == 0) {
        text += 6;
        text[0] = '\\';
        size_t root = sbx_path_root_length(text);
        if (sbx_equal(text + root, "\\"))
            text[root] = '\0';
    } else if (is_device_path(text) && has_drive(text + 4) && text[6] == '\\') {
        text += 4;
    }
    return text;
}

HANDLE sbx_open_path(struct sbx_arena *arena, const char *path, DWORD access, DWORD flags)
{
    return sbx_keep_handle(arena,
                           CreateFileW(sbx_wide_path(arena, path), access, SBX_SHARE_ALL, NULL,
                                       OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS | flags, NULL));
}

bool sbx_handle_path(struct sbx_arena *arena, HANDLE handle, const char **path,
                     struct sbx_error *err)
{
    /* A buffer that is too small gives the size needed, which a rename can change again. */
    for (DWORD count = MAX_PATH;;) {
        wchar_t *final = sbx_alloc(arena, count, sizeof *final);
        DWORD length = GetFinalPathNameByHandleW(handle, final, count, VOLUME_NAME_DOS);
        if (length == 0)
            return sbx_fail_native(err, GetLastError(), "cannot find the path of an open file");
        if (length < count) {
            *path = sbx_narrow_path(arena, final);
            return true;
        }
        count = length + 1;
    }
}
