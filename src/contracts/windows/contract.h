/* A contract is one thing that sbx assumes about Windows, with a test of it. The tests call Windows
 * themselves, not through the sandbox's code, so a difference is about Windows alone. */
#ifndef SBX_CONTRACTS_WINDOWS_CONTRACT_H
#define SBX_CONTRACTS_WINDOWS_CONTRACT_H

#include "base/text.h"

struct trial;

/* The modes whose first launch fails if Windows answers otherwise, and then why that is unlikely.
 */
enum sbx_contract_risk {
    STOPS_NONE = 0,
    STOPS_UNELEVATED = 0x1,
    STOPS_ELEVATED = 0x2,
    STOPS_BOTH = 0x3,
    DOCUMENTED = 0x4, /* by Microsoft */
    AS_OTHERS = 0x8,  /* another sandbox that runs on Windows relies on it too */
};

struct sbx_contract {
    const char *id;
    const char *claim;
    const char *supports; /* what in sbx rests on it */
    unsigned risk;        /* enum sbx_contract_risk */
    void (*check)(struct trial *);
    void (*as_account)(struct trial *); /* the part that trial_run_as_account runs, or NULL */
};

struct sbx_contracts {
    const struct sbx_contract **items;
    size_t count;
};

/* One table for each file of contracts. A row without an id ends it. */
extern const struct sbx_contract sbx_token_contracts[], sbx_access_contracts[], sbx_acl_contracts[],
    sbx_file_contracts[], sbx_process_contracts[], sbx_job_contracts[], sbx_object_contracts[],
    sbx_account_contracts[], sbx_logon_contracts[], sbx_network_contracts[];

struct sbx_contracts sbx_contracts_all(struct sbx_arena *arena);
/* NULL if there is none. */
const struct sbx_contract *sbx_contract_find(struct sbx_arena *arena, const char *id);
bool sbx_contract_needs_setup(const struct sbx_contract *contract);

#endif
