/* The WFP filters that keep the offline account off the network. One permits the proxies' ports,
 * and the others block. They have no provider, whose lack of a service could get them disabled at
 * the next boot. */
#ifndef SBX_SANDBOX_WINDOWS_SETUP_FILTERS_H
#define SBX_SANDBOX_WINDOWS_SETUP_FILTERS_H

#include "base/item_status.h"
#include "base/windows/win32.h"
#include "sandbox/windows/setup/state.h"

#include <fwpmu.h>

enum {
    SBX_FILTER_SLOTS = 7,
    /* MinGW's headers lack these. */
    SBX_FWPM_PERSISTENT = 0x1, /* of filters and of sublayers */
    SBX_FWPM_CLEAR_ACTION_RIGHT = 0x8,
    SBX_FWPM_FILTER_DISABLED = 0x20,
    SBX_FWPM_ACTRL_READ = 0x80,
};

struct sbx_filter_plan {
    FWPM_SUBLAYER0 sublayer;
    bool has_account;
    /* Every slot has its key. One that this set-up does not use has no conditions. */
    FWPM_FILTER0 filters[SBX_FILTER_SLOTS];
};

/* `account_sid` is the offline account's. With NULL the plan has keys only. */
const struct sbx_filter_plan *sbx_filter_plan_make(struct sbx_arena *arena,
                                                   const struct sbx_setup_state *state,
                                                   const char *account_sid);
/* The arena closes the engine, which aborts a transaction that is still open. */
bool sbx_filter_engine_open(struct sbx_arena *arena, HANDLE *engine, struct sbx_error *err);
enum sbx_item_status sbx_filters_check(const struct sbx_filter_plan *plan, struct sbx_error *why);

#endif
