#include "contracts/windows/dacls.h"

#include "access/acl.h"

#include <sddl.h>

SECURITY_ATTRIBUTES *trial_attributes(struct trial *trial, const char *sddl)
{
    SECURITY_ATTRIBUTES *attributes = sbx_alloc(&trial->arena, 1, sizeof *attributes);
    attributes->nLength = sizeof *attributes;
    trial_need_call(trial,
                    ConvertStringSecurityDescriptorToSecurityDescriptorW(
                        sbx_wide(&trial->arena, trial_expand(trial, sddl)), SDDL_REVISION_1,
                        &attributes->lpSecurityDescriptor, NULL),
                    "reading SDDL");
    sbx_keep_local(&trial->arena, attributes->lpSecurityDescriptor);
    return attributes;
}

ACL *trial_acl_of(PSECURITY_DESCRIPTOR descriptor)
{
    BOOL present = FALSE;
    BOOL defaulted = FALSE;
    ACL *acl = NULL;
    return GetSecurityDescriptorDacl(descriptor, &present, &acl, &defaulted) && present ? acl
                                                                                        : NULL;
}

const char *trial_acl_text(struct trial *trial, const ACL *acl)
{
    struct sbx_acl list = {0};
    struct sbx_strings entries = {0};
    if (!acl)
        return "no DACL";
    trial_need(trial, sbx_acl_read(&trial->arena, acl, acl->AclSize, &list, &trial->err));
    for (size_t i = 0; i < list.count; i++)
        sbx_strings_add(&trial->arena, &entries, sbx_ace_text(&trial->arena, &list.items[i]));
    return list.count ? sbx_join(&trial->arena, entries, "") : "an empty DACL";
}

const char *trial_dacl(struct trial *trial, HANDLE object)
{
    DWORD size = DESCRIPTOR_ROOM;
    void *bytes = sbx_alloc(&trial->arena, size, 1);
    trial_need_call(trial,
                    GetKernelObjectSecurity(object, DACL_SECURITY_INFORMATION, bytes, size, &size),
                    "GetKernelObjectSecurity");
    return trial_acl_text(trial, trial_acl_of(bytes));
}

const char *trial_user_object_dacl(struct trial *trial, HANDLE object)
{
    SECURITY_INFORMATION parts = DACL_SECURITY_INFORMATION;
    DWORD size = DESCRIPTOR_ROOM;
    void *bytes = sbx_alloc(&trial->arena, size, 1);
    trial_need_call(trial, GetUserObjectSecurity(object, &parts, bytes, size, &size),
                    "GetUserObjectSecurity");
    return trial_acl_text(trial, trial_acl_of(bytes));
}

void trial_set_dacl(struct trial *trial, HANDLE object, const char *sddl)
{
    PSECURITY_DESCRIPTOR wish = trial_attributes(trial, sddl)->lpSecurityDescriptor;
    trial_need_call(trial, SetKernelObjectSecurity(object, DACL_SECURITY_INFORMATION, wish),
                    "SetKernelObjectSecurity");
}
