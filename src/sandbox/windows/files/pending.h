/* Applies the grants of a survey that are not in place yet, and decides which failures stop the
 * launch: those of a grant that the policy rests on. */
#ifndef SBX_SANDBOX_WINDOWS_FILES_PENDING_H
#define SBX_SANDBOX_WINDOWS_FILES_PENDING_H

#include "sandbox/windows/files/apply.h"
#include "sandbox/windows/files/survey.h"

/* Leaves placeholders out. *is_work_left says that the background stage has something to do. */
bool sbx_pending_apply(const struct sbx_applier *given, const struct sbx_survey *survey,
                       bool *is_work_left, struct sbx_error *err);

#endif
