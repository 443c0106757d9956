/* Runs one contract as a trial (trial.h), judges its log, and tidies up after it. */
#ifndef SBX_CONTRACTS_WINDOWS_RUNNER_H
#define SBX_CONTRACTS_WINDOWS_RUNNER_H

#include "contracts/windows/contract.h"

#include <stdint.h>

enum sbx_contract_status {
    SBX_CONTRACT_HOLDS,
    SBX_CONTRACT_DIFFERS,
    SBX_CONTRACT_SKIP,
    SBX_CONTRACT_ERROR,
    SBX_CONTRACT_STATUSES,
};

struct sbx_contract_result {
    enum sbx_contract_status status;
    struct sbx_strings seen; /* lines */
};

/* The trial's folder is made in `scratch`. */
struct sbx_contract_result sbx_contract_run(struct sbx_arena *arena,
                                            const struct sbx_contract *contract,
                                            const char *scratch, uint32_t timeout_ms);

/* A log without both a claim and a control shows nothing, and is an error. */
struct sbx_contract_result sbx_contract_judge(struct sbx_arena *arena, struct sbx_strings log);

#endif
