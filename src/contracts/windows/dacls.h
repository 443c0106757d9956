/* The DACLs of a trial's objects. SDDL goes through trial_expand, and is read back with SIDs and
 * masks as numbers. */
#ifndef SBX_CONTRACTS_WINDOWS_DACLS_H
#define SBX_CONTRACTS_WINDOWS_DACLS_H

#include "contracts/windows/trial.h"

enum {
    DESCRIPTOR_ROOM = SECURITY_DESCRIPTOR_MIN_LENGTH + SECURITY_MAX_SID_SIZE + MAXWORD
};

SECURITY_ATTRIBUTES *trial_attributes(struct trial *trial, const char *sddl);
/* NULL if it has no DACL. */
ACL *trial_acl_of(PSECURITY_DESCRIPTOR descriptor);
/* The entries alone: "(A;OICI;0x1301bf;;;S-1-1-0)...". */
const char *trial_acl_text(struct trial *trial, const ACL *acl);

/* Of a kernel object, and of a window station or desktop. */
const char *trial_dacl(struct trial *trial, HANDLE object);
const char *trial_user_object_dacl(struct trial *trial, HANDLE object);
void trial_set_dacl(struct trial *trial, HANDLE object, const char *sddl);

#endif
