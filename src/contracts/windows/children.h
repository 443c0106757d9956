/* The processes that a trial starts. Each is this executable in a role (roles.h). */
#ifndef SBX_CONTRACTS_WINDOWS_CHILDREN_H
#define SBX_CONTRACTS_WINDOWS_CHILDREN_H

#include "contracts/windows/trial.h"

enum {
    /* All eight JOB_OBJECT_UILIMIT_* bits, as a command's job has them. */
    ALL_UI_LIMITS = 0xFF,
    CHILD_PATIENCE_MS = 20000,
};

struct trial_child {
    const char *role;    /* and its argument, after a space */
    HANDLE token;        /* NULL: this process's */
    const char *desktop; /* NULL: under a token, a new one that admits a command */
    const char *dacl;    /* of the process and its thread. NULL: a command's, under a token */
    HANDLE job;          /* to be born in */
    DWORD flags;
    const char *program; /* a copy of this executable */
    const char *unset;   /* a variable that it does not get */
    bool as_born;        /* its token keeps the DACL that Windows gave it */
    HANDLE inherited;    /* beside its streams, which are NUL */
    void *pseudoconsole; /* in the place of those streams */
};

/* Returns the error. The process is suspended, and the trial's arena ends it. */
DWORD trial_create(struct trial *trial, struct trial_child wish, PROCESS_INFORMATION *created);
PROCESS_INFORMATION trial_need_create(struct trial *trial, struct trial_child wish);
/* Has the arena end a process that was created in another way. */
void trial_keep_process(struct trial *trial, const PROCESS_INFORMATION *created);
void trial_resume(struct trial *trial, const PROCESS_INFORMATION *created);
/* Resumes it and gives its exit code, or WAIT_TIMEOUT. */
DWORD trial_finish(struct trial *trial, const PROCESS_INFORMATION *created);
/* The error of its creation, or else its exit code. */
DWORD trial_run_child(struct trial *trial, struct trial_child wish);

/* Expects that a token can open a process for `access`, or gets ERROR_ACCESS_DENIED. */
void trial_expect_process(struct trial *trial, enum trial_part part, const char *who, HANDLE token,
                          DWORD id, DWORD access, bool allowed);

/* Copies this executable into the trial's folder, and gives the copy's path. */
const char *trial_copy_program(struct trial *trial, const char *name);
/* Gives `startup` a list of this one attribute. */
void trial_set_attribute(struct trial *trial, STARTUPINFOEXW *startup, DWORD_PTR which, void *value,
                         size_t size);

/* The caller closes it. NULL sets the last error. */
HANDLE trial_open_job(const char *name, SECURITY_ATTRIBUTES *attributes, DWORD limits,
                      DWORD ui_limits);
HANDLE trial_job(struct trial *trial, DWORD limits, DWORD ui_limits);
bool trial_is_in_job(struct trial *trial, HANDLE process, HANDLE job);

struct trial_desktop {
    HDESK handle;
    const char *name;
    const char *path; /* for lpDesktop */
};

struct trial_desktop trial_desktop(struct trial *trial, const char *sddl);
const char *trial_station_name(struct trial *trial);

#endif
