#include "contracts/windows/children.h"

#include "base/environment.h"
#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "base/windows/spawn.h"
#include "contracts/windows/decoys.h"
#include "contracts/windows/tokens.h"

/* Older SDKs lack it. */
#define ATTRIBUTE_PSEUDOCONSOLE 0x20016

enum {
    PROGRAM_SIZE_LIMIT = 1 << 28
};

static void end_process(void *process)
{
    if (TerminateProcess(process, ERROR_PROCESS_ABORTED))
        WaitForSingleObject(process, CHILD_PATIENCE_MS);
}

void trial_keep_process(struct trial *trial, const PROCESS_INFORMATION *created)
{
    sbx_keep_handle(&trial->arena, created->hThread);
    sbx_defer(&trial->arena, end_process, sbx_keep_handle(&trial->arena, created->hProcess));
}

static wchar_t *environment_without(struct trial *trial, const char *unset)
{
    struct sbx_strings env = sbx_env_all(&trial->arena);
    if (unset)
        sbx_environment_unset(&trial->arena, &env, unset);
    return sbx_environment_block(&trial->arena, env);
}

static void delete_attributes(void *list)
{
    DeleteProcThreadAttributeList(list);
}

void trial_set_attribute(struct trial *trial, STARTUPINFOEXW *startup, DWORD_PTR which, void *value,
                         size_t size)
{
    SIZE_T room = 0;
    InitializeProcThreadAttributeList(NULL, 1, 0, &room);
    LPPROC_THREAD_ATTRIBUTE_LIST list = sbx_alloc(&trial->arena, room, 1);
    trial_need_call(trial, InitializeProcThreadAttributeList(list, 1, 0, &room),
                    "InitializeProcThreadAttributeList");
    startup->StartupInfo.cb = sizeof *startup;
    startup->lpAttributeList = sbx_defer(&trial->arena, delete_attributes, list);
    trial_need_call(trial, UpdateProcThreadAttribute(list, 0, which, value, size, NULL, NULL),
                    "UpdateProcThreadAttribute");
}

static STARTUPINFOEXW make_startup(struct trial *trial, const struct trial_child *wish)
{
    STARTUPINFOEXW startup = {.StartupInfo.dwFlags = STARTF_USESTDHANDLES};
    struct sbx_spawn_handles handles = {
        .job = wish->job, .others = &wish->inherited, .other_count = wish->inherited != NULL};
    if (wish->pseudoconsole)
        trial_set_attribute(trial, &startup, ATTRIBUTE_PSEUDOCONSOLE, wish->pseudoconsole,
                            sizeof wish->pseudoconsole);
    else
        trial_need(trial, sbx_spawn_startup_make(&trial->arena, &handles, &startup, &trial->err));
    const char *desktop = wish->desktop;
    if (!desktop && wish->token)
        desktop = trial_desktop(trial, COMMAND_DACL).path;
    startup.StartupInfo.lpDesktop = sbx_wide(&trial->arena, desktop);
    return startup;
}

DWORD trial_create(struct trial *trial, struct trial_child wish, PROCESS_INFORMATION *created)
{
    struct sbx_arena *arena = &trial->arena;
    const char *system = NULL;
    trial_need(trial, sbx_system_folder(arena, &system, &trial->err));
    const char *dacl = wish.dacl ? wish.dacl : wish.token ? COMMAND_DACL : NULL;
    SECURITY_ATTRIBUTES *own = dacl ? trial_attributes(trial, dacl) : NULL;
    STARTUPINFOEXW startup = make_startup(trial, &wish);
    wchar_t *program = sbx_spawn_application(arena, wish.program ? wish.program : trial->program);
    wchar_t *line = sbx_wide(arena, sbx_format(arena, "sbx-contracts internal role %s", wish.role));
    wchar_t *block = environment_without(trial, wish.unset);
    wchar_t *folder = sbx_wide(arena, system);
    BOOL inherit = !wish.pseudoconsole;
    DWORD flags =
        wish.flags | CREATE_SUSPENDED | CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT;
    DWORD code = trial_code(
        wish.token ? CreateProcessAsUserW(wish.token, program, line, own, own, inherit, flags,
                                          block, folder, &startup.StartupInfo, created)
                   : CreateProcessW(program, line, own, own, inherit, flags, block, folder,
                                    &startup.StartupInfo, created));
    if (code)
        return code;
    trial_keep_process(trial, created);
    /* The process has a copy of the token, which it must be able to open. */
    if (wish.token && !wish.as_born)
        trial_set_dacl(trial, trial_process_token(trial, created->hProcess, WRITE_DAC),
                       COMMAND_DACL);
    return 0;
}

PROCESS_INFORMATION trial_need_create(struct trial *trial, struct trial_child wish)
{
    PROCESS_INFORMATION created = {0};
    trial_need_code(trial, trial_create(trial, wish, &created), "creating a process");
    return created;
}

void trial_resume(struct trial *trial, const PROCESS_INFORMATION *created)
{
    DWORD code = trial_code(ResumeThread(created->hThread) != (DWORD)-1);
    /* The exit code of a process that has died already says more. */
    if (code && WaitForSingleObject(created->hProcess, CHILD_PATIENCE_MS) != WAIT_OBJECT_0)
        trial_need_code(trial, code, "ResumeThread");
}

DWORD trial_finish(struct trial *trial, const PROCESS_INFORMATION *created)
{
    DWORD code = WAIT_TIMEOUT;
    trial_resume(trial, created);
    if (WaitForSingleObject(created->hProcess, CHILD_PATIENCE_MS) == WAIT_OBJECT_0)
        trial_need_call(trial, GetExitCodeProcess(created->hProcess, &code), "GetExitCodeProcess");
    return code;
}

DWORD trial_run_child(struct trial *trial, struct trial_child wish)
{
    PROCESS_INFORMATION created = {0};
    DWORD code = trial_create(trial, wish, &created);
    return code ? code : trial_finish(trial, &created);
}

void trial_expect_process(struct trial *trial, enum trial_part part, const char *who, HANDLE token,
                          DWORD id, DWORD access, bool allowed)
{
    trial_act_as(trial, token);
    DWORD code = trial_code(sbx_keep_handle(&trial->arena, OpenProcess(access, FALSE, id)) != NULL);
    trial_revert(trial, token);
    trial_expect_code(trial, part,
                      sbx_format(&trial->arena, "%s opens the process for 0x%lx", who, access),
                      code, allowed ? 0 : ERROR_ACCESS_DENIED);
}

const char *trial_copy_program(struct trial *trial, const char *name)
{
    struct sbx_arena *arena = &trial->arena;
    struct sbx_error *err = &trial->err;
    struct sbx_buffer content = {0};
    const char *copy = trial_path(trial, name);
    trial_need(trial, sbx_file_read(arena, trial->program, PROGRAM_SIZE_LIMIT, &content, err) &&
                          sbx_folder_make(sbx_path_parent(arena, copy), err) &&
                          sbx_file_write(copy, content.data, content.size, err));
    return copy;
}

HANDLE trial_open_job(const char *name, SECURITY_ATTRIBUTES *attributes, DWORD limits,
                      DWORD ui_limits)
{
    struct sbx_arena scratch = {0};
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION extended = {.BasicLimitInformation.LimitFlags = limits};
    JOBOBJECT_BASIC_UI_RESTRICTIONS ui = {ui_limits};
    HANDLE job = CreateJobObjectW(attributes, sbx_wide(&scratch, name));
    DWORD code = trial_code(
        job &&
        SetInformationJobObject(job, JobObjectExtendedLimitInformation, &extended,
                                sizeof extended) &&
        (!ui_limits || SetInformationJobObject(job, JobObjectBasicUIRestrictions, &ui, sizeof ui)));
    if (code && job)
        CloseHandle(job);
    sbx_arena_free(&scratch);
    SetLastError(code);
    return code ? NULL : job;
}

HANDLE trial_job(struct trial *trial, DWORD limits, DWORD ui_limits)
{
    HANDLE job = sbx_keep_handle(&trial->arena, trial_open_job(NULL, NULL, limits, ui_limits));
    trial_need_call(trial, job != NULL, "making a job");
    return job;
}

bool trial_is_in_job(struct trial *trial, HANDLE process, HANDLE job)
{
    BOOL inside = FALSE;
    trial_need_call(trial, IsProcessInJob(process, job, &inside), "IsProcessInJob");
    return inside;
}

const char *trial_station_name(struct trial *trial)
{
    wchar_t name[MAX_PATH];
    trial_need_call(
        trial,
        GetUserObjectInformationW(GetProcessWindowStation(), UOI_NAME, name, sizeof name, NULL),
        "GetUserObjectInformationW");
    return sbx_narrow(&trial->arena, name);
}

static void close_desktop(void *desktop)
{
    CloseDesktop(desktop);
}

struct trial_desktop trial_desktop(struct trial *trial, const char *sddl)
{
    struct trial_desktop desktop = {.name = trial_name(trial, "")};
    DWORD rights = DESKTOP_CREATEWINDOW | DESKTOP_READOBJECTS | DESKTOP_WRITEOBJECTS | READ_CONTROL;
    SECURITY_ATTRIBUTES *attributes = trial_attributes(trial, sddl);
    HDESK before = GetThreadDesktop(GetCurrentThreadId());
    desktop.handle =
        CreateDesktopW(sbx_wide(&trial->arena, desktop.name), NULL, NULL, 0, rights, attributes);
    trial_need_call(trial, desktop.handle != NULL, "CreateDesktopW");
    sbx_defer(&trial->arena, close_desktop, desktop.handle);
    /* The call is documented to move this thread there. */
    trial_need_call(trial,
                    GetThreadDesktop(GetCurrentThreadId()) == before || SetThreadDesktop(before),
                    "SetThreadDesktop");
    desktop.path = sbx_format(&trial->arena, "%s\\%s", trial_station_name(trial), desktop.name);
    return desktop;
}
