#include "access/equivalence.h"

#include "access/rights.h"

enum {
    INHERITABLE = SBX_ACE_OBJECT_INHERIT | SBX_ACE_CONTAINER_INHERIT
};

static bool contains(const struct sbx_ace *aces, size_t count, const struct sbx_ace *ace)
{
    for (size_t i = 0; i < count; i++)
        if (sbx_ace_equal(&aces[i], ace))
            return true;
    return false;
}

/* The entries that hold for the object itself, or else those that it passes on; each once. */
static struct sbx_acl plain_form(struct sbx_arena *arena, const struct sbx_acl *acl, bool passed_on)
{
    struct sbx_acl plain = {0};
    for (size_t i = 0; i < acl->count; i++) {
        struct sbx_ace ace = acl->items[i];
        if (passed_on ? !(ace.flags & INHERITABLE) : ace.flags & SBX_ACE_INHERIT_ONLY)
            continue;
        ace.flags &= passed_on ? INHERITABLE | SBX_ACE_NO_PROPAGATE : 0;
        ace.mask = sbx_rights_map(ace.mask, &sbx_file_mapping);
        if (!contains(plain.items, plain.count, &ace))
            SBX_APPEND(arena, &plain, ace);
    }
    return plain;
}

static bool same_but_for_neighbours(struct sbx_acl a, struct sbx_acl b)
{
    if (a.count != b.count)
        return false;
    for (size_t start = 0, end = 0; start < a.count; start = end) {
        while (end < a.count && a.items[end].type == a.items[start].type)
            end++;
        for (size_t i = start; i < end; i++)
            if (!contains(b.items + start, end - start, &a.items[i]))
                return false;
    }
    return true;
}

bool sbx_acls_are_equivalent(const struct sbx_acl *a, const struct sbx_acl *b)
{
    struct sbx_arena arena = {0};
    bool same =
        same_but_for_neighbours(plain_form(&arena, a, false), plain_form(&arena, b, false)) &&
        same_but_for_neighbours(plain_form(&arena, a, true), plain_form(&arena, b, true));
    sbx_arena_free(&arena);
    return same;
}
