/* A child in a job of its own, whose output this process collects. */
#ifndef SBX_BASE_WINDOWS_CAPTURED_H
#define SBX_BASE_WINDOWS_CAPTURED_H

#include "base/windows/win32.h"

struct sbx_captured_request {
    struct sbx_strings argv;
    struct sbx_strings env;
    const char *folder;      /* NULL: the current one */
    bool has_input;          /* a pipe; otherwise input is empty */
    const HANDLE *inherited; /* beside the three streams */
    size_t inherited_count;
};

struct sbx_captured {
    HANDLE process;
    HANDLE thread;
    HANDLE job;
    DWORD id;
    HANDLE input; /* for writing, or NULL */
    HANDLE out;
    HANDLE errors;
};

/* Freeing the arena ends the child and its descendants, and waits until they are gone. */
bool sbx_captured_start(struct sbx_arena *arena, const struct sbx_captured_request *request,
                        struct sbx_captured *child, struct sbx_error *err);

/* Adds at most 2 MiB to each buffer, and returns as soon as it has added anything. True once the
 * child has ended; all that it wrote is then in the buffers. */
bool sbx_captured_poll(struct sbx_arena *arena, const struct sbx_captured *child, uint32_t wait_ms,
                       struct sbx_buffer *out, struct sbx_buffer *errors);

/* Whether the job has no process left, now or within `wait_ms`. */
bool sbx_job_empties(HANDLE job, uint32_t wait_ms);

#endif
