/* bubblewrap makes the namespaces and /proc, and starts sbx again inside as init. */
#ifndef SBX_SANDBOX_LINUX_BUBBLEWRAP_H
#define SBX_SANDBOX_LINUX_BUBBLEWRAP_H

#include "sandbox/linux/channel.h"
#include "sandbox/linux/placeholders.h"

#include <sys/types.h>

struct sbx_bubblewrap {
    pid_t pid;
    int channel;    /* to init */
    int complaints; /* bubblewrap's own stderr */
};

/* Init inherits the locks of the placeholders and the record, so they last as long as any confined
 * process. */
bool sbx_bubblewrap_start(struct sbx_arena *arena, const struct sbx_policy *policy,
                          struct sbx_placeholders held, const struct sbx_launch_settings *settings,
                          struct sbx_bubblewrap *bubblewrap, struct sbx_error *err);

/* The namespaces that init must have left, as /proc names them. */
bool sbx_host_namespaces(struct sbx_arena *arena, const struct sbx_policy *policy,
                         struct sbx_strings *names, struct sbx_error *err);

/* Says why bubblewrap ended before init reported. Returns false. */
bool sbx_bubblewrap_explain(struct sbx_arena *arena, const struct sbx_bubblewrap *bubblewrap,
                            struct sbx_error *err);

#endif
