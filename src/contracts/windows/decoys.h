/* A trial's own files, and the DACLs of these and of other objects. Names count from the trial's
 * folder. SDDL goes through trial_expand, and is read back with SIDs and masks as numbers. */
#ifndef SBX_CONTRACTS_WINDOWS_DECOYS_H
#define SBX_CONTRACTS_WINDOWS_DECOYS_H

#include "contracts/windows/trial.h"

/* Every decoy lets the user delete it, so that the runner can. */
#define USER_FULL "(A;;0x1f01ff;;;{user})"
#define USER_MODIFY "(A;;0x1301bf;;;{user})"

SECURITY_ATTRIBUTES *trial_attributes(struct trial *trial, const char *sddl);
/* NULL if it has no DACL. */
ACL *trial_acl_of(PSECURITY_DESCRIPTOR descriptor);
/* The entries alone: "(A;OICI;0x1301bf;;;S-1-1-0)...". */
const char *trial_acl_text(struct trial *trial, const ACL *acl);

/* Of a kernel object, and of a window station or desktop. */
const char *trial_dacl(struct trial *trial, HANDLE object);
const char *trial_user_object_dacl(struct trial *trial, HANDLE object);
void trial_set_dacl(struct trial *trial, HANDLE object, const char *sddl);

const char *trial_path(struct trial *trial, const char *name);
const wchar_t *trial_wide_path(struct trial *trial, const char *name);
/* Returns the error. */
DWORD trial_move(struct trial *trial, const char *from, const char *to);

struct trial_file {
    const char *name;
    HANDLE token; /* who opens it; NULL: this process */
    DWORD access; /* exactly these rights */
    bool create;
    bool folder;      /* what to create */
    const char *sddl; /* what to create it with; NULL: what it inherits */
    bool follow;      /* a link at the end of the path */
    bool hold;        /* without FILE_SHARE_DELETE */
};

/* Returns the error. With no `handle` it closes the file at once, and otherwise the arena does. */
DWORD trial_open(struct trial *trial, struct trial_file request, HANDLE *handle);
HANDLE trial_need_open(struct trial *trial, struct trial_file request);

/* The user owns these. `dacl` is "D:...", or NULL to inherit. What Windows stored is noted. */
void trial_make_file(struct trial *trial, const char *name, const char *dacl);
void trial_make_folder(struct trial *trial, const char *name, const char *dacl);

PSECURITY_DESCRIPTOR trial_file_descriptor(struct trial *trial, const char *name);
const char *trial_file_dacl(struct trial *trial, const char *name);
/* By handle, as sbx does it. */
void trial_set_file_dacl(struct trial *trial, const char *name, const char *sddl);

/* Expects that a token can open a decoy for `access`, or gets ERROR_ACCESS_DENIED. */
void trial_expect_open(struct trial *trial, enum trial_part part, const char *who, HANDLE token,
                       const char *name, DWORD access, bool allowed);

/* A named pipe with one instance. `sddl` may be NULL. */
void trial_pipe(struct trial *trial, const char *name, const char *sddl);
/* Opens a pipe or a device as a token, and returns the error. */
DWORD trial_open_device(struct trial *trial, HANDLE token, const char *name, DWORD access);

#endif
