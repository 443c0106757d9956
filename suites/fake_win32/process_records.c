/* What the fake remembers of processes, and the helpers that its other parts share. */
#include "fake_win32/processes.h"

#include <sddl.h>
#include <stdlib.h>
#include <string.h>
#include <winternl.h>

struct sbx_arena fake_heap;

BOOL fake_refuse(DWORD error)
{
    SetLastError(error);
    return FALSE;
}

bool fake_quirk(const char *kind, const char *value)
{
    return sbx_equal(sbx_json_get_text(fake_load(&fake_heap, "quirks"), kind), value);
}

void fake_log(const char *list, json_t *entry)
{
    fake_lock();
    json_t *log = fake_load(&fake_heap, "launches");
    if (!json_object_get(log, list))
        json_object_set_new(log, list, json_array());
    json_array_append_new(json_object_get(log, list), entry);
    fake_save("launches", log);
    fake_unlock();
}

bool fake_handle_has(HANDLE handle, DWORD rights)
{
    PUBLIC_OBJECT_BASIC_INFORMATION basic = {0};
    return NtQueryObject(handle, ObjectBasicInformation, &basic, sizeof basic, NULL) == 0 &&
           (basic.GrantedAccess & rights) == rights;
}

bool fake_list_has(const json_t *list, const char *text)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (sbx_equal(json_string_value(json_array_get(list, i)), text))
            return true;
    return false;
}

static struct sbx_descriptor parse(const void *bytes, size_t size)
{
    struct sbx_descriptor descriptor;
    struct sbx_error err;
    if (!sbx_descriptor_read(&fake_heap, bytes, size, &descriptor, &err))
        fake_misuse("%s", err.message);
    return descriptor;
}

struct sbx_descriptor fake_descriptor_of(PSECURITY_DESCRIPTOR given)
{
    return parse(given, GetSecurityDescriptorLength(given));
}

struct sbx_descriptor fake_descriptor_of_hex(const char *hex)
{
    size_t size = strlen(hex) / 2;
    uint8_t *bytes = sbx_alloc(&fake_heap, size, 1);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)strtoul((char[]){hex[2 * i], hex[2 * i + 1], 0}, NULL, 16);
    return parse(bytes, size);
}

const char *fake_hex_of_descriptor(const struct sbx_descriptor *descriptor)
{
    struct sbx_buffer bytes = {0};
    struct sbx_error err;
    if (!sbx_descriptor_write(&fake_heap, descriptor, &bytes, &err))
        fake_misuse("%s", err.message);
    return sbx_hex(&fake_heap, bytes.data, bytes.size);
}

const char *fake_hex_of_sddl(const char *sddl)
{
    PSECURITY_DESCRIPTOR made = NULL;
    ULONG size = 0;
    if (!ConvertStringSecurityDescriptorToSecurityDescriptorA(sddl, SDDL_REVISION_1, &made, &size))
        fake_misuse("bad SDDL %s", sddl);
    return sbx_hex(&fake_heap, sbx_keep_local(&fake_heap, made), size);
}

static const struct sbx_generic_mapping *mapping_of(const char *type)
{
    static const struct {
        const char *type;
        struct sbx_generic_mapping mapping;
    } mappings[] = {
        {"Process", {0x20410, 0x20BEA, 0x121001, 0x1FFFFF}},
        {"Thread", {0x20048, 0x20437, 0x121800, 0x1FFFFF}},
        {"Token", {0x2001A, 0x201E0, 0x20005, 0xF01FF}},
        {"Desktop", {0x20041, 0x200BE, 0x20100, 0xF01FF}},
        {"WindowStation", {0x20303, 0x2001C, 0x20060, 0xF037F}},
        {"Directory", {0x20003, 0x2000C, 0x20003, 0xF000F}},
        {"Job", {0x20004, 0x2000B, 0x120000, 0x1F003F}},
        {"Pipe", {0x120089, 0x120116, 0x1200A0, 0x1F01FF}},
    };
    for (size_t i = 0; i < SBX_COUNT(mappings); i++)
        if (sbx_equal(mappings[i].type, type))
            return &mappings[i].mapping;
    fake_misuse("no security is faked for a %s", type);
}

void fake_rearrange(struct sbx_acl *dacl)
{
    if (!fake_switch("Windows adds to a DACL and reorders it"))
        return;
    struct sbx_acl changed = {0};
    struct sbx_ace added = {.type = SBX_ACE_ALLOW, .mask = 0x8, .sid = sbx_sid_administrators};
    SBX_APPEND(&fake_heap, &changed, added);
    for (size_t i = 0; i < dacl->count; i++)
        if (dacl->items[i].type == SBX_ACE_DENY)
            SBX_APPEND(&fake_heap, &changed, dacl->items[i]);
    for (size_t i = dacl->count; i-- > 0;)
        if (dacl->items[i].type != SBX_ACE_DENY && !sbx_ace_equal(&dacl->items[i], &added))
            SBX_APPEND(&fake_heap, &changed, dacl->items[i]);
    *dacl = changed;
}

const char *fake_stored(const char *type, const char *owner, struct sbx_descriptor descriptor)
{
    fake_rearrange(&descriptor.dacl);
    if (owner)
        sbx_sid_from_text(owner, &descriptor.owner);
    for (size_t i = 0; i < descriptor.dacl.count; i++)
        descriptor.dacl.items[i].mask =
            sbx_rights_map(descriptor.dacl.items[i].mask, mapping_of(type));
    return fake_hex_of_descriptor(&descriptor);
}

static struct sbx_sids sids_of(const json_t *token, const char *key)
{
    struct sbx_sids sids = {0};
    const json_t *list = json_object_get(token, key);
    for (size_t i = 0; i < json_array_size(list); i++) {
        struct sbx_sid sid = {0};
        sbx_sid_from_text(json_string_value(json_array_get(list, i)), &sid);
        SBX_APPEND(&fake_heap, &sids, sid);
    }
    return sids;
}

struct sbx_token fake_model_token(const json_t *token)
{
    return (struct sbx_token){
        .enabled = sids_of(token, "enabled"),
        .deny_only = sids_of(token, "deny_only"),
        .restricting = sids_of(token, "restricting"),
        .write_restricted = json_is_true(json_object_get(token, "write_restricted")),
        .integrity = (uint32_t)json_integer_value(json_object_get(token, "integrity")),
    };
}

uint32_t fake_granted(const char *type, const char *hex, const json_t *token)
{
    struct sbx_descriptor descriptor = fake_descriptor_of_hex(hex);
    struct sbx_token model = fake_model_token(token);
    uint32_t granted = 0;
    for (uint32_t right = 1; right <= SYNCHRONIZE; right <<= 1)
        if (sbx_access_check(&descriptor, &model, right, mapping_of(type)).verdict ==
            SBX_ACCESS_ALLOWED)
            granted |= right;
    return granted;
}

json_t *fake_new_token(const char *user, const json_t *groups)
{
    json_t *enabled = json_pack("[s]", user);
    json_array_extend(enabled, (json_t *)groups);
    const char *logon = NULL;
    for (size_t i = 0; i < json_array_size(groups); i++)
        if (sbx_starts_with(json_string_value(json_array_get(groups, i)), "S-1-5-5-"))
            logon = json_string_value(json_array_get(groups, i));
    if (!logon && !fake_quirk("caller", "service"))
        json_array_append_new(enabled, json_string(FAKE_LOGON_SID));
    bool administrator = fake_list_has(groups, "S-1-5-32-544");
    const char *owner = administrator ? "S-1-5-32-544" : user;
    const char *dacl =
        fake_hex_of_sddl(sbx_format(&fake_heap, "D:(A;;GA;;;%s)(A;;GA;;;SY)(A;;GRGX;;;%s)", owner,
                                    logon ? logon : FAKE_LOGON_SID));
    return json_pack("{ss ss so s[] s[] sb s[ss] si ss ss}", "user", user, "owner", owner,
                     "enabled", enabled, "deny_only", "restricting", "write_restricted", false,
                     "privileges", "SeChangeNotifyPrivilege", "SeShutdownPrivilege", "integrity",
                     administrator ? SECURITY_MANDATORY_HIGH_RID : SECURITY_MANDATORY_MEDIUM_RID,
                     "default_dacl", dacl, "self",
                     fake_stored("Token", owner, fake_descriptor_of_hex(dacl)));
}

static json_t *users_record(void)
{
    struct sbx_sids sids = fake_file_token(&fake_heap).enabled;
    json_t *groups = json_array();
    for (size_t i = 1; i < sids.count; i++)
        json_array_append_new(groups, json_string(sbx_sid_to_text(&fake_heap, &sids.items[i])));
    if (fake_quirk("caller", "administrator") && !fake_list_has(groups, "S-1-5-32-544"))
        json_array_append_new(groups, json_string("S-1-5-32-544"));
    json_t *token = fake_new_token(sbx_sid_to_text(&fake_heap, &sids.items[0]), groups);
    const char *owner = sbx_json_get_text(token, "owner");
    const char *dacl = sbx_json_get_text(token, "default_dacl");
    return json_pack("{so ss ss}", "token", token, "Process",
                     fake_stored("Process", owner, fake_descriptor_of_hex(dacl)), "Thread",
                     fake_stored("Thread", owner, fake_descriptor_of_hex(dacl)));
}

/* Wine soon uses an id again. */
static const char *record_path(DWORD id)
{
    FILETIME times[4] = {0};
    HANDLE process = OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, id);
    GetProcessTimes(process, &times[0], &times[1], &times[2], &times[3]);
    CloseHandle(process);
    return fake_path(&fake_heap,
                     sbx_format(&fake_heap, "process-%lu-%lu", id, times[0].dwLowDateTime));
}

json_t *fake_process_load(DWORD id)
{
    struct sbx_buffer text;
    return fake_read(&fake_heap, record_path(id), &text) ? json_loads(text.data, 0, NULL)
                                                         : users_record();
}

void fake_process_save(DWORD id, const json_t *record)
{
    const char *text = sbx_json_dump(&fake_heap, record);
    fake_write(record_path(id), text, strlen(text));
}
