/* Descriptors and tokens from short texts, for tests of the access model. */
#ifndef SBX_UNIT_ACCESS_FIXTURE_H
#define SBX_UNIT_ACCESS_FIXTURE_H

#include "access/check.h"

/* "S-1-..." or a name: user, other, group, root, guard (made-up SIDs), everyone, users, admins,
 * owner-rights, creator, low, high. */
struct sbx_sid fixture_sid(const char *name);
/* Names with spaces between them. */
struct sbx_sids fixture_sids(struct sbx_arena *arena, const char *names);
/* Entries as "type:flags:mask:name", in hex, with spaces between them. */
struct sbx_acl fixture_acl(struct sbx_arena *arena, const char *entries);
/* NULL as the DACL gives a NULL DACL. */
struct sbx_descriptor fixture_descriptor(struct sbx_arena *arena, const char *owner,
                                         const char *dacl);

#endif
