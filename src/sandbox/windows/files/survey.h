/* Which grants a launch needs, and which of them are in place. Changes nothing. */
#ifndef SBX_SANDBOX_WINDOWS_FILES_SURVEY_H
#define SBX_SANDBOX_WINDOWS_FILES_SURVEY_H

#include "base/file.h"
#include "sandbox/windows/files/reserve.h"

struct sbx_survey {
    struct sbx_arena *arena;
    const struct sbx_grants_request *request;
    const struct sbx_grant_plan *ledger;
    const struct sbx_reservation *reserved;

    /* The plan, which nothing edits after sbx_survey_run. `done` marks a grant that is in place. */
    struct sbx_grant_plan now;   /* before the command starts */
    struct sbx_grant_plan later; /* in the background */
    struct sbx_sids restricting; /* as in sbx_grants */
};

bool sbx_survey_run(struct sbx_survey *survey, struct sbx_error *err);

/* For the survey's own parts. */

/* Adds a grant to `now`, having looked at its object's descriptor, which it hands out. */
bool sbx_survey_add(struct sbx_survey *survey, enum sbx_grant_kind kind, const char *path,
                    struct sbx_descriptor *descriptor, struct sbx_error *err);
bool sbx_survey_has(const struct sbx_survey *survey, enum sbx_grant_kind kind, const char *path);
/* To a read rule, a name that holds only a placeholder is absent. */
enum sbx_file_kind sbx_survey_kind(const struct sbx_survey *survey, const char *path);
void sbx_survey_warn(const struct sbx_survey *survey, const char *message);

/* read_survey.c, for the elevated mode: the unreadable paths that need a deny entry, and then all
 * that the accounts are to read. */
struct sbx_strings sbx_survey_hidden(struct sbx_survey *survey);
bool sbx_survey_reads(struct sbx_survey *survey, struct sbx_error *err);

/* fence_scan.c: looks outside the roots for folders that Everyone may write: at the workspace,
 * and if `widely`, at a bounded number of others. */
void sbx_survey_fences(struct sbx_survey *survey, bool widely);

#endif
