/* What all fixtures of one `sbx verify` share: their folder, the probes and the environment. */
#ifndef SBX_VERIFY_SCRATCH_H
#define SBX_VERIFY_SCRATCH_H

#include "base/error.h"

struct sbx_scratch {
    const char *folder;
    const char *probes;
    struct sbx_strings env; /* this process's, less what leads to real services and settings */
    unsigned fixture_count;
    struct sbx_arena lock;
    bool keeps;              /* fixtures stay until the folder is closed */
    struct sbx_strings kept; /* and these for good */
};

/* The folder of the probe executables. */
bool sbx_probes_find(struct sbx_arena *arena, const char **folder, struct sbx_error *err);

/* Makes a folder in `parent` (NULL: the user's cache folder), and removes those of killed runs. */
bool sbx_scratch_open(struct sbx_arena *arena, const char *parent, struct sbx_scratch *scratch,
                      struct sbx_error *err);
/* Removes all but what is kept. */
bool sbx_scratch_close(struct sbx_scratch *scratch, struct sbx_error *err);

#endif
