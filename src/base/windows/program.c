/* Finds programs as cmd.exe does, but never in a folder that PATH does not name. */
#include "base/child.h"
#include "base/environment.h"
#include "base/path.h"
#include "base/windows/win32.h"

#include <string.h>

/* Other entries of PATHEXT, such as .JS, need a file association, which CreateProcessW ignores. */
static struct sbx_strings runnable_extensions(struct sbx_arena *arena, struct sbx_strings env)
{
    static const char *const runnable[] = {".com", ".exe", ".bat", ".cmd"};
    const char *order = sbx_environment_get(env, "PATHEXT");
    struct sbx_strings listed =
        sbx_split(arena, order && *order ? order : ".com;.exe;.bat;.cmd", ';');
    struct sbx_strings extensions = {0};
    for (size_t i = 0; i < listed.count; i++)
        for (size_t j = 0; j < SBX_COUNT(runnable); j++)
            if (sbx_equal_ignoring_case(listed.items[i], runnable[j]))
                sbx_strings_add(arena, &extensions, runnable[j]);
    return extensions;
}

static const char *existing_file(struct sbx_arena *arena, const char *path)
{
    const wchar_t *wide = sbx_wide_path(arena, path);
    DWORD attributes = GetFileAttributesW(wide);
    if (attributes == INVALID_FILE_ATTRIBUTES || (attributes & FILE_ATTRIBUTE_DIRECTORY))
        return NULL;
    return sbx_narrow_path(arena, wide);
}

/* A name with no dot never matches itself: beside npm.cmd lies npm, a script for sh. */
static const char *with_extension(struct sbx_arena *arena, const char *path,
                                  struct sbx_strings extensions)
{
    const char *found = strchr(sbx_path_name(path), '.') ? existing_file(arena, path) : NULL;
    for (size_t i = 0; !found && i < extensions.count; i++)
        found = existing_file(arena, sbx_format(arena, "%s%s", path, extensions.items[i]));
    return found;
}

static const char *from_folder(struct sbx_arena *arena, const char *folder, const char *path)
{
    path = sbx_replace(arena, path, "/", "\\");
    if (!folder || sbx_path_is_absolute(path) || strchr(path, ':'))
        return path;
    if (path[0] == '\\')
        folder = sbx_copy_part(arena, folder, sbx_path_root_length(folder));
    return sbx_path_join(arena, folder, path);
}

/* Quotes in PATH protect a semicolon, and are no part of the folder's name. */
static struct sbx_strings path_folders(struct sbx_arena *arena, const char *path)
{
    char *plain = sbx_copy(arena, path);
    char *out = plain;
    for (bool quoted = false; *path; path++) {
        if (*path == '"')
            quoted = !quoted;
        else if (*path == ';' && !quoted)
            *out++ = '"';
        else
            *out++ = *path;
    }
    *out = '\0';
    return sbx_split(arena, plain, '"');
}

const char *sbx_program_find(struct sbx_arena *arena, const char *name, struct sbx_strings env,
                             const char *folder)
{
    struct sbx_strings extensions = runnable_extensions(arena, env);
    if (strpbrk(name, "\\/:"))
        return with_extension(arena, from_folder(arena, folder, name), extensions);
    const char *path = sbx_environment_get(env, "PATH");
    struct sbx_strings folders = path_folders(arena, path && *name ? path : "");
    const char *found = NULL;
    for (size_t i = 0; !found && i < folders.count; i++) {
        const char *place = from_folder(arena, folder, folders.items[i]);
        found = with_extension(arena, sbx_path_join(arena, place, name), extensions);
    }
    return found;
}
