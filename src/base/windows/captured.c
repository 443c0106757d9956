#include "base/windows/captured.h"

#include "base/system.h"
#include "base/windows/spawn.h"

enum {
    PIPE_SIZE = 1 << 18,
    POLL_LIMIT = 1 << 21,
    POLL_PAUSE_MS = 2,
    JOB_END_MS = 10000,
};

bool sbx_job_empties(HANDLE job, uint32_t wait_ms)
{
    /* A job is not signalled when it empties, and its port's messages may get lost. */
    for (uint64_t deadline = sbx_monotonic_ms() + wait_ms;; Sleep(POLL_PAUSE_MS)) {
        JOBOBJECT_BASIC_ACCOUNTING_INFORMATION counts;
        if (!QueryInformationJobObject(job, JobObjectBasicAccountingInformation, &counts,
                                       sizeof counts, NULL))
            return false;
        if (counts.ActiveProcesses == 0 || sbx_monotonic_ms() >= deadline)
            return counts.ActiveProcesses == 0;
    }
}

static void end_job(void *job)
{
    TerminateJobObject(job, ERROR_PROCESS_ABORTED);
    sbx_job_empties(job, JOB_END_MS);
}

/* Anonymous pipes cannot be waited on, but unlike named ones they work under a restricted token. */
static bool make_pipe(struct sbx_arena *reader_arena, HANDLE *reader,
                      struct sbx_arena *writer_arena, HANDLE *writer, struct sbx_error *err)
{
    if (!CreatePipe(reader, writer, NULL, PIPE_SIZE))
        return sbx_fail_native(err, GetLastError(), "cannot make a pipe");
    sbx_keep_handle(reader_arena, *reader);
    sbx_keep_handle(writer_arena, *writer);
    return true;
}

static bool launch(struct sbx_arena *arena, struct sbx_arena *scratch,
                   const struct sbx_captured_request *request, struct sbx_captured *child,
                   struct sbx_error *err)
{
    struct sbx_spawn_command command;
    struct sbx_spawn_handles handles = {.others = request->inherited,
                                        .other_count = request->inherited_count};
    STARTUPINFOEXW startup;
    if (!sbx_spawn_command_make(scratch, request->argv, request->env, request->folder, &command,
                                err) ||
        (request->has_input &&
         !make_pipe(scratch, &handles.streams[0], arena, &child->input, err)) ||
        !make_pipe(arena, &child->out, scratch, &handles.streams[1], err) ||
        !make_pipe(arena, &child->errors, scratch, &handles.streams[2], err) ||
        !sbx_spawn_job_make(arena, &handles.job, err) ||
        !sbx_spawn_startup_make(scratch, &handles, &startup, err))
        return false;
    PROCESS_INFORMATION started;
    if (!CreateProcessW(command.application, command.line, NULL, NULL, TRUE,
                        CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT,
                        command.environment, sbx_wide(scratch, request->folder),
                        &startup.StartupInfo, &started))
        return sbx_fail_native(err, GetLastError(), "cannot start %s", request->argv.items[0]);
    child->thread = sbx_keep_handle(arena, started.hThread);
    child->process = sbx_keep_handle(arena, started.hProcess);
    child->id = started.dwProcessId;
    child->job = sbx_defer(arena, end_job, handles.job);
    return true;
}

bool sbx_captured_start(struct sbx_arena *arena, const struct sbx_captured_request *request,
                        struct sbx_captured *child, struct sbx_error *err)
{
    struct sbx_arena scratch = {0};
    *child = (struct sbx_captured){0};
    bool ok = launch(arena, &scratch, request, child, err);
    sbx_arena_free(&scratch);
    return ok;
}

static size_t drain(struct sbx_arena *arena, HANDLE pipe, struct sbx_buffer *buffer)
{
    char chunk[16384];
    size_t added = 0;
    DWORD size = 0;
    while (added + sizeof chunk <= POLL_LIMIT && PeekNamedPipe(pipe, NULL, 0, NULL, &size, NULL) &&
           size > 0 &&
           ReadFile(pipe, chunk, size < sizeof chunk ? size : sizeof chunk, &size, NULL)) {
        sbx_buffer_add(arena, buffer, chunk, size);
        added += size;
    }
    return added;
}

bool sbx_captured_poll(struct sbx_arena *arena, const struct sbx_captured *child, uint32_t wait_ms,
                       struct sbx_buffer *out, struct sbx_buffer *errors)
{
    uint64_t deadline = sbx_monotonic_ms() + wait_ms;
    for (DWORD pause = 0;; pause = POLL_PAUSE_MS) {
        bool ended = WaitForSingleObject(child->process, pause) == WAIT_OBJECT_0;
        size_t added = drain(arena, child->out, out) + drain(arena, child->errors, errors);
        if (ended || added > 0 || sbx_monotonic_ms() >= deadline)
            return ended;
    }
}
