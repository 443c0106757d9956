#include "windows_grants/ace_edit.h"

#include "access/inherit.h"
#include "access/rights.h"

static size_t find(const struct sbx_acl *acl, const struct sbx_ace *ace)
{
    size_t i = 0;
    while (i < acl->count && !sbx_ace_equal(&acl->items[i], ace))
        i++;
    return i;
}

static bool contains(const struct sbx_acl *acl, const struct sbx_ace *ace)
{
    return find(acl, ace) < acl->count;
}

static size_t first_inherited(const struct sbx_acl *acl)
{
    size_t i = 0;
    while (i < acl->count && !(acl->items[i].flags & SBX_ACE_INHERITED))
        i++;
    return i;
}

static void insert(struct sbx_arena *arena, struct sbx_acl *acl, size_t at, struct sbx_ace ace)
{
    struct sbx_acl longer = {.revision = acl->revision};
    for (size_t i = 0; i <= acl->count; i++)
        SBX_APPEND(arena, &longer, i == at ? ace : acl->items[i - (i > at)]);
    *acl = longer;
}

static struct sbx_ace as_inherited(struct sbx_ace ace)
{
    ace.flags |= SBX_ACE_INHERITED;
    return ace;
}

static struct sbx_acl from_parent(struct sbx_arena *arena, const struct sbx_site *site,
                                  const struct sbx_descriptor *descriptor)
{
    if (!site->parent)
        return (struct sbx_acl){0};
    return sbx_acl_inherit(arena, site->parent, site->is_folder, &descriptor->owner,
                           &descriptor->group);
}

/* After everything that the parent passes on before it. */
static size_t inherited_place(const struct sbx_acl *acl, const struct sbx_acl *passed_on,
                              const struct sbx_ace *ace)
{
    size_t place = first_inherited(acl);
    size_t before = find(passed_on, ace);
    for (size_t i = 0; i < before; i++) {
        size_t at = find(acl, &passed_on->items[i]);
        if (at < acl->count && at >= place)
            place = at + 1;
    }
    return place;
}

struct addition {
    const struct sbx_grant *grant;
    const struct sbx_sid *user;
    const struct sbx_site *site;
};

/* Whether an allow entry could take a command past a deny for a restricting SID. */
static bool may_pass_second_check(const struct addition *addition, const struct sbx_ace *allow)
{
    const struct sbx_sid *never_restricting[] = {
        addition->user, &addition->grant->group,      &sbx_sid_system,
        &sbx_sid_users, &sbx_sid_authenticated_users, &sbx_sid_administrators,
    };
    for (size_t i = 0; i < SBX_COUNT(never_restricting); i++)
        if (sbx_sid_equal(&allow->sid, never_restricting[i]))
            return false;
    if (!sbx_sid_is_synthetic(&allow->sid, addition->user))
        return true;
    /* A root inside a protected path is meant to win. */
    struct sbx_grant root = {.kind = SBX_GRANT_ROOT, .id = addition->site->id};
    struct sbx_sid own = sbx_grant_sid(&root, addition->user);
    return !(allow->flags & SBX_ACE_INHERITED) && !sbx_sid_equal(&allow->sid, &own);
}

/* Whether the list has the entry, and if it denies, early enough. */
static bool takes_effect(const struct addition *addition, const struct sbx_acl *acl,
                         const struct sbx_ace *ace)
{
    size_t at = find(acl, ace);
    if (at == acl->count || ace->type == SBX_ACE_ALLOW)
        return at < acl->count;
    bool for_second_check = sbx_sid_is_synthetic(&ace->sid, addition->user);
    for (size_t i = 0; i < at; i++) {
        const struct sbx_ace *earlier = &acl->items[i];
        if (earlier->type != SBX_ACE_DENY &&
            (sbx_rights_map(earlier->mask, &sbx_file_mapping) & ace->mask) &&
            (!for_second_check || may_pass_second_check(addition, earlier)))
            return false;
    }
    return true;
}

/* As in a stock profile. An entry that looks explicit there may be the parent's. */
static bool inherits_unmarked(const struct sbx_descriptor *descriptor)
{
    return !(descriptor->control & (SBX_SE_DACL_PROTECTED | SBX_SE_DACL_AUTO_INHERITED));
}

static void add_entry(struct sbx_arena *arena, const struct addition *addition, struct sbx_ace ace,
                      struct sbx_descriptor *descriptor)
{
    const struct sbx_site *site = addition->site;
    struct sbx_acl *acl = &descriptor->dacl;
    bool denies = ace.type == SBX_ACE_DENY;
    if (!denies && inherits_unmarked(descriptor) && contains(acl, &ace))
        return;
    if (!site->is_top && !(descriptor->control & SBX_SE_DACL_PROTECTED)) {
        struct sbx_ace inherited = as_inherited(ace);
        if (!contains(acl, &inherited)) {
            struct sbx_acl passed_on = from_parent(arena, site, descriptor);
            insert(arena, acl, inherited_place(acl, &passed_on, &inherited), inherited);
        }
        /* A file with other names also inherits through those, in any order. */
        if (!denies || (!site->has_other_names && takes_effect(addition, acl, &inherited)))
            return;
    }
    if (!takes_effect(addition, acl, &ace))
        insert(arena, acl, denies ? 0 : first_inherited(acl), ace);
}

static struct sbx_ace flagged_for(const struct sbx_site *site, struct sbx_ace ace)
{
    if (!site->is_folder)
        ace.flags = 0;
    return ace;
}

static bool reaches(const struct sbx_ace *ace, const struct sbx_site *site)
{
    if (site->is_folder)
        return site->is_top || (ace->flags & SBX_ACE_CONTAINER_INHERIT);
    return ace->flags & SBX_ACE_OBJECT_INHERIT;
}

bool sbx_entries_add(struct sbx_arena *arena, const struct sbx_acl *entries,
                     const struct sbx_grant *grant, const struct sbx_sid *user,
                     const struct sbx_site *site, struct sbx_descriptor *descriptor)
{
    struct addition addition = {grant, user, site};
    size_t count = descriptor->dacl.count;
    for (size_t i = 0; descriptor->has_dacl && i < entries->count; i++)
        if (reaches(&entries->items[i], site))
            add_entry(arena, &addition, flagged_for(site, entries->items[i]), descriptor);
    return descriptor->dacl.count != count;
}

bool sbx_entries_remove(struct sbx_arena *arena, const struct sbx_acl *entries,
                        const struct sbx_site *site, struct sbx_descriptor *descriptor)
{
    struct sbx_acl unwanted = {0};
    for (size_t i = 0; i < entries->count; i++)
        SBX_APPEND(arena, &unwanted, as_inherited(flagged_for(site, entries->items[i])));
    struct sbx_acl old = descriptor->dacl;
    descriptor->dacl = (struct sbx_acl){.revision = old.revision};
    for (size_t i = 0; i < old.count; i++) {
        struct sbx_ace inherited = as_inherited(old.items[i]);
        if (!contains(&unwanted, &inherited))
            SBX_APPEND(arena, &descriptor->dacl, old.items[i]);
    }
    return descriptor->dacl.count != old.count;
}

/* Four entries of sbx's name a SID that others use too. Returns the bit of the one that this entry
 * equals, inherited or not; or 0. */
static unsigned shared_shape(const struct sbx_ace *ace, const struct sbx_sid *user, bool is_folder)
{
    uint8_t below = is_folder ? SBX_ACE_OBJECT_INHERIT | SBX_ACE_CONTAINER_INHERIT : 0;
    const struct sbx_ace shapes[] = {
        {SBX_ACE_ALLOW, below, SBX_USER_RIGHTS, *user},
        {SBX_ACE_ALLOW, below, SBX_READ_CONTROL, sbx_sid_owner_rights},
        {SBX_ACE_DENY, 0, SBX_FILE_DELETE_CHILD, sbx_sid_everyone},
        {SBX_ACE_DENY, SBX_ACE_CONTAINER_INHERIT, SBX_FILE_DELETE_CHILD, sbx_sid_everyone},
    };
    struct sbx_ace plain = *ace;
    plain.flags &= (uint8_t)~SBX_ACE_INHERITED;
    for (size_t i = 0; i < SBX_COUNT(shapes); i++)
        if (sbx_ace_equal(&plain, &shapes[i]))
            return 1U << i;
    return 0;
}

/* sbx sets an explicit entry of a shared shape only beside one of its type for a synthetic SID. */
static bool has_companion(const struct sbx_acl *acl, const struct sbx_ace *ace,
                          const struct sbx_sid *user)
{
    for (size_t i = 0; i < acl->count; i++) {
        const struct sbx_ace *other = &acl->items[i];
        if (other->type == ace->type && sbx_sid_is_synthetic(&other->sid, user) &&
            (ace->type == SBX_ACE_DENY || !(other->flags & SBX_ACE_INHERITED)))
            return true;
    }
    return false;
}

unsigned sbx_entries_already_there(const struct sbx_descriptor *descriptor,
                                   const struct sbx_sid *user, bool is_folder)
{
    unsigned kept = 0;
    for (size_t i = 0; i < descriptor->dacl.count; i++) {
        const struct sbx_ace *ace = &descriptor->dacl.items[i];
        unsigned shape = ace->flags & SBX_ACE_INHERITED ? 0 : shared_shape(ace, user, is_folder);
        if (shape && !has_companion(&descriptor->dacl, ace, user))
            kept |= shape;
    }
    return kept;
}

static unsigned kept_at(const struct sbx_strip *strip, const struct sbx_site *site)
{
    unsigned kept = 0;
    for (size_t i = 0; i < strip->keeping.count; i++)
        if (sbx_file_id_equal(&strip->keeping.items[i].id, &site->id))
            kept |= strip->keeping.items[i].kept;
    return kept;
}

static bool is_ours(struct sbx_arena *arena, const struct sbx_strip *strip,
                    const struct sbx_site *site, const struct sbx_descriptor *descriptor,
                    const struct sbx_ace *ace)
{
    if (sbx_sid_is_synthetic(&ace->sid, &strip->user) || sbx_sids_contain(strip->groups, &ace->sid))
        return true;
    unsigned shape = shared_shape(ace, &strip->user, site->is_folder);
    /* Only the elevated mode allows anything to a shared SID. */
    if (!shape || (ace->type == SBX_ACE_ALLOW && strip->groups.count == 0))
        return false;
    struct sbx_acl passed_on = from_parent(arena, site, descriptor);
    struct sbx_ace marked = as_inherited(*ace);
    if (ace->flags & SBX_ACE_INHERITED)
        return !contains(&passed_on, ace);
    if (!site->is_top && inherits_unmarked(descriptor) && contains(&passed_on, &marked))
        return false;
    return has_companion(&descriptor->dacl, ace, &strip->user) && !(kept_at(strip, site) & shape);
}

static bool pass_to_user(const struct sbx_strip *strip, struct sbx_sid *sid)
{
    if (!sbx_sids_contain(strip->accounts, sid))
        return false;
    *sid = strip->user;
    return true;
}

bool sbx_entries_strip(struct sbx_arena *arena, const struct sbx_strip *strip,
                       const struct sbx_site *site, struct sbx_descriptor *descriptor)
{
    struct sbx_acl rest = {.revision = descriptor->dacl.revision};
    bool passed = false;
    for (size_t i = 0; i < descriptor->dacl.count; i++) {
        struct sbx_ace ace = descriptor->dacl.items[i];
        bool denies_account =
            ace.type == SBX_ACE_DENY && sbx_sids_contain(strip->accounts, &ace.sid);
        if (denies_account || is_ours(arena, strip, site, descriptor, &ace))
            continue;
        passed |= pass_to_user(strip, &ace.sid);
        SBX_APPEND(arena, &rest, ace);
    }
    passed |= pass_to_user(strip, &descriptor->owner);
    bool removed = rest.count != descriptor->dacl.count;
    descriptor->dacl = rest;
    return passed || removed;
}
