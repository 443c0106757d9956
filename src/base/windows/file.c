#include "base/file.h"

#include "base/path.h"
#include "base/system.h"
#include "base/windows/listing.h"

#include <sddl.h>

enum {
    CHUNK_SIZE = 65536,
    RENAME_TRIES = 100,
    RENAME_PAUSE_MS = 20,
};

enum sbx_file_kind sbx_file_kind(const char *path)
{
    struct sbx_arena arena = {0};
    enum sbx_file_kind kind = SBX_FILE_HIDDEN;
    DWORD attributes = GetFileAttributesW(sbx_wide_path(&arena, path));
    if (attributes == INVALID_FILE_ATTRIBUTES) {
        if (sbx_code_means_absent(GetLastError()))
            kind = SBX_FILE_ABSENT;
    } else if (attributes & FILE_ATTRIBUTE_REPARSE_POINT) {
        FILE_ATTRIBUTE_TAG_INFO info = {0};
        HANDLE handle = sbx_open_path(&arena, path, 0, FILE_FLAG_OPEN_REPARSE_POINT);
        if (handle &&
            GetFileInformationByHandleEx(handle, FileAttributeTagInfo, &info, sizeof info))
            kind = sbx_kind_from_attributes(attributes, info.ReparseTag);
    } else {
        kind = sbx_kind_from_attributes(attributes, 0);
    }
    sbx_arena_free(&arena);
    return kind;
}

static bool read_all(struct sbx_arena *arena, struct sbx_arena *scratch, const char *path,
                     size_t limit, struct sbx_buffer *content, struct sbx_error *err)
{
    HANDLE file = sbx_open_path(scratch, path, GENERIC_READ, 0);
    if (!file)
        return sbx_fail_native(err, GetLastError(), "cannot read %s", path);
    if (sbx_handle_kind(file) == SBX_FILE_FOLDER)
        return sbx_fail(err, "cannot read %s: it is a folder", path);
    char *chunk = sbx_alloc(scratch, CHUNK_SIZE, 1);
    *content = (struct sbx_buffer){0};
    /* A pipe ends by breaking. No bytes from it means only that its writer wrote none. */
    bool is_pipe = GetFileType(file) == FILE_TYPE_PIPE;
    for (bool more = true; more;) {
        DWORD size = 0;
        BOOL ok = ReadFile(file, chunk, CHUNK_SIZE, &size, NULL);
        if (!ok && GetLastError() != ERROR_BROKEN_PIPE)
            return sbx_fail_native(err, GetLastError(), "cannot read %s", path);
        more = ok && (size > 0 || is_pipe);
        if (size > limit - content->size)
            return sbx_fail(err, "%s is larger than the limit of %zu bytes", path, limit);
        sbx_buffer_add(arena, content, chunk, size);
    }
    return true;
}

bool sbx_file_read(struct sbx_arena *arena, const char *path, size_t limit,
                   struct sbx_buffer *content, struct sbx_error *err)
{
    struct sbx_arena scratch = {0};
    bool ok = read_all(arena, &scratch, path, limit, content, err);
    sbx_arena_free(&scratch);
    return ok;
}

/* Returns a Win32 code. A new file is flushed, since it is about to replace another. */
static DWORD write_all(const wchar_t *path, DWORD disposition, const char *bytes, size_t size)
{
    HANDLE file = CreateFileW(path, GENERIC_WRITE, SBX_SHARE_ALL, NULL, disposition,
                              FILE_ATTRIBUTE_NORMAL, NULL);
    if (file == INVALID_HANDLE_VALUE)
        return GetLastError();
    BOOL ok = TRUE;
    for (DWORD written = 0; ok && size > 0; bytes += written, size -= written)
        ok = WriteFile(file, bytes, size < CHUNK_SIZE ? (DWORD)size : CHUNK_SIZE, &written, NULL);
    if (ok && GetFileType(file) == FILE_TYPE_DISK)
        ok = SetEndOfFile(file) && (disposition != CREATE_NEW || FlushFileBuffers(file));
    DWORD code = ok ? ERROR_SUCCESS : GetLastError();
    CloseHandle(file);
    return code;
}

bool sbx_file_write(const char *path, const void *bytes, size_t size, struct sbx_error *err)
{
    struct sbx_arena arena = {0};
    /* CREATE_ALWAYS would refuse a hidden file. */
    DWORD code = write_all(sbx_wide_path(&arena, path), OPEN_ALWAYS, bytes, size);
    sbx_arena_free(&arena);
    return code == ERROR_SUCCESS || sbx_fail_native(err, code, "cannot write %s", path);
}

/* Windows will not replace a file while a reader or a virus scanner has it open. */
static DWORD rename_over(const wchar_t *from, const wchar_t *to)
{
    for (int tries = 1;; tries++) {
        if (MoveFileExW(from, to, MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH))
            return ERROR_SUCCESS;
        DWORD code = GetLastError();
        if (tries == RENAME_TRIES ||
            (code != ERROR_ACCESS_DENIED && code != ERROR_SHARING_VIOLATION))
            return code;
        Sleep(RENAME_PAUSE_MS);
    }
}

bool sbx_file_replace(const char *path, const void *bytes, size_t size, struct sbx_error *err)
{
    uint8_t unique[8];
    if (!sbx_random(unique, sizeof unique, err))
        return false;
    struct sbx_arena arena = {0};
    const wchar_t *draft = sbx_wide_path(
        &arena, sbx_format(&arena, "%s.%s.tmp", path, sbx_hex(&arena, unique, sizeof unique)));
    DWORD code = write_all(draft, CREATE_NEW, bytes, size);
    if (code == ERROR_SUCCESS)
        code = rename_over(draft, sbx_wide_path(&arena, path));
    if (code != ERROR_SUCCESS)
        DeleteFileW(draft);
    sbx_arena_free(&arena);
    return code == ERROR_SUCCESS || sbx_fail_native(err, code, "cannot write %s", path);
}

static bool private_descriptor(struct sbx_arena *arena, PSECURITY_DESCRIPTOR *descriptor,
                               struct sbx_error *err)
{
    PSID user = NULL;
    if (!sbx_current_user_sid(arena, &user, err))
        return false;
    const char *text = sbx_format(arena, "D:P(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)(A;OICI;FA;;;%s)",
                                  sbx_sid_text(arena, user));
    if (!ConvertStringSecurityDescriptorToSecurityDescriptorW(sbx_wide(arena, text),
                                                              SDDL_REVISION_1, descriptor, NULL))
        return sbx_fail_native(err, GetLastError(), "cannot build the descriptor %s", text);
    sbx_keep_local(arena, *descriptor);
    return true;
}

static bool is_folder(struct sbx_arena *arena, const char *path)
{
    DWORD attributes = GetFileAttributesW(sbx_wide_path(arena, path));
    return attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_DIRECTORY);
}

static bool make_missing(struct sbx_arena *arena, const char *path, struct sbx_error *err)
{
    struct sbx_strings missing = {0};
    for (; !is_folder(arena, path); path = sbx_path_parent(arena, path)) {
        sbx_strings_add(arena, &missing, path);
        if (!sbx_path_is_absolute(path) || sbx_path_is_root(path))
            break;
    }
    SECURITY_ATTRIBUTES security = {.nLength = sizeof security};
    if (missing.count && !private_descriptor(arena, &security.lpSecurityDescriptor, err))
        return false;
    for (size_t i = missing.count; i-- > 0;) {
        /* The outermost one shuts others out; the rest inherit from it. */
        if (CreateDirectoryW(sbx_wide_path(arena, missing.items[i]),
                             i + 1 == missing.count ? &security : NULL))
            continue;
        DWORD code = GetLastError();
        if (!is_folder(arena, missing.items[i]))
            return sbx_fail_native(err, code, "cannot make the folder %s", missing.items[i]);
    }
    return true;
}

bool sbx_folder_make(const char *path, struct sbx_error *err)
{
    struct sbx_arena arena = {0};
    bool ok = make_missing(&arena, sbx_narrow_path(&arena, sbx_wide_path(&arena, path)), err);
    sbx_arena_free(&arena);
    return ok;
}

bool sbx_user_may_write(struct sbx_arena *arena, const char *path)
{
    /* Attributes, since opening a file for its data would fail while a program has it open. */
    DWORD attributes = GetFileAttributesW(sbx_wide_path(arena, path));
    bool is_folder =
        attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_DIRECTORY);
    struct sbx_arena scratch = {0};
    bool opened =
        sbx_open_path(&scratch, path, is_folder ? FILE_ADD_FILE : FILE_WRITE_ATTRIBUTES, 0) ||
        GetLastError() == ERROR_SHARING_VIOLATION;
    sbx_arena_free(&scratch);
    return opened;
}
