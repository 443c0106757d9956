/* What sbx has worked out for one launch. Init is a fork of sbx, and so has it too. */
#ifndef SBX_SANDBOX_LINUX_LAUNCH_H
#define SBX_SANDBOX_LINUX_LAUNCH_H

#include "sandbox/linux/denial_table.h"
#include "sandbox/linux/namespaces.h"
#include "sandbox/linux/plan.h"
#include "sandbox/linux/quota.h"
#include "sweep/hold.h"
#include "sweep/tie_log.h"

#include <linux/filter.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

struct sbx_launch_settings {
    int landlock_abi;
    int ruleset; /* Landlock's */
    bool is_root;
    int streams[3];
    /* The command's own. */
    sigset_t signal_mask;
    struct rlimit open_files;
};

struct sbx_allowed_socket {
    int fd; /* in sbx */
    struct stat status;
};

struct sbx_launch_network {
    int hatch;           /* init's end of the way that listeners take to the proxy, or -1 */
    uint16_t proxy_port; /* 0: no host is allowed */
    struct {
        struct sbx_allowed_socket *items;
        size_t count;
    } sockets;
    struct sbx_stub *stub; /* in init, if there is a broker and the network is closed */
};

struct sbx_launch {
    struct sbx_launch_settings settings;
    struct sbx_namespaces namespaces;
    struct sbx_plan plan;
    struct sbx_launch_network network;
    struct sbx_quota quota;
    struct sbx_hold record;
    struct sbx_tie_log ties;
    struct sbx_denial_table *denials; /* with a broker */
    int bell;                         /* sbx's; see lookout.h */
    bool observes_reads;
    struct sock_fprog refusals; /* the seccomp filter */
    const char *workspace;
    struct sbx_strings command;
    struct sbx_strings env;
};

#endif
