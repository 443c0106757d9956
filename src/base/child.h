/* Runs an unconfined child to its end, in bounded time and memory. Per OS. */
#ifndef SBX_BASE_CHILD_H
#define SBX_BASE_CHILD_H

#include "base/error.h"

struct sbx_child_request {
    struct sbx_strings argv; /* a bare name is looked up on PATH */
    struct sbx_strings env;  /* empty: this process's own */
    const char *folder;      /* NULL: the current one */
    uint32_t timeout_ms;
    size_t output_limit; /* per stream; more ends the child */
};

struct sbx_child_result {
    uint32_t exit_code; /* 128+n for a signal */
    bool timed_out;
    bool flooded;
    struct sbx_buffer out; /* data is never NULL */
    struct sbx_buffer errors;
};

/* Standard input is empty. No descendant outlives the call. False if the child did not start. */
bool sbx_child_run(struct sbx_arena *arena, const struct sbx_child_request *request,
                   struct sbx_child_result *result, struct sbx_error *err);

/* The program that a name stands for, by the PATH (and PATHEXT) in `env`; a name with a separator
 * counts from `folder`. NULL if there is none. */
const char *sbx_program_find(struct sbx_arena *arena, const char *name, struct sbx_strings env,
                             const char *folder);

#endif
