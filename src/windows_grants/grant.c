#include "windows_grants/grant.h"

#include "access/rights.h"
#include "base/path.h"
#include "base/sha256.h"

#include <string.h>

enum {
    /* S-1-4 is the authority for SIDs that no system issues. */
    NON_UNIQUE_AUTHORITY = 4,
    SBX_IN_ASCII = 0x736278,
    SYNTHETIC_PARTS = 6,
    TO_ALL_BELOW = SBX_ACE_OBJECT_INHERIT | SBX_ACE_CONTAINER_INHERIT,
};

/* The names are stored in the ledger and hashed into the SIDs. */
static const char *const kind_names[SBX_GRANT_KINDS] = {
    "root",  "temp", "protect", "placeholder", "pin",
    "fence", "read", "list",    "allow-read",  "deny-read",
};

const char *sbx_grant_kind_name(enum sbx_grant_kind kind)
{
    return kind_names[kind];
}

bool sbx_file_id_equal(const struct sbx_file_id *a, const struct sbx_file_id *b)
{
    return a->volume == b->volume && memcmp(a->file, b->file, sizeof a->file) == 0;
}

char *sbx_file_id_text(struct sbx_arena *arena, const struct sbx_file_id *id)
{
    return sbx_format(arena, "%016llx%s", (unsigned long long)id->volume,
                      sbx_hex(arena, id->file, sizeof id->file));
}

static void hash_into(const char *text, uint32_t *parts, size_t count)
{
    uint8_t digest[SBX_SHA256_SIZE];
    sbx_sha256(text, strlen(text), digest);
    for (size_t i = 0; i < count * 4; i++)
        parts[i / 4] = parts[i / 4] << 8 | digest[i];
}

/* A placeholder has its entry from birth, before it has an ID, so its name stands in. */
static const char *placeholder_name(struct sbx_arena *arena, const struct sbx_grant *grant)
{
    char *name = sbx_copy(arena, sbx_path_name(grant->path));
    for (char *c = name; *c; c++)
        if (*c >= 'A' && *c <= 'Z')
            *c += 'a' - 'A';
    return name;
}

struct sbx_sid sbx_grant_sid(const struct sbx_grant *grant, const struct sbx_sid *user)
{
    if (grant->kind >= SBX_GRANT_READ)
        return (struct sbx_sid){0};
    struct sbx_arena arena = {0};
    const char *user_text = sbx_sid_to_text(&arena, user);
    const char *name = grant->kind == SBX_GRANT_PLACEHOLDER ? placeholder_name(&arena, grant) : "";
    uint32_t parts[SYNTHETIC_PARTS] = {SBX_IN_ASCII};
    hash_into(user_text, parts + 1, 1);
    hash_into(sbx_format(&arena, "%s %s %s %s", kind_names[grant->kind], user_text,
                         sbx_file_id_text(&arena, &grant->id), name),
              parts + 2, SYNTHETIC_PARTS - 2);
    sbx_arena_free(&arena);
    return sbx_sid_make(NON_UNIQUE_AUTHORITY, parts, SYNTHETIC_PARTS);
}

bool sbx_sid_is_synthetic(const struct sbx_sid *sid, const struct sbx_sid *user)
{
    if (sid->count != SYNTHETIC_PARTS || sid->parts[0] != SBX_IN_ASCII)
        return false;
    struct sbx_sid sample = sbx_grant_sid(&(struct sbx_grant){0}, user);
    return memcmp(sid->authority, sample.authority, sizeof sid->authority) == 0 &&
           sid->parts[1] == sample.parts[1];
}

static void allow(struct sbx_arena *arena, struct sbx_acl *acl, const struct sbx_sid *sid,
                  uint32_t mask, uint8_t flags)
{
    if (sid->revision)
        SBX_APPEND(arena, acl, (struct sbx_ace){SBX_ACE_ALLOW, flags, mask, *sid});
}

static void deny(struct sbx_arena *arena, struct sbx_acl *acl, const struct sbx_sid *sid,
                 uint32_t mask, uint8_t flags)
{
    SBX_APPEND(arena, acl, (struct sbx_ace){SBX_ACE_DENY, flags, mask, *sid});
}

static void add_fence(struct sbx_arena *arena, struct sbx_acl *acl, const struct sbx_grant *fence,
                      const struct sbx_sid *user)
{
    struct sbx_sid own = sbx_grant_sid(fence, user);
    deny(arena, acl, &own, SBX_DENY_WRITE, TO_ALL_BELOW);
    /* A run that has the folder as a root must not take the fence down. */
    struct sbx_sid root = sbx_grant_sid(&(struct sbx_grant){SBX_GRANT_ROOT, .id = fence->id}, user);
    deny(arena, acl, &root, SBX_WRITE_DAC | SBX_WRITE_OWNER, TO_ALL_BELOW);
    if (fence->group.revision)
        deny(arena, acl, &fence->group, SBX_FILE_DELETE_CHILD, SBX_ACE_CONTAINER_INHERIT);
}

struct sbx_acl sbx_grant_entries(struct sbx_arena *arena, const struct sbx_grant *grant,
                                 const struct sbx_sid *user)
{
    struct sbx_acl acl = {0};
    struct sbx_sid own = sbx_grant_sid(grant, user);
    const struct sbx_sid *group = &grant->group;
    /* Restricting SIDs are not asked about FILE_DELETE_CHILD. */
    const struct sbx_sid *normal = group->revision ? group : &sbx_sid_everyone;
    switch (grant->kind) {
    case SBX_GRANT_ROOT:
    case SBX_GRANT_TEMP:
        allow(arena, &acl, &own, SBX_FILE_MODIFY, TO_ALL_BELOW);
        allow(arena, &acl, group, SBX_FILE_MODIFY, TO_ALL_BELOW);
        if (group->revision)
            allow(arena, &acl, user, SBX_USER_RIGHTS, TO_ALL_BELOW);
        /* Last: sbx_grant_apply adds it only once the rest has been read back. */
        if (group->revision && grant->kind == SBX_GRANT_ROOT)
            allow(arena, &acl, &sbx_sid_owner_rights, SBX_READ_CONTROL, TO_ALL_BELOW);
        break;
    case SBX_GRANT_PROTECT:
    case SBX_GRANT_PLACEHOLDER:
        deny(arena, &acl, &own, SBX_DENY_WRITE, TO_ALL_BELOW);
        deny(arena, &acl, normal, SBX_FILE_DELETE_CHILD, SBX_ACE_CONTAINER_INHERIT);
        break;
    case SBX_GRANT_FENCE:
        add_fence(arena, &acl, grant, user);
        break;
    case SBX_GRANT_PIN:
        deny(arena, &acl, &own, SBX_DELETE | SBX_WRITE_DAC | SBX_WRITE_OWNER, 0);
        deny(arena, &acl, normal, SBX_FILE_DELETE_CHILD, 0);
        break;
    case SBX_GRANT_LIST:
        allow(arena, &acl, group, SBX_FILE_READ_EXECUTE, 0);
        break;
    case SBX_GRANT_DENY_READ:
        deny(arena, &acl, group, SBX_DENY_READ, TO_ALL_BELOW);
        break;
    default:
        allow(arena, &acl, group, SBX_FILE_READ_EXECUTE, TO_ALL_BELOW);
    }
    return acl;
}

struct sbx_acl sbx_private_temp_entries(struct sbx_arena *arena,
                                        const struct sbx_identity *identity,
                                        const struct sbx_sid *own, const struct sbx_sid *workspace)
{
    struct sbx_acl acl = {0};
    allow(arena, &acl, &sbx_sid_system, SBX_FILE_ALL_ACCESS, TO_ALL_BELOW);
    allow(arena, &acl, &identity->user, SBX_FILE_ALL_ACCESS, TO_ALL_BELOW);
    allow(arena, &acl, own, SBX_FILE_MODIFY, TO_ALL_BELOW);
    /* A file keeps its ACL when a tool moves it into the workspace, where later runs need it. */
    allow(arena, &acl, workspace, SBX_FILE_MODIFY, TO_ALL_BELOW | SBX_ACE_INHERIT_ONLY);
    allow(arena, &acl, &identity->group, SBX_FILE_MODIFY, TO_ALL_BELOW);
    return acl;
}

bool sbx_grant_denies(const struct sbx_grant *grant)
{
    return grant->kind == SBX_GRANT_DENY_READ ||
           (grant->kind >= SBX_GRANT_PROTECT && grant->kind <= SBX_GRANT_FENCE);
}

bool sbx_grant_is_deep(const struct sbx_grant *grant)
{
    return grant->kind != SBX_GRANT_PIN && grant->kind != SBX_GRANT_LIST;
}

bool sbx_grant_opens_writing(const struct sbx_grant *grant)
{
    return grant->kind == SBX_GRANT_ROOT || grant->kind == SBX_GRANT_TEMP;
}
