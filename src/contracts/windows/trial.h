/* A trial is one run of one contract, in a process and a folder of its own. It writes each thing
 * that it sees to a log at once, so that a crash or a hang loses nothing. A step of preparation
 * that fails ends the process: the runner owns the folder and the job, and tidies up. */
#ifndef SBX_CONTRACTS_WINDOWS_TRIAL_H
#define SBX_CONTRACTS_WINDOWS_TRIAL_H

#include "base/windows/win32.h"
#include "contracts/windows/contract.h"

/* The log is this file in the trial's folder. Each line starts with one of these marks. */
#define TRIAL_LOG "seen"
#define MARK_FACT "saw: "
#define MARK_CLAIM "claim: "
#define MARK_CONTROL "control: "
#define MARK_DIFFERS "DIFFERS: "
#define MARK_ERROR "error: "
#define MARK_SKIP "skip: "

struct trial {
    struct sbx_arena arena;
    struct sbx_error err;
    const struct sbx_contract *contract;
    const char *folder;
    const char *word;    /* what trial_run_as_account passed */
    const char *program; /* this executable */
    const char *user;    /* this process's SIDs */
    const char *logon;
    const char *account; /* the SID of the account that was last asked for, or NULL */
    HANDLE log;
};

/* A control is the neighbouring case that must come out the other way. It shows that the claim was
 * put to the test, and no contract holds without one. */
enum trial_part {
    CLAIM,
    CONTROL,
};

/* Runs `check`, or with a word `as_account`, and ends the process. */
_Noreturn void trial_run(const struct sbx_contract *contract, const char *folder, const char *word);
_Noreturn void trial_end(struct trial *trial);

void trial_note(struct trial *trial, const char *what, const char *seen);
/* Nothing for 0. */
void trial_note_failure(struct trial *trial, const char *what, DWORD code);
void trial_expect_text(struct trial *trial, enum trial_part part, const char *what,
                       const char *seen, const char *wanted);
/* A Win32 error, an exit code, or 0 for success. */
void trial_expect_code(struct trial *trial, enum trial_part part, const char *what, DWORD seen,
                       DWORD wanted);
/* Where Windows documents no code, any failure will do. */
void trial_expect_failure(struct trial *trial, enum trial_part part, const char *what, DWORD seen);
void trial_expect_answer(struct trial *trial, enum trial_part part, const char *what, bool seen,
                         bool wanted);

/* These end the trial as an error unless a step worked. The first takes the last error as the
 * cause, and the second trial->err. */
void trial_need_call(struct trial *trial, bool worked, const char *call);
void trial_need(struct trial *trial, bool worked);
void trial_need_code(struct trial *trial, DWORD code, const char *call);
_Noreturn void trial_skip(struct trial *trial, const char *why);

/* 0, or the last error. */
DWORD trial_code(bool worked);
const char *trial_code_text(struct sbx_arena *arena, DWORD code);

/* This executable's path, unresolved: an account may not list the folders above its copy. */
const char *trial_own_program(struct sbx_arena *arena);

/* Puts SIDs in the place of {user}, {logon} and {account}, and of {root}, {other} and {marker},
 * which are synthetic and which no run of sbx has. */
const char *trial_expand(struct trial *trial, const char *text);
/* A name that no other trial has, for a desktop, a pipe or a job. */
const char *trial_name(struct trial *trial, const char *prefix);

#endif
