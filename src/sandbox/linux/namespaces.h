/* The sandbox's namespaces, and the process that is their first. */
#ifndef SBX_SANDBOX_LINUX_NAMESPACES_H
#define SBX_SANDBOX_LINUX_NAMESPACES_H

#include "base/error.h"
#include "base/linux/spread.h"

#include <sys/types.h>

struct sbx_namespaces {
    int kinds;               /* CLONE_NEW flags */
    struct sbx_strings left; /* the host's of those kinds, as "net:[4026531840]" */
    uid_t user;
    gid_t group;
};

bool sbx_namespaces_choose(struct sbx_arena *arena, bool with_hosts_network,
                           struct sbx_namespaces *namespaces, struct sbx_error *err);

/* As fork does. The child is process 1 of a new PID namespace. */
bool sbx_namespaces_fork(const struct sbx_namespaces *namespaces, pid_t *child,
                         struct sbx_error *err);

/* The network namespace takes the kernel as long as all the mounts, so a thread makes it. */
struct sbx_network_maker {
    /* Called on that thread, once the loopback is up. Sets errno. */
    bool (*furnish)(void *context);
    void *context;
    int awaited; /* a socket that is shut down if the network cannot be made, or -1 */
    bool is_at_work;
    struct sbx_side_job job;
    int namespace;
    const char *failed_step; /* or NULL */
    int code;
};

/* In that child: enters all but the network's, and reads them back. Changes no mount. */
bool sbx_namespaces_enter(struct sbx_arena *arena, const struct sbx_namespaces *namespaces,
                          struct sbx_network_maker *maker, struct sbx_error *err);

/* Then the same for the network's. It needs a /proc. */
bool sbx_namespaces_complete(struct sbx_arena *arena, const struct sbx_namespaces *namespaces,
                             struct sbx_network_maker *maker, struct sbx_error *err);

/* For a step that the machine refused to sbx's namespaces, by errno. Returns false. */
bool sbx_namespaces_fail(struct sbx_error *err, const char *step);

#endif
