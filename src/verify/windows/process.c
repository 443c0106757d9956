#include "verify/process.h"

#include "base/windows/captured.h"

struct sbx_process_native {
    struct sbx_captured child;
};

bool sbx_process_start(struct sbx_arena *arena, const struct sbx_process_request *request,
                       struct sbx_process *process, struct sbx_error *err)
{
    HANDLE *inherited = sbx_alloc(arena, request->decoy_count + 1, sizeof(HANDLE));
    struct sbx_captured_request start = {
        .argv = request->argv,
        .env = request->env,
        .folder = request->folder,
        .has_input = true,
        .inherited = inherited,
    };
    for (size_t i = 0; i < request->decoy_count; i++)
        if (request->decoys[i].is_inherited)
            inherited[start.inherited_count++] = LongToHandle((LONG)request->decoys[i].handle);
    *process = (struct sbx_process){.native = sbx_alloc(arena, 1, sizeof *process->native)};
    sbx_buffer_add_text(arena, &process->out, "");
    sbx_buffer_add_text(arena, &process->errors, "");
    return sbx_captured_start(arena, &start, &process->native->child, err);
}

void sbx_process_poll(struct sbx_arena *arena, struct sbx_process *process, uint32_t wait_ms)
{
    const struct sbx_captured *child = &process->native->child;
    DWORD code = 0;
    process->ended = sbx_captured_poll(arena, child, wait_ms, &process->out, &process->errors);
    if (process->ended && GetExitCodeProcess(child->process, &code))
        process->exit_code = code;
}

void sbx_process_send(struct sbx_process *process, char byte)
{
    DWORD written = 0;
    WriteFile(process->native->child.input, &byte, 1, &written, NULL);
}

void sbx_process_kill(struct sbx_process *process)
{
    TerminateProcess(process->native->child.process, ERROR_PROCESS_ABORTED);
}

bool sbx_process_all_end(struct sbx_process *process, uint32_t wait_ms)
{
    return sbx_job_empties(process->native->child.job, wait_ms);
}
