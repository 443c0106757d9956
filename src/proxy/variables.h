#ifndef SBX_PROXY_VARIABLES_H
#define SBX_PROXY_VARIABLES_H

#include "base/text.h"

#include <stdint.h>

#define SBX_JAVA_OPTIONS "JAVA_TOOL_OPTIONS"

/* NAME=value for each variable that leads tools to the proxy on this loopback port. `env` is the
 * command's, and what `users` sets is left out. `token` may be NULL. */
struct sbx_strings sbx_proxy_variables(struct sbx_arena *arena, uint16_t port, const char *token,
                                       struct sbx_strings env, struct sbx_strings users);

/* Java reads none of those. Sets its properties in `variables`, for a proxy with no token, if they
 * are needed or `env` has some that lead elsewhere. Java then prints a line at each start. */
void sbx_proxy_java_options(struct sbx_arena *arena, uint16_t port, bool is_needed,
                            struct sbx_strings env, struct sbx_strings *variables);

#endif
