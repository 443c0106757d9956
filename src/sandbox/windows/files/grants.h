/* The file side of the Windows sandbox. Everything here runs as the real user, unelevated. */
#ifndef SBX_SANDBOX_WINDOWS_FILES_GRANTS_H
#define SBX_SANDBOX_WINDOWS_FILES_GRANTS_H

#include "policy/policy.h"
#include "sandbox/events.h"
#include "windows_grants/grant.h"

/* Launching. */

struct sbx_grants_request {
    const struct sbx_policy *policy;
    struct sbx_identity identity;
    const char *program; /* the command's resolved path, which the accounts must read; or NULL */
    const char *search_path; /* the command's PATH, or NULL */
    struct sbx_events events;
};

struct sbx_grants {
    /* The synthetic SIDs. The caller adds Everyone, the logon SID, the run's and the account's. */
    struct sbx_sids restricting;
    const char *temp;     /* for TEMP and TMP: the shared folder, or else this run's own */
    bool temp_is_private; /* sbx_grants_finish removes it */
    struct sbx_run_record *record;
};

/* Refuses the roots, and the read rules, that Windows cannot enforce. Changes nothing. */
bool sbx_grants_check(struct sbx_arena *arena, const struct sbx_policy *policy,
                      struct sbx_error *err);

/* Checks as above, then puts every entry, placeholder and folder of the policy in place and reads
 * it back. On failure there is nothing to finish. */
bool sbx_grants_prepare(struct sbx_arena *arena, const struct sbx_grants_request *request,
                        struct sbx_grants *grants, struct sbx_error *err);

/* Call once the command and its descendants have ended. A failure is worth a warning: the next
 * launch tidies up, as it does after a crash. */
bool sbx_grants_finish(struct sbx_arena *arena, struct sbx_grants *grants, struct sbx_error *err);

/* `sbx internal read-grants ARGS...`, which sbx_grants_prepare starts. Takes the words after the
 * stage's name, and returns the exit code. */
#define SBX_GRANTS_STAGE "read-grants"
int sbx_grants_background(struct sbx_arena *arena, struct sbx_strings args);

/* Looking. These change nothing. */

struct sbx_grants_preview {
    struct sbx_grant_plan plan; /* `done` says that a grant is in place already */
    struct sbx_sids restricting;
};

/* What a launch would apply. A cache folder that does not exist yet is left out. */
bool sbx_grants_preview(struct sbx_arena *arena, const struct sbx_grants_request *request,
                        struct sbx_grants_preview *preview, struct sbx_error *err);
/* Edits the descriptor that `path` has now into the one that it would have after the launch. */
void sbx_descriptor_after_grants(struct sbx_arena *arena, const struct sbx_grant_plan *plan,
                                 const struct sbx_sid *user, const char *path, bool is_folder,
                                 struct sbx_descriptor *descriptor);

struct sbx_ledger_state {
    const char *path;
    const char *damage;           /* why the ledger or its copy cannot be read, or NULL */
    struct sbx_grant_plan grants; /* one that is not `done` is unfinished */
    struct sbx_strings writable;  /* folders where a command may have made files */
    size_t live_runs;
    size_t dead_runs;                 /* ended without tidying up */
    struct sbx_strings placeholders;  /* that dead runs left */
    struct sbx_strings leased_denies; /* paths that live runs need unreadable */
    struct sbx_strings leased_reads;  /* and readable */
};

/* `state` is sbx's state folder. With no ledger there, everything is empty. */
bool sbx_grants_inspect(struct sbx_arena *arena, const char *state, struct sbx_ledger_state *found,
                        struct sbx_error *err);

/* Repairing and removing. */

/* Restores or sets aside a damaged ledger, and tidies up after dead runs. `done` gets a sentence
 * for each thing that it did. */
bool sbx_grants_repair(struct sbx_arena *arena, const char *state, const struct sbx_sid *user,
                       struct sbx_strings *done, struct sbx_error *err);

struct sbx_removal_request {
    const char *state;
    struct sbx_sid user;
    struct sbx_sids accounts; /* the sandbox's: what they own or were given passes to the user */
    struct sbx_events events;
};

/* Call once every run has ended. Stops the background stage, takes out every entry in the ledger,
 * and removes placeholders, temp and cache folders and the ledger. `left` gets a line for each
 * thing that is still there; the ledger keeps what a later try could remove. False only if the work
 * could not be done at all. */
bool sbx_grants_remove(struct sbx_arena *arena, const struct sbx_removal_request *request,
                       struct sbx_strings *left, struct sbx_error *err);

#endif
