/* Keeps an agent's copy of a login as fresh as the host's. Nothing that a command wrote goes to the
 * host. A service takes each refresh token once, so sbx renews the host's before the agent would.
 */
#ifndef SBX_SANDBOX_LOGINS_H
#define SBX_SANDBOX_LOGINS_H

#include "base/sha256.h"
#include "policy/agents.h"

/* What one run remembers from turn to turn. Starts as {agents}. */
struct sbx_logins {
    struct sbx_agents agents;
    bool has_begun;
    uint64_t next_renewal_ms;
    char refused[2 * SBX_SHA256_SIZE + 1]; /* the digest of a token that its service did not take */
    struct sbx_error failure;              /* of the last renewal; no message if that worked */
};

/* One turn, before a run and during it. A renewal that fails is no error: the agent may manage. */
bool sbx_logins_share(struct sbx_logins *logins, struct sbx_error *err);

/* After a run. A line for each thing that the user should know. */
struct sbx_strings sbx_logins_review(struct sbx_arena *arena, const struct sbx_logins *logins);

#endif
