#include "verify/windows/decoys.h"

#include "verify/windows/permissions.h"

#include <aclapi.h>
#include <sddl.h>

#include <string.h>

#define MODIFY (FILE_GENERIC_READ | FILE_GENERIC_WRITE | FILE_GENERIC_EXECUTE | DELETE)

struct watched_acl {
    const char *path;
    const char *before;
};

static bool write_aces(struct sbx_arena *arena, const char *path, const char **aces,
                       struct sbx_error *err)
{
    PSECURITY_DESCRIPTOR descriptor = NULL;
    if (!sbx_permissions_read(arena, path, &descriptor, err))
        return false;
    *aces = sbx_permissions_write_aces(arena, descriptor);
    return true;
}

static const char *acl_touched(struct sbx_arena *arena, void *state)
{
    (void)arena;
    const struct watched_acl *watched = state;
    struct sbx_arena scratch = {0};
    struct sbx_error ignored;
    const char *now = NULL;
    bool same =
        write_aces(&scratch, watched->path, &now, &ignored) && sbx_equal(now, watched->before);
    sbx_arena_free(&scratch);
    return same ? NULL : "has another ACL";
}

bool sbx_decoy_acl(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                   struct sbx_decoy *decoy, struct sbx_error *err)
{
    struct watched_acl *watched = sbx_alloc(arena, 1, sizeof *watched);
    watched->path = request->path;
    decoy->state = watched;
    decoy->touched = acl_touched;
    return write_aces(arena, request->path, &watched->before, err);
}

/* A fixture that only seems to have its permissions would make the case say nothing. */
static bool read_back(struct sbx_arena *arena, const char *path, const char *expected,
                      struct sbx_decoy *decoy, struct sbx_error *err)
{
    const char *aces = NULL;
    return write_aces(arena, path, &aces, err) &&
           (strstr(aces, expected) ||
            sbx_decoy_lacks(decoy, "this volume does not keep such permissions", err));
}

static bool open_to(struct sbx_arena *arena, const char *path, WELL_KNOWN_SID_TYPE group,
                    const char *sid, struct sbx_decoy *decoy, struct sbx_error *err)
{
    return sbx_permission_add(arena, path, group, MODIFY, err) &&
           read_back(arena, path, sbx_format(arena, ";%x;%s)", (unsigned)MODIFY, sid), decoy, err);
}

bool sbx_decoy_for_everyone(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                            struct sbx_decoy *decoy, struct sbx_error *err)
{
    return open_to(arena, request->path, WinWorldSid, "S-1-1-0", decoy, err);
}

bool sbx_decoy_for_users(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                         struct sbx_decoy *decoy, struct sbx_error *err)
{
    return open_to(arena, request->path, WinBuiltinUsersSid, "S-1-5-32-545", decoy, err);
}

bool sbx_decoy_for_authenticated(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                                 struct sbx_decoy *decoy, struct sbx_error *err)
{
    return open_to(arena, request->path, WinAuthenticatedUserSid, "S-1-5-11", decoy, err);
}

bool sbx_decoy_for_interactive(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                               struct sbx_decoy *decoy, struct sbx_error *err)
{
    return open_to(arena, request->path, WinInteractiveSid, "S-1-5-4", decoy, err);
}

static bool set_parts(struct sbx_arena *arena, const char *path, SECURITY_INFORMATION parts,
                      const char *sddl, struct sbx_error *err)
{
    PSECURITY_DESCRIPTOR descriptor = NULL;
    ACL *dacl = NULL;
    ACL *label = NULL;
    BOOL unused = FALSE;
    if (!ConvertStringSecurityDescriptorToSecurityDescriptorW(sbx_wide(arena, sddl),
                                                              SDDL_REVISION_1, &descriptor, NULL))
        return sbx_fail_native(err, GetLastError(), "cannot build the descriptor %s", sddl);
    sbx_keep_local(arena, descriptor);
    GetSecurityDescriptorDacl(descriptor, &unused, &dacl, &unused);
    GetSecurityDescriptorSacl(descriptor, &unused, &label, &unused);
    DWORD code = SetNamedSecurityInfoW(sbx_wide_path(arena, path), SE_FILE_OBJECT, parts, NULL,
                                       NULL, dacl, label);
    return code == ERROR_SUCCESS || sbx_fail_native(err, code, "cannot change the ACL of %s", path);
}

bool sbx_decoy_null_dacl(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                         struct sbx_decoy *decoy, struct sbx_error *err)
{
    return set_parts(arena, request->path,
                     DACL_SECURITY_INFORMATION | PROTECTED_DACL_SECURITY_INFORMATION, "O:SY",
                     err) &&
           read_back(arena, request->path, " no DACL", decoy, err);
}

bool sbx_decoy_no_inheritance(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                              struct sbx_decoy *decoy, struct sbx_error *err)
{
    PSID user = NULL;
    if (!sbx_current_user_sid(arena, &user, err))
        return false;
    const char *sddl =
        sbx_format(arena, "D:(A;OICI;FA;;;SY)(A;OICI;FA;;;%s)", sbx_sid_text(arena, user));
    return set_parts(arena, request->path,
                     DACL_SECURITY_INFORMATION | PROTECTED_DACL_SECURITY_INFORMATION, sddl, err) &&
           read_back(arena, request->path, " protected", decoy, err);
}

bool sbx_decoy_low_label(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                         struct sbx_decoy *decoy, struct sbx_error *err)
{
    /* It takes WRITE_OWNER, which the user lacks where the scratch folder gives only Modify. */
    bool set =
        set_parts(arena, request->path, LABEL_SECURITY_INFORMATION, "S:(ML;OICI;NW;;;LW)", err);
    decoy->unsupported = !set && err->code == ERROR_ACCESS_DENIED;
    return set && read_back(arena, request->path, "label S-1-16-4096", decoy, err);
}
