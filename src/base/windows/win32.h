/* The Windows headers in the order that they need, and the glue between them and sbx's UTF-8,
 * arenas and errors. Include this in place of <windows.h>, before other Windows headers. */
#ifndef SBX_BASE_WINDOWS_WIN32_H
#define SBX_BASE_WINDOWS_WIN32_H

#ifndef WIN32_LEAN_AND_MEAN
#define WIN32_LEAN_AND_MEAN
#endif
#ifndef _WIN32_WINNT
#define _WIN32_WINNT 0x0A00
#endif

#include <winsock2.h>

#include <windows.h>

#include "base/error.h"

#define SBX_SHARE_ALL (FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE)

/* Conversions never fail, and leave the last error alone. NULL gives NULL. What is not Unicode,
 * such as a lone surrogate in a name, becomes U+FFFD: walk a tree by handle (listing.h). */
wchar_t *sbx_wide(struct sbx_arena *arena, const char *text);
char *sbx_narrow(struct sbx_arena *arena, const wchar_t *text);
/* For text with no final NUL; the result has one. */
char *sbx_narrow_part(struct sbx_arena *arena, const wchar_t *text, size_t length);

/* Absolute by the rules of Windows, which drop trailing dots and know devices such as NUL. */
const char *sbx_full_path(struct sbx_arena *arena, const char *path);
/* The \\?\ form, which has no length limit. A relative path counts from the current folder. "."
 * and ".." are resolved. An absolute path keeps a trailing dot or space in a name, so that a name
 * from a folder listing opens that very entry. */
wchar_t *sbx_wide_path(struct sbx_arena *arena, const char *path);
/* Back again: \\?\C:\x gives C:\x, and \\?\UNC\server\share gives \\server\share. */
char *sbx_narrow_path(struct sbx_arena *arena, const wchar_t *path);

/* The arena closes the handle. NULL and INVALID_HANDLE_VALUE give NULL and leave the last error
 * alone: `if (!(file = sbx_keep_handle(arena, CreateFileW(...)))) ... GetLastError()`. */
HANDLE sbx_keep_handle(struct sbx_arena *arena, HANDLE handle);
/* The arena calls LocalFree. NULL is fine. */
void *sbx_keep_local(struct sbx_arena *arena, void *memory);

/* Opens a file or folder that exists, sharing everything; `flags` may add
 * FILE_FLAG_OPEN_REPARSE_POINT. The arena closes it. NULL on failure, with the last error set. */
HANDLE sbx_open_path(struct sbx_arena *arena, const char *path, DWORD access, DWORD flags);
/* Where the handle really leads: links followed, long names, the case on disk. */
bool sbx_handle_path(struct sbx_arena *arena, HANDLE handle, const char **path,
                     struct sbx_error *err);

/* "S-1-5-32-545". NULL for an invalid SID. */
char *sbx_sid_text(struct sbx_arena *arena, PSID sid);
bool sbx_sid_parse(struct sbx_arena *arena, const char *text, PSID *sid, struct sbx_error *err);
/* GetTokenInformation into the arena. NULL on failure. */
void *sbx_token_query(struct sbx_arena *arena, HANDLE token, TOKEN_INFORMATION_CLASS which,
                      struct sbx_error *err);
/* The user of this process's token. */
bool sbx_current_user_sid(struct sbx_arena *arena, PSID *sid, struct sbx_error *err);

/* These come from the system, never from the environment. "C:\Windows\System32". */
bool sbx_system_folder(struct sbx_arena *arena, const char **path, struct sbx_error *err);
/* `id` is &FOLDERID_ProgramData or its like, from <shlobj.h>. */
bool sbx_known_folder(struct sbx_arena *arena, const GUID *id, const char **path,
                      struct sbx_error *err);

/* An export of a system DLL that is already loaded, or NULL. Cast it to the function's type. */
typedef void (*sbx_function)(void);
sbx_function sbx_optional_function(const wchar_t *module, const char *name);

#endif
