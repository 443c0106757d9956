#ifndef SBX_PROXY_VARIABLES_H
#define SBX_PROXY_VARIABLES_H

#include "base/text.h"

#include <stdint.h>

/* NAME=value for each variable that leads tools to the proxy on this loopback port. `env` is the
 * command's, and what `users` sets is left out. `token` may be NULL. */
struct sbx_strings sbx_proxy_variables(struct sbx_arena *arena, uint16_t port, const char *token,
                                       struct sbx_strings env, struct sbx_strings users);

#endif
