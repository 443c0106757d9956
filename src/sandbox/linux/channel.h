/* The socket between sbx and its stage inside the namespaces. Both ends are one executable, and
 * the command never holds either.
 *
 *   sbx to init: the launch, then one byte per order; the end of the stream means "kill all".
 *   init to sbx: struct sbx_report. */
#ifndef SBX_SANDBOX_LINUX_CHANNEL_H
#define SBX_SANDBOX_LINUX_CHANNEL_H

#include "sandbox/linux/plan.h"

#include <signal.h>
#include <sys/resource.h>

/* Any other order is the number of a signal to pass on. */
#define SBX_ORDER_TERMINATE_ALL 0
/* Added to the number: it is a repeat of one that went to the whole group. */
#define SBX_ORDER_REPEAT 0x80

struct sbx_launch_settings {
    int landlock_abi;
    int ruleset; /* Landlock's, as a descriptor of both processes */
    int record;  /* the sweep's, likewise, or -1 */
    bool is_root;
    /* What sbx was started with, and the command gets back. */
    sigset_t signal_mask;
    struct rlimit open_files;
};

struct sbx_launch {
    struct sbx_launch_settings settings;
    struct sbx_linux_plan plan;
    const char *workspace;
    struct sbx_strings command;
    struct sbx_strings env;
    struct sbx_strings host_namespaces; /* those to have left, as "net:[4026531840]" */
    struct sbx_buffer filter;           /* a compiled seccomp program */
};

enum sbx_report_kind {
    SBX_REPORT_STARTED,
    SBX_REPORT_SIGNALLED, /* value: the signal if it went to the whole group, or else 0 */
    SBX_REPORT_ENDED,     /* value: the wait status. No process of the command is left */
    SBX_REPORT_FAILED,    /* value: the exit code for sbx */
};

struct sbx_report {
    enum sbx_report_kind kind;
    int value;
    struct sbx_error error;
    char check[64]; /* error.check by value, since a pointer means nothing in another process */
};

/* These fail if the other end is gone, or `fd` times out. */
bool sbx_channel_send(int fd, const void *bytes, size_t size);
bool sbx_channel_receive(int fd, void *bytes, size_t size);
bool sbx_launch_send(struct sbx_arena *arena, int fd, struct sbx_launch launch);
bool sbx_launch_receive(struct sbx_arena *arena, int fd, struct sbx_launch *launch);

/* The signals that sbx passes on to the command. */
sigset_t sbx_forwarded_signals(void);
/* Whether this blocked signal was pending. It no longer is. */
bool sbx_signal_take(int number);

#endif
