#include "sandbox/windows/launch/object_dacl.h"

#include "windows_launch/dacl_match.h"

#include <sddl.h>

#define OWNER_RIGHTS "S-1-3-4"

SECURITY_ATTRIBUTES *sbx_attributes_make(struct sbx_arena *arena, const char *sddl,
                                         struct sbx_error *err)
{
    SECURITY_ATTRIBUTES *attributes = sbx_alloc(arena, 1, sizeof *attributes);
    attributes->nLength = sizeof *attributes;
    if (!ConvertStringSecurityDescriptorToSecurityDescriptorW(
            sbx_wide(arena, sddl), SDDL_REVISION_1, &attributes->lpSecurityDescriptor, NULL)) {
        sbx_fail_native(err, GetLastError(), "cannot make the security descriptor %s", sddl);
        return NULL;
    }
    sbx_keep_local(arena, attributes->lpSecurityDescriptor);
    /* Otherwise a desktop might inherit entries from its window station. */
    SetSecurityDescriptorControl(attributes->lpSecurityDescriptor, SE_DACL_PROTECTED,
                                 SE_DACL_PROTECTED);
    return attributes;
}

static bool parse(struct sbx_arena *arena, const char *sddl, struct sbx_descriptor *descriptor,
                  struct sbx_error *err)
{
    SECURITY_ATTRIBUTES *attributes = sbx_attributes_make(arena, sddl, err);
    return attributes &&
           sbx_descriptor_read(arena, attributes->lpSecurityDescriptor,
                               GetSecurityDescriptorLength(attributes->lpSecurityDescriptor),
                               descriptor, err);
}

static bool query(struct sbx_securable object, SECURITY_INFORMATION which, void *bytes, DWORD *size)
{
    if (object.is_user_object)
        return GetUserObjectSecurity(object.handle, &which, bytes, *size, size);
    return GetKernelObjectSecurity(object.handle, which, bytes, *size, size);
}

static bool read_parts(struct sbx_arena *arena, struct sbx_securable object,
                       SECURITY_INFORMATION which, struct sbx_descriptor *descriptor,
                       struct sbx_error *err)
{
    /* Room for the largest ACL, so that one which grows meanwhile needs no second try. */
    DWORD size = SECURITY_DESCRIPTOR_MIN_LENGTH + SECURITY_MAX_SID_SIZE + MAXWORD;
    void *bytes = sbx_alloc(arena, size, 1);
    if (!query(object, which, bytes, &size))
        return sbx_fail_native(err, GetLastError(), "cannot read the DACL of %s", object.name);
    return sbx_descriptor_read(arena, bytes, GetSecurityDescriptorLength(bytes), descriptor, err);
}

bool sbx_dacl_read(struct sbx_arena *arena, struct sbx_securable object,
                   struct sbx_descriptor *descriptor, struct sbx_error *err)
{
    return read_parts(arena, object, DACL_SECURITY_INFORMATION, descriptor, err);
}

const char *sbx_dacl_describe(struct sbx_arena *arena, struct sbx_securable object)
{
    struct sbx_descriptor found = {0};
    struct sbx_error err;
    if (!sbx_dacl_read(arena, object, &found, &err))
        return sbx_copy(arena, err.message);
    return sbx_format(arena, "%s has %s", object.name,
                      found.has_dacl ? sbx_dacl_text(arena, &found.dacl) : "no DACL");
}

/* A SID outside `trusted` that the descriptor gives more than a look at itself, or NULL. */
static const char *first_stranger(struct sbx_arena *arena, const struct sbx_descriptor *descriptor,
                                  struct sbx_strings trusted)
{
    const char *owner = sbx_sid_to_text(arena, &descriptor->owner);
    bool owner_may_rewrite = true;
    for (size_t i = 0; i < descriptor->dacl.count; i++) {
        const struct sbx_ace *ace = &descriptor->dacl.items[i];
        if (ace->type == SBX_ACE_DENY || (ace->flags & INHERIT_ONLY_ACE))
            continue;
        const char *sid = sbx_sid_to_text(arena, &ace->sid);
        if (sbx_equal(sid, OWNER_RIGHTS) && ace->mask == READ_CONTROL)
            owner_may_rewrite = false;
        else if (!sbx_strings_contain(trusted, sid) && !sbx_sid_is_of_windows(arena, &ace->sid))
            return sid;
    }
    bool owner_is_trusted =
        sbx_strings_contain(trusted, owner) || sbx_sid_is_of_windows(arena, &descriptor->owner);
    return owner_may_rewrite && !owner_is_trusted ? owner : NULL;
}

bool sbx_dacl_admits_only(struct sbx_arena *arena, struct sbx_securable object,
                          struct sbx_strings trusted, struct sbx_error *err)
{
    struct sbx_descriptor found = {0};
    if (!read_parts(arena, object, OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION, &found,
                    err))
        return false;
    const char *stranger = found.has_dacl ? first_stranger(arena, &found, trusted) : "everyone";
    return !stranger ||
           sbx_fail(err, "the read-back of the DACL of %s failed: it admits %s; found O:%s%s",
                    object.name, stranger, sbx_sid_to_text(arena, &found.owner),
                    sbx_dacl_text(arena, &found.dacl));
}

/* `found` is NULL where there is no list, which admits everyone. */
static bool compare(struct sbx_arena *arena, const char *kind, const char *name,
                    const struct sbx_acl *wanted, const struct sbx_acl *found,
                    struct sbx_error *err)
{
    const char *mismatch = found ? sbx_dacl_mismatch(arena, wanted, found) : "it admits everyone";
    return !mismatch || sbx_fail(err, "the read-back of the %s of %s failed: %s; found %s", kind,
                                 name, mismatch, found ? sbx_dacl_text(arena, found) : "none");
}

static bool read_back(struct sbx_arena *arena, struct sbx_securable object,
                      const struct sbx_acl *wanted, struct sbx_error *err)
{
    struct sbx_descriptor found = {0};
    return sbx_dacl_read(arena, object, &found, err) &&
           compare(arena, "DACL", object.name, wanted, found.has_dacl ? &found.dacl : NULL, err);
}

bool sbx_dacl_write(struct sbx_arena *arena, struct sbx_securable object,
                    const struct sbx_descriptor *descriptor, struct sbx_error *err)
{
    SECURITY_INFORMATION which = DACL_SECURITY_INFORMATION;
    struct sbx_buffer bytes = {0};
    if (!sbx_descriptor_write(arena, descriptor, &bytes, err))
        return false;
    if (!(object.is_user_object ? SetUserObjectSecurity(object.handle, &which, bytes.data)
                                : SetKernelObjectSecurity(object.handle, which, bytes.data)))
        return sbx_fail_native(err, GetLastError(), "cannot set the DACL of %s", object.name);
    return read_back(arena, object, &descriptor->dacl, err);
}

bool sbx_dacl_set(struct sbx_arena *arena, struct sbx_securable object, const char *sddl,
                  struct sbx_error *err)
{
    struct sbx_descriptor wanted;
    return parse(arena, sddl, &wanted, err) && sbx_dacl_write(arena, object, &wanted, err);
}

bool sbx_dacl_check(struct sbx_arena *arena, struct sbx_securable object, const char *sddl,
                    struct sbx_error *err)
{
    struct sbx_descriptor wanted;
    return parse(arena, sddl, &wanted, err) && read_back(arena, object, &wanted.dacl, err);
}

bool sbx_token_default_dacl_check(struct sbx_arena *arena, struct sbx_securable token,
                                  const char *sddl, struct sbx_error *err)
{
    struct sbx_descriptor wanted;
    struct sbx_acl found = {0};
    TOKEN_DEFAULT_DACL *stored = sbx_token_query(arena, token.handle, TokenDefaultDacl, err);
    if (!stored || !parse(arena, sddl, &wanted, err))
        return false;
    if (stored->DefaultDacl &&
        !sbx_acl_read(arena, stored->DefaultDacl, stored->DefaultDacl->AclSize, &found, err))
        return false;
    return compare(arena, "default DACL", token.name, &wanted.dacl,
                   stored->DefaultDacl ? &found : NULL, err);
}

bool sbx_token_dacls_set(struct sbx_arena *arena, struct sbx_securable token, const char *sddl,
                         struct sbx_error *err)
{
    struct sbx_descriptor wanted;
    struct sbx_buffer acl = {0};
    if (!parse(arena, sddl, &wanted, err) || !sbx_acl_write(arena, &wanted.dacl, &acl, err))
        return false;
    TOKEN_DEFAULT_DACL value = {.DefaultDacl = (PACL)acl.data};
    if (!SetTokenInformation(token.handle, TokenDefaultDacl, &value, sizeof value))
        return sbx_fail_native(err, GetLastError(), "cannot set the default DACL of %s",
                               token.name);
    return sbx_token_default_dacl_check(arena, token, sddl, err) &&
           sbx_dacl_write(arena, token, &wanted, err);
}
