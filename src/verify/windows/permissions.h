/* The permissions of fixtures. The harness reads them with none of the sandbox's code. */
#ifndef SBX_VERIFY_WINDOWS_PERMISSIONS_H
#define SBX_VERIFY_WINDOWS_PERMISSIONS_H

#include "base/windows/win32.h"

/* Owner, group, DACL and integrity label. Does not follow a link. The arena owns the result. */
bool sbx_permissions_read(struct sbx_arena *arena, const char *path,
                          PSECURITY_DESCRIPTOR *descriptor, struct sbx_error *err);

/* Adds an inheritable allow ACE. */
bool sbx_permission_add(struct sbx_arena *arena, const char *path, WELL_KNOWN_SID_TYPE trustee,
                        DWORD rights, struct sbx_error *err);

/* Owner, group, label, and who among `user` and the broad groups may change the object. It leaves
 * out other trustees: a sandbox adds ACEs for SIDs of its own, and may keep them between runs. */
const char *sbx_permissions_summary(struct sbx_arena *arena, PSECURITY_DESCRIPTOR descriptor,
                                    PSID user);

/* Every ACE that allows or denies a change, whoever it names. */
const char *sbx_permissions_write_aces(struct sbx_arena *arena, PSECURITY_DESCRIPTOR descriptor);

#endif
