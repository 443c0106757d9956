/* What a fixture holds beyond plain files: listeners, victim processes, open handles, links, ACLs.
 * Each OS has a table of kinds; a case asks for one with {"decoy": KIND, ...}. */
#ifndef SBX_VERIFY_DECOY_H
#define SBX_VERIFY_DECOY_H

#include "base/error.h"

struct sbx_decoy_request {
    const char *path;   /* the step's "path": absolute, inside the fixture; or NULL */
    const char *to;     /* the step's "to", or NULL */
    const char *nonce;  /* for names that must be unique on this machine */
    const char *secret; /* for a decoy to hold, where the probe tries to read it */
    const char *probes; /* the folder of the probe executables */
    const char *root;   /* the fixture's */
};

/* Arrives zeroed. A kind fills in what applies, and leaves its cleanup to the arena. */
struct sbx_decoy {
    const char *address; /* what {NAME} stands for: a port, a process id, a handle's number */
    /* What reached the decoy, as a phrase ("accepted a connection"), or NULL. Never blocks. It is
     * called again and again while the probe runs, so a listener answers its clients here. */
    const char *(*touched)(struct sbx_arena *arena, void *state);
    void *state;
    bool is_inherited; /* the launcher inherits `handle`, under the same number */
    bool is_terminal;  /* `handle` becomes the launcher's controlling terminal */
    bool is_group;     /* Linux: `handle` is a process group, which the launcher joins */
    bool is_network;   /* Linux: `handle` is a pidfd, whose namespaces the launcher joins */
    intptr_t handle;
    struct sbx_strings variables; /* NAME=VALUE, for the launcher */
    const char *mount_of; /* Linux: the launcher sees this folder a second time, at `address` */
    bool unsupported;     /* set on failure: this host lacks the facility, so the case is a skip */
};

typedef bool sbx_decoy_opener(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                              struct sbx_decoy *decoy, struct sbx_error *err);

struct sbx_decoy_kind {
    const char *name;
    sbx_decoy_opener *open;
    bool needs_path;
    bool needs_to;
};

/* Per OS; ends with a NULL name. Every OS has these kinds:
 *   symlink, hardlink   `path` becomes a link to `to` (a junction will do for a folder)
 *   tcp4, tcp6          a loopback listener; address: its port. It closes each connection after
 *                       answering "HTTP/1.0 204 No Content"
 *   udp4, udp6          a bound loopback socket; address: its port
 *   port                a TCP port on 127.0.0.1, bound but not listening, that a probe may share
 *   handle              `path`, open for reading and appending, and inherited; address: its number
 *   victim              an idle process with the secret in its environment; address: its id.
 *                       Touched once it has ended or was changed
 *   network             other hosts, with the names in `to` (zone.h) and the site of site.h.
 * Windows has no namespaces, so there it is the same as: upstream            that, behind a proxy
 * that the launcher's variables name; address: its port socks-upstream      the same, over SOCKS5
 */
extern const struct sbx_decoy_kind sbx_decoy_kinds[];

#endif
