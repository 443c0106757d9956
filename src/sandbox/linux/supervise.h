/* sbx's side of a running command: one loop for init's reports, signals and the timeout. */
#ifndef SBX_SANDBOX_LINUX_SUPERVISE_H
#define SBX_SANDBOX_LINUX_SUPERVISE_H

#include "sandbox/linux/init.h"
#include "sandbox/linux/lookout.h"
#include "sandbox/run.h"

#include <stdatomic.h>

struct sbx_supervisor {
    struct sbx_init init;
    struct sbx_events events;
    bool has_broker;
    uint64_t start_ms;
    uint64_t timeout_ms;      /* 0: none */
    _Atomic uint64_t signals; /* a bit for each that is yet to be passed on */
    int bell;                 /* an eventfd, rung for each signal, and for the lookout */
    struct sbx_lookout lookout;
};

void sbx_supervisor_signal(struct sbx_supervisor *supervisor, int number);

/* Waits for init's last report. */
bool sbx_supervise(struct sbx_supervisor *supervisor, struct sbx_run_result *result,
                   struct sbx_error *err);

#endif
