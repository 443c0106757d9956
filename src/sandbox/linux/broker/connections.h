/* Connections to IP addresses, where the network is closed. The sandbox's own network has no way
 * out, so no protection rests on this: it only leads programs to the proxy, and tells the report.
 */
#ifndef SBX_SANDBOX_LINUX_BROKER_CONNECTIONS_H
#define SBX_SANDBOX_LINUX_BROKER_CONNECTIONS_H

#include "sandbox/linux/broker/job.h"

#include <sys/socket.h>

/* Returns as a handler does. SBX_LEAVE_TO_KERNEL: the call is to be made as it stands. */
long sbx_serve_ip_connect(struct sbx_job *job, const struct sockaddr *address, socklen_t size);

void sbx_note_ip_bind(struct sbx_job *job, const struct sockaddr *address);

#endif
