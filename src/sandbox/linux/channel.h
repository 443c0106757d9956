/* The socket between sbx and init. Both ends are one executable, and the command holds neither.
 *
 *   sbx to init: the filter, then one byte per order; the end of the stream means "kill all".
 *   init to sbx: struct sbx_report. */
#ifndef SBX_SANDBOX_LINUX_CHANNEL_H
#define SBX_SANDBOX_LINUX_CHANNEL_H

#include "base/error.h"

#include <signal.h>

/* Any other order is the number of a signal to pass on. */
#define SBX_ORDER_TERMINATE_ALL 0
#define SBX_ORDER_START 0x7E /* the first: the read rules are whole, and the proxy serves */
#define SBX_ORDER_TERMINAL_TAKEN 0x7F
/* Added to the number: it is a repeat of one that went to the whole group. */
#define SBX_ORDER_REPEAT 0x80

enum sbx_report_kind {
    SBX_REPORT_STARTED,
    SBX_REPORT_SIGNALLED,         /* value: the signal if it went to the whole group, or else 0 */
    SBX_REPORT_TERMINAL_RETURNED, /* to be answered with SBX_ORDER_TERMINAL_TAKEN */
    SBX_REPORT_ENDED,             /* value: the wait status. No process of the command is left */
    SBX_REPORT_FAILED,
};

struct sbx_report {
    enum sbx_report_kind kind;
    int value;
    size_t left_running;    /* at the end: how many other processes init had to kill */
    struct sbx_error error; /* its check points to a literal, which a fork has in the same place */
};

/* These fail if the other end is gone, or `fd` times out. */
bool sbx_channel_send(int fd, const void *bytes, size_t size);
bool sbx_channel_receive(int fd, void *bytes, size_t size);

/* The signals that sbx passes on to the command. */
sigset_t sbx_forwarded_signals(void);

#endif
