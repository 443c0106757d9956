/* The listeners in the sandbox's network belong to sbx, outside. Init makes them, and hands them
 * over on a socket of their own. So there is one hop, and nothing that another run could reach. */
#ifndef SBX_SANDBOX_LINUX_NETWORK_LISTENERS_H
#define SBX_SANDBOX_LINUX_NETWORK_LISTENERS_H

#include "policy/openings.h"
#include "proxy/proxy.h"

/* The same in each sandbox, and above the ports that the kernel hands out. 0 with no allowed host.
 */
uint16_t sbx_proxy_port(const struct sbx_openings *openings);

/* A TCP socket that listens on the loopback of one family, or -1 with errno. */
int sbx_listen_on_loopback(bool is_v4, uint16_t port);
/* Whether that failed only because there is no IPv6. */
bool sbx_lacks_ipv6(int code);

/* In init, on a thread that is in the sandbox's network. Sets errno. */
bool sbx_listeners_send(int hatch, const struct sbx_openings *openings);
/* In sbx. False after the last one, when *is_complete says whether all have come. errno is then
 * EMFILE if sbx had no room for one. */
bool sbx_listener_receive(int hatch, enum sbx_door_kind *kind, int *listener, bool *is_complete);

/* For --publish. In sbx: a new TCP socket of the sandbox's network, or -1. */
int sbx_inner_socket_ask(int hatch, bool is_v4);
/* In init. False once sbx has closed its end. */
bool sbx_inner_socket_give(int hatch);

#endif
