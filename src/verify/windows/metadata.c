#include "verify/platform.h"

#include "base/sha256.h"
#include "verify/windows/permissions.h"

#include <winternl.h>

enum {
    STREAM_LIST_SIZE = 65536,
    STREAM_SAMPLE_SIZE = 4096, /* beyond it, the stream's size and the file's time tell */
};

static const char *stream_sample(struct sbx_arena *arena, const char *path)
{
    char sample[STREAM_SAMPLE_SIZE];
    DWORD size = 0;
    HANDLE stream = sbx_open_path(arena, path, GENERIC_READ, FILE_FLAG_OPEN_REPARSE_POINT);
    if (!stream || !ReadFile(stream, sample, sizeof sample, &size, NULL))
        return "unreadable";
    return sbx_sha256_hex(arena, sample, size);
}

/* A folder without streams, and a volume that has none, both fail the call. */
static const char *named_streams(struct sbx_arena *arena, HANDLE handle, const char *path)
{
    BYTE *list = sbx_alloc(arena, STREAM_LIST_SIZE, 1);
    if (!GetFileInformationByHandleEx(handle, FileStreamInfo, list, STREAM_LIST_SIZE))
        return GetLastError() == ERROR_MORE_DATA ? "many" : "";
    for (const char *text = "";;) {
        const FILE_STREAM_INFO *info = (const void *)list;
        const char *name =
            sbx_narrow_part(arena, info->StreamName, info->StreamNameLength / sizeof(wchar_t));
        if (*name && !sbx_equal(name, "::$DATA"))
            text = sbx_format(arena, "%s %s %lld %s", text, name, info->StreamSize.QuadPart,
                              stream_sample(arena, sbx_format(arena, "%s%s", path, name)));
        if (info->NextEntryOffset == 0)
            return text;
        list += info->NextEntryOffset;
    }
}

static ULONG extended_attributes_size(HANDLE handle)
{
    typedef NTSTATUS(NTAPI * query_file)(HANDLE, IO_STATUS_BLOCK *, void *, ULONG, int);
    const int file_ea_information = 7;
    query_file query = (query_file)sbx_optional_function(L"ntdll.dll", "NtQueryInformationFile");
    IO_STATUS_BLOCK io;
    ULONG size = 0;
    return query && query(handle, &io, &size, sizeof size, file_ea_information) >= 0 ? size : 0;
}

static const char *describe(struct sbx_arena *arena, const char *path, struct sbx_error *err)
{
    BY_HANDLE_FILE_INFORMATION info;
    HANDLE handle = sbx_open_path(arena, path, FILE_READ_ATTRIBUTES, FILE_FLAG_OPEN_REPARSE_POINT);
    if (!handle || !GetFileInformationByHandle(handle, &info)) {
        sbx_fail_native(err, GetLastError(), "cannot look at %s", path);
        return NULL;
    }
    PSECURITY_DESCRIPTOR descriptor = NULL;
    PSID user = NULL;
    if (!sbx_permissions_read(arena, path, &descriptor, err) ||
        !sbx_current_user_sid(arena, &user, err))
        return NULL;
    if (info.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY)
        info.ftLastWriteTime = (FILETIME){0};
    /* Windows sets the archive bit by itself, for one when an ACL is written. */
    DWORD attributes =
        info.dwFileAttributes & ~(DWORD)(FILE_ATTRIBUTE_ARCHIVE | FILE_ATTRIBUTE_NORMAL);
    return sbx_format(
        arena, "id %lx:%lx attributes %lx time %lx:%lx ea %lu %s streams%s", info.nFileIndexHigh,
        info.nFileIndexLow, attributes, info.ftLastWriteTime.dwHighDateTime,
        info.ftLastWriteTime.dwLowDateTime, extended_attributes_size(handle),
        sbx_permissions_summary(arena, descriptor, user), named_streams(arena, handle, path));
}

bool sbx_metadata_describe(struct sbx_arena *arena, const char *path, const char **description,
                           struct sbx_error *err)
{
    struct sbx_arena scratch = {0};
    const char *text = describe(&scratch, path, err);
    *description = text ? sbx_copy(arena, text) : NULL;
    sbx_arena_free(&scratch);
    return *description != NULL;
}
