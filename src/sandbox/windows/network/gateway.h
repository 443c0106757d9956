/* What a policy opens in the offline account's network, and the run's proxy. */
#ifndef SBX_SANDBOX_WINDOWS_NETWORK_GATEWAY_H
#define SBX_SANDBOX_WINDOWS_NETWORK_GATEWAY_H

#include "sandbox/run.h"
#include "sandbox/windows/setup/state.h"

struct sbx_gateway {
    struct sbx_proxy *proxy;      /* NULL without a list of hosts */
    struct sbx_strings variables; /* that lead to it; they hold its token */
};

/* Refuses what the mode or the set-up cannot enforce. Only the elevated mode has a set-up. */
bool sbx_gateway_check(struct sbx_arena *arena, const struct sbx_run_request *request,
                       const struct sbx_setup_state *setup, struct sbx_error *err);

/* The proxy listens from now until the arena is freed. */
bool sbx_gateway_open(struct sbx_arena *arena, const struct sbx_run_request *request,
                      struct sbx_gateway *gateway, struct sbx_error *err);

/* For --dry-run: adds the variables. Those with a token in them are shown with no value. */
bool sbx_gateway_preview(struct sbx_arena *arena, const struct sbx_policy *policy,
                         struct sbx_strings env, struct sbx_strings *variables,
                         struct sbx_error *err);

#endif
