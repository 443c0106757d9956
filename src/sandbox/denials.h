/* What a run refused its command. */
#ifndef SBX_SANDBOX_DENIALS_H
#define SBX_SANDBOX_DENIALS_H

#include "policy/ruling.h"
#include "proxy/refusals.h"

enum sbx_denial_kind {
    SBX_DENIED_WRITE,
    SBX_DENIED_READ,
    SBX_DENIED_NETWORK,
    SBX_DENIED_SOCKET,
    SBX_DENIAL_KINDS
};

extern const char *const sbx_denial_kind_names[SBX_DENIAL_KINDS];

/* A run records this many targets of each kind, and as many guarded writes. */
#define SBX_MOST_DENIALS 100

struct sbx_denial {
    enum sbx_denial_kind kind;
    const char *target;     /* a resolved path, HOST:PORT, or a name that was looked up */
    enum sbx_action action; /* on a path */
    /* The reason, if it lies in what the command did and so is not the plan's to give. */
    const char *objection;
    const char *program;
    uint64_t count;
    bool makes_folder;
    bool has_way_round; /* a move, whose error tells the program to copy instead */
    bool is_datagram;
    bool is_hosts_port;             /* a program of the host listens on this loopback port */
    struct sbx_host_refusal reason; /* the proxy's, if it was the one to refuse */
};

struct sbx_denials {
    struct sbx_denial *items;
    size_t count;
    uint64_t dropped; /* refusals that found no room */
    bool is_observed[SBX_DENIAL_KINDS];
};

void sbx_denials_add_proxys(struct sbx_arena *arena, struct sbx_denials *denials,
                            struct sbx_proxy_refusals refusals);

/* Whether defaults/noise.txt lists it. `command` is the program with its subcommand, or NULL. */
bool sbx_denial_is_noise(struct sbx_arena *arena, const struct sbx_denial *denial,
                         const char *command);

/* Whether it is a write to a protected path or a guarded name, or against the rules for git. */
bool sbx_denial_is_guarded(const struct sbx_policy *policy, const struct sbx_denial *denial);

#endif
