/* Everyone is a restricting SID, so a folder that Everyone may write is open to every command. */
#include "sandbox/windows/files/survey.h"

#include "base/file.h"
#include "base/path.h"
#include "sandbox/windows/files/places.h"
#include "windows_grants/grant_plan.h"
#include "windows_grants/ledger.h"

#include <shlobj.h>

enum {
    MOST_FOLDERS = 500
};

static void add_folder(struct sbx_arena *arena, struct sbx_strings *folders, const char *path)
{
    struct sbx_error ignored;
    if (folders->count < MOST_FOLDERS && sbx_path_is_absolute(path) && !sbx_is_remote(path) &&
        sbx_path_resolve(arena, path, &path, &ignored) && !sbx_path_is_root(path) &&
        sbx_file_kind(path) == SBX_FILE_FOLDER && !sbx_paths_contain(*folders, path))
        sbx_strings_add(arena, folders, path);
}

static void add_top_of_drive(struct sbx_arena *arena, struct sbx_strings *folders, const char *path)
{
    const char *drive = sbx_copy_part(arena, path, sbx_path_root_length(path));
    struct sbx_entries entries = {0};
    struct sbx_error ignored;
    if (!sbx_folder_list(arena, drive, &entries, &ignored))
        return;
    for (size_t i = 0; i < entries.count; i++)
        if (entries.items[i].kind == SBX_FILE_FOLDER)
            add_folder(arena, folders, sbx_path_join(arena, drive, entries.items[i].name));
}

/* PATH early: the host runs what is written there. */
static struct sbx_strings candidates(const struct sbx_survey *survey, bool widely)
{
    struct sbx_arena *arena = survey->arena;
    const struct sbx_grants_request *request = survey->request;
    struct sbx_strings folders = {0};
    add_folder(arena, &folders, request->policy->workspace);
    if (!widely)
        return folders;
    struct sbx_strings on_path =
        sbx_split(arena, request->search_path ? request->search_path : "", ';');
    for (size_t i = 0; i < on_path.count; i++)
        add_folder(arena, &folders, on_path.items[i]);
    const char *shared;
    struct sbx_error ignored;
    if (sbx_known_folder(arena, &FOLDERID_Public, &shared, &ignored))
        add_folder(arena, &folders, shared);
    add_top_of_drive(arena, &folders, request->policy->workspace);
    add_top_of_drive(arena, &folders, request->policy->state);
    return folders;
}

static void consider(struct sbx_survey *survey, struct sbx_arena *handles, const char *path)
{
    struct sbx_object object;
    struct sbx_descriptor descriptor;
    struct sbx_error err;
    if (!sbx_path_read_security(handles, path, &object, &descriptor, &err) ||
        (descriptor.has_dacl && !sbx_needs_fence(&descriptor, false)))
        return;
    struct sbx_grant fence = {SBX_GRANT_FENCE, path, object.id, survey->request->identity.group};
    if (sbx_ledger_find(survey->ledger, &fence))
        return;
    if (descriptor.has_dacl && sbx_object_reopen(handles, &object, WRITE_DAC, &object, &err))
        SBX_APPEND(survey->arena, &survey->now, fence);
    else
        sbx_survey_warn(survey, sbx_format(handles,
                                           "Everyone may write in %s, and so may the command: sbx "
                                           "cannot add an entry to its ACL",
                                           path));
}

void sbx_survey_fences(struct sbx_survey *survey, bool widely)
{
    struct sbx_strings folders = candidates(survey, widely);
    struct sbx_strings left_alone = sbx_system_places(survey->arena);
    sbx_strings_extend(survey->arena, &left_alone, sbx_plan_writable(survey->arena, &survey->now));
    for (size_t i = 0; i < folders.count; i++) {
        struct sbx_arena handles = {0};
        if (!sbx_within_any(left_alone, folders.items[i]))
            consider(survey, &handles, folders.items[i]);
        sbx_arena_free(&handles);
    }
}
