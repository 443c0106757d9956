#include "verify/windows/permissions.h"

#include <aclapi.h>

#define WRITE_RIGHTS                                                                               \
    (FILE_WRITE_DATA | FILE_APPEND_DATA | FILE_WRITE_EA | FILE_WRITE_ATTRIBUTES |                  \
     FILE_DELETE_CHILD | DELETE | WRITE_DAC | WRITE_OWNER | GENERIC_WRITE | GENERIC_ALL)

bool sbx_permissions_read(struct sbx_arena *arena, const char *path,
                          PSECURITY_DESCRIPTOR *descriptor, struct sbx_error *err)
{
    const SECURITY_INFORMATION parts = OWNER_SECURITY_INFORMATION | GROUP_SECURITY_INFORMATION |
                                       DACL_SECURITY_INFORMATION | LABEL_SECURITY_INFORMATION;
    struct sbx_arena scratch = {0};
    HANDLE handle = sbx_open_path(&scratch, path, READ_CONTROL, FILE_FLAG_OPEN_REPARSE_POINT);
    DWORD code =
        handle ? GetSecurityInfo(handle, SE_FILE_OBJECT, parts, NULL, NULL, NULL, NULL, descriptor)
               : GetLastError();
    sbx_arena_free(&scratch);
    if (!handle || code != ERROR_SUCCESS)
        return sbx_fail_native(err, code, "cannot read the permissions of %s", path);
    sbx_keep_local(arena, *descriptor);
    return true;
}

/* NULL also for a NULL DACL. */
static ACL *dacl_of(PSECURITY_DESCRIPTOR descriptor)
{
    ACL *acl = NULL;
    BOOL present = FALSE;
    BOOL defaulted = FALSE;
    return GetSecurityDescriptorDacl(descriptor, &present, &acl, &defaulted) && present ? acl
                                                                                        : NULL;
}

bool sbx_permission_add(struct sbx_arena *arena, const char *path, WELL_KNOWN_SID_TYPE trustee,
                        DWORD rights, struct sbx_error *err)
{
    PSECURITY_DESCRIPTOR descriptor = NULL;
    DWORD size = SECURITY_MAX_SID_SIZE;
    PSID sid = sbx_alloc(arena, size, 1);
    if (!CreateWellKnownSid(trustee, NULL, sid, &size))
        return sbx_fail_native(err, GetLastError(), "CreateWellKnownSid failed");
    if (!sbx_permissions_read(arena, path, &descriptor, err))
        return false;
    EXPLICIT_ACCESS_W entry = {rights, GRANT_ACCESS, SUB_CONTAINERS_AND_OBJECTS_INHERIT};
    BuildTrusteeWithSidW(&entry.Trustee, sid);
    ACL *acl = NULL;
    DWORD code = SetEntriesInAclW(1, &entry, dacl_of(descriptor), &acl);
    if (code == ERROR_SUCCESS)
        code = SetNamedSecurityInfoW(sbx_wide_path(arena, path), SE_FILE_OBJECT,
                                     DACL_SECURITY_INFORMATION, NULL, NULL,
                                     sbx_keep_local(arena, acl), NULL);
    return code == ERROR_SUCCESS || sbx_fail_native(err, code, "cannot change the ACL of %s", path);
}

/* Allow, deny and label ACEs share this layout. NULL past the last ACE. */
static ACCESS_ALLOWED_ACE *ace_at(ACL *acl, DWORD index)
{
    void *ace = NULL;
    return acl && index < acl->AceCount && GetAce(acl, index, &ace) ? ace : NULL;
}

static DWORD write_rights_in(ACL *acl, BYTE type, const char *trustee, struct sbx_arena *arena)
{
    DWORD rights = 0;
    ACCESS_ALLOWED_ACE *ace = NULL;
    for (DWORD i = 0; (ace = ace_at(acl, i)) != NULL; i++)
        if (ace->Header.AceType == type && sbx_equal(sbx_sid_text(arena, &ace->SidStart), trustee))
            rights |= ace->Mask & WRITE_RIGHTS;
    return rights;
}

static const char *text_or_none(struct sbx_arena *arena, PSID sid)
{
    const char *text = sbx_sid_text(arena, sid);
    return text ? text : "none";
}

static const char *ownership(struct sbx_arena *arena, PSECURITY_DESCRIPTOR descriptor)
{
    PSID owner = NULL;
    PSID group = NULL;
    ACL *labels = NULL;
    BOOL unused = FALSE;
    SECURITY_DESCRIPTOR_CONTROL control = 0;
    DWORD revision = 0;
    GetSecurityDescriptorOwner(descriptor, &owner, &unused);
    GetSecurityDescriptorGroup(descriptor, &group, &unused);
    GetSecurityDescriptorSacl(descriptor, &unused, &labels, &unused);
    GetSecurityDescriptorControl(descriptor, &control, &revision);
    ACCESS_ALLOWED_ACE *label = ace_at(labels, 0);
    return sbx_format(
        arena, "owner %s group %s label %s%s%s", text_or_none(arena, owner),
        text_or_none(arena, group), text_or_none(arena, label ? &label->SidStart : NULL),
        control & SE_DACL_PROTECTED ? " protected" : "", dacl_of(descriptor) ? "" : " no DACL");
}

const char *sbx_permissions_summary(struct sbx_arena *arena, PSECURITY_DESCRIPTOR descriptor,
                                    PSID user)
{
    /* Everyone, INTERACTIVE, Authenticated Users and Users. */
    const char *trustees[] = {sbx_sid_text(arena, user), "S-1-1-0", "S-1-5-4", "S-1-5-11",
                              "S-1-5-32-545"};
    const char *summary = ownership(arena, descriptor);
    ACL *acl = dacl_of(descriptor);
    for (size_t i = 0; i < SBX_COUNT(trustees); i++) {
        DWORD allowed = write_rights_in(acl, ACCESS_ALLOWED_ACE_TYPE, trustees[i], arena);
        /* A write-restricted token can be denied FILE_DELETE_CHILD only through such a group. */
        DWORD denied = write_rights_in(acl, ACCESS_DENIED_ACE_TYPE, trustees[i], arena) &
                       ~(DWORD)FILE_DELETE_CHILD;
        summary = sbx_format(arena, "%s +%lx-%lx", summary, allowed, denied);
    }
    return summary;
}

const char *sbx_permissions_write_aces(struct sbx_arena *arena, PSECURITY_DESCRIPTOR descriptor)
{
    const char *text = ownership(arena, descriptor);
    ACCESS_ALLOWED_ACE *ace = NULL;
    for (DWORD i = 0; (ace = ace_at(dacl_of(descriptor), i)) != NULL; i++)
        if (ace->Mask & WRITE_RIGHTS)
            text = sbx_format(arena, "%s (%u;%x;%lx;%s)", text, ace->Header.AceType,
                              ace->Header.AceFlags, ace->Mask, text_or_none(arena, &ace->SidStart));
    return text;
}
