/* The two ends of the one step that needs an administrator. */
#ifndef SBX_SETUP_WINDOWS_ELEVATION_H
#define SBX_SETUP_WINDOWS_ELEVATION_H

#include "setup/request.h"

bool sbx_is_administrator(bool *answer, struct sbx_error *err);
/* False in a session that has no screen, such as a service's or one over SSH. */
bool sbx_session_is_interactive(void);

/* Runs sbx-setup.exe to its end: through UAC, or directly in an elevated process. It chooses the
 * request's nonce. The helper's error becomes this call's, and what it passed over goes to `warn`.
 */
bool sbx_helper_run(struct sbx_arena *arena, struct sbx_setup_request request,
                    void (*warn)(const char *message), struct sbx_error *err);

/* What sbx-setup.exe does with a request. */
bool sbx_helper_serve(struct sbx_arena *arena, const struct sbx_setup_request *request,
                      struct sbx_strings *warnings, struct sbx_error *err);
/* False if nobody is listening. */
bool sbx_helper_reply(struct sbx_arena *arena, const char *nonce, const struct sbx_error *failure);

#endif
