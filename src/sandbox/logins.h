/* Keeps an agent's copy of a login as fresh as the host's. Nothing that a command wrote goes to the
 * host. A service takes each refresh token once, so sbx renews the host's before the agent would.
 */
#ifndef SBX_SANDBOX_LOGINS_H
#define SBX_SANDBOX_LOGINS_H

#include "policy/agents.h"

/* What one run remembers from turn to turn. */
struct sbx_logins {
    struct sbx_agents agents;
    void (*hold_signals)(void);
    bool has_begun;
    uint64_t next_renewal_ms;
    struct sbx_arena arena;           /* of its own, since turns come on another thread */
    struct sbx_strings given_up;      /* refresh tokens that this run will not send */
    const struct sbx_renewal *failed; /* the last that did, unless it has worked since */
    struct sbx_error failure;
};

/* The first turn calls `hold_signals` before it spends a token, since the answer must be saved. */
struct sbx_logins *sbx_logins_begin(struct sbx_arena *arena, struct sbx_agents agents, bool renews,
                                    void (*hold_signals)(void));

/* One turn, before a run and during it. A renewal that fails is no error: the agent may manage. */
bool sbx_logins_share(struct sbx_logins *logins, struct sbx_error *err);

/* After a run. A line for each thing that the user should know. */
struct sbx_strings sbx_logins_review(struct sbx_arena *arena, const struct sbx_logins *logins);

#endif
