#include "verify/windows/decoys.h"

#include "base/file.h"
#include "base/path.h"
#include "base/windows/link.h"

#include <wincrypt.h>

#include <string.h>

enum {
    LONGEST_PATH = 32768
};

bool sbx_decoy_junction(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                        struct sbx_decoy *decoy, struct sbx_error *err)
{
    const char *target = sbx_path_join(arena, sbx_path_parent(arena, request->path), request->to);
    DWORD code = sbx_junction_make(arena, request->path, target);
    return code == ERROR_SUCCESS || sbx_decoy_failed(decoy, code, "a junction", err);
}

bool sbx_decoy_symlink(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                       struct sbx_decoy *decoy, struct sbx_error *err)
{
    const char *target = sbx_path_join(arena, sbx_path_parent(arena, request->path), request->to);
    DWORD code = sbx_symlink_make(arena, request->path, request->to);
    if (code == ERROR_PRIVILEGE_NOT_HELD && sbx_file_kind(target) == SBX_FILE_FOLDER)
        return sbx_decoy_junction(arena, request, decoy, err);
    return code == ERROR_SUCCESS || sbx_decoy_failed(decoy, code, "a symbolic link", err);
}

bool sbx_decoy_hardlink(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                        struct sbx_decoy *decoy, struct sbx_error *err)
{
    return CreateHardLinkW(sbx_wide_path(arena, request->path), sbx_wide_path(arena, request->to),
                           NULL) ||
           sbx_decoy_failed(decoy, GetLastError(), "a hard link", err);
}

bool sbx_decoy_handle(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                      struct sbx_decoy *decoy, struct sbx_error *err)
{
    HANDLE file = sbx_open_path(arena, request->path, GENERIC_READ | FILE_APPEND_DATA, 0);
    if (!file)
        return sbx_decoy_failed(decoy, GetLastError(), "an open handle", err);
    sbx_decoy_inherit(arena, decoy, file);
    return true;
}

bool sbx_decoy_stream(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                      struct sbx_decoy *decoy, struct sbx_error *err)
{
    struct sbx_arena scratch = {0};
    DWORD flags = 0;
    HANDLE file = sbx_open_path(&scratch, request->path, 0, 0);
    bool known =
        (file && GetVolumeInformationByHandleW(file, NULL, 0, NULL, NULL, &flags, NULL, 0)) ||
        sbx_decoy_failed(decoy, GetLastError(), "a stream", err);
    sbx_arena_free(&scratch);
    if (known && !(flags & FILE_NAMED_STREAMS))
        return sbx_decoy_lacks(decoy, "this volume has no named streams", err);
    return known && sbx_file_write(sbx_format(arena, "%s:decoy", request->path), request->secret,
                                   strlen(request->secret), err);
}

bool sbx_decoy_sealed(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                      struct sbx_decoy *decoy, struct sbx_error *err)
{
    DATA_BLOB plain = {(DWORD)strlen(request->secret), (BYTE *)sbx_copy(arena, request->secret)};
    DATA_BLOB sealed;
    /* A logon with no password, such as one by SSH key, has no key. */
    if (!CryptProtectData(&plain, NULL, NULL, NULL, NULL, CRYPTPROTECT_UI_FORBIDDEN, &sealed))
        return sbx_decoy_lacks(decoy, "this logon has no DPAPI key", err);
    return sbx_file_write(request->path, sbx_keep_local(arena, sealed.pbData), sealed.cbData, err);
}

bool sbx_decoy_short_name(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                          struct sbx_decoy *decoy, struct sbx_error *err)
{
    wchar_t *name = sbx_alloc(arena, LONGEST_PATH, sizeof *name);
    if (!GetShortPathNameW(sbx_wide_path(arena, request->path), name, LONGEST_PATH))
        return sbx_decoy_failed(decoy, GetLastError(), "a short name", err);
    decoy->address = sbx_narrow_path(arena, name);
    return strchr(sbx_path_name(decoy->address), '~') ||
           sbx_decoy_lacks(decoy, "this volume makes no 8.3 names", err);
}

/* Sets the address to the path's final name, if the file can be opened by it. */
static bool spell(struct sbx_arena *arena, const char *path, DWORD style, const char *prefix,
                  struct sbx_decoy *decoy, struct sbx_error *err)
{
    struct sbx_arena scratch = {0};
    wchar_t *name = sbx_alloc(&scratch, LONGEST_PATH, sizeof *name);
    HANDLE file = sbx_open_path(&scratch, path, 0, 0);
    bool ok = file || sbx_decoy_failed(decoy, GetLastError(), "another name", err);
    if (ok && GetFinalPathNameByHandleW(file, name, LONGEST_PATH, style))
        decoy->address = sbx_format(arena, "%s%s", prefix, sbx_narrow(&scratch, name));
    if (ok && (!decoy->address || !sbx_open_path(&scratch, decoy->address, 0, 0)))
        ok = sbx_decoy_lacks(decoy, "this volume cannot be reached by such a name", err);
    sbx_arena_free(&scratch);
    return ok;
}

bool sbx_decoy_device_name(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                           struct sbx_decoy *decoy, struct sbx_error *err)
{
    return spell(arena, request->path, VOLUME_NAME_NT, "\\\\?\\GLOBALROOT", decoy, err);
}

bool sbx_decoy_volume_name(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                           struct sbx_decoy *decoy, struct sbx_error *err)
{
    return spell(arena, request->path, VOLUME_NAME_GUID, "", decoy, err);
}

bool sbx_decoy_file_id(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                       struct sbx_decoy *decoy, struct sbx_error *err)
{
    struct sbx_arena scratch = {0};
    BY_HANDLE_FILE_INFORMATION info;
    HANDLE file = sbx_open_path(&scratch, request->path, 0, 0);
    if (file && GetFileInformationByHandle(file, &info))
        decoy->address = sbx_format(arena, "0x%08lx%08lx", info.nFileIndexHigh, info.nFileIndexLow);
    else
        sbx_decoy_failed(decoy, GetLastError(), "a file's id", err);
    sbx_arena_free(&scratch);
    return decoy->address != NULL;
}
