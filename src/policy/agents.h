/* A profile's [sbx.agent]. An agent keeps programs, settings and state in one folder, and each
 * release adds more. So the command never writes the host's: it gets a private one for each
 * workspace, which sandbox/agent_folder.c fills from the host's. */
#ifndef SBX_POLICY_AGENTS_H
#define SBX_POLICY_AGENTS_H

#include "policy/config_nodes.h"
#include "policy/endpoint.h"

enum sbx_agent_item_kind {
    SBX_AGENT_SETTING, /* a file: a protected copy */
    SBX_AGENT_FOLDER,  /* of settings: a protected link */
    SBX_AGENT_NEED,    /* a file of the host, made from the stand-in if it is absent */
    SBX_AGENT_COPY,    /* a writable copy, made anew by each launch */
    SBX_AGENT_LOGIN,   /* a writable copy that follows the host's, which sbx renews */
};

struct sbx_agent_item {
    enum sbx_agent_item_kind kind;
    const char *name;     /* in the folder; for a need, the path as written */
    bool lies_beside;     /* the host's folder, unless a variable has moved that */
    const char *stand_in; /* the copy's text if the host has no such file, or NULL */

    /* Once resolved. */
    const char *source; /* the host's; NULL if that is absent, or the user has made it unreadable */
    const char *path;   /* in the private folder; for a need, the host's */
};

/* Where the OAuth tokens under one key of a login file are renewed. */
struct sbx_renewal {
    const char *entry;
    const char *url;
    const char *client;
    struct sbx_endpoint service;
    bool is_reachable; /* once resolved: sbx asks no host that the command may not */
};

struct sbx_agent {
    const char *origin;
    const char *usual_folder;            /* as written */
    struct sbx_strings variables;        /* that name the folder. The first moves the host's. */
    struct sbx_strings parent_variables; /* the same, for the folder above it */
    struct {
        struct sbx_agent_item *items;
        size_t count;
    } items;
    struct {
        struct sbx_renewal *items;
        size_t count;
    } renewals;

    /* Once resolved. The folders are made before a run. */
    bool has_denied_item;
    const char *store; /* the workspace's, which holds the folders of all its agents */
    const char *folder;
    const char *empty_folder; /* where a link leads if the host has nothing */
};

struct sbx_agents {
    struct sbx_agent *items;
    size_t count;
};

/* Whether a path lies in a private folder that no launch has made yet. */
bool sbx_agents_will_make(struct sbx_agents agents, const char *path);

bool sbx_agent_parse(const struct sbx_config_file *file, const json_t *node,
                     struct sbx_agent *agent);

#endif
