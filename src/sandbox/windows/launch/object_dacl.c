#include "sandbox/windows/launch/object_dacl.h"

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
        else if (!sbx_strings_contain(trusted, sid))
            return sid;
    }
    return owner_may_rewrite && !sbx_strings_contain(trusted, owner) ? owner : NULL;
}

bool sbx_dacl_admits_only(struct sbx_arena *arena, struct sbx_securable object,
                          struct sbx_strings trusted, struct sbx_error *err)
{
    struct sbx_descriptor found = {0};
    if (!read_parts(arena, object, OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION, &found,
                    err))
        return false;
    const char *stranger = found.has_dacl ? first_stranger(arena, &found, trusted) : "everyone";
    return !stranger || sbx_fail(err, "the read-back of the DACL of %s failed: it admits %s",
                                 object.name, stranger);
}

/* Windows stores generic rights as the object type's own, so those cannot be compared. */
static bool same_entry(const struct sbx_ace *wanted, const struct sbx_ace *found)
{
    bool generic = wanted->mask & (GENERIC_ALL | GENERIC_READ | GENERIC_WRITE | GENERIC_EXECUTE);
    return wanted->type == found->type && wanted->flags == found->flags &&
           sbx_sid_equal(&wanted->sid, &found->sid) &&
           (generic ? found->mask != 0 : found->mask == wanted->mask);
}

static bool same_list(const struct sbx_acl *wanted, const struct sbx_acl *found)
{
    bool same = wanted->count == found->count;
    for (size_t i = 0; same && i < wanted->count; i++)
        same = same_entry(&wanted->items[i], &found->items[i]);
    return same;
}

static bool read_back(struct sbx_arena *arena, struct sbx_securable object,
                      const struct sbx_acl *wanted, struct sbx_error *err)
{
    struct sbx_descriptor found = {0};
    if (!sbx_dacl_read(arena, object, &found, err))
        return false;
    if (!found.has_dacl || !same_list(wanted, &found.dacl))
        return sbx_fail(err,
                        "the read-back of the DACL of %s failed: it is not the one that was set",
                        object.name);
    return true;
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
    if (!same_list(&wanted.dacl, &found))
        return sbx_fail(err, "the read-back of the default DACL of %s failed", token.name);
    return true;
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
