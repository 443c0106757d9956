/* The kinds of sbx_decoy_kinds that have a file of their own. */
#ifndef SBX_VERIFY_LINUX_DECOYS_H
#define SBX_VERIFY_LINUX_DECOYS_H

#include "base/linux/fd.h"
#include "verify/decoy.h"

/* listeners.c */
sbx_decoy_opener sbx_open_tcp4, sbx_open_tcp6, sbx_open_udp4, sbx_open_udp6, sbx_open_port,
    sbx_open_icmp, sbx_open_unix, sbx_open_unix_datagram, sbx_open_abstract, sbx_open_socket_handle;
/* victim.c */
sbx_decoy_opener sbx_open_victim, sbx_open_victim_in_group, sbx_open_victim_memory;
/* ipc.c */
sbx_decoy_opener sbx_open_key, sbx_open_shared_memory, sbx_open_message_queue;
/* second_mount.c */
sbx_decoy_opener sbx_open_second_mount;
/* network_decoy.c */
sbx_decoy_opener sbx_open_network, sbx_open_upstream, sbx_open_socks_upstream;

/* For a forked child: enters a mount namespace of its own, and a user namespace if that takes one.
 */
bool sbx_enter_mount_namespace(void);
/* The same, and binds the folder there. */
bool sbx_mount_privately(const char *folder, const char *place);

/* Fails with errno. These two return false; the second makes the case a skip. */
bool sbx_decoy_call_failed(struct sbx_error *err, const char *call);
bool sbx_decoy_unsupported(struct sbx_decoy *decoy, struct sbx_error *err, const char *call);

/* Has the arena close a descriptor, and points at a copy of it, to serve as a decoy's state. */
int *sbx_decoy_keep(struct sbx_arena *arena, int descriptor);
/* A `touched` for a state that points at a non-blocking descriptor. */
const char *sbx_decoy_received(struct sbx_arena *arena, void *state);

#endif
