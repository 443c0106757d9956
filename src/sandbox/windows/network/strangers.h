#ifndef SBX_SANDBOX_WINDOWS_NETWORK_STRANGERS_H
#define SBX_SANDBOX_WINDOWS_NETWORK_STRANGERS_H

#include "base/arena.h"
#include "base/error.h"

/* The permit opens the proxies' ports to every offline command. So this fails if any other program
 * than sbx listens on one. */
bool sbx_proxy_ports_check(struct sbx_arena *arena, struct sbx_error *err);

#endif
