#include "sandbox/windows/files/placeholders.h"

#include "access/inherit.h"
#include "base/file.h"
#include "base/path.h"
#include "policy/placeholder.h"

static bool open_parent(struct sbx_arena *arena, const char *path, struct sbx_object *parent,
                        struct sbx_error *err)
{
    struct sbx_object_request request = {sbx_path_parent(arena, path), .access = READ_CONTROL};
    return sbx_object_open_resolved(arena, &request, parent, err);
}

/* Whether or not the system merges in what the parent passes on, this is the result. */
static bool first_descriptor(struct sbx_arena *arena, const struct sbx_applier *applier,
                             const struct sbx_grant *grant, const struct sbx_object *parent,
                             struct sbx_descriptor *descriptor, struct sbx_error *err)
{
    struct sbx_descriptor above;
    if (!sbx_object_read(arena, parent, &above, err))
        return false;
    *descriptor = (struct sbx_descriptor){.has_dacl = true,
                                          .dacl = sbx_grant_entries(arena, grant, &applier->user)};
    struct sbx_acl inherited =
        sbx_acl_inherit(arena, &above.dacl, true, &applier->user, &applier->user);
    for (size_t i = 0; i < inherited.count; i++)
        SBX_APPEND(arena, &descriptor->dacl, inherited.items[i]);
    return true;
}

static bool is_refusal(DWORD code)
{
    return code == ERROR_ACCESS_DENIED || code == ERROR_DISK_FULL || code == ERROR_WRITE_PROTECT ||
           code == ERROR_INVALID_NAME;
}

enum sbx_placement sbx_placeholder_take(struct sbx_arena *arena, const struct sbx_applier *applier,
                                        const char *path, const struct sbx_sid *group,
                                        struct sbx_error *err)
{
    struct sbx_object parent;
    struct sbx_object folder;
    struct sbx_descriptor descriptor;
    struct sbx_object_request request = {path, &parent, READ_CONTROL | FILE_LIST_DIRECTORY,
                                         .hold = true};
    if (sbx_file_kind(path) == SBX_FILE_ABSENT)
        request.new_folder = &descriptor;
    if (!open_parent(arena, path, &parent, err)) {
        sbx_advise_ownership(sbx_path_parent(arena, path), err);
        return SBX_PLACE_FAILED;
    }
    const struct sbx_grant grant = {SBX_GRANT_PLACEHOLDER, path, parent.id, *group};
    if (request.new_folder && !first_descriptor(arena, applier, &grant, &parent, &descriptor, err))
        return SBX_PLACE_FAILED;
    if (!sbx_object_open(arena, &request, &folder, err))
        return request.new_folder && is_refusal(err->code) ? SBX_PLACE_REFUSED : SBX_PLACE_FAILED;
    if (request.new_folder &&
        !sbx_file_write(sbx_path_join(arena, path, SBX_PLACEHOLDER_MARKER), SBX_PLACEHOLDER_TEXT,
                        sizeof SBX_PLACEHOLDER_TEXT - 1, err))
        return SBX_PLACE_FAILED;
    /* One that a run of the other mode made, or that was copied here, lacks entries. */
    bool ok = sbx_object_read(arena, &folder, &descriptor, err) &&
              (sbx_grant_is_on(&grant, &applier->user, &folder, &descriptor) ||
               sbx_grant_apply(applier, &grant, err));
    return ok ? SBX_PLACED : SBX_PLACE_FAILED;
}

static bool has_entry_of(const struct sbx_descriptor *descriptor, const struct sbx_sid *sid)
{
    for (size_t i = 0; i < descriptor->dacl.count; i++)
        if (sbx_sid_equal(&descriptor->dacl.items[i].sid, sid))
            return true;
    return false;
}

static bool remove_in(struct sbx_arena *arena, const struct sbx_applier *applier,
                      struct sbx_grant grant, struct sbx_error *err)
{
    struct sbx_object parent;
    struct sbx_object folder;
    struct sbx_descriptor descriptor;
    /* Asking for DELETE fails while anything holds the folder, before the marker is lost. */
    struct sbx_object_request request = {grant.path, &parent, READ_CONTROL | DELETE};
    if (!open_parent(arena, grant.path, &parent, err) ||
        !sbx_object_open(arena, &request, &folder, err) ||
        !sbx_object_read(arena, &folder, &descriptor, err))
        return false;
    grant.id = parent.id;
    struct sbx_sid sid = sbx_grant_sid(&grant, &applier->user);
    if (sbx_placeholder_look(grant.path) != SBX_NO_PLACEHOLDER) {
        if (!sbx_tree_remove(sbx_path_join(arena, grant.path, SBX_PLACEHOLDER_MARKER), err))
            return false;
    } else if (!has_entry_of(&descriptor, &sid)) {
        return true;
    }
    if (RemoveDirectoryW(sbx_wide_path(arena, grant.path)))
        return true;
    if (GetLastError() != ERROR_DIR_NOT_EMPTY)
        return sbx_fail_native(err, GetLastError(), "cannot remove the placeholder %s", grant.path);
    return sbx_grant_revoke(applier, &grant, (struct sbx_strings){0}, err);
}

bool sbx_placeholder_tidy(const struct sbx_applier *applier, const char *path,
                          const struct sbx_sid *group, struct sbx_error *err)
{
    if (!sbx_path_is_absolute(path) || sbx_file_kind(path) != SBX_FILE_FOLDER)
        return true;
    struct sbx_arena arena = {0};
    struct sbx_grant grant = {SBX_GRANT_PLACEHOLDER, path, .group = *group};
    bool ok = remove_in(&arena, applier, grant, err);
    sbx_arena_free(&arena);
    return ok;
}
