#include "sandbox/windows/files/private_files.h"

#include "base/path.h"
#include "base/system.h"
#include "windows_grants/grant_plan.h"
#include "windows_grants/private_keys.h"

struct sbx_strings sbx_ssh_files(struct sbx_arena *arena)
{
    /* Git's own ssh prefers HOME. */
    const char *homes[] = {sbx_user_folder(arena, SBX_FOLDER_ACCOUNT_HOME),
                           sbx_user_folder(arena, SBX_FOLDER_HOME), sbx_env_get(arena, "HOME")};
    struct sbx_strings seen = {0};
    struct sbx_strings files = {0};
    for (size_t i = 0; i < SBX_COUNT(homes); i++) {
        if (!homes[i] || !sbx_path_is_absolute(homes[i]) || sbx_paths_contain(seen, homes[i]))
            continue;
        sbx_strings_add(arena, &seen, homes[i]);
        sbx_ssh_named_files(arena, homes[i], &files);
    }
    return files;
}

bool sbx_object_is_private_key(const struct sbx_object *object)
{
    /* git's objects are many, small and without an extension. */
    if (object->is_folder || object->is_link || object->size == 0 ||
        object->size > SBX_LARGEST_KEY || !sbx_name_may_be_key(sbx_path_name(object->path)) ||
        sbx_glob_matches("*\\.git\\*", object->path, true))
        return false;
    struct sbx_arena arena = {0};
    struct sbx_object file;
    struct sbx_error ignored;
    char *bytes = sbx_alloc(&arena, SBX_LARGEST_KEY, 1);
    DWORD size = 0;
    bool is_key = !sbx_object_reopen(&arena, object, FILE_READ_DATA, &file, &ignored) ||
                  !ReadFile(file.handle, bytes, SBX_LARGEST_KEY, &size, NULL) ||
                  sbx_bytes_are_private_key(bytes, size);
    sbx_arena_free(&arena);
    return is_key;
}
