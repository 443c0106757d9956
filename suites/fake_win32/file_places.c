/* The machine's known folders and volumes. state/volumes.json may list folders that count as a
 * volume without ACLs: {"without_acls": ["Z:\\..."]}. */
#include "fake_win32/file_store.h"

#include "base/path.h"

#include <shlobj.h>
#include <string.h>
#include <wchar.h>

static const struct {
    const KNOWNFOLDERID *id;
    const wchar_t *variable;
    const char *path;
} known_folders[] = {
    {&FOLDERID_Profile, L"USERPROFILE", "disk/Users/user"},
    {&FOLDERID_RoamingAppData, L"APPDATA", "disk/Users/user/AppData/Roaming"},
    {&FOLDERID_LocalAppData, L"LOCALAPPDATA", "disk/Users/user/AppData/Local"},
    {&FOLDERID_ProgramData, L"ProgramData", "disk/ProgramData"},
    {&FOLDERID_ProgramFiles, L"ProgramFiles", "disk/Program Files"},
};

/* Wine takes these variables from its registry, which all tests share. */
__attribute__((constructor(102))) static void point_variables_at_machine(void)
{
    struct sbx_arena arena = {0};
    for (size_t i = 0; i < SBX_COUNT(known_folders); i++)
        SetEnvironmentVariableW(known_folders[i].variable,
                                sbx_wide(&arena, fake_path(&arena, known_folders[i].path)));
    SetEnvironmentVariableW(L"HOME", NULL);
    sbx_arena_free(&arena);
}

static HRESULT WINAPI fake_SHGetKnownFolderPath(REFKNOWNFOLDERID id, DWORD flags, HANDLE token,
                                                PWSTR *path)
{
    for (size_t i = 0; i < SBX_COUNT(known_folders); i++) {
        if (!IsEqualGUID(id, known_folders[i].id))
            continue;
        struct sbx_arena arena = {0};
        const wchar_t *wide = sbx_wide(&arena, fake_path(&arena, known_folders[i].path));
        size_t size = (wcslen(wide) + 1) * sizeof(wchar_t);
        *path = memcpy(CoTaskMemAlloc(size), wide, size);
        sbx_arena_free(&arena);
        return S_OK;
    }
    return FAKE_REAL(L"shell32.dll", SHGetKnownFolderPath)(id, flags, token, path);
}
FAKE_IMPORT(SHGetKnownFolderPath);

static bool lacks_acls(HANDLE file)
{
    struct sbx_arena arena = {0};
    const json_t *folders = json_object_get(fake_load(&arena, "volumes"), "without_acls");
    bool lacks = false;
    for (size_t i = 0; i < json_array_size(folders); i++)
        lacks |= sbx_path_is_within(fake_handle_path(&arena, file),
                                    json_string_value(json_array_get(folders, i)));
    sbx_arena_free(&arena);
    return lacks;
}

static BOOL WINAPI fake_GetVolumeInformationByHandleW(HANDLE file, LPWSTR label, DWORD label_size,
                                                      DWORD *serial, DWORD *longest_name,
                                                      DWORD *flags, LPWSTR system,
                                                      DWORD system_size)
{
    if (fake_fails("GetVolumeInformationByHandleW"))
        return FALSE;
    bool lacks = lacks_acls(file);
    if (label && label_size)
        label[0] = 0;
    if (serial)
        *serial = 1;
    if (longest_name)
        *longest_name = 255;
    if (flags)
        *flags = FILE_CASE_PRESERVED_NAMES | (lacks ? 0 : FILE_PERSISTENT_ACLS);
    if (system)
        lstrcpynW(system, lacks ? L"exFAT" : L"NTFS", (int)system_size);
    return TRUE;
}
FAKE_IMPORT(GetVolumeInformationByHandleW);
