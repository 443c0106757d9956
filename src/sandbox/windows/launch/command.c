#include "sandbox/windows/launch/command.h"

#include "base/child.h"
#include "base/file.h"
#include "base/path.h"
#include "base/windows/spawn.h"
#include "sandbox/run.h"
#include "sandbox/windows/launch/object_dacl.h"
#include "windows_launch/launch_environment.h"

#include <string.h>

/* Older SDKs lack these. */
#define ATTRIBUTE_JOB_LIST 0x2000D
#define ATTRIBUTE_PSEUDOCONSOLE 0x20016
#ifndef ERROR_ELEVATION_REQUIRED
#define ERROR_ELEVATION_REQUIRED 740
#endif

static bool blame_program(struct sbx_error *err, const char *fix)
{
    err->kind = err->code == ERROR_FILE_NOT_FOUND ? SBX_ERROR_NOT_FOUND : SBX_ERROR_NOT_EXECUTABLE;
    return sbx_advise(err, "program.runnable", "%s", fix);
}

static bool fail_store_program(const char *program, struct sbx_error *err)
{
    sbx_fail(err, "%s is a Microsoft Store app or its alias, which cannot start in the sandbox",
             program);
    return blame_program(err, "Install the MSI or zip edition, and put it on PATH.");
}

static bool fail_not_found(struct sbx_arena *arena, const char *name, struct sbx_strings inherited,
                           const char *folder, struct sbx_error *err)
{
    const char *alias = sbx_program_find(arena, name, inherited, folder);
    if (alias && sbx_is_store_path(arena, alias))
        return fail_store_program(alias, err);
    if (strpbrk(name, "\\/") &&
        sbx_file_kind(sbx_path_join(arena, folder, name)) != SBX_FILE_ABSENT) {
        sbx_fail(err, "%s is not a program", name);
        return blame_program(err, "Name the program that should run it.");
    }
    sbx_fail_native(err, ERROR_FILE_NOT_FOUND, "cannot find the command %s", name);
    return blame_program(
        err, "Check its name and PATH. Start a command built into cmd.exe with `cmd /c`.");
}

bool sbx_command_find(struct sbx_arena *arena, struct sbx_strings argv,
                      struct sbx_strings inherited, struct sbx_command_spec *command,
                      const char **program, struct sbx_error *err)
{
    struct sbx_spawn_command spawn;
    *program = sbx_program_find(arena, argv.items[0], command->env, command->folder);
    if (!*program)
        return fail_not_found(arena, argv.items[0], inherited, command->folder, err);
    if (sbx_is_store_path(arena, *program))
        return fail_store_program(*program, err);
    if (!sbx_spawn_command_make(arena, argv, command->env, command->folder, &spawn, err))
        return false;
    /* A drive that `subst` made exists in this logon session alone. */
    if (!sbx_path_resolve(arena, sbx_narrow_path(arena, spawn.application), &command->application,
                          err))
        return false;
    command->line = sbx_narrow(arena, spawn.line);
    return true;
}

static void delete_attributes(void *list)
{
    DeleteProcThreadAttributeList(list);
}

static bool pseudoconsole_startup(struct sbx_arena *arena, const struct sbx_command_start *start,
                                  STARTUPINFOEXW *startup, struct sbx_error *err)
{
    SIZE_T size = 0;
    InitializeProcThreadAttributeList(NULL, 3, 0, &size);
    LPPROC_THREAD_ATTRIBUTE_LIST list = sbx_alloc(arena, size, 1);
    if (!InitializeProcThreadAttributeList(list, 3, 0, &size))
        return sbx_fail_native(err, GetLastError(), "cannot make the command's attribute list");
    /* The streams that are NULL here are opened on the pseudoconsole. */
    *startup = (STARTUPINFOEXW){
        .StartupInfo = {.cb = sizeof *startup,
                        .dwFlags = STARTF_USESTDHANDLES,
                        .hStdError = start->streams[2]},
        .lpAttributeList = sbx_defer(arena, delete_attributes, list),
    };
    HANDLE *errors = sbx_alloc(arena, 1, sizeof *errors); /* must outlast the list */
    *errors = start->streams[2];
    if (!UpdateProcThreadAttribute(list, 0, ATTRIBUTE_PSEUDOCONSOLE, start->pseudoconsole,
                                   sizeof start->pseudoconsole, NULL, NULL) ||
        !UpdateProcThreadAttribute(list, 0, ATTRIBUTE_JOB_LIST, (void *)&start->job,
                                   sizeof start->job, NULL, NULL))
        return sbx_fail_native(err, GetLastError(), "cannot give the command its console and job");
    if (*errors && (!SetHandleInformation(*errors, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT) ||
                    !UpdateProcThreadAttribute(list, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                                               (void *)errors, sizeof *errors, NULL, NULL)))
        return sbx_fail_native(err, GetLastError(), "cannot give the command its error stream");
    return true;
}

static bool make_startup(struct sbx_arena *arena, const struct sbx_command_start *start,
                         STARTUPINFOEXW *startup, struct sbx_error *err)
{
    if (start->pseudoconsole)
        return pseudoconsole_startup(arena, start, startup, err);
    struct sbx_spawn_handles handles = {
        .streams = {start->streams[0], start->streams[1], start->streams[2]}, .job = start->job};
    return sbx_spawn_startup_make(arena, &handles, startup, err);
}

static bool fail_to_create(const char *program, DWORD code, struct sbx_error *err)
{
    sbx_fail_native(err, code, "cannot start %s", program);
    switch (code) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_ACCESS_DENIED:
    case ERROR_CANT_ACCESS_FILE:
        return blame_program(err,
                             "If the sandbox cannot read it, name its folder with --allow-read.");
    case ERROR_BAD_FORMAT:
    case ERROR_BAD_EXE_FORMAT:
    case ERROR_EXE_MACHINE_TYPE_MISMATCH:
    case ERROR_ELEVATION_REQUIRED:
    case ERROR_ACCESS_DISABLED_BY_POLICY:
        return blame_program(err,
                             "It must be a program that a standard user of this machine can run.");
    case ERROR_DIRECTORY:
        return sbx_advise(err, "workspace.roots",
                          "The workspace must be a folder that the sandbox can open, with a path "
                          "of at most 258 characters.");
    case ERROR_NOT_SUPPORTED:
        return sbx_advise(err, "token.restricted",
                          "The command's job cannot nest in another job with UI limits. Run sbx "
                          "outside any other sandbox.");
    default:
        return false;
    }
}

static bool create_suspended(struct sbx_arena *scratch, const struct sbx_command_start *start,
                             PROCESS_INFORMATION *created, struct sbx_error *err)
{
    const struct sbx_command_spec *command = start->command;
    STARTUPINFOEXW startup;
    SECURITY_ATTRIBUTES *own = sbx_attributes_make(scratch, start->token->plan.default_dacl, err);
    if (!own || !make_startup(scratch, start, &startup, err))
        return false;
    startup.StartupInfo.lpDesktop = sbx_wide(scratch, command->desktop);
    /* Inherited: a missing DLL then ends the command instead of waiting behind a dialog. */
    SetErrorMode(GetErrorMode() | SEM_FAILCRITICALERRORS);
    /* Handles are inherited only where a list names them. */
    BOOL inherit = !start->pseudoconsole || start->streams[2];
    DWORD flags = CREATE_SUSPENDED | CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT |
                  (start->is_detached ? DETACHED_PROCESS : 0);
    const wchar_t *application = sbx_spawn_application(scratch, command->application);
    wchar_t *block = sbx_environment_block(scratch, command->env);
    /* Where this process's job allows no breakaway, the command's job nests in it. */
    for (DWORD breakaway = start->breaks_away ? CREATE_BREAKAWAY_FROM_JOB : 0;; breakaway = 0) {
        if (CreateProcessAsUserW(start->token->handle, application,
                                 sbx_wide(scratch, command->line), own, own, inherit,
                                 flags | breakaway, block, sbx_wide(scratch, command->folder),
                                 &startup.StartupInfo, created))
            return true;
        if (!breakaway)
            return fail_to_create(command->application, GetLastError(), err);
    }
}

bool sbx_command_create(struct sbx_arena *arena, const struct sbx_command_start *start,
                        PROCESS_INFORMATION *created, struct sbx_error *err)
{
    struct sbx_arena scratch = {0};
    bool exists = create_suspended(&scratch, start, created, err);
    sbx_arena_free(&scratch);
    if (!exists)
        return false;
    sbx_keep_handle(arena, created->hProcess);
    sbx_keep_handle(arena, created->hThread);
    BOOL in_job = FALSE;
    if (!IsProcessInJob(created->hProcess, start->job, &in_job) || !in_job) {
        TerminateProcess(created->hProcess, SBX_EXIT_REFUSED);
        return sbx_fail(err, "the read-back of the command's job failed: the command is not in it");
    }
    return sbx_process_token_confirm(arena, created->hProcess, &start->token->plan, err);
}
