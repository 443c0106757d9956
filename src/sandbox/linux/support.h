/* What the Linux backend needs of the machine. */
#ifndef SBX_SANDBOX_LINUX_SUPPORT_H
#define SBX_SANDBOX_LINUX_SUPPORT_H

#include "policy/policy.h"

#define SBX_BUBBLEWRAP_LEAST_VERSION "0.4.0"

enum {
    SBX_LANDLOCK_LEAST_ABI = 2, /* Linux 5.19; before it, no file could move between folders */
    SBX_LANDLOCK_TRUNCATE_ABI = 3,
    SBX_LANDLOCK_SCOPE_ABI = 6,  /* below it, seccomp refuses signals to the process group */
    SBX_LANDLOCK_SOCKET_ABI = 9, /* below it, seccomp refuses all Unix sockets but pairs */
};

/* 0 without Landlock. */
int sbx_landlock_abi(void);

/* The first bwrap on PATH that no command under this policy could have written. */
bool sbx_bubblewrap_find(struct sbx_arena *arena, const struct sbx_policy *policy,
                         const char **path, struct sbx_error *err);

#endif
