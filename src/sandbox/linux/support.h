/* What the Linux backend needs of the machine. */
#ifndef SBX_SANDBOX_LINUX_SUPPORT_H
#define SBX_SANDBOX_LINUX_SUPPORT_H

#include "base/text.h"

/* How the names begin of the AppArmor profiles that `sbx setup` writes. */
#define SBX_APPARMOR_PROFILE "sbx"

enum {
    SBX_LANDLOCK_LEAST_ABI = 2, /* Linux 5.19; before it, no file could move between folders */
    SBX_LANDLOCK_TRUNCATE_ABI = 3,
    SBX_LANDLOCK_SCOPE_ABI = 6,  /* below it, seccomp refuses signals to the process group */
    SBX_LANDLOCK_SOCKET_ABI = 9, /* below it, the broker or seccomp guards Unix sockets */
};

/* 0 without Landlock. */
int sbx_landlock_abi(void);

/* A setting under /proc/sys, such as "user/max_user_namespaces"; -1 where the kernel has none. */
long long sbx_kernel_setting(struct sbx_arena *arena, const char *name);

/* As on Ubuntu since 24.04: only a program whose profile says so may use a user namespace. */
bool sbx_apparmor_restricts_namespaces(struct sbx_arena *arena);

/* This process's profile as the kernel words it, such as "sbx (unconfined)"; NULL without AppArmor.
 */
const char *sbx_apparmor_label(struct sbx_arena *arena);
/* The same for a process by its name in /proc. */
const char *sbx_apparmor_label_of(struct sbx_arena *arena, const char *process);

/* Why a run on this machine can have no broker, or NULL. */
const char *sbx_broker_obstacle(struct sbx_arena *arena);

/* Whether this process is itself a command of sbx's. */
bool sbx_is_inside_sandbox(void);

#endif
