/* The sandbox's resolver, a part of init. It never asks another. An allowed name gets an address of
 * its own in 127/8, by which the broker knows it again; any other does not exist, and is reported.
 */
#ifndef SBX_SANDBOX_LINUX_NETWORK_STUB_H
#define SBX_SANDBOX_LINUX_NETWORK_STUB_H

#include "sandbox/linux/denial_table.h"

#define SBX_STUB_ADDRESS "127.0.0.53"

/* On a thread that is in the sandbox's network. NULL with errno. There is one in a process. */
struct sbx_stub *sbx_stub_make(struct sbx_host_rules rules, struct sbx_denial_table *denials);

int sbx_stub_socket(const struct sbx_stub *stub);
/* Answers one query, when that socket is ready. */
void sbx_stub_serve(struct sbx_stub *stub);

/* These two are for the broker's threads. */
/* Replaces an address that the stub gave out by its name. */
bool sbx_stub_recall(struct sbx_stub *stub, struct sbx_endpoint *endpoint);
/* So that the report can say who asked. */
void sbx_stub_expect(struct sbx_stub *stub, uint16_t source_port, const char *program);

#endif
