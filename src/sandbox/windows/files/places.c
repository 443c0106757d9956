#include "sandbox/windows/files/places.h"

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "sandbox/windows/files/file_security.h"
#include "sandbox/windows/files/grants.h"
#include "windows_grants/grant_plan.h"

#include <shlobj.h>

static void add_resolved(struct sbx_arena *arena, struct sbx_strings *places, const char *path)
{
    struct sbx_error ignored;
    const char *resolved;
    if (path)
        sbx_strings_add(arena, places,
                        sbx_path_resolve(arena, path, &resolved, &ignored) ? resolved : path);
}

struct sbx_strings sbx_system_places(struct sbx_arena *arena)
{
    const GUID *ids[] = {&FOLDERID_Windows, &FOLDERID_ProgramFiles, &FOLDERID_ProgramFilesX86,
                         &FOLDERID_ProgramData};
    struct sbx_strings places = {0};
    for (size_t i = 0; i < SBX_COUNT(ids); i++) {
        struct sbx_error ignored;
        const char *path;
        if (sbx_known_folder(arena, ids[i], &path, &ignored))
            add_resolved(arena, &places, path);
    }
    return places;
}

struct sbx_strings sbx_app_data_places(struct sbx_arena *arena, const struct sbx_policy *policy)
{
    static const char *const names[] = {"AppData", "AppData/Local", "AppData/LocalLow",
                                        "AppData/Roaming"};
    struct sbx_strings places = {0};
    for (size_t i = 0; i < policy->homes.count; i++)
        for (size_t j = 0; j < SBX_COUNT(names); j++)
            add_resolved(arena, &places, sbx_path_join(arena, policy->homes.items[i], names[j]));
    add_resolved(arena, &places, sbx_user_folder(arena, SBX_FOLDER_CONFIG));
    add_resolved(arena, &places, sbx_user_folder(arena, SBX_FOLDER_CACHE));
    return places;
}

bool sbx_is_remote(const char *path)
{
    return sbx_starts_with(path, "\\\\");
}

static bool holds_any(const char *folder, struct sbx_strings paths)
{
    for (size_t i = 0; i < paths.count; i++)
        if (sbx_path_is_within(paths.items[i], folder))
            return true;
    return false;
}

static bool refuse(const char *path, const char *reason, const char *check, const char *fix,
                   struct sbx_error *err)
{
    sbx_fail(err, "%s cannot be writable in the sandbox: %s", path, reason);
    return sbx_advise(err, check, "%s", fix);
}

static bool check_volume(struct sbx_arena *arena, const char *path, struct sbx_error *err)
{
    const char *fix = "Move it to a local NTFS or ReFS volume.";
    if (sbx_is_remote(path))
        return refuse(path, "it is a network or WSL path, whose server never sees the token",
                      "workspace.acls", fix, err);
    struct sbx_object_request request = {sbx_nearest_existing(arena, path)};
    struct sbx_object object;
    DWORD flags;
    wchar_t system[MAX_PATH + 1];
    struct sbx_arena handles = {0};
    bool ok = sbx_object_open(&handles, &request, &object, err) &&
              (GetVolumeInformationByHandleW(object.handle, NULL, 0, NULL, NULL, &flags, system,
                                             SBX_COUNT(system)) ||
               sbx_fail_native(err, GetLastError(), "cannot examine the volume of %s", path));
    sbx_arena_free(&handles);
    if (!ok)
        return false;
    return (flags & FILE_PERSISTENT_ACLS) ||
           refuse(path,
                  sbx_format(arena, "its volume (%s) stores no ACLs", sbx_narrow(arena, system)),
                  "workspace.acls", fix, err);
}

static bool check_writable(struct sbx_arena *arena, const struct sbx_policy *policy,
                           struct sbx_error *err)
{
    const char *fix = "Work in a project's folder (-C DIR), or use --read-only.";
    struct sbx_strings system = sbx_system_places(arena);
    struct sbx_strings app_data = sbx_app_data_places(arena, policy);
    struct sbx_strings paths = sbx_rule_paths(arena, policy->roots);
    if (policy->shared_temp)
        sbx_strings_add(arena, &paths, policy->shared_temp);
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        if (sbx_within_any(system, path) || holds_any(path, system))
            return refuse(path, "it is, holds or lies in a system folder", "workspace.roots", fix,
                          err);
        if (holds_any(path, app_data))
            return refuse(path, "it is or holds AppData, where programs keep what they trust",
                          "workspace.roots", fix, err);
        if (!check_volume(arena, path, err))
            return false;
    }
    return true;
}

bool sbx_grants_check(struct sbx_arena *arena, const struct sbx_policy *policy,
                      struct sbx_error *err)
{
    for (size_t i = 0; policy->mode == SBX_MODE_UNELEVATED && i < policy->deny_read.count; i++) {
        const struct sbx_rule *rule = &policy->deny_read.items[i];
        if (rule->is_default)
            continue;
        sbx_fail(err, "the unelevated mode cannot make %s unreadable (%s)", rule->path,
                 rule->origin);
        return sbx_advise(err, "config.valid", "Run `sbx setup` once, and use --mode elevated.");
    }
    return check_writable(arena, policy, err);
}
