#ifndef SBX_SANDBOX_LINUX_INIT_H
#define SBX_SANDBOX_LINUX_INIT_H

#include "sandbox/linux/launch.h"

struct sbx_init {
    pid_t pid;
    int channel;
};

/* Init inherits the locks of the placeholders and the record, so they last as long as any confined
 * process. It starts the command once it has been sent the filter. */
bool sbx_init_start(struct sbx_arena *arena, const struct sbx_launch *launch, struct sbx_init *init,
                    struct sbx_error *err);

/* Returns when no process of the sandbox is left. Does nothing if init is not running. */
void sbx_init_end(struct sbx_init *init);

/* Makes the namespaces and the mounts that every launch has, and starts nothing. */
bool sbx_init_try(struct sbx_arena *arena, struct sbx_error *err);

#endif
