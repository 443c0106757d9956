#include "contracts/windows/output.h"

#include "base/windows/win32.h"
#include "verify/host.h"

#include <stdio.h>
#include <stdlib.h>

static const char *const status_names[SBX_CONTRACT_STATUSES] = {"holds", "differs", "skip",
                                                                "error"};

static json_t *describe(const struct sbx_contract *contract)
{
    static const char *const modes[] = {NULL, "unelevated", "elevated", "both"};
    const char *grounds = contract->risk & AS_OTHERS    ? "others rely on it"
                          : contract->risk & DOCUMENTED ? "documented"
                                                        : NULL;
    return json_pack("{ss ss ss ss? ss? sb}", "id", contract->id, "claim", contract->claim,
                     "supports", contract->supports, "stops_first_launch",
                     modes[contract->risk & STOPS_BOTH], "grounds", grounds, "needs_setup",
                     sbx_contract_needs_setup(contract));
}

static void print_document(struct sbx_arena *arena, json_t *document)
{
    fputs(sbx_json_dump(arena, sbx_json_keep(arena, document)), stdout);
}

void sbx_contracts_list(struct sbx_arena *arena, struct sbx_contracts chosen, bool json)
{
    json_t *list = sbx_json_keep(arena, json_array());
    for (size_t i = 0; i < chosen.count; i++) {
        if (json)
            json_array_append_new(list, describe(chosen.items[i]));
        else
            printf("%-32s %s\n", chosen.items[i]->id, chosen.items[i]->claim);
    }
    if (json)
        print_document(arena,
                       json_pack("{ss sO}", "schema", "sbx-contracts-list/1", "contracts", list));
}

static void print_result(const struct sbx_contract *contract,
                         const struct sbx_contract_result *result)
{
    printf("%-8s %s: %s\n", status_names[result->status], contract->id, contract->claim);
    for (size_t i = 0; i < result->seen.count; i++)
        printf("         %s\n", result->seen.items[i]);
    fflush(stdout);
}

static volatile LONG interrupted;

/* The trial on this console ends of it. This process goes on until it has tidied up. */
static BOOL WINAPI note_interrupt(DWORD event)
{
    InterlockedExchange(&interrupted, TRUE);
    return event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT;
}

bool sbx_contracts_report(struct sbx_arena *arena, struct sbx_contracts chosen, const char *scratch,
                          uint32_t timeout_ms, bool json)
{
    struct sbx_host host = sbx_host_detect(arena, scratch);
    size_t counts[SBX_CONTRACT_STATUSES] = {0};
    json_t *list = sbx_json_keep(arena, json_array());
    if (!json)
        printf("%s, build %s, %s, %s, as %s\n\n", host.sku, host.build, host.arch, host.filesystem,
               host.admin ? "an administrator" : "a standard user");
    SetConsoleCtrlHandler(note_interrupt, TRUE);
    for (size_t i = 0; i < chosen.count; i++) {
        const struct sbx_contract *contract = chosen.items[i];
        struct sbx_contract_result result = sbx_contract_run(arena, contract, scratch, timeout_ms);
        if (interrupted)
            exit((int)STATUS_CONTROL_C_EXIT);
        const char *status = status_names[result.status];
        counts[result.status]++;
        json_array_append_new(list, json_pack("{ss ss ss so}", "id", contract->id, "claim",
                                              contract->claim, "status", status, "seen",
                                              sbx_json_text(sbx_join(arena, result.seen, "\n"))));
        if (json)
            fprintf(stderr, "%-8s %s\n", status, contract->id);
        else
            print_result(contract, &result);
    }
    if (json)
        print_document(arena, json_pack("{ss so sO}", "schema", "sbx-contracts/1", "host",
                                        sbx_host_to_json(&host), "contracts", list));
    else
        printf("\nholds: %zu, differs: %zu, skip: %zu, error: %zu\n", counts[SBX_CONTRACT_HOLDS],
               counts[SBX_CONTRACT_DIFFERS], counts[SBX_CONTRACT_SKIP], counts[SBX_CONTRACT_ERROR]);
    return counts[SBX_CONTRACT_DIFFERS] + counts[SBX_CONTRACT_ERROR] == 0;
}
