/* The Windows Filtering Platform. state/filters.json maps each key to a sublayer, {"name", "flags",
 * "reader"}, or a filter, which also has "sublayer", "layer", "action" and its conditions: "user"
 * with "packages" (the other SIDs of that descriptor), "no_flags", "protocol", "address" and
 * "ports". "weight" is the top four bits of a filter's, which are 0 in an automatic one. */
#include "fake_win32/machine_accounts.h"
#include "fake_win32/machine_call.h"

#include <fwpmu.h>
#include <stdlib.h>
#include <string.h>

#define CONNECT_V4 "c38d57d1-05a7-4c33-904f-7fbceee60e82"
#define CONNECT_V6 "4a72393b-319f-44bc-84c3-ba54dcb3b6b4"
#define ACCEPT_V4 "e1cd9fe7-f4b5-4273-96c0-592e487b8650"
#define ACCEPT_V6 "a3b42c97-9f04-4672-b87e-cee9c483257f"
#define USER_FIELD "af043a0a-b34d-4f86-979c-c90371af6e66"
#define FLAGS_FIELD "632ce23b-5167-435c-86d7-e903684aa80c"
#define REMOTE_PORT_FIELD "c35a604d-d22b-4e1a-91b4-68f674ee674b"
#define REMOTE_ADDRESS_FIELD "b235ae9a-1d64-49b8-a44c-5ff3d9095045"
#define PROTOCOL_FIELD "3971ef2b-623e-4f9a-8cb1-6e79b806b9a7"

enum {
    AUTOMATIC_WEIGHT_BITS = 60,
    PERSISTENT = 0x1,
    HARD = 0x8,
    DISABLED = 0x20,
    RIGHT_TO_READ = 0x80,
};

struct engine {
    json_t *transaction; /* the objects as this session alone sees them, or NULL */
};

static const char *guid_text(struct sbx_arena *arena, const GUID *id)
{
    return sbx_format(arena, "%08lx-%04x-%04x-%s-%s", id->Data1, id->Data2, id->Data3,
                      sbx_hex(arena, id->Data4, 2), sbx_hex(arena, id->Data4 + 2, 6));
}

static GUID guid_of(const char *text)
{
    GUID id = {strtoul(text, NULL, 16), (WORD)strtoul(text + 9, NULL, 16),
               (WORD)strtoul(text + 14, NULL, 16)};
    for (size_t i = 0; i < sizeof id.Data4; i++) {
        const char *pair = text + (i < 2 ? 19 : 20) + 2 * i;
        id.Data4[i] = (BYTE)strtoul((char[]){pair[0], pair[1], 0}, NULL, 16);
    }
    return id;
}

static json_t *objects_of(struct fake_call *call, const struct engine *engine)
{
    return engine->transaction ? engine->transaction : fake_load(&call->arena, "filters");
}

static DWORD keep(struct fake_call *call, const struct engine *engine, const json_t *objects)
{
    if (!engine->transaction)
        fake_commit(call, "filters", objects);
    return 0;
}

static DWORD open_engine(struct fake_call *call, HANDLE *engine)
{
    if (fake_host_says(call, "filtering_engine", "stopped"))
        return EPT_S_NOT_REGISTERED;
    if (!fake_is_administrator() && fake_switch("a standard user cannot open the filter engine"))
        return ERROR_ACCESS_DENIED;
    struct sbx_arena *arena = NULL;
    *engine = fake_result_new(1, sizeof(struct engine), &arena);
    return 0;
}

static DWORD WINAPI fake_FwpmEngineOpen0(const wchar_t *server, UINT32 service,
                                         SEC_WINNT_AUTH_IDENTITY_W *identity,
                                         const FWPM_SESSION0 *session, HANDLE *engine)
{
    if (server || identity || session ||
        (service != RPC_C_AUTHN_WINNT && service != RPC_C_AUTHN_DEFAULT))
        fake_misuse("only a plain, local session is faked");
    FAKE_CALL(fake_begin, "FwpmEngineOpen0", open_engine(call, engine));
    return code;
}
FAKE_IMPORT(FwpmEngineOpen0);

static DWORD WINAPI fake_FwpmEngineClose0(HANDLE engine)
{
    json_decref(((struct engine *)engine)->transaction);
    fake_result_free(engine);
    return 0;
}
FAKE_IMPORT(FwpmEngineClose0);

static void WINAPI fake_FwpmFreeMemory0(void **memory)
{
    fake_result_free(*memory);
    *memory = NULL;
}
FAKE_IMPORT(FwpmFreeMemory0);

static DWORD begin(struct fake_call *call, struct engine *engine)
{
    if (engine->transaction)
        return (DWORD)FWP_E_TXN_IN_PROGRESS;
    engine->transaction = json_incref(fake_load(&call->arena, "filters"));
    return 0;
}

static DWORD WINAPI fake_FwpmTransactionBegin0(HANDLE engine, UINT32 flags)
{
    if (flags)
        fake_misuse("a read-only transaction is not faked");
    FAKE_CALL(fake_begin_as_administrator, "FwpmTransactionBegin0", begin(call, engine));
    return code;
}
FAKE_IMPORT(FwpmTransactionBegin0);

static DWORD commit(struct fake_call *call, struct engine *engine)
{
    if (!engine->transaction)
        return (DWORD)FWP_E_NO_TXN_IN_PROGRESS;
    json_t *objects = sbx_json_keep(&call->arena, engine->transaction);
    engine->transaction = NULL;
    return keep(call, engine, objects);
}

static DWORD WINAPI fake_FwpmTransactionCommit0(HANDLE engine)
{
    FAKE_CALL(fake_begin, "FwpmTransactionCommit0", commit(call, engine));
    return code;
}
FAKE_IMPORT(FwpmTransactionCommit0);

/* The SIDs that a descriptor grants the right to. */
static json_t *grantees(struct fake_call *call, void *bytes, uint32_t right)
{
    struct sbx_strings sids = {0};
    struct sbx_descriptor descriptor = {0};
    struct sbx_error err;
    if (bytes && !sbx_descriptor_read(&call->arena, bytes, GetSecurityDescriptorLength(bytes),
                                      &descriptor, &err))
        fake_misuse("%s", err.message);
    for (size_t i = 0; i < descriptor.dacl.count; i++) {
        const struct sbx_ace *ace = &descriptor.dacl.items[i];
        if (ace->type == SBX_ACE_ALLOW && (ace->mask & right))
            sbx_strings_add(&call->arena, &sids, sbx_sid_to_text(&call->arena, &ace->sid));
    }
    return sbx_json_keep(&call->arena, sbx_json_texts(sids));
}

static json_t *new_object(struct fake_call *call, const wchar_t *name, UINT32 flags,
                          void *descriptor)
{
    return sbx_json_keep(&call->arena,
                         json_pack("{s:s?, s:I, s:O?}", "name", sbx_narrow(&call->arena, name),
                                   "flags", (json_int_t)flags, "reader",
                                   json_array_get(grantees(call, descriptor, RIGHT_TO_READ), 0)));
}

static DWORD add(struct fake_call *call, struct engine *engine, const GUID *key, json_t *object)
{
    json_t *objects = objects_of(call, engine);
    if (!sbx_json_get_text(object, "name"))
        return (DWORD)FWP_E_NULL_DISPLAY_NAME;
    if (json_object_get(objects, guid_text(&call->arena, key)))
        return (DWORD)FWP_E_ALREADY_EXISTS;
    json_object_set(objects, guid_text(&call->arena, key), object);
    return keep(call, engine, objects);
}

static DWORD WINAPI fake_FwpmSubLayerAdd0(HANDLE engine, const FWPM_SUBLAYER0 *sublayer,
                                          PSECURITY_DESCRIPTOR descriptor)
{
    UINT32 flags; /* as wide as Windows reads them */
    memcpy(&flags, (const char *)sublayer + offsetof(FWPM_SUBLAYER0, flags), sizeof flags);
    if (flags & ~PERSISTENT)
        return (DWORD)FWP_E_INVALID_FLAGS;
    FAKE_CALL(fake_begin_as_administrator, "FwpmSubLayerAdd0",
              add(call, engine, &sublayer->subLayerKey,
                  new_object(call, sublayer->displayData.name, flags, descriptor)));
    return code;
}
FAKE_IMPORT(FwpmSubLayerAdd0);

static void add_user_condition(struct fake_call *call, json_t *filter, void *descriptor)
{
    json_t *sids = grantees(call, descriptor, FWP_ACTRL_MATCH_FILTER);
    json_object_set(filter, "user", json_array_get(sids, 0));
    json_array_remove(sids, 0);
    json_object_set(filter, "packages", sids);
}

static DWORD add_condition(struct fake_call *call, json_t *filter,
                           const FWPM_FILTER_CONDITION0 *condition)
{
    const char *field = guid_text(&call->arena, &condition->fieldKey);
    const FWP_CONDITION_VALUE0 *value = &condition->conditionValue;
    FWP_MATCH_TYPE match = condition->matchType;
    if (sbx_equal(field, USER_FIELD) && match == FWP_MATCH_EQUAL &&
        value->type == FWP_SECURITY_DESCRIPTOR_TYPE)
        add_user_condition(call, filter, value->sd->data);
    else if (sbx_equal(field, FLAGS_FIELD) && match == FWP_MATCH_FLAGS_NONE_SET &&
             value->type == FWP_UINT32)
        fake_set_number(filter, "no_flags", value->uint32);
    else if (sbx_equal(field, PROTOCOL_FIELD) && match == FWP_MATCH_EQUAL &&
             value->type == FWP_UINT8)
        fake_set_number(filter, "protocol", value->uint8);
    else if (sbx_equal(field, REMOTE_ADDRESS_FIELD) && match == FWP_MATCH_EQUAL &&
             value->type == FWP_UINT32)
        fake_set_number(filter, "address", value->uint32);
    else if (sbx_equal(field, REMOTE_PORT_FIELD) && match == FWP_MATCH_RANGE &&
             value->type == FWP_RANGE_TYPE && value->rangeValue->valueLow.type == FWP_UINT16 &&
             value->rangeValue->valueHigh.type == FWP_UINT16)
        json_object_set_new(filter, "ports",
                            json_pack("{s:i, s:i}", "first", value->rangeValue->valueLow.uint16,
                                      "last", value->rangeValue->valueHigh.uint16));
    else
        return (DWORD)FWP_E_TYPE_MISMATCH;
    return 0;
}

static DWORD add_filter(struct fake_call *call, struct engine *engine, const FWPM_FILTER0 *given,
                        void *descriptor)
{
    const char *layer = guid_text(&call->arena, &given->layerKey);
    const char *sublayer_key = guid_text(&call->arena, &given->subLayerKey);
    json_t *sublayer = json_object_get(objects_of(call, engine), sublayer_key);
    if (!strstr(CONNECT_V4 CONNECT_V6 ACCEPT_V4 ACCEPT_V6, layer))
        return (DWORD)FWP_E_LAYER_NOT_FOUND;
    if (!sublayer)
        return (DWORD)FWP_E_SUBLAYER_NOT_FOUND;
    if (given->flags & ~fake_number(sublayer, "flags") & PERSISTENT)
        return (DWORD)FWP_E_LIFETIME_MISMATCH;
    if (descriptor && fake_switch("a filter cannot have a descriptor of its own"))
        return (DWORD)HRESULT_FROM_WIN32(ERROR_INVALID_SECURITY_DESCR);
    json_t *filter = new_object(call, given->displayData.name, given->flags, descriptor);
    json_object_set_new(filter, "layer", json_string(layer));
    json_object_set_new(filter, "sublayer", json_string(sublayer_key));
    fake_set_number(filter, "action", given->action.type);
    if (given->weight.type == FWP_UINT64)
        fake_set_number(filter, "weight",
                        (json_int_t)(*given->weight.uint64 >> AUTOMATIC_WEIGHT_BITS));
    else if (given->weight.type != FWP_EMPTY)
        fake_misuse("a range of weights is not faked");
    DWORD code = 0;
    for (UINT32 i = 0; i < given->numFilterConditions && !code; i++)
        code = add_condition(call, filter, &given->filterCondition[i]);
    return code ? code : add(call, engine, &given->filterKey, filter);
}

static DWORD WINAPI fake_FwpmFilterAdd0(HANDLE engine, const FWPM_FILTER0 *filter,
                                        PSECURITY_DESCRIPTOR descriptor, UINT64 *id)
{
    if (id)
        *id = 1;
    FAKE_CALL(fake_begin_as_administrator, "FwpmFilterAdd0",
              add_filter(call, engine, filter, descriptor));
    return code;
}
FAKE_IMPORT(FwpmFilterAdd0);

static DWORD delete_object(struct fake_call *call, struct engine *engine, const GUID *id,
                           HRESULT absent)
{
    json_t *objects = objects_of(call, engine);
    const char *wanted = guid_text(&call->arena, id);
    const char *key;
    json_t *object;
    json_object_foreach(objects, key, object)
    {
        if (sbx_equal(sbx_json_get_text(object, "sublayer"), wanted))
            return (DWORD)FWP_E_IN_USE;
    }
    return json_object_del(objects, wanted) == 0 ? keep(call, engine, objects) : (DWORD)absent;
}

static DWORD WINAPI fake_FwpmFilterDeleteByKey0(HANDLE engine, const GUID *key)
{
    FAKE_CALL(fake_begin_as_administrator, "FwpmFilterDeleteByKey0",
              delete_object(call, engine, key, FWP_E_FILTER_NOT_FOUND));
    return code;
}
FAKE_IMPORT(FwpmFilterDeleteByKey0);

static DWORD WINAPI fake_FwpmSubLayerDeleteByKey0(HANDLE engine, const GUID *key)
{
    FAKE_CALL(fake_begin_as_administrator, "FwpmSubLayerDeleteByKey0",
              delete_object(call, engine, key, FWP_E_SUBLAYER_NOT_FOUND));
    return code;
}
FAKE_IMPORT(FwpmSubLayerDeleteByKey0);

static DWORD find(struct fake_call *call, struct engine *engine, const GUID *key, HRESULT absent,
                  json_t **object)
{
    *object = json_object_get(objects_of(call, engine), guid_text(&call->arena, key));
    if (!*object)
        return (DWORD)absent;
    const char *caller = sbx_sid_to_text(&call->arena, fake_file_token(&call->arena).enabled.items);
    if (fake_is_administrator())
        return 0;
    bool may_read = sbx_equal(sbx_json_get_text(*object, "reader"), caller) &&
                    !fake_switch("a standard user cannot read filters");
    return may_read ? 0 : ERROR_ACCESS_DENIED;
}

static DWORD get_sublayer(struct fake_call *call, struct engine *engine, const GUID *key,
                          FWPM_SUBLAYER0 **out)
{
    json_t *object = NULL;
    DWORD code = find(call, engine, key, FWP_E_SUBLAYER_NOT_FOUND, &object);
    if (code)
        return code;
    struct sbx_arena *arena = NULL;
    *out = fake_result_new(1, sizeof **out, &arena);
    (*out)->subLayerKey = *key;
    (*out)->flags = (UINT16)fake_number(object, "flags");
    return 0;
}

static DWORD WINAPI fake_FwpmSubLayerGetByKey0(HANDLE engine, const GUID *key, FWPM_SUBLAYER0 **out)
{
    FAKE_CALL(fake_begin, "FwpmSubLayerGetByKey0", get_sublayer(call, engine, key, out));
    return code;
}
FAKE_IMPORT(FwpmSubLayerGetByKey0);

static FWP_BYTE_BLOB *user_blob(struct sbx_arena *arena, const json_t *filter)
{
    const json_t *packages = json_object_get(filter, "packages");
    struct sbx_descriptor descriptor = {.has_dacl = true};
    for (size_t i = 0; i <= json_array_size(packages); i++) {
        const json_t *sid = i ? json_array_get(packages, i - 1) : json_object_get(filter, "user");
        SBX_APPEND(arena, &descriptor.dacl,
                   (struct sbx_ace){SBX_ACE_ALLOW, 0, FWP_ACTRL_MATCH_FILTER,
                                    *(struct sbx_sid *)fake_sid(arena, json_string_value(sid))});
    }
    struct sbx_buffer bytes = {0};
    struct sbx_error err;
    sbx_descriptor_write(arena, &descriptor, &bytes, &err);
    FWP_BYTE_BLOB *blob = sbx_alloc(arena, 1, sizeof *blob);
    *blob = (FWP_BYTE_BLOB){(UINT32)bytes.size, (UINT8 *)bytes.data};
    return blob;
}

/* In another order than sbx gives them. */
static void give_conditions(struct sbx_arena *arena, const json_t *object, FWPM_FILTER0 *filter)
{
    FWPM_FILTER_CONDITION0 *next = filter->filterCondition = sbx_alloc(arena, 5, sizeof *next);
    const json_t *ports = json_object_get(object, "ports");
    if (ports) {
        FWP_RANGE0 *range = sbx_alloc(arena, 1, sizeof *range);
        *range = (FWP_RANGE0){{FWP_UINT16, .uint16 = (UINT16)fake_number(ports, "first")},
                              {FWP_UINT16, .uint16 = (UINT16)fake_number(ports, "last")}};
        *next++ = (FWPM_FILTER_CONDITION0){
            guid_of(REMOTE_PORT_FIELD), FWP_MATCH_RANGE, {FWP_RANGE_TYPE, .rangeValue = range}};
    }
    if (json_object_get(object, "no_flags"))
        *next++ = (FWPM_FILTER_CONDITION0){
            guid_of(FLAGS_FIELD),
            FWP_MATCH_FLAGS_NONE_SET,
            {FWP_UINT32, .uint32 = (UINT32)fake_number(object, "no_flags")}};
    if (json_object_get(object, "address"))
        *next++ = (FWPM_FILTER_CONDITION0){
            guid_of(REMOTE_ADDRESS_FIELD),
            FWP_MATCH_EQUAL,
            {FWP_UINT32, .uint32 = (UINT32)fake_number(object, "address")}};
    if (json_object_get(object, "protocol"))
        *next++ =
            (FWPM_FILTER_CONDITION0){guid_of(PROTOCOL_FIELD),
                                     FWP_MATCH_EQUAL,
                                     {FWP_UINT8, .uint8 = (UINT8)fake_number(object, "protocol")}};
    if (sbx_json_get_text(object, "user"))
        *next++ = (FWPM_FILTER_CONDITION0){
            guid_of(USER_FIELD),
            FWP_MATCH_EQUAL,
            {FWP_SECURITY_DESCRIPTOR_TYPE, .sd = user_blob(arena, object)}};
    filter->numFilterConditions = (UINT32)(next - filter->filterCondition);
}

static DWORD get_filter(struct fake_call *call, struct engine *engine, const GUID *key,
                        FWPM_FILTER0 **out)
{
    json_t *object = NULL;
    DWORD code = find(call, engine, key, FWP_E_FILTER_NOT_FOUND, &object);
    if (code)
        return code;
    struct sbx_arena *arena = NULL;
    FWPM_FILTER0 *filter = *out = fake_result_new(1, sizeof *filter, &arena);
    filter->filterKey = *key;
    filter->flags = (UINT32)fake_number(object, "flags");
    filter->layerKey = guid_of(sbx_json_get_text(object, "layer"));
    filter->subLayerKey = guid_of(sbx_json_get_text(object, "sublayer"));
    filter->action.type = (FWP_ACTION_TYPE)fake_number(object, "action");
    UINT64 *weight = sbx_alloc(arena, 1, sizeof *weight);
    *weight = (UINT64)fake_number(object, "weight") << AUTOMATIC_WEIGHT_BITS;
    filter->effectiveWeight = (FWP_VALUE0){FWP_UINT64, .uint64 = weight};
    give_conditions(arena, object, filter);
    return 0;
}

static DWORD WINAPI fake_FwpmFilterGetByKey0(HANDLE engine, const GUID *key, FWPM_FILTER0 **out)
{
    FAKE_CALL(fake_begin, "FwpmFilterGetByKey0", get_filter(call, engine, key, out));
    return code;
}
FAKE_IMPORT(FwpmFilterGetByKey0);

static bool is_absent_or(const json_t *filter, const char *condition, json_int_t value)
{
    return !json_object_get(filter, condition) || fake_number(filter, condition) == value;
}

static bool matches(const json_t *filter, struct fake_connection to)
{
    const json_t *ports = json_object_get(filter, "ports");
    const char *user = sbx_json_get_text(filter, "user");
    return sbx_equal(sbx_json_get_text(filter, "layer"), to.is_v6 ? CONNECT_V6 : CONNECT_V4) &&
           !(fake_number(filter, "flags") & DISABLED) && (!user || sbx_equal(user, to.user_sid)) &&
           !(fake_number(filter, "no_flags") & FWP_CONDITION_FLAG_IS_LOOPBACK) &&
           is_absent_or(filter, "protocol", to.is_datagram ? IPPROTO_UDP : IPPROTO_TCP) &&
           is_absent_or(filter, "address", to.v4_address) &&
           (!ports ||
            (to.port >= fake_number(ports, "first") && to.port <= fake_number(ports, "last")));
}

/* Windows promises no order among automatic weights, so there the block wins. */
static json_int_t rank_of(const json_t *filter)
{
    return 2 * fake_number(filter, "weight") + (fake_number(filter, "action") == FWP_ACTION_BLOCK);
}

/* Each filter names one account, so all that match lie in that account's sublayer. The firewall's
 * is a lighter one, whose block only a hard permit overrides. */
bool fake_filters_block_connect(struct fake_connection to)
{
    struct sbx_arena arena = {0};
    json_t *objects = fake_load(&arena, "filters"), *filter, *heaviest = NULL;
    const char *key;
    json_object_foreach(objects, key, filter)
    {
        if (matches(filter, to) && (!heaviest || rank_of(filter) > rank_of(heaviest)))
            heaviest = filter;
    }
    bool blocked = heaviest && (fake_number(heaviest, "action") == FWP_ACTION_BLOCK ||
                                (fake_switch("the firewall rule sees loopback") &&
                                 !(fake_number(heaviest, "flags") & HARD)));
    sbx_arena_free(&arena);
    return blocked;
}
