/* What a policy guards by other means than a protected path. All paths are resolved. */
#ifndef SBX_POLICY_WATCH_H
#define SBX_POLICY_WATCH_H

#include "base/text.h"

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
    /* The protected paths whose placeholder must be a file, since git would fail on a folder. */
    struct sbx_strings file_placeholders;
    /* Guarded, and outside every root. A second mount can still show one inside a root. */
    struct sbx_strings outside;
};

#endif
