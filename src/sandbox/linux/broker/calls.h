/* The system calls that reach the broker, in one form for every architecture. */
#ifndef SBX_SANDBOX_LINUX_BROKER_CALLS_H
#define SBX_SANDBOX_LINUX_BROKER_CALLS_H

#include <linux/seccomp.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum sbx_verb {
    SBX_CALL_OPEN,
    SBX_CALL_OPEN_HOW,
    SBX_CALL_TRUNCATE,
    SBX_CALL_MAKE_FOLDER,
    SBX_CALL_MAKE_NODE,
    SBX_CALL_SYMLINK,
    SBX_CALL_LINK,
    SBX_CALL_RENAME,
    SBX_CALL_REMOVE,
    SBX_CALL_BIND,
    SBX_CALL_CONNECT,
    SBX_CALL_SOCKET_CALL,
    SBX_CALL_SET_FOREGROUND,
};

struct sbx_path_argument {
    int at; /* the caller's descriptor, or AT_FDCWD */
    uint64_t address;
};

struct sbx_call {
    uint64_t id;
    pid_t thread;
    enum sbx_verb verb;
    struct sbx_path_argument paths[2];
    uint32_t flags;
    mode_t mode;
    uint64_t data;  /* the address of any other argument */
    int64_t number; /* a size, a length or a device */
};

bool sbx_call_decode(const struct seccomp_notif *notice, struct sbx_call *call);

#endif
