/* Flags and config.toml, resolved to one inert policy. Resolving changes nothing on disk. */
#ifndef SBX_POLICY_POLICY_H
#define SBX_POLICY_POLICY_H

#include "base/json.h"
#include "policy/agents.h"
#include "policy/git_reach.h"
#include "policy/loans.h"
#include "policy/openings.h"
#include "policy/options.h"
#include "policy/own_folders.h"
#include "policy/tree_limits.h"
#include "policy/watch.h"

/* A rule for this name in deny_read stands for all in its folder that is not `spared`, whenever it
 * was made. */
#define SBX_ANY_OTHER_NAME ".sbx-later"

enum sbx_mode {
    SBX_MODE_LINUX,
    SBX_MODE_ELEVATED,
    SBX_MODE_UNELEVATED,
};

/* What the command line says of the policy. */
struct sbx_policy_flags {
    struct sbx_layer typed;
    const char *status_file; /* of `sbx run`; protected, so that the command cannot forge it */
    const char *learn_file;  /* likewise */
};

struct sbx_rule {
    /* Absolute, with links resolved. Only a protected path can be a link itself: then its target
     * has a rule too. */
    const char *path;
    const char *origin; /* "--write", "<config file>:<line>" or "default: <why>" */
    bool is_default;
    const char *stand_in; /* what a hidden file shows on Linux, if not nothing */
    bool is_known_absent; /* as most credentials are; spares a backend a second look */
};

/* Sorted by path, so a folder comes before what is in it. No path stands twice. */
struct sbx_rules {
    struct sbx_rule *items;
    size_t count;
};

struct sbx_variables {
    struct sbx_strings unset; /* globs */
    struct sbx_strings keep;  /* globs */
    struct sbx_strings set;   /* NAME=value, from the user */

    struct sbx_strings inherited; /* NAME=value: what is left of this process's environment */
    struct sbx_strings removed;   /* names of the secrets that the default rules took out */
    struct sbx_strings trimmed;   /* names that lost only a part, such as a URL's password */
};

/* A path is unreadable, and unwritable, if it is within a deny_read path. Otherwise the deepest
 * root or protected path that it is within decides on writing. With none, it is read-only. */
struct sbx_policy {
    /* What the layers come to for each option, in their order. Paths are absolute, but not
     * resolved. A switch has one rule, with no path, if it is on. */
    struct sbx_rules given[SBX_OPTION_COUNT];

    enum sbx_mode mode;
    const char *workspace; /* the command's current folder */
    bool read_only;        /* then there is no cache, and no root but the agents' */
    bool network;          /* the whole of it is open */
    struct sbx_openings openings;
    struct sbx_tree_limits limits;
    struct sbx_agents agents;

    struct sbx_rules roots; /* each exists, but for an agent's folder; a file only where a protected
                               file was lifted */
    /* Each lies inside a root. One that is absent needs a placeholder,
     * and its parent exists. */
    struct sbx_rules protected_paths;
    struct sbx_rules deny_read;  /* need not exist */
    struct sbx_rules allow_read; /* already taken out of deny_read */
    struct sbx_strings spared;   /* see SBX_ANY_OTHER_NAME */
    /* If there are any, nothing else of the host's can be read, and no other folder listed. */
    struct sbx_rules only_readable;

    const char
        *shared_temp;  /* --temp, made before a run; NULL: the backend makes one for this run */
    const char *cache; /* this workspace's own, writable; the backend makes it */
    const char *state; /* sbx's own folder, never writable inside; need not exist */
    const char *config_file; /* the one that was read, or NULL */
    struct sbx_strings homes;
    struct sbx_strings
        repositories; /* the git folders that git reads from the roots and workspace */

    struct sbx_loans loans;
    struct sbx_watch watch;
    struct sbx_git_user git_user;

    struct sbx_strings env; /* NAME=value that sbx sets; the user's own win */
    struct sbx_variables variables;
    struct sbx_strings warnings; /* for the user */
};

bool sbx_policy_resolve(struct sbx_arena *arena, const struct sbx_policy_flags *flags,
                        struct sbx_policy *policy, struct sbx_error *err);

bool sbx_policy_is_on(const struct sbx_policy *policy, enum sbx_option_id id);

/* The policy where a broker stands behind it: see `loose_git_folders` in watch.h. */
const struct sbx_policy *sbx_policy_brokered(struct sbx_arena *arena,
                                             const struct sbx_policy *policy);

/* The deepest rule that `path` is within, or NULL. */
const struct sbx_rule *sbx_rules_find(struct sbx_rules rules, const char *path);

/* The command's environment. The backend adds its own variables. */
struct sbx_strings sbx_policy_environment(struct sbx_arena *arena, const struct sbx_policy *policy);

/* One printable line for after a failed command, with the names of the secrets that it did not
 * get. NULL if there were none. */
const char *sbx_policy_env_hint(struct sbx_arena *arena, const struct sbx_policy *policy);

/* The path in a flag, made absolute, with ~ and {workspace} expanded. Not resolved. */
bool sbx_flag_path(struct sbx_arena *arena, const struct sbx_policy_flags *flags, const char *text,
                   const char **path, struct sbx_error *err);

/* A new reference: what --dry-run prints. */
json_t *sbx_policy_to_json(const struct sbx_policy *policy);

const char *sbx_mode_name(enum sbx_mode mode);
/* NULL gives this system's default. A mode of another system is an error. */
bool sbx_mode_parse(const char *name, enum sbx_mode *mode, struct sbx_error *err);

#endif
