#ifndef SBX_RUNNER_WINDOWS_SERVE_H
#define SBX_RUNNER_WINDOWS_SERVE_H

#include "base/error.h"

/* Does what sbx asks over the pipe, until it asks for the last task or goes away. */
bool sbx_runner_serve(struct sbx_arena *arena, const char *pipe, uint32_t server_id,
                      const char *real_user, struct sbx_error *err);

#endif
