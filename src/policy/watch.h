/* What a policy guards by other means than a protected path. All paths are resolved. */
#ifndef SBX_POLICY_WATCH_H
#define SBX_POLICY_WATCH_H

#include "policy/git_reach.h"

/* A repository as it was at launch. A git folder with no work tree in sight is its own top. */
struct sbx_known_repository {
    struct sbx_repository where;
    struct sbx_git_places places;
};

struct sbx_known_repositories {
    struct sbx_known_repository *items;
    size_t count;
};

struct sbx_watch {
    /* Guarded, writable and absent at launch. The sweep takes what appears there. */
    struct sbx_strings absent;
    /* Those of them that git would run as a program, so that a folder there counts as absent. */
    struct sbx_strings programs;
    /* Those of them that spell a rule with wildcards. */
    struct sbx_strings patterns;
    /* What --write names. The sweep leaves these alone. */
    struct sbx_strings lifted;
    /* Git folders that were there at launch, and are writable but for their steering parts. */
    struct sbx_strings open_git_folders;
    /* Protected git configs that may take harmless changes where a broker can vet them. */
    struct sbx_strings vetted;
    /* Protected files that a broker leaves to its rules for new repositories, so that a worktree
     * or submodule can be moved and removed. */
    struct sbx_strings loose;
    /* The same for the whole git folder of a nested repository. */
    struct sbx_strings loose_git_folders;
    /* Work trees and git folders that cannot be removed whole, so git should not start on them. */
    struct sbx_strings held;
    struct sbx_known_repositories repositories;
    /* The protected paths whose placeholder must be a file, since git would fail on a folder. */
    struct sbx_strings file_placeholders;
    /* Guarded, and outside every root. A second mount can still show one inside a root. */
    struct sbx_strings outside;
};

#endif
