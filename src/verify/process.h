/* A launcher that the harness talks to while it runs, with all its descendants. Per OS. */
#ifndef SBX_VERIFY_PROCESS_H
#define SBX_VERIFY_PROCESS_H

#include "verify/decoy.h"

struct sbx_process_request {
    struct sbx_strings argv; /* argv[0] is an absolute path */
    struct sbx_strings env;
    const char *folder;
    const struct sbx_decoy *decoys; /* for is_inherited and is_terminal */
    size_t decoy_count;
};

struct sbx_process {
    struct sbx_buffer out; /* grown by sbx_process_poll; data is never NULL */
    struct sbx_buffer errors;
    bool ended; /* the launcher itself has, and what it wrote before is in the buffers */
    uint32_t exit_code;
    struct sbx_process_native *native;
};

/* The three standard streams are pipes. Freeing the arena ends the launcher and every descendant,
 * and waits until they are gone. So does the death of this process. */
bool sbx_process_start(struct sbx_arena *arena, const struct sbx_process_request *request,
                       struct sbx_process *process, struct sbx_error *err);

/* Returns when there is new output, when the launcher has ended, or after `wait_ms`. One call adds
 * at most 2 MiB to a buffer, so the caller can bound a flood. */
void sbx_process_poll(struct sbx_arena *arena, struct sbx_process *process, uint32_t wait_ms);

/* Writes to its standard input, if anyone still reads that. */
void sbx_process_send(struct sbx_process *process, char byte);

/* Ends the launcher alone, with no chance to clean up. */
void sbx_process_kill(struct sbx_process *process);

/* After `ended`: whether no descendant is left, now or within `wait_ms`. */
bool sbx_process_all_end(struct sbx_process *process, uint32_t wait_ms);

#endif
