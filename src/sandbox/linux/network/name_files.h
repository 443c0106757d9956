#ifndef SBX_SANDBOX_LINUX_NETWORK_NAME_FILES_H
#define SBX_SANDBOX_LINUX_NETWORK_NAME_FILES_H

#include "policy/hosts.h"
#include "policy/rules.h"

/* The files that must show a stand-in, so that lookups come to the stub: resolv.conf and, with a
 * list, hosts without the names that lead elsewhere. */
struct sbx_rules sbx_name_files(struct sbx_arena *arena, struct sbx_host_rules rules);

#endif
