/* A trial's own files and pipes. Names count from the trial's folder. */
#ifndef SBX_CONTRACTS_WINDOWS_DECOYS_H
#define SBX_CONTRACTS_WINDOWS_DECOYS_H

#include "contracts/windows/dacls.h"

/* Every decoy lets the user delete it, so that the runner can. */
#define USER_FULL "(A;;0x1f01ff;;;{user})"
#define USER_MODIFY "(A;;0x1301bf;;;{user})"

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
