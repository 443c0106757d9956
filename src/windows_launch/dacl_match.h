/* Whether a DACL that was read back does the job of the one that was set. Windows maps generic
 * rights, and may reorder entries or add some for itself, so the lists need not be the same. Pure.
 */
#ifndef SBX_WINDOWS_LAUNCH_DACL_MATCH_H
#define SBX_WINDOWS_LAUNCH_DACL_MATCH_H

#include "access/acl.h"

/* NULL if `found` has every entry of `wanted`, lets nothing past the deny entries that lead
 * `wanted`, and admits nobody else but Windows itself. Otherwise what is wrong, such as
 * "it admits S-1-1-0". */
const char *sbx_dacl_mismatch(struct sbx_arena *arena, const struct sbx_acl *wanted,
                              const struct sbx_acl *found);

/* Whether no command can act as this SID: SYSTEM, a service, Administrators and their like. */
bool sbx_sid_is_of_windows(struct sbx_arena *arena, const struct sbx_sid *sid);

/* The entries in the style of SDDL, for a message. */
const char *sbx_dacl_text(struct sbx_arena *arena, const struct sbx_acl *dacl);

#endif
