#include "windows_launch/dacl_match.h"

#define GENERIC_RIGHTS 0xF0000000U
/* READ_CONTROL and SYNCHRONIZE, which give no hold on an object. */
#define HARMLESS_RIGHTS 0x120000U

bool sbx_sid_is_of_windows(struct sbx_arena *arena, const struct sbx_sid *sid)
{
    static const char *const patterns[] = {
        "S-1-5-18",     /* SYSTEM */
        "S-1-5-19",     /* LOCAL SERVICE */
        "S-1-5-20",     /* NETWORK SERVICE */
        "S-1-5-32-544", /* Administrators, which is deny-only in every command */
        "S-1-5-80-*",   /* services */
        "S-1-5-90-*",   /* the window manager */
        "S-1-5-96-*",   /* the font driver host */
        "S-1-15-*",     /* app packages, which need an entry for their user as well */
    };
    const char *text = sbx_sid_to_text(arena, sid);
    for (size_t i = 0; i < SBX_COUNT(patterns); i++)
        if (sbx_glob_matches(patterns[i], text, false))
            return true;
    return false;
}

static bool applies(const struct sbx_ace *ace)
{
    return !(ace->flags & SBX_ACE_INHERIT_ONLY);
}

/* Over all the entries with the type and the SID of `like`. */
static uint32_t rights_in(const struct sbx_acl *list, const struct sbx_ace *like)
{
    uint32_t rights = 0;
    for (size_t i = 0; i < list->count; i++) {
        const struct sbx_ace *ace = &list->items[i];
        if (applies(ace) && ace->type == like->type && sbx_sid_equal(&ace->sid, &like->sid))
            rights |= ace->mask;
    }
    return rights;
}

/* A generic right is stored as rights of the object's own type, which are not known here. */
static bool has_entry(const struct sbx_acl *list, const struct sbx_ace *wanted)
{
    uint32_t rights = rights_in(list, wanted);
    return wanted->mask & GENERIC_RIGHTS ? rights != 0 : (wanted->mask & ~rights) == 0;
}

static bool admits_anyone(struct sbx_arena *arena, const struct sbx_ace *ace)
{
    return applies(ace) && ace->type != SBX_ACE_DENY && ace->type != SBX_ACE_DENY_CALLBACK &&
           (ace->mask & ~HARMLESS_RIGHTS) && !sbx_sid_is_of_windows(arena, &ace->sid);
}

const char *sbx_dacl_mismatch(struct sbx_arena *arena, const struct sbx_acl *wanted,
                              const struct sbx_acl *found)
{
    struct sbx_acl before_admitting = *found;
    for (size_t i = 0; i < found->count; i++) {
        const struct sbx_ace *ace = &found->items[i];
        if (!admits_anyone(arena, ace))
            continue;
        uint32_t planned = rights_in(wanted, ace);
        if (!(planned & GENERIC_RIGHTS) && (ace->mask & ~planned & ~HARMLESS_RIGHTS))
            return sbx_format(arena, "it admits %s", sbx_sid_to_text(arena, &ace->sid));
        if (i < before_admitting.count)
            before_admitting.count = i;
    }
    bool leads = true;
    for (size_t i = 0; i < wanted->count; i++) {
        const struct sbx_ace *ace = &wanted->items[i];
        leads = leads && ace->type == SBX_ACE_DENY;
        if (applies(ace) && !has_entry(leads ? &before_admitting : found, ace))
            return sbx_format(arena, "it lacks %s%s", sbx_ace_text(arena, ace),
                              leads ? " at its start" : "");
    }
    return NULL;
}

const char *sbx_dacl_text(struct sbx_arena *arena, const struct sbx_acl *dacl)
{
    struct sbx_strings entries = {0};
    for (size_t i = 0; i < dacl->count; i++)
        sbx_strings_add(arena, &entries, sbx_ace_text(arena, &dacl->items[i]));
    return sbx_format(arena, "D:%s", sbx_join(arena, entries, ""));
}
