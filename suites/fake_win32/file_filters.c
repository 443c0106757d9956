/* What filter drivers do to files: a cloud provider, an antivirus, and the one that gives a
 * packaged app its own AppData. state/volumes.json may hold
 *
 *   "errors": {path: NTSTATUS}     opening the path fails
 *   "online_only": [path]          a listing shows it as a cloud placeholder */
#include "fake_win32/file_store.h"

#include "base/path.h"

enum {
    RECALL_ON_DATA_ACCESS = 0x400000
};

/* Read once: tests set it before a program starts, and every open asks. */
static const json_t *setting(const char *key)
{
    static struct sbx_arena lasting;
    static json_t *volumes;
    fake_lock();
    if (!volumes)
        volumes = fake_load(&lasting, "volumes");
    fake_unlock();
    return json_object_get(volumes, key);
}

LONG fake_file_trouble(const char *path)
{
    return (LONG)json_integer_value(json_object_get(setting("errors"), path));
}

static void mark_placeholders(const json_t *paths, HANDLE folder, BYTE *batch)
{
    struct sbx_arena arena = {0};
    for (DWORD step = 1; step; batch += step) {
        FILE_FULL_DIR_INFO *entry = (void *)batch;
        const char *path = sbx_path_join(
            &arena, fake_handle_path(&arena, folder),
            sbx_narrow_part(&arena, entry->FileName, entry->FileNameLength / sizeof(wchar_t)));
        for (size_t i = 0; i < json_array_size(paths); i++)
            if (sbx_equal(json_string_value(json_array_get(paths, i)), path))
                entry->FileAttributes |= RECALL_ON_DATA_ACCESS;
        step = entry->NextEntryOffset;
    }
    sbx_arena_free(&arena);
}

static BOOL WINAPI fake_GetFileInformationByHandleEx(HANDLE file, FILE_INFO_BY_HANDLE_CLASS which,
                                                     void *answer, DWORD size)
{
    static __typeof__(GetFileInformationByHandleEx) *real;
    if (!real)
        real = FAKE_REAL(L"kernel32.dll", GetFileInformationByHandleEx);
    if (!real(file, which, answer, size))
        return FALSE;
    if ((which == FileFullDirectoryInfo || which == FileFullDirectoryRestartInfo) &&
        setting("online_only"))
        mark_placeholders(setting("online_only"), file, answer);
    return TRUE;
}
FAKE_IMPORT(GetFileInformationByHandleEx);

/* Windows also shows the app such a folder under the name that it asked for. The fake does not, and
 * so shows what the runner and every other caller would see. */
const wchar_t *fake_redirected(struct sbx_arena *arena, const wchar_t *name)
{
    const char *path = sbx_narrow_path(arena, name);
    const char *app_data = fake_path(arena, "disk/Users/user/AppData/Local");
    if (!fake_switch("the caller is a packaged app") ||
        !sbx_path_equal(sbx_path_parent(arena, path), app_data))
        return name;
    return sbx_wide_path(arena, sbx_format(arena, "%s\\Packages\\App\\LocalCache\\Local\\%s",
                                           app_data, sbx_path_name(path)));
}
