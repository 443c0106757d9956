#include "access/inherit.h"

#include "access/rights.h"

enum {
    INHERITABLE = SBX_ACE_OBJECT_INHERIT | SBX_ACE_CONTAINER_INHERIT
};

static struct sbx_ace effective_copy(struct sbx_ace ace, const struct sbx_sid *owner,
                                     const struct sbx_sid *group)
{
    ace.mask = sbx_rights_map(ace.mask, &sbx_file_mapping);
    if (sbx_sid_equal(&ace.sid, &sbx_sid_creator_owner) && owner->revision)
        ace.sid = *owner;
    else if (sbx_sid_equal(&ace.sid, &sbx_sid_creator_group) && group->revision)
        ace.sid = *group;
    return ace;
}

static void add_inherited(struct sbx_arena *arena, struct sbx_acl *acl, struct sbx_ace ace,
                          unsigned flags)
{
    ace.flags = (uint8_t)(flags | SBX_ACE_INHERITED);
    SBX_APPEND(arena, acl, ace);
}

struct sbx_acl sbx_acl_inherit(struct sbx_arena *arena, const struct sbx_acl *parent,
                               bool is_folder, const struct sbx_sid *owner,
                               const struct sbx_sid *group)
{
    struct sbx_acl child = {.revision = parent->revision};
    for (size_t i = 0; i < parent->count; i++) {
        struct sbx_ace ace = parent->items[i];
        struct sbx_ace effective = effective_copy(ace, owner, group);
        bool applies = ace.flags & (is_folder ? SBX_ACE_CONTAINER_INHERIT : SBX_ACE_OBJECT_INHERIT);
        bool travels = is_folder && !(ace.flags & SBX_ACE_NO_PROPAGATE);
        unsigned onward = travels ? ace.flags & INHERITABLE : 0;

        /* An entry that changes as it takes effect becomes two: one for here, one for below. */
        if (applies && sbx_ace_equal(&ace, &effective)) {
            add_inherited(arena, &child, ace, onward);
            continue;
        }
        if (applies)
            add_inherited(arena, &child, effective, 0);
        if (onward)
            add_inherited(arena, &child, ace, onward | SBX_ACE_INHERIT_ONLY);
    }
    return child;
}
