/* Where in a fixture a path of the user's policy would lie. */
#ifndef SBX_VERIFY_DECOY_PATHS_H
#define SBX_VERIFY_DECOY_PATHS_H

#include "base/text.h"

struct sbx_decoy_paths {
    const char *real;  /* absolute; NULL if it counts from whatever the workspace is */
    const char *shown; /* for a report: it does not say where the home or the workspace is */
    /* Each starts with {workspace}, {home}, {temp}, {root} or **, and stays below it. There are
     * several where a path is, say, both in the workspace and in the home. */
    struct sbx_strings decoys;
};

/* `text` is as a config in `folder` has it. */
struct sbx_decoy_paths sbx_decoy_paths(struct sbx_arena *arena, const char *text,
                                       const char *folder, const char *workspace);

#endif
