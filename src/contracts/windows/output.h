/* What sbx-contracts.exe prints. */
#ifndef SBX_CONTRACTS_WINDOWS_OUTPUT_H
#define SBX_CONTRACTS_WINDOWS_OUTPUT_H

#include "contracts/windows/runner.h"

void sbx_contracts_list(struct sbx_arena *arena, struct sbx_contracts chosen, bool json);
/* Runs each in turn and prints as it goes. False if one differs or is an error. */
bool sbx_contracts_report(struct sbx_arena *arena, struct sbx_contracts chosen, const char *scratch,
                          uint32_t timeout_ms, bool json);

#endif
