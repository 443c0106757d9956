/* Adds sbx's entries to one descriptor and takes them out. Every other entry keeps its bytes and
 * its order. Each function returns whether it changed anything, and leaves the old list intact. */
#ifndef SBX_WINDOWS_GRANTS_ACE_EDIT_H
#define SBX_WINDOWS_GRANTS_ACE_EDIT_H

#include "windows_grants/grant.h"

/* The object whose descriptor is edited. */
struct sbx_site {
    bool is_top; /* the one that the grant names, and not one below it */
    bool is_folder;
    bool has_other_names;
    struct sbx_file_id id;
    const struct sbx_acl *parent; /* the DACL of its folder, already edited; NULL if unknown */
};

/* `entries` are those of `grant`, or the first of them. Below the top they go in as inherited
 * entries, where Windows would put them; and as explicit ones where inheritance would not reach or
 * would not win. A NULL DACL is left as it is. */
bool sbx_entries_add(struct sbx_arena *arena, const struct sbx_acl *entries,
                     const struct sbx_grant *grant, const struct sbx_sid *user,
                     const struct sbx_site *site, struct sbx_descriptor *descriptor);

/* Takes out every explicit and inherited copy of these entries. */
bool sbx_entries_remove(struct sbx_arena *arena, const struct sbx_acl *entries,
                        const struct sbx_site *site, struct sbx_descriptor *descriptor);

/* The value for sbx_grant.kept, from the descriptor that the top has before the grant. */
unsigned sbx_entries_already_there(const struct sbx_descriptor *descriptor,
                                   const struct sbx_sid *user, bool is_folder);

struct sbx_strip {
    struct sbx_sid user;
    struct sbx_sids groups;
    struct sbx_sids accounts;
    struct sbx_grant_plan keeping; /* the grants with a `kept` */
};

/* Takes out all that any grant of this user could have added. What the accounts own or were given
 * passes to the user. */
bool sbx_entries_strip(struct sbx_arena *arena, const struct sbx_strip *strip,
                       const struct sbx_site *site, struct sbx_descriptor *descriptor);

#endif
