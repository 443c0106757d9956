/* CreateProcessW with PROC_THREAD_ATTRIBUTE_PARENT_PROCESS. Wine gives the child its parent's jobs;
 * the fake gives it a copy of its parent's token. */
#include "fake_win32/processes.h"

#include <sddl.h>

/* The latest list that names a parent. */
static struct {
    LPPROC_THREAD_ATTRIBUTE_LIST list;
    HANDLE process;
} parent;

static BOOL WINAPI fake_UpdateProcThreadAttribute(LPPROC_THREAD_ATTRIBUTE_LIST list, DWORD flags,
                                                  DWORD_PTR attribute, void *value, SIZE_T size,
                                                  void *previous, SIZE_T *returned)
{
    if (attribute == PROC_THREAD_ATTRIBUTE_PARENT_PROCESS) {
        if (fake_fails("UpdateProcThreadAttribute"))
            return FALSE;
        parent.list = list;
        parent.process = *(HANDLE *)value;
    }
    return FAKE_REAL(L"kernel32.dll", UpdateProcThreadAttribute)(list, flags, attribute, value,
                                                                 size, previous, returned);
}
FAKE_IMPORT(UpdateProcThreadAttribute);

bool fake_names_parent(DWORD flags, const STARTUPINFOW *startup)
{
    return parent.list && (flags & EXTENDED_STARTUPINFO_PRESENT) &&
           ((const STARTUPINFOEXW *)startup)->lpAttributeList == parent.list;
}

static bool goes_wrong(const char *how)
{
    return fake_quirk("runner_child", how);
}

/* The documentation does not say whose default DACL the copy of the token gets. */
static json_t *inherited_token(const json_t *parents)
{
    const json_t *creators = fake_effective_token();
    json_t *token = json_deep_copy(goes_wrong("creator's token") ? creators : parents);
    const json_t *source = goes_wrong("creator's token DACL") ? creators : token;
    const char *dacl = sbx_json_get_text(source, "default_dacl");
    if (goes_wrong("token open to all"))
        dacl = fake_hex_of_sddl("D:(A;;GA;;;WD)(A;;RC;;;S-1-3-4)");
    if (goes_wrong("token open to its owner"))
        dacl = sbx_json_get_text(creators, "default_dacl");
    const char *self =
        fake_stored("Token", sbx_json_get_text(source, "owner"), fake_descriptor_of_hex(dacl));
    json_object_set_new(token, "self", json_string(self));
    if (goes_wrong("open default DACL"))
        json_object_set_new(token, "default_dacl", json_string(fake_hex_of_sddl("D:(A;;GA;;;WD)")));
    return token;
}

static bool may_be_parent(const json_t *record)
{
    uint32_t granted =
        fake_granted("Process", sbx_json_get_text(record, "Process"), fake_effective_token());
    return (granted & PROCESS_CREATE_PROCESS) &&
           fake_handle_has(parent.process, PROCESS_CREATE_PROCESS) &&
           WaitForSingleObject(parent.process, 0) != WAIT_OBJECT_0;
}

BOOL fake_create_runner_child(LPCWSTR program, LPWSTR line, SECURITY_ATTRIBUTES *process,
                              SECURITY_ATTRIBUTES *thread, BOOL inherit, DWORD flags, void *block,
                              LPCWSTR folder, STARTUPINFOW *startup, PROCESS_INFORMATION *created)
{
    parent.list = NULL;
    if (fake_fails("CreateProcessW"))
        return FALSE;
    if (!program || !block || inherit || !process || !thread ||
        !(flags & CREATE_UNICODE_ENVIRONMENT) || startup->cb != sizeof(STARTUPINFOEXW))
        fake_misuse("a runner's child needs its own descriptors and environment, and no handles");
    DWORD parent_id = GetProcessId(parent.process);
    const json_t *parents = fake_process_load(parent_id);
    if (goes_wrong("parent ends")) {
        HANDLE victim = sbx_keep_handle(&fake_heap, OpenProcess(PROCESS_TERMINATE, 0, parent_id));
        TerminateProcess(victim, 1);
        WaitForSingleObject(parent.process, INFINITE);
    }
    if (!may_be_parent(parents))
        return fake_refuse(ERROR_ACCESS_DENIED);

    SECURITY_ATTRIBUTES open = {.nLength = sizeof open};
    ConvertStringSecurityDescriptorToSecurityDescriptorW(L"D:(A;;GA;;;WD)", SDDL_REVISION_1,
                                                         &open.lpSecurityDescriptor, NULL);
    json_t *record = fake_new_record(inherited_token(json_object_get(parents, "token")), startup,
                                     goes_wrong("open process") ? &open : process,
                                     goes_wrong("open thread") ? &open : thread);
    LocalFree(open.lpSecurityDescriptor);
    json_object_update_new(record,
                           json_pack("{sb si}", "is_runner", true, "parent", (int)parent_id));
    STARTUPINFOEXW plain = *(STARTUPINFOEXW *)startup;
    plain.StartupInfo.lpDesktop = NULL;
    /* Wine would copy standard handles from the parent, even to a process with a new console. */
    plain.StartupInfo.dwFlags |= STARTF_USESTDHANDLES;
    DWORD dropped = goes_wrong("stays in the job") ? CREATE_BREAKAWAY_FROM_JOB : 0;
    if (!FAKE_REAL(L"kernel32.dll", CreateProcessW)(
            program, line, NULL, NULL, FALSE, (flags & ~dropped) | CREATE_SUSPENDED,
            fake_with_machine(block), folder, &plain.StartupInfo, created))
        return FALSE;
    fake_note_start("runners", record, program, block, flags, created);
    return TRUE;
}
