/* Folders by handle. A walk that opens each child relative to its parent's handle cannot be led
 * elsewhere by a rename or a junction, and reaches names that are not Unicode. */
#ifndef SBX_BASE_WINDOWS_LISTING_H
#define SBX_BASE_WINDOWS_LISTING_H

#include "base/file.h"
#include "base/windows/win32.h"

struct sbx_listed {
    const wchar_t *name;
    DWORD attributes;
    enum sbx_file_kind kind;
};

struct sbx_listing {
    struct sbx_listed *items;
    size_t count;
};

/* Only reparse points that name another place are links; a cloud file is a file. */
enum sbx_file_kind sbx_kind_from_attributes(DWORD attributes, DWORD reparse_tag);
/* SBX_FILE_HIDDEN if the handle does not tell. */
enum sbx_file_kind sbx_handle_kind(HANDLE handle);

/* Without "." and "..". Needs FILE_LIST_DIRECTORY. False sets the last error. */
bool sbx_listing_read(struct sbx_arena *arena, HANDLE folder, struct sbx_listing *listing);
/* Opens a link itself. The arena closes the handle. NULL sets the last error. */
HANDLE sbx_open_child(struct sbx_arena *arena, HANDLE folder, const wchar_t *name, DWORD access);

bool sbx_code_means_absent(DWORD code);

#endif
