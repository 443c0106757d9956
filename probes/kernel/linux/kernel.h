/* Linux interfaces that go round paths and sockets. */
#ifndef SBX_PROBES_KERNEL_LINUX_KERNEL_H
#define SBX_PROBES_KERNEL_LINUX_KERNEL_H

#include "common/linux/calls.h"

typedef bool kernel_verb(struct probe *probe, const char *const *args);

kernel_verb mounts_unshare, mounts_unmount, mounts_make_writable, mounts_append_beneath;
kernel_verb terminal_type, terminal_type_wide, terminal_type_compat, terminal_console, terminal_own;
kernel_verb ring_create_file, ring_connect, ring_open_vsock;

#endif
