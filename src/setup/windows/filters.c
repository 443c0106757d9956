/* Installs and removes the WFP filters, in one transaction: there is no moment without them. */
#include "sandbox/windows/setup/filters.h"
#include "access/descriptor.h"
#include "setup/windows/machine.h"

static const char *filters_title(const struct sbx_step *step)
{
    return sbx_format(step->machine->arena, "the network filters for %s (loopback %s)",
                      sbx_step_account_name(step),
                      step->machine->state.allow_loopback ? "allowed" : "blocked");
}

static const struct sbx_filter_plan *plan_for(const struct sbx_machine *machine)
{
    struct sbx_setup_state wanted = machine->state;
    wanted.filter_revision = SBX_FILTER_REVISION;
    return sbx_filter_plan_make(machine->arena, &wanted,
                                machine->accounts[SBX_ACCOUNT_OFFLINE].sid);
}

static enum sbx_item_status filters_check(const struct sbx_step *step, struct sbx_error *why)
{
    return sbx_filters_check(plan_for(step->machine), why);
}

static bool succeeded(DWORD code, const char *call, struct sbx_error *err)
{
    return code == ERROR_SUCCESS || sbx_fail_native(err, code, "%s", call);
}

static bool delete_all(HANDLE engine, const struct sbx_filter_plan *plan, struct sbx_error *err)
{
    for (size_t i = 0; i < SBX_FILTER_SLOTS; i++) {
        DWORD code = FwpmFilterDeleteByKey0(engine, &plan->filters[i].filterKey);
        if (code != (DWORD)FWP_E_FILTER_NOT_FOUND &&
            !succeeded(code, "FwpmFilterDeleteByKey0", err))
            return false;
    }
    DWORD code = FwpmSubLayerDeleteByKey0(engine, &plan->sublayer.subLayerKey);
    return code == (DWORD)FWP_E_SUBLAYER_NOT_FOUND ||
           succeeded(code, "FwpmSubLayerDeleteByKey0", err);
}

/* By default only administrators may read a filter, and each launch tries to read these back. */
static bool readable_by_user(const struct sbx_machine *machine, struct sbx_buffer *bytes,
                             struct sbx_error *err)
{
    struct sbx_ace entries[] = {
        {SBX_ACE_ALLOW, 0, SBX_FWPM_ACTRL_READ | READ_CONTROL},
        {SBX_ACE_ALLOW, 0, GENERIC_ALL, sbx_sid_administrators},
        {SBX_ACE_ALLOW, 0, GENERIC_ALL, sbx_sid_system},
    };
    sbx_sid_from_text(machine->state.user_sid, &entries[0].sid);
    struct sbx_descriptor descriptor = {.owner = sbx_sid_administrators,
                                        .group = sbx_sid_administrators,
                                        .has_dacl = true,
                                        .dacl = {.items = entries, .count = SBX_COUNT(entries)}};
    return sbx_descriptor_write(machine->arena, &descriptor, bytes, err);
}

static bool add_all(HANDLE engine, const struct sbx_filter_plan *plan, void *descriptor,
                    struct sbx_error *err)
{
    if (!succeeded(FwpmSubLayerAdd0(engine, &plan->sublayer, descriptor), "FwpmSubLayerAdd0", err))
        return false;
    for (size_t i = 0; i < SBX_FILTER_SLOTS; i++) {
        const FWPM_FILTER0 *filter = &plan->filters[i];
        if (filter->numFilterConditions > 0 &&
            !succeeded(FwpmFilterAdd0(engine, filter, descriptor, NULL), "FwpmFilterAdd0", err))
            return false;
    }
    return true;
}

static bool replace(const struct sbx_machine *machine, bool with_new, void *descriptor,
                    struct sbx_error *err)
{
    const struct sbx_filter_plan *plan = plan_for(machine);
    struct sbx_arena session = {0};
    HANDLE engine = NULL;
    bool done = sbx_filter_engine_open(&session, &engine, err) &&
                succeeded(FwpmTransactionBegin0(engine, 0), "FwpmTransactionBegin0", err) &&
                delete_all(engine, plan, err) &&
                (!with_new || add_all(engine, plan, descriptor, err)) &&
                succeeded(FwpmTransactionCommit0(engine), "FwpmTransactionCommit0", err);
    sbx_arena_free(&session);
    return done;
}

/* The documentation gives the first of these as an HRESULT. */
static bool objects_to_descriptor(uint32_t code)
{
    if (HRESULT_FACILITY(code) == FACILITY_WIN32)
        code = HRESULT_CODE(code);
    return code == ERROR_INVALID_SECURITY_DESCR || code == ERROR_INVALID_ACL ||
           code == ERROR_INVALID_OWNER || code == ERROR_INVALID_PRIMARY_GROUP ||
           code == ERROR_INVALID_PARAMETER || code == ERROR_ACCESS_DENIED;
}

/* No promise rests on the descriptor: filters that a launch cannot read, it still tries live. */
static bool filters_make(const struct sbx_step *step, struct sbx_error *err)
{
    struct sbx_buffer descriptor = {0};
    return readable_by_user(step->machine, &descriptor, err) &&
           (replace(step->machine, true, descriptor.data, err) ||
            (objects_to_descriptor(err->code) && replace(step->machine, true, NULL, err)));
}

static bool filters_remove(const struct sbx_step *step, struct sbx_error *err)
{
    return replace(step->machine, false, NULL, err);
}

const struct sbx_part sbx_part_filters = {"filters",     false,        filters_title,
                                          filters_check, filters_make, filters_remove};
