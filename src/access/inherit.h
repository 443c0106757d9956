/* What a file or folder inherits from the folder it is in. */
#ifndef SBX_ACCESS_INHERIT_H
#define SBX_ACCESS_INHERIT_H

#include "access/descriptor.h"

/* The inherited entries, in order. `owner` and `group` are the child's; they replace CREATOR OWNER
 * and CREATOR GROUP. */
struct sbx_acl sbx_acl_inherit(struct sbx_arena *arena, const struct sbx_acl *parent,
                               bool is_folder, const struct sbx_sid *owner,
                               const struct sbx_sid *group);

#endif
