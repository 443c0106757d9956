/* The files and folders that git's settings point at, and that decide what git runs. Every value
 * counts, not just the last, and an include counts whatever its condition. */
#ifndef SBX_POLICY_GIT_REACH_H
#define SBX_POLICY_GIT_REACH_H

#include "policy/defaults.h"
#include "policy/git_config.h"
#include "policy/git_layout.h"

enum sbx_git_use {
    SBX_GIT_CONFIG,   /* a config file that git looks for by itself */
    SBX_GIT_INCLUDE,  /* one that another includes */
    SBX_GIT_HOOKS,    /* core.hooksPath */
    SBX_GIT_TEMPLATE, /* a folder that new repositories are copied from */
    SBX_GIT_PROGRAM,  /* the program of a command line */
    SBX_GIT_SCRIPT,   /* what an interpreter is given to run, which may be a folder */
    SBX_GIT_ARGUMENT, /* any other word of one: it may be a script, or no path at all */
};

struct sbx_git_place {
    enum sbx_git_use use;
    const char *path; /* not resolved; a relative one counts from the repository's top */
    bool follows_top; /* it was a relative one */
};

struct sbx_git_places {
    struct sbx_git_place *items;
    size_t count;
    const char *closed;             /* a config that this user cannot read at present, or NULL */
    struct sbx_git_config settings; /* all that have a value, the user's first */
};

/* The settings that hold in every repository: the system's, the user's and the environment's. */
struct sbx_git_user {
    struct sbx_git_places places;
    struct sbx_defaults keys; /* of SBX_GIT_PROGRAM_KEYS */
    const char *current_folder;
};

#define SBX_GIT_PROGRAM_KEYS "git-programs.txt"

bool sbx_git_user_read(struct sbx_arena *arena, struct sbx_git_user *user, struct sbx_error *err);
/* Replaces the places. */
bool sbx_git_user_read_again(struct sbx_arena *arena, struct sbx_git_user *user,
                             struct sbx_error *err);

/* The repository's own places, and the user's but for config files, all made absolute. */
bool sbx_git_reach(struct sbx_arena *arena, const struct sbx_git_user *user,
                   const struct sbx_repository *repository, struct sbx_git_places *places,
                   struct sbx_error *err);

#endif
