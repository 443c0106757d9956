#include "base/child.h"

#include "base/system.h"
#include "base/windows/captured.h"

static bool cut_to_limit(struct sbx_buffer *buffer, size_t limit)
{
    if (buffer->size <= limit)
        return false;
    buffer->size = limit;
    buffer->data[limit] = '\0';
    return true;
}

static void collect(struct sbx_arena *arena, const struct sbx_child_request *request,
                    const struct sbx_captured *child, struct sbx_child_result *result)
{
    uint64_t deadline = sbx_monotonic_ms() + request->timeout_ms;
    for (bool ended = false; !ended && !result->flooded && !result->timed_out;) {
        uint64_t now = sbx_monotonic_ms();
        uint32_t left = now < deadline ? (uint32_t)(deadline - now) : 0;
        ended = sbx_captured_poll(arena, child, left, &result->out, &result->errors);
        result->flooded = cut_to_limit(&result->out, request->output_limit);
        result->flooded |= cut_to_limit(&result->errors, request->output_limit);
        result->timed_out = !ended && left == 0;
    }
    DWORD code = ERROR_PROCESS_ABORTED;
    if (!result->flooded && !result->timed_out)
        GetExitCodeProcess(child->process, &code);
    result->exit_code = code;
}

bool sbx_child_run(struct sbx_arena *arena, const struct sbx_child_request *request,
                   struct sbx_child_result *result, struct sbx_error *err)
{
    struct sbx_arena scratch = {0};
    struct sbx_captured_request start = {
        .argv = request->argv,
        .env = request->env.count ? request->env : sbx_env_all(&scratch),
        .folder = request->folder,
    };
    struct sbx_captured child;
    *result = (struct sbx_child_result){0};
    sbx_buffer_add_text(arena, &result->out, "");
    sbx_buffer_add_text(arena, &result->errors, "");
    bool started = sbx_captured_start(&scratch, &start, &child, err);
    if (started)
        collect(arena, request, &child, result);
    sbx_arena_free(&scratch);
    return started;
}
