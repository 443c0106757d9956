#include "base/windows/listing.h"

#include <winternl.h>

#include <string.h>
#include <wchar.h>

#define UNIX_SOCKET_TAG 0x80000023UL

enum sbx_file_kind sbx_kind_from_attributes(DWORD attributes, DWORD reparse_tag)
{
    if (attributes & FILE_ATTRIBUTE_REPARSE_POINT) {
        if (reparse_tag == UNIX_SOCKET_TAG)
            return SBX_FILE_OTHER;
        if (reparse_tag == 0 || IsReparseTagNameSurrogate(reparse_tag))
            return SBX_FILE_LINK;
    }
    return attributes & FILE_ATTRIBUTE_DIRECTORY ? SBX_FILE_FOLDER : SBX_FILE_REGULAR;
}

enum sbx_file_kind sbx_handle_kind(HANDLE handle)
{
    FILE_ATTRIBUTE_TAG_INFO info;
    if (GetFileType(handle) != FILE_TYPE_DISK)
        return SBX_FILE_OTHER;
    if (GetFileInformationByHandleEx(handle, FileAttributeTagInfo, &info, sizeof info))
        return sbx_kind_from_attributes(info.FileAttributes, info.ReparseTag);
    BY_HANDLE_FILE_INFORMATION plain; /* FAT has no tags */
    if (GetFileInformationByHandle(handle, &plain))
        return sbx_kind_from_attributes(plain.dwFileAttributes, 0);
    return SBX_FILE_HIDDEN;
}

bool sbx_code_means_absent(DWORD code)
{
    return code == ERROR_FILE_NOT_FOUND || code == ERROR_PATH_NOT_FOUND ||
           code == ERROR_INVALID_NAME || code == ERROR_DIRECTORY || code == ERROR_INVALID_DRIVE ||
           code == ERROR_BAD_PATHNAME || code == ERROR_BAD_NETPATH || code == ERROR_BAD_NET_NAME ||
           code == ERROR_NOT_READY;
}

static void add_batch(struct sbx_arena *arena, const BYTE *batch, struct sbx_listing *listing)
{
    for (;;) {
        const FILE_FULL_DIR_INFO *info = (const void *)batch;
        wchar_t *name = sbx_alloc(arena, (size_t)info->FileNameLength + sizeof *name, 1);
        memcpy(name, batch + offsetof(FILE_FULL_DIR_INFO, FileName), info->FileNameLength);
        /* For a reparse point, EaSize holds the tag. */
        struct sbx_listed entry = {name, info->FileAttributes,
                                   sbx_kind_from_attributes(info->FileAttributes, info->EaSize)};
        if (wcscmp(name, L".") != 0 && wcscmp(name, L"..") != 0)
            SBX_APPEND(arena, listing, entry);
        if (info->NextEntryOffset == 0)
            return;
        batch += info->NextEntryOffset;
    }
}

bool sbx_listing_read(struct sbx_arena *arena, HANDLE folder, struct sbx_listing *listing)
{
    enum {
        BATCH_SIZE = 16384
    };
    struct sbx_arena scratch = {0};
    BYTE *batch = sbx_alloc(&scratch, BATCH_SIZE, 1);
    FILE_INFO_BY_HANDLE_CLASS which = FileFullDirectoryRestartInfo;
    *listing = (struct sbx_listing){0};
    while (GetFileInformationByHandleEx(folder, which, batch, BATCH_SIZE)) {
        add_batch(arena, batch, listing);
        which = FileFullDirectoryInfo;
    }
    DWORD code = GetLastError();
    sbx_arena_free(&scratch);
    SetLastError(code);
    return code == ERROR_NO_MORE_FILES || code == ERROR_FILE_NOT_FOUND;
}

HANDLE sbx_open_child(struct sbx_arena *arena, HANDLE folder, const wchar_t *name, DWORD access)
{
    UNICODE_STRING text;
    RtlInitUnicodeString(&text, name);
    OBJECT_ATTRIBUTES object = {
        .Length = sizeof object, .RootDirectory = folder, .ObjectName = &text};
    IO_STATUS_BLOCK io;
    HANDLE child = NULL;
    NTSTATUS status =
        NtOpenFile(&child, access | FILE_READ_ATTRIBUTES | SYNCHRONIZE, &object, &io, SBX_SHARE_ALL,
                   FILE_OPEN_REPARSE_POINT | FILE_SYNCHRONOUS_IO_NONALERT);
    if (status >= 0)
        return sbx_keep_handle(arena, child);
    SetLastError(RtlNtStatusToDosError(status));
    return NULL;
}
