/* One function for each verb. Each returns as SBX_LEAVE_TO_KERNEL describes. */
#ifndef SBX_SANDBOX_LINUX_BROKER_HANDLERS_H
#define SBX_SANDBOX_LINUX_BROKER_HANDLERS_H

#include "sandbox/linux/broker/job.h"

/* opening.c */
long sbx_serve_open(struct sbx_job *job);
long sbx_serve_open_how(struct sbx_job *job);
long sbx_serve_truncate(struct sbx_job *job);

/* entries.c */
long sbx_serve_make(struct sbx_job *job);
long sbx_serve_remove(struct sbx_job *job);
long sbx_serve_link(struct sbx_job *job);
long sbx_serve_rename(struct sbx_job *job);

/* sockets.c */
long sbx_serve_bind(struct sbx_job *job);
long sbx_serve_connect(struct sbx_job *job);
long sbx_serve_socket_call(struct sbx_job *job);

/* For a caller that has no room for the descriptor. The kernel would have made no file. */
void sbx_unmake_file(struct sbx_job *job);

#endif
