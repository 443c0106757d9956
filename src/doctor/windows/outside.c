/* Facts about what lies outside the roots. Only ACLs and names are read, never a file's bytes. */
#include "doctor/windows/topics.h"

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "doctor/access_reason.h"
#include "policy/ruling.h"
#include "sandbox/windows/files/file_security.h"

#include <shlobj.h>

enum {
    SCAN_FOLDER_LIMIT = 3000,
    SCAN_TIME_LIMIT_MS = 3000,
    CHILD_LIMIT = 200, /* of one folder, so that a big one does not use up the scan */
    LIST_LIMIT = 50,
};

static void add_children(struct sbx_arena *arena, const char *folder, enum sbx_file_kind kind,
                         struct sbx_strings *paths)
{
    struct sbx_entries entries = {0};
    struct sbx_error ignored;
    if (!sbx_folder_list(arena, folder, &entries, &ignored))
        return;
    for (size_t i = 0, added = 0; i < entries.count && added < CHILD_LIMIT; i++) {
        if (entries.items[i].kind != kind)
            continue;
        sbx_strings_add(arena, paths, sbx_path_join(arena, folder, entries.items[i].name));
        added++;
    }
}

/* A file is opened by name whatever its folder allows, so those in a denied folder count too. */
static json_t *find_exposure(struct sbx_arena *arena, const struct sbx_view *view,
                             const char *denied)
{
    struct sbx_strings paths = {0};
    if (sbx_file_kind(denied) != SBX_FILE_ABSENT)
        sbx_strings_add(arena, &paths, denied);
    add_children(arena, denied, SBX_FILE_REGULAR, &paths);
    for (size_t i = 0; i < paths.count; i++) {
        struct sbx_access access;
        struct sbx_error ignored;
        if (sbx_view_check(arena, view, paths.items[i], SBX_FILE_READ_DATA, &access, &ignored) &&
            access.verdict != SBX_ACCESS_DENIED)
            return json_pack("{so ss}", "path", sbx_json_text(paths.items[i]), "because",
                             sbx_access_reason(arena, &access));
    }
    return NULL;
}

json_t *sbx_gather_reads(struct sbx_examination *exam, struct sbx_error *err)
{
    (void)err;
    const struct sbx_view *view = sbx_exam_view(exam, "reads");
    if (!view)
        return NULL;
    json_t *exposed = json_array();
    for (size_t i = 0; i < exam->policy->deny_read.count; i++) {
        struct sbx_arena scratch = {0};
        json_t *exposure = find_exposure(&scratch, view, exam->policy->deny_read.items[i].path);
        if (exposure)
            json_array_append_new(exposed, exposure);
        sbx_arena_free(&scratch);
    }
    return json_pack("{so}", "exposed", exposed);
}

static struct sbx_strings local_drives(struct sbx_arena *arena)
{
    struct sbx_strings drives = {0};
    DWORD present = GetLogicalDrives();
    for (unsigned letter = 'A'; letter <= 'Z'; letter++) {
        const char *root = sbx_format(arena, "%c:\\", (char)letter);
        UINT type = present & 1U << (letter - 'A') ? GetDriveTypeW(sbx_wide(arena, root)) : 0;
        if (type == DRIVE_FIXED || type == DRIVE_REMOVABLE)
            sbx_strings_add(arena, &drives, root);
    }
    return drives;
}

/* A folder-only entry that lets the accounts list a folder is sbx's normal work. */
static bool reaches_too_far(const struct sbx_view *who, const struct sbx_ace *ace, bool is_folder)
{
    bool is_ours = sbx_sid_is_synthetic(&ace->sid, &who->identity.user) ||
                   sbx_sids_contain(who->accounts, &ace->sid) ||
                   (who->accounts.count > 0 && sbx_sid_equal(&ace->sid, &who->identity.group));
    bool is_inheritable = ace->flags & (SBX_ACE_OBJECT_INHERIT | SBX_ACE_CONTAINER_INHERIT);
    return is_ours && ace->type == SBX_ACE_ALLOW &&
           (!is_folder || is_inheritable || (ace->mask & SBX_DENY_WRITE));
}

static void note_overreach(struct sbx_arena *arena, const struct sbx_view *who, const char *kind,
                           const char *path, json_t *list)
{
    struct sbx_object object;
    struct sbx_descriptor descriptor;
    struct sbx_error ignored;
    if (!sbx_path_resolve(arena, path, &path, &ignored) ||
        sbx_rules_find(who->policy->allow_read, path) ||
        !sbx_path_read_security(arena, path, &object, &descriptor, &ignored))
        return;
    for (size_t i = 0; i < descriptor.dacl.count; i++) {
        const struct sbx_ace *ace = &descriptor.dacl.items[i];
        if (reaches_too_far(who, ace, object.is_folder)) {
            json_array_append_new(list,
                                  json_pack("{ss so ss}", "kind", kind, "path", sbx_json_text(path),
                                            "entry", sbx_ace_text(arena, ace)));
            return;
        }
    }
}

json_t *sbx_gather_overreach(struct sbx_examination *exam, struct sbx_error *err)
{
    static const char *const hives[] = {"NTUSER.DAT",
                                        "AppData/Local/Microsoft/Windows/UsrClass.dat"};
    struct sbx_arena *arena = exam->arena;
    struct sbx_view who;
    if (!sbx_view_identify(arena, exam->policy, &who, err))
        return NULL;
    json_t *list = json_array();
    struct sbx_strings drives = local_drives(arena);
    for (size_t i = 0; i < drives.count; i++)
        note_overreach(arena, &who, "drive", drives.items[i], list);
    for (size_t i = 0; i < exam->policy->homes.count; i++) {
        const char *home = exam->policy->homes.items[i];
        note_overreach(arena, &who, "profile", home, list);
        for (size_t n = 0; n < SBX_COUNT(hives); n++)
            note_overreach(arena, &who, "hive", sbx_path_join(arena, home, hives[n]), list);
        struct sbx_strings keys = {0};
        add_children(arena, sbx_path_join(arena, home, ".ssh"), SBX_FILE_REGULAR, &keys);
        add_children(arena, sbx_path_join(arena, home, ".ssh"), SBX_FILE_LINK, &keys);
        for (size_t n = 0; n < keys.count; n++)
            note_overreach(arena, &who, "ssh", keys.items[n], list);
    }
    return list;
}

/* Where a write would do most harm, and where open folders are most often found. */
static struct sbx_strings likely_folders(struct sbx_arena *arena, const struct sbx_policy *policy)
{
    const GUID *const known[] = {&FOLDERID_ProgramData, &FOLDERID_Public, &FOLDERID_Windows,
                                 &FOLDERID_ProgramFiles};
    struct sbx_strings folders = sbx_search_folders(arena, sbx_policy_environment(arena, policy));
    sbx_strings_add(arena, &folders, sbx_path_parent(arena, policy->workspace));
    sbx_strings_extend(arena, &folders, policy->homes);
    for (size_t i = 0; i < SBX_COUNT(known); i++) {
        const char *path = NULL;
        struct sbx_error ignored;
        if (sbx_known_folder(arena, known[i], &path, &ignored))
            sbx_strings_add(arena, &folders, path);
    }
    sbx_strings_extend(arena, &folders, local_drives(arena));
    return folders;
}

/* NULL unless the sandbox could add a file there against the policy. */
static json_t *try_folder(struct sbx_arena *arena, const struct sbx_view *view, const char *folder)
{
    struct sbx_volume volume;
    struct sbx_access access;
    struct sbx_error ignored;
    if (sbx_policy_ruling(view->policy, folder, SBX_ACTION_WRITE).allowed ||
        !sbx_volume_inspect(arena, folder, &volume, &ignored) || volume.remote)
        return NULL;
    if (!volume.stores_acls)
        return json_pack("{so sb}", "path", sbx_json_text(folder), "stores_acls", false);
    if (!sbx_view_check(arena, view, folder, SBX_FILE_WRITE_DATA, &access, &ignored) ||
        access.verdict == SBX_ACCESS_DENIED)
        return NULL;
    return json_pack("{so sb ss}", "path", sbx_json_text(folder), "stores_acls", true, "because",
                     sbx_access_reason(arena, &access));
}

static bool is_among_first(struct sbx_strings list, size_t count, const char *path)
{
    for (size_t i = 0; i < count; i++)
        if (sbx_path_equal(list.items[i], path))
            return true;
    return false;
}

json_t *sbx_gather_outside(struct sbx_examination *exam, struct sbx_error *err)
{
    (void)err;
    const struct sbx_view *view = sbx_exam_view(exam, "outside");
    if (!view)
        return NULL;
    DWORD error_mode = 0;
    SetThreadErrorMode(SEM_FAILCRITICALERRORS,
                       &error_mode); /* no dialog for an empty card reader */
    struct sbx_strings queue = likely_folders(exam->arena, exam->policy);
    json_t *writable = json_array();
    uint64_t deadline = sbx_monotonic_ms() + SCAN_TIME_LIMIT_MS;
    size_t seen = 0;
    for (; seen < queue.count && json_array_size(writable) < LIST_LIMIT &&
           sbx_monotonic_ms() < deadline && seen < SCAN_FOLDER_LIMIT;
         seen++) {
        const char *folder = queue.items[seen];
        if (is_among_first(queue, seen, folder))
            continue;
        struct sbx_arena scratch = {0};
        json_t *open = try_folder(&scratch, view, folder);
        sbx_arena_free(&scratch);
        if (open)
            json_array_append_new(writable, open);
        else if (queue.count < SCAN_FOLDER_LIMIT)
            add_children(exam->arena, folder, SBX_FILE_FOLDER, &queue);
    }
    SetThreadErrorMode(error_mode, NULL);
    return json_pack("{sI so}", "folders", (json_int_t)seen, "writable", writable);
}
