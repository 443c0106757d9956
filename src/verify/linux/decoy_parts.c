/* What several kinds of decoy are built from. */
#include "verify/linux/decoys.h"

#include <errno.h>
#include <unistd.h>

bool sbx_decoy_call_failed(struct sbx_error *err, const char *call)
{
    return sbx_fail_native(err, errno, "%s", call);
}

bool sbx_decoy_unsupported(struct sbx_decoy *decoy, struct sbx_error *err, const char *call)
{
    decoy->unsupported = true;
    return sbx_decoy_call_failed(err, call);
}

int *sbx_decoy_keep(struct sbx_arena *arena, int descriptor)
{
    int *state = sbx_alloc(arena, 1, sizeof *state);
    *state = sbx_fd_keep(arena, descriptor);
    return state;
}

const char *sbx_decoy_received(struct sbx_arena *arena, void *state)
{
    (void)arena;
    char byte;
    return read(*(int *)state, &byte, 1) > 0 ? "received data" : NULL;
}
