/* What a launch adds to an error, so that the message alone tells how far it got and what it saw.
 */
#ifndef SBX_SANDBOX_WINDOWS_LAUNCH_STAGE_H
#define SBX_SANDBOX_WINDOWS_LAUNCH_STAGE_H

#include "base/error.h"

/* Returns `done`. After a failure the message ends in " [stage: NAME]", unless an inner step has
 * named its own stage already. */
bool sbx_stage(const char *name, bool done, struct sbx_error *err);

/* Appends "; " and the text to the message, and returns false. */
bool sbx_add_finding(struct sbx_error *err, const char *text);

#endif
