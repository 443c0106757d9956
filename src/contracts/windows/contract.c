#include "contracts/windows/contract.h"

struct sbx_contracts sbx_contracts_all(struct sbx_arena *arena)
{
    static const struct sbx_contract *const tables[] = {
        sbx_token_contracts,   sbx_access_contracts,  sbx_acl_contracts,    sbx_file_contracts,
        sbx_process_contracts, sbx_job_contracts,     sbx_object_contracts, sbx_account_contracts,
        sbx_logon_contracts,   sbx_network_contracts,
    };
    struct sbx_contracts all = {0};
    for (size_t i = 0; i < SBX_COUNT(tables); i++)
        for (const struct sbx_contract *contract = tables[i]; contract->id; contract++)
            SBX_APPEND(arena, &all, contract);
    return all;
}

const struct sbx_contract *sbx_contract_find(struct sbx_arena *arena, const char *id)
{
    struct sbx_contracts all = sbx_contracts_all(arena);
    for (size_t i = 0; i < all.count; i++)
        if (sbx_equal(all.items[i]->id, id))
            return all.items[i];
    return NULL;
}

bool sbx_contract_needs_setup(const struct sbx_contract *contract)
{
    return sbx_starts_with(contract->id, "account.") || sbx_starts_with(contract->id, "logon.") ||
           sbx_starts_with(contract->id, "filter.");
}
