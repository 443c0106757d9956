/* Logging on, and starting processes under another token. Wine starts them as its one user; the
 * fake records the token that each would have had. */
#include "fake_win32/processes.h"

#include "base/environment.h"
#include "base/windows/spawn.h"
#include "fake_win32/machine_accounts.h"

#include <stdlib.h>
#include <wchar.h>

enum {
    LOGON_LINE_LIMIT = 1024,
    PROGRAM_RIGHTS = FILE_READ_DATA | FILE_EXECUTE,
};

/* This process's record before any of its code ran. */
static json_t *as_started;

static void misbehave(const char *moment)
{
    if (!json_object_get(as_started, "is_runner"))
        return;
    if (fake_quirk("runner", sbx_format(&fake_heap, "dies %s", moment)))
        TerminateProcess(GetCurrentProcess(), STATUS_ACCESS_VIOLATION);
    if (fake_quirk("runner", sbx_format(&fake_heap, "hangs %s", moment)))
        Sleep(INFINITE);
}

__attribute__((constructor(103))) static void take_on_token(void)
{
    as_started = fake_process_load(GetCurrentProcessId());
    if (!json_object_get(as_started, "desktop"))
        return;
    struct sbx_token token = fake_model_token(json_object_get(as_started, "token"));
    fake_set_file_token(&token);
    misbehave("at start");
    fake_check_runner_loads(as_started);
}

static struct sbx_strings entries_of(const wchar_t *block)
{
    struct sbx_strings env = {0};
    for (; *block; block += wcslen(block) + 1)
        sbx_strings_add(&fake_heap, &env, sbx_narrow(&fake_heap, block));
    return env;
}

static const char *descriptor_for(const char *type, const json_t *token,
                                  const SECURITY_ATTRIBUTES *given)
{
    return fake_stored(type, sbx_json_get_text(token, "owner"),
                       given ? fake_descriptor_of(given->lpSecurityDescriptor)
                             : fake_descriptor_of_hex(sbx_json_get_text(token, "default_dacl")));
}

json_t *fake_new_record(json_t *token, const STARTUPINFOW *startup,
                        const SECURITY_ATTRIBUTES *process, const SECURITY_ATTRIBUTES *thread)
{
    if (!fake_desktop_descriptor(startup->lpDesktop))
        fake_misuse("a process with another token must be given a desktop that exists");
    return json_pack(
        "{sO ss ss ss si sb}", "token", token, "Process", descriptor_for("Process", token, process),
        "Thread", descriptor_for("Thread", token, thread), "desktop",
        sbx_narrow(&fake_heap, startup->lpDesktop), "creator", (int)GetCurrentProcessId(),
        "shows_dialogs", !(GetErrorMode() & SEM_FAILCRITICALERRORS));
}

static const char *desktop_of(const json_t *record)
{
    return fake_desktop_descriptor(sbx_wide(&fake_heap, sbx_json_get_text(record, "desktop")));
}

/* The rights that a token would get on the objects of a process. */
static json_t *reach(const json_t *token, const json_t *record)
{
    const char *desktop = desktop_of(record);
    const json_t *its_token = json_object_get(record, "token");
    return json_pack("{si si si si si}", "process",
                     fake_granted("Process", sbx_json_get_text(record, "Process"), token), "thread",
                     fake_granted("Thread", sbx_json_get_text(record, "Thread"), token), "token",
                     fake_granted("Token", sbx_json_get_text(its_token, "self"), token),
                     "new_objects",
                     fake_granted("Process", descriptor_for("Process", its_token, NULL), token),
                     "desktop", desktop ? fake_granted("Desktop", desktop, token) : 0);
}

void fake_note_start(const char *list, const json_t *record, const wchar_t *program,
                     const wchar_t *block, DWORD flags, const PROCESS_INFORMATION *created)
{
    json_t *token = json_object_get(record, "token");
    json_t *entry = json_deep_copy(token);
    json_object_update_new(
        entry,
        json_pack("{ss so si si sb so so si}", "program", sbx_narrow(&fake_heap, program), "env",
                  sbx_json_texts(entries_of(block)), "id", (int)created->dwProcessId, "creator",
                  (int)GetCurrentProcessId(), "suspended", flags & CREATE_SUSPENDED, "own_reach",
                  reach(token, record), "creator_reach", reach(token, as_started), "named_objects",
                  fake_granted("Directory", fake_session_descriptor("Directory"), token)));
    uint32_t users_desktop = fake_granted("Desktop", fake_session_descriptor("Desktop"), token);
    json_object_set_new(entry, "users_desktop", json_integer(users_desktop));
    json_object_set(entry, "parent", json_object_get(record, "parent"));
    json_object_set_new(entry, "detached", json_boolean(flags & DETACHED_PROCESS));
    fake_process_save(created->dwProcessId, record);
    fake_log(list, entry);
    /* A runner is judged when it is resumed, since its desktop changes before that. */
    if (!json_object_get(record, "is_runner") &&
        !(fake_can_attach(token, desktop_of(record)) && fake_gets_console(token, flags)))
        TerminateProcess(created->hProcess, STATUS_DLL_INIT_FAILED);
    if (!(flags & CREATE_SUSPENDED))
        ResumeThread(created->hThread);
}

static bool is_live_command(DWORD id, const char *account)
{
    HANDLE process = OpenProcess(SYNCHRONIZE, FALSE, id);
    if (!process)
        return false;
    const json_t *token = json_object_get(fake_process_load(id), "token");
    bool live = sbx_equal(sbx_json_get_text(token, "user"), account) &&
                json_is_true(json_object_get(token, "write_restricted")) &&
                WaitForSingleObject(process, 0) == WAIT_TIMEOUT;
    CloseHandle(process);
    return live;
}

/* What a logon creates is open to the account. Set-up's test of a password starts no process. */
static void forbid_live_commands(const char *account)
{
    if (GetModuleHandleW(L"sbx-setup.exe"))
        return;
    const json_t *commands = json_object_get(fake_load(&fake_heap, "launches"), "launches");
    for (size_t i = 0; i < json_array_size(commands); i++) {
        json_int_t id = json_integer_value(json_object_get(json_array_get(commands, i), "id"));
        if (is_live_command((DWORD)id, account))
            fake_misuse("a logon as %s while a command of that account is alive", account);
    }
}

static DWORD log_on(const wchar_t *name, const wchar_t *domain, const wchar_t *password,
                    json_t **token)
{
    struct fake_logon logon = {0};
    if (!domain || wcscmp(domain, L".") != 0)
        fake_misuse("a local account needs the domain \".\"");
    DWORD error = fake_account_logon(name, password, &logon);
    if (error)
        return error;
    forbid_live_commands(logon.sid);
    json_t *groups = json_pack("[sss]", "S-1-1-0", "S-1-5-4", "S-1-5-11");
    for (size_t i = 0; i < logon.group_count; i++)
        json_array_append_new(groups, json_string(logon.groups[i]));
    bool has_both = fake_switch("a logon has its own logon SID and the caller's");
    if (has_both || fake_switch("a logon has its own logon SID"))
        json_array_append_new(groups, json_string("S-1-5-5-0-90210"));
    if (has_both)
        json_array_append_new(groups, json_string(FAKE_LOGON_SID));
    *token = fake_new_token(logon.sid, groups);
    return ERROR_SUCCESS;
}

static BOOL WINAPI fake_LogonUserW(LPCWSTR name, LPCWSTR domain, LPCWSTR password, DWORD type,
                                   DWORD provider, HANDLE *handle)
{
    json_t *token = NULL;
    if (fake_fails("LogonUserW"))
        return FALSE;
    if (type != LOGON32_LOGON_INTERACTIVE || provider != LOGON32_PROVIDER_DEFAULT)
        fake_misuse("only an interactive logon is faked");
    DWORD error = log_on(name, domain, password, &token);
    if (error)
        return fake_refuse(error);
    *handle = fake_token_handle(token, TOKEN_ALL_ACCESS);
    return TRUE;
}
FAKE_IMPORT(LogonUserW);

wchar_t *fake_with_machine(const wchar_t *block)
{
    struct sbx_strings env = entries_of(block);
    sbx_environment_set(&fake_heap, &env, FAKE_MACHINE_VARIABLE, fake_path(&fake_heap, ""));
    if (getenv("GCOV_PREFIX"))
        sbx_environment_set(&fake_heap, &env, "GCOV_PREFIX", getenv("GCOV_PREFIX"));
    return sbx_environment_block(&fake_heap, env);
}

static BOOL WINAPI fake_CreateProcessWithLogonW(LPCWSTR name, LPCWSTR domain, LPCWSTR password,
                                                DWORD logon_flags, LPCWSTR program, LPWSTR line,
                                                DWORD flags, void *block, LPCWSTR folder,
                                                STARTUPINFOW *startup, PROCESS_INFORMATION *created)
{
    const DWORD allowed = CREATE_SUSPENDED | CREATE_UNICODE_ENVIRONMENT | CREATE_NO_WINDOW;
    json_t *token = NULL;
    if (fake_fails("CreateProcessWithLogonW"))
        return FALSE;
    if (!program || !block || logon_flags || !(flags & CREATE_UNICODE_ENVIRONMENT))
        fake_misuse("CreateProcessWithLogonW is not faked for these arguments");
    if ((flags & ~allowed) || wcslen(line) > LOGON_LINE_LIMIT || startup->cb != sizeof *startup)
        return fake_refuse(ERROR_INVALID_PARAMETER);
    if (fake_quirk("runner", "no service"))
        return fake_refuse(ERROR_SERVICE_DISABLED);
    DWORD error = log_on(name, domain, password, &token);
    if (error)
        return fake_refuse(error);
    struct sbx_token model = fake_model_token(token);
    if (!fake_file_allows(sbx_narrow_path(&fake_heap, program), &model, PROGRAM_RIGHTS))
        return fake_refuse(ERROR_ACCESS_DENIED);

    json_t *record = fake_new_record(token, startup, NULL, NULL);
    json_object_set_new(record, "is_runner", json_true());
    STARTUPINFOW plain = {.cb = sizeof plain};
    if (!FAKE_REAL(L"kernel32.dll", CreateProcessW)(
            program, line, NULL, NULL, FALSE, flags | CREATE_SUSPENDED | CREATE_NEW_PROCESS_GROUP,
            fake_with_machine(block), folder, &plain, created))
        return FALSE;
    fake_note_start("runners", record, program, block, flags, created);
    return TRUE;
}
FAKE_IMPORT(CreateProcessWithLogonW);

/* Wine starts no program at a long path, but does by its 8.3 name. */
static const wchar_t *startable(const wchar_t *program)
{
    wchar_t *brief = sbx_alloc(&fake_heap, MAX_PATH, sizeof *brief);
    return wcslen(program) >= MAX_PATH && GetShortPathNameW(program, brief, MAX_PATH) ? brief
                                                                                      : program;
}

static BOOL WINAPI fake_CreateProcessAsUserW(HANDLE handle, LPCWSTR program, LPWSTR line,
                                             SECURITY_ATTRIBUTES *process,
                                             SECURITY_ATTRIBUTES *thread, BOOL inherit, DWORD flags,
                                             void *block, LPCWSTR folder, STARTUPINFOW *startup,
                                             PROCESS_INFORMATION *created)
{
    if (fake_fails("CreateProcessAsUserW"))
        return FALSE;
    misbehave("at launch");
    json_t *token = fake_token_of(handle);
    json_t *own = fake_effective_token();
    if (!token || !program || !block || !(flags & CREATE_UNICODE_ENVIRONMENT) ||
        !(flags & EXTENDED_STARTUPINFO_PRESENT))
        fake_misuse("CreateProcessAsUserW is not faked for these arguments");
    const DWORD own_rights = TOKEN_DUPLICATE | TOKEN_IMPERSONATE;
    if (!fake_handle_has(handle, TOKEN_QUERY | TOKEN_DUPLICATE | TOKEN_ASSIGN_PRIMARY) ||
        (own_rights & ~fake_granted("Token", sbx_json_get_text(own, "self"), own)))
        return fake_refuse(ERROR_ACCESS_DENIED);
    if (!sbx_equal(sbx_json_get_text(token, "user"), sbx_json_get_text(own, "user")))
        return fake_refuse(ERROR_PRIVILEGE_NOT_HELD);
    if (json_object_get(as_started, "is_runner") && (flags & CREATE_BREAKAWAY_FROM_JOB) &&
        fake_switch("the logon service's job allows no breakaway"))
        return fake_refuse(ERROR_ACCESS_DENIED);
    /* A job with UI limits nests in a plain one, but not in another of its kind. */
    if (fake_quirk("caller", "in a job with UI limits"))
        return fake_refuse(ERROR_NOT_SUPPORTED);
    /* Long paths are off by default, and never apply to the current folder. */
    if (wcslen(program) >= MAX_PATH && wcsncmp(program, L"\\\\?\\", 4) != 0)
        return fake_refuse(ERROR_PATH_NOT_FOUND);
    if (wcslen(folder) > MAX_PATH - 2)
        return fake_refuse(ERROR_DIRECTORY);

    if (fake_switch("a child's token gets its creator's default DACL")) {
        struct sbx_descriptor creators =
            fake_descriptor_of_hex(sbx_json_get_text(own, "default_dacl"));
        token = json_deep_copy(token);
        json_object_set_new(
            token, "self",
            json_string(fake_stored("Token", sbx_json_get_text(own, "owner"), creators)));
    }
    json_t *record =
        fake_new_record(fake_quirk("ignores", "token") ? own : token, startup, process, thread);
    STARTUPINFOEXW plain = *(STARTUPINFOEXW *)startup;
    plain.StartupInfo.lpDesktop = NULL;
    if (!FAKE_REAL(L"kernel32.dll", CreateProcessW)(startable(program), line, NULL, NULL, inherit,
                                                    flags | CREATE_SUSPENDED, block, folder,
                                                    &plain.StartupInfo, created))
        return FALSE;
    fake_note_start("launches", record, program, block, flags, created);
    return TRUE;
}
FAKE_IMPORT(CreateProcessAsUserW);
