#include "sandbox/windows/setup/filters.h"

#include "access/descriptor.h"
#include "access/equivalence.h"
#include "base/sha256.h"

#include <string.h>

/* FWPM_LAYER_ALE_AUTH_* and FWPM_CONDITION_*, which MinGW's headers lack. */
static const GUID connect_v4 = {
    0xc38d57d1, 0x05a7, 0x4c33, {0x90, 0x4f, 0x7f, 0xbc, 0xee, 0xe6, 0x0e, 0x82}};
static const GUID connect_v6 = {
    0x4a72393b, 0x319f, 0x44bc, {0x84, 0xc3, 0xba, 0x54, 0xdc, 0xb3, 0xb6, 0xb4}};
static const GUID accept_v4 = {
    0xe1cd9fe7, 0xf4b5, 0x4273, {0x96, 0xc0, 0x59, 0x2e, 0x48, 0x7b, 0x86, 0x50}};
static const GUID accept_v6 = {
    0xa3b42c97, 0x9f04, 0x4672, {0xb8, 0x7e, 0xce, 0xe9, 0xc4, 0x83, 0x25, 0x7f}};
static const GUID user_field = {
    0xaf043a0a, 0xb34d, 0x4f86, {0x97, 0x9c, 0xc9, 0x03, 0x71, 0xaf, 0x6e, 0x66}};
static const GUID flags_field = {
    0x632ce23b, 0x5167, 0x435c, {0x86, 0xd7, 0xe9, 0x03, 0x68, 0x4a, 0xa8, 0x0c}};
static const GUID remote_port_field = {
    0xc35a604d, 0xd22b, 0x4e1a, {0x91, 0xb4, 0x68, 0xf6, 0x74, 0xee, 0x67, 0x4b}};
static const GUID remote_address_field = {
    0xb235ae9a, 0x1d64, 0x49b8, {0xa4, 0x4c, 0x5f, 0xf3, 0xd9, 0x09, 0x50, 0x45}};
static const GUID protocol_field = {
    0x3971ef2b, 0x623e, 0x4f9a, {0x8c, 0xb1, 0x6e, 0x79, 0xb8, 0x06, 0xb9, 0xa7}};

/* The heaviest filter that matches decides. The blocks get automatic weights, all below this. */
#define AUTOMATIC_WEIGHTS (UINT64_C(1) << 60)
#define PERMIT_WEIGHT (15 * AUTOMATIC_WEIGHTS)
#define MOST_CONDITIONS 4

enum purpose {
    PERMIT_PROXIES,
    BLOCK_ALL,
    /* Only when loopback is open. Otherwise these are left out, so that the live check meets the
     * very filter that blocks everything else. */
    BLOCK_RESERVED,
};

static const struct slot {
    const char *name;
    const GUID *layer;
    enum purpose purpose;
} slots[SBX_FILTER_SLOTS] = {
    {"proxy ports", &connect_v4, PERMIT_PROXIES},
    {"outbound IPv4", &connect_v4, BLOCK_ALL},
    {"outbound IPv6", &connect_v6, BLOCK_ALL},
    {"inbound IPv4", &accept_v4, BLOCK_ALL},
    {"inbound IPv6", &accept_v6, BLOCK_ALL},
    {"reserved ports IPv4", &connect_v4, BLOCK_RESERVED},
    {"reserved ports IPv6", &connect_v6, BLOCK_RESERVED},
};

/* Keys follow from the user's SID, so removal finds the filters with no record of them. */
static GUID key_of(struct sbx_arena *arena, const struct sbx_setup_state *state, const char *name)
{
    const char *seed = sbx_format(arena, "sbx filter %s %s", state->user_sid, name);
    uint8_t digest[SBX_SHA256_SIZE];
    GUID key;
    sbx_sha256(seed, strlen(seed), digest);
    memcpy(&key, digest, sizeof key);
    return key;
}

/* A filter matches a token that passes the access check of this descriptor. The token of an
 * AppContainer must pass it a second time, as a package, so the last two entries name every
 * package. They match nobody who fails the first check. */
static FWPM_FILTER_CONDITION0 user_condition(struct sbx_arena *arena, const char *account_sid)
{
    const char *const sids[] = {account_sid, "S-1-15-2-1", "S-1-15-2-2"};
    struct sbx_descriptor descriptor = {
        .owner = sbx_sid_system, .group = sbx_sid_system, .has_dacl = true};
    for (size_t i = 0; i < SBX_COUNT(sids); i++) {
        struct sbx_ace match = {.type = SBX_ACE_ALLOW, .mask = FWP_ACTRL_MATCH_FILTER};
        sbx_sid_from_text(sids[i], &match.sid);
        SBX_APPEND(arena, &descriptor.dacl, match);
    }
    struct sbx_buffer bytes = {0};
    struct sbx_error too_long; /* three entries cannot be */
    sbx_descriptor_write(arena, &descriptor, &bytes, &too_long);
    FWP_BYTE_BLOB *blob = sbx_alloc(arena, 1, sizeof *blob);
    *blob = (FWP_BYTE_BLOB){(UINT32)bytes.size, (UINT8 *)bytes.data};
    return (FWPM_FILTER_CONDITION0){
        user_field, FWP_MATCH_EQUAL, {.type = FWP_SECURITY_DESCRIPTOR_TYPE, .sd = blob}};
}

static void require(FWPM_FILTER0 *filter, GUID field, FWP_MATCH_TYPE match,
                    FWP_CONDITION_VALUE0 value)
{
    filter->filterCondition[filter->numFilterConditions++] =
        (FWPM_FILTER_CONDITION0){field, match, value};
}

static void require_ports(struct sbx_arena *arena, FWPM_FILTER0 *filter, UINT16 first, UINT16 last)
{
    FWP_RANGE0 *ports = sbx_alloc(arena, 1, sizeof *ports);
    ports->valueLow = (FWP_VALUE0){.type = FWP_UINT16, .uint16 = first};
    ports->valueHigh = (FWP_VALUE0){.type = FWP_UINT16, .uint16 = last};
    require(filter, remote_port_field, FWP_MATCH_RANGE,
            (FWP_CONDITION_VALUE0){.type = FWP_RANGE_TYPE, .rangeValue = ports});
}

/* A hard permit, so that it holds even if the firewall rule, in a lighter sublayer, sees loopback.
 */
static void make_permit(struct sbx_arena *arena, FWPM_FILTER0 *filter)
{
    UINT64 *weight = sbx_alloc(arena, 1, sizeof *weight);
    *weight = PERMIT_WEIGHT;
    filter->weight = (FWP_VALUE0){.type = FWP_UINT64, .uint64 = weight};
    filter->action.type = FWP_ACTION_PERMIT;
    filter->flags |= SBX_FWPM_CLEAR_ACTION_RIGHT;
    require(filter, protocol_field, FWP_MATCH_EQUAL,
            (FWP_CONDITION_VALUE0){.type = FWP_UINT8, .uint8 = IPPROTO_TCP});
    /* In the host's byte order, as the ports are. */
    require(filter, remote_address_field, FWP_MATCH_EQUAL,
            (FWP_CONDITION_VALUE0){.type = FWP_UINT32, .uint32 = INADDR_LOOPBACK});
    require_ports(arena, filter, SBX_PROXY_PORT_FIRST, SBX_PROXY_PORT_LAST);
}

static bool is_used(const struct sbx_setup_state *state, enum purpose purpose)
{
    return purpose == PERMIT_PROXIES ? sbx_setup_has_permit(state)
                                     : purpose == BLOCK_ALL || state->allow_loopback;
}

const struct sbx_filter_plan *sbx_filter_plan_make(struct sbx_arena *arena,
                                                   const struct sbx_setup_state *state,
                                                   const char *account_sid)
{
    /* Zeroed, padding too: MinGW declares the sublayer's 32-bit flags as 16 bits. */
    struct sbx_filter_plan *plan = sbx_alloc(arena, 1, sizeof *plan);
    plan->sublayer.subLayerKey = key_of(arena, state, "sublayer");
    plan->sublayer.displayData.name = sbx_wide(arena, sbx_format(arena, "sbx-%s", state->tag));
    plan->sublayer.flags = SBX_FWPM_PERSISTENT;
    plan->sublayer.weight = UINT16_MAX; /* only a hard permit in a higher one would win */
    plan->has_account = account_sid != NULL;

    for (size_t i = 0; i < SBX_FILTER_SLOTS; i++) {
        FWPM_FILTER0 *filter = &plan->filters[i];
        filter->filterKey = key_of(arena, state, slots[i].name);
        filter->displayData.name =
            sbx_wide(arena, sbx_format(arena, "sbx-%s %s", state->tag, slots[i].name));
        if (!account_sid || !is_used(state, slots[i].purpose))
            continue;
        filter->flags = SBX_FWPM_PERSISTENT;
        filter->layerKey = *slots[i].layer;
        filter->subLayerKey = plan->sublayer.subLayerKey;
        filter->action.type = FWP_ACTION_BLOCK;
        filter->filterCondition =
            sbx_alloc(arena, MOST_CONDITIONS, sizeof *filter->filterCondition);
        filter->filterCondition[filter->numFilterConditions++] = user_condition(arena, account_sid);
        if (slots[i].purpose == PERMIT_PROXIES)
            make_permit(arena, filter);
        else if (slots[i].purpose == BLOCK_RESERVED)
            require_ports(arena, filter, SBX_RESERVED_PORT_FIRST, SBX_RESERVED_PORT_LAST);
        else if (state->allow_loopback)
            require(filter, flags_field, FWP_MATCH_FLAGS_NONE_SET,
                    (FWP_CONDITION_VALUE0){.type = FWP_UINT32,
                                           .uint32 = FWP_CONDITION_FLAG_IS_LOOPBACK});
    }
    return plan;
}

static void close_engine(void *engine)
{
    FwpmEngineClose0(engine);
}

static void free_engine_memory(void *memory)
{
    FwpmFreeMemory0(&memory);
}

bool sbx_filter_engine_open(struct sbx_arena *arena, HANDLE *engine, struct sbx_error *err)
{
    DWORD code = FwpmEngineOpen0(NULL, RPC_C_AUTHN_WINNT, NULL, NULL, engine);
    if (code != ERROR_SUCCESS)
        return sbx_fail_native(err, code,
                               "cannot reach the Base Filtering Engine (FwpmEngineOpen0)");
    sbx_defer(arena, close_engine, *engine);
    return true;
}

static bool same_user(struct sbx_arena *arena, const FWP_BYTE_BLOB *a, const FWP_BYTE_BLOB *b)
{
    struct sbx_descriptor first = {0};
    struct sbx_descriptor second = {0};
    struct sbx_error unreadable;
    return sbx_descriptor_read(arena, a->data, a->size, &first, &unreadable) &&
           sbx_descriptor_read(arena, b->data, b->size, &second, &unreadable) &&
           sbx_acls_are_equivalent(&first.dacl, &second.dacl);
}

static bool same_condition(struct sbx_arena *arena, const FWPM_FILTER_CONDITION0 *found,
                           const FWPM_FILTER_CONDITION0 *wanted)
{
    const FWP_CONDITION_VALUE0 *a = &found->conditionValue;
    const FWP_CONDITION_VALUE0 *b = &wanted->conditionValue;
    if (!IsEqualGUID(&found->fieldKey, &wanted->fieldKey) ||
        found->matchType != wanted->matchType || a->type != b->type)
        return false;
    if (b->type == FWP_SECURITY_DESCRIPTOR_TYPE)
        return same_user(arena, a->sd, b->sd);
    if (b->type == FWP_RANGE_TYPE)
        return a->rangeValue->valueLow.uint16 == b->rangeValue->valueLow.uint16 &&
               a->rangeValue->valueHigh.uint16 == b->rangeValue->valueHigh.uint16;
    return b->type == FWP_UINT8 ? a->uint8 == b->uint8 : a->uint32 == b->uint32;
}

static bool has_weight(const FWPM_FILTER0 *found, const FWPM_FILTER0 *wanted)
{
    return wanted->weight.type == FWP_EMPTY ||
           (found->effectiveWeight.type == FWP_UINT64 &&
            *found->effectiveWeight.uint64 >= AUTOMATIC_WEIGHTS);
}

static bool same_filter(struct sbx_arena *arena, const FWPM_FILTER0 *found,
                        const FWPM_FILTER0 *wanted)
{
    if (found->action.type != wanted->action.type || !has_weight(found, wanted) ||
        (found->flags & (wanted->flags | SBX_FWPM_FILTER_DISABLED)) != wanted->flags ||
        !IsEqualGUID(&found->layerKey, &wanted->layerKey) ||
        !IsEqualGUID(&found->subLayerKey, &wanted->subLayerKey) ||
        found->numFilterConditions != wanted->numFilterConditions)
        return false;
    /* The engine need not keep the order of conditions. */
    for (UINT32 i = 0; i < wanted->numFilterConditions; i++) {
        bool matched = false;
        for (UINT32 j = 0; j < found->numFilterConditions && !matched; j++)
            matched =
                same_condition(arena, &found->filterCondition[j], &wanted->filterCondition[i]);
        if (!matched)
            return false;
    }
    return true;
}

static enum sbx_item_status check_filter(struct sbx_arena *arena, HANDLE engine,
                                         const FWPM_FILTER0 *wanted, struct sbx_error *why)
{
    const char *name = sbx_narrow(arena, wanted->displayData.name);
    FWPM_FILTER0 *found = NULL;
    DWORD code = FwpmFilterGetByKey0(engine, &wanted->filterKey, &found);
    if (code == (DWORD)FWP_E_FILTER_NOT_FOUND && wanted->numFilterConditions == 0)
        return SBX_ITEM_PRESENT;
    if (code == (DWORD)FWP_E_FILTER_NOT_FOUND)
        return SBX_FOUND(WRONG, sbx_fail(why, "the filter \"%s\" is missing", name));
    if (code != ERROR_SUCCESS)
        return SBX_FOUND(UNKNOWN,
                         sbx_fail_native(why, code, "FwpmFilterGetByKey0 for \"%s\"", name));
    sbx_defer(arena, free_engine_memory, found);
    if (wanted->numFilterConditions == 0)
        return SBX_FOUND(WRONG, sbx_fail(why, "the filter \"%s\" is from another set-up", name));
    if (!same_filter(arena, found, wanted))
        return SBX_FOUND(
            WRONG, sbx_fail(why, "the filter \"%s\" does not %s what it should", name,
                            wanted->action.type == FWP_ACTION_BLOCK ? "block" : "permit just"));
    return SBX_ITEM_PRESENT;
}

static enum sbx_item_status check_plan(struct sbx_arena *arena, const struct sbx_filter_plan *plan,
                                       struct sbx_error *why)
{
    HANDLE engine = NULL;
    if (!sbx_filter_engine_open(arena, &engine, why))
        return SBX_ITEM_UNKNOWN;
    /* A sublayer outlives its filters, so without it there are none. */
    FWPM_SUBLAYER0 *sublayer = NULL;
    DWORD code = FwpmSubLayerGetByKey0(engine, &plan->sublayer.subLayerKey, &sublayer);
    if (code == (DWORD)FWP_E_SUBLAYER_NOT_FOUND)
        return SBX_FOUND(MISSING, sbx_fail(why, "the network filters are not installed"));
    if (code != ERROR_SUCCESS)
        return SBX_FOUND(UNKNOWN, sbx_fail_native(why, code, "FwpmSubLayerGetByKey0"));
    sbx_defer(arena, free_engine_memory, sublayer);
    if (!plan->has_account)
        return SBX_FOUND(WRONG, sbx_fail(why, "the network filters have outlived their account"));

    enum sbx_item_status status = SBX_ITEM_PRESENT;
    for (size_t i = 0; i < SBX_FILTER_SLOTS && status == SBX_ITEM_PRESENT; i++)
        status = check_filter(arena, engine, &plan->filters[i], why);
    return status;
}

enum sbx_item_status sbx_filters_check(const struct sbx_filter_plan *plan, struct sbx_error *why)
{
    struct sbx_arena session = {0};
    enum sbx_item_status status = check_plan(&session, plan, why);
    sbx_arena_free(&session);
    return sbx_item_unless_hidden(status, why);
}
