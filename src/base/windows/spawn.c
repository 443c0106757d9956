#include "base/windows/spawn.h"

#include "base/child.h"
#include "base/command_line.h"
#include "base/path.h"

#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#ifndef PROC_THREAD_ATTRIBUTE_JOB_LIST
#define PROC_THREAD_ATTRIBUTE_JOB_LIST 0x0002000D
#endif

struct variable {
    const wchar_t *entry;
    int name_length;
    size_t position;
};

static int compare_names(const struct variable *a, const struct variable *b)
{
    return CompareStringOrdinal(a->entry, a->name_length, b->entry, b->name_length, TRUE) -
           CSTR_EQUAL;
}

static int compare_variables(const void *first, const void *second)
{
    const struct variable *a = first;
    const struct variable *b = second;
    int order = compare_names(a, b);
    return order ? order : (a->position > b->position) - (a->position < b->position);
}

wchar_t *sbx_environment_block(struct sbx_arena *arena, struct sbx_strings env)
{
    struct variable *variables = sbx_alloc(arena, env.count + 1, sizeof *variables);
    size_t count = 0;
    size_t room = 2; /* even an empty block ends in two NULs */
    for (size_t i = 0; i < env.count; i++) {
        const wchar_t *entry = sbx_wide(arena, env.items[i]);
        /* An empty entry would end the block. A name may begin with '=', as in "=C:=C:\work". */
        if (!*entry)
            continue;
        variables[count++] = (struct variable){entry, (int)wcscspn(entry + 1, L"=") + 1, i};
        room += wcslen(entry) + 1;
    }
    qsort(variables, count, sizeof *variables, compare_variables);
    wchar_t *block = sbx_alloc(arena, room, sizeof *block);
    wchar_t *out = block;
    for (size_t i = 0; i < count; i++) {
        if (i + 1 < count && compare_names(&variables[i], &variables[i + 1]) == 0)
            continue;
        size_t length = wcslen(variables[i].entry);
        wmemcpy(out, variables[i].entry, length);
        out += length + 1;
    }
    return block;
}

/* For a batch file, *program becomes cmd.exe. */
static bool quote_for(struct sbx_arena *arena, const char **program, struct sbx_strings argv,
                      const char **line, struct sbx_error *err)
{
    enum sbx_program_kind kind = sbx_program_kind_of(*program);
    if (kind == SBX_PROGRAM_PLAIN)
        return sbx_command_line_plain(arena, argv, line, err);
    struct sbx_strings words = {0};
    sbx_strings_extend(arena, &words, argv);
    words.items[0] = *program;
    if (kind == SBX_PROGRAM_CMD)
        return sbx_command_line_cmd(arena, words, line, err);
    const char *system_folder = NULL;
    if (!sbx_system_folder(arena, &system_folder, err))
        return false;
    *program = sbx_path_join(arena, system_folder, "cmd.exe");
    return sbx_command_line_batch(arena, *program, words, line, err);
}

wchar_t *sbx_spawn_application(struct sbx_arena *arena, const char *program)
{
    wchar_t *plain = sbx_wide(arena, program);
    return wcslen(plain) < MAX_PATH ? plain : sbx_wide_path(arena, program);
}

bool sbx_spawn_command_make(struct sbx_arena *arena, struct sbx_strings argv,
                            struct sbx_strings env, const char *folder,
                            struct sbx_spawn_command *command, struct sbx_error *err)
{
    const char *program = sbx_program_find(arena, argv.items[0], env, folder);
    if (!program)
        return sbx_fail_native(err, ERROR_FILE_NOT_FOUND, "cannot find the program '%s'",
                               sbx_printable(arena, argv.items[0]));
    const char *line = NULL;
    if (!quote_for(arena, &program, argv, &line, err))
        return false;
    command->application = sbx_spawn_application(arena, program);
    command->line = sbx_wide(arena, line);
    command->environment = sbx_environment_block(arena, env);
    return true;
}

/* A copy for each stream, since the handle list refuses a value that appears twice. */
static bool inheritable_copy(struct sbx_arena *arena, HANDLE stream, DWORD access, HANDLE *copy,
                             struct sbx_error *err)
{
    if (!stream || stream == INVALID_HANDLE_VALUE)
        stream = sbx_keep_handle(
            arena, CreateFileW(L"\\\\.\\NUL", access, SBX_SHARE_ALL, NULL, OPEN_EXISTING, 0, NULL));
    if (!stream || !DuplicateHandle(GetCurrentProcess(), stream, GetCurrentProcess(), copy, 0, TRUE,
                                    DUPLICATE_SAME_ACCESS))
        return sbx_fail_native(err, GetLastError(), "cannot pass a standard stream on");
    sbx_keep_handle(arena, *copy);
    return true;
}

static void delete_attributes(void *list)
{
    DeleteProcThreadAttributeList(list);
}

bool sbx_spawn_startup_make(struct sbx_arena *arena, const struct sbx_spawn_handles *handles,
                            STARTUPINFOEXW *startup, struct sbx_error *err)
{
    /* The attribute list keeps pointers to its values. */
    size_t count = SBX_COUNT(handles->streams) + handles->other_count;
    HANDLE *inherited = sbx_alloc(arena, count, sizeof(HANDLE));
    HANDLE *job = sbx_alloc(arena, 1, sizeof(HANDLE));
    *job = handles->job;
    for (size_t i = 0; i < SBX_COUNT(handles->streams); i++)
        if (!inheritable_copy(arena, handles->streams[i], i == 0 ? GENERIC_READ : GENERIC_WRITE,
                              &inherited[i], err))
            return false;
    for (size_t i = 0; i < handles->other_count; i++)
        inherited[SBX_COUNT(handles->streams) + i] = handles->others[i];
    SIZE_T size = 0;
    InitializeProcThreadAttributeList(NULL, 2, 0, &size);
    LPPROC_THREAD_ATTRIBUTE_LIST list = sbx_alloc(arena, size, 1);
    if (!InitializeProcThreadAttributeList(list, 2, 0, &size))
        return sbx_fail_native(err, GetLastError(), "InitializeProcThreadAttributeList failed");
    sbx_defer(arena, delete_attributes, list);
    if (!UpdateProcThreadAttribute(list, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, inherited,
                                   count * sizeof(HANDLE), NULL, NULL) ||
        (*job && !UpdateProcThreadAttribute(list, 0, PROC_THREAD_ATTRIBUTE_JOB_LIST, job,
                                            sizeof(HANDLE), NULL, NULL)))
        return sbx_fail_native(err, GetLastError(), "UpdateProcThreadAttribute failed");
    *startup = (STARTUPINFOEXW){
        .StartupInfo = {.cb = sizeof *startup,
                        .dwFlags = STARTF_USESTDHANDLES,
                        .hStdInput = inherited[0],
                        .hStdOutput = inherited[1],
                        .hStdError = inherited[2]},
        .lpAttributeList = list,
    };
    return true;
}

bool sbx_spawn_job_make(struct sbx_arena *arena, HANDLE *job, struct sbx_error *err)
{
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {
        .BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    };
    *job = sbx_keep_handle(arena, CreateJobObjectW(NULL, NULL));
    if (!*job)
        return sbx_fail_native(err, GetLastError(), "CreateJobObjectW failed");
    if (!SetInformationJobObject(*job, JobObjectExtendedLimitInformation, &limits, sizeof limits))
        return sbx_fail_native(err, GetLastError(), "SetInformationJobObject failed");
    return true;
}
