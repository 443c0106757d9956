#include "doctor/access_reason.h"

const char *sbx_sid_label(struct sbx_arena *arena, const struct sbx_sid *sid)
{
    const char *name = sbx_sid_name(sid);
    return name ? name : sbx_sid_to_text(arena, sid);
}

static const char *entry_reason(struct sbx_arena *arena, const struct sbx_access *access)
{
    const char *name = sbx_sid_name(&access->ace->sid);
    const char *entry =
        sbx_format(arena, "%s entry %s%s%s", access->by_parent ? "its folder's" : "the",
                   sbx_ace_text(arena, access->ace), name ? " for " : "", name ? name : "");
    if (access->verdict == SBX_ACCESS_UNKNOWN)
        return sbx_format(arena, "%s is of a type that sbx cannot judge", entry);
    if (access->by_parent)
        return sbx_format(arena, "%s gives FILE_DELETE_CHILD, which no restricting SID limits",
                          entry);
    return sbx_format(arena, "%s %s it", entry,
                      access->verdict == SBX_ACCESS_ALLOWED ? "allows" : "denies");
}

const char *sbx_access_reason(struct sbx_arena *arena, const struct sbx_access *access)
{
    switch (access->cause) {
    case SBX_CAUSE_ACE:
        return entry_reason(arena, access);
    case SBX_CAUSE_NO_ACE:
        return sbx_format(arena, "no entry gives 0x%x to %s", (unsigned)access->missing,
                          access->by_restricting_sids ? "a restricting SID of this run"
                                                      : "the command's account or its groups");
    case SBX_CAUSE_NULL_DACL:
        return access->by_parent ? "its folder has no ACL, which opens it to everyone"
                                 : "it has no ACL, which opens it to everyone";
    case SBX_CAUSE_OWNER:
        return "the command's account owns it";
    case SBX_CAUSE_PRIVILEGE:
        return "a privilege decides it";
    default:
        return "its integrity label is above the command's";
    }
}
