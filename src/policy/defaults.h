/* The lists in defaults/, which are built into the binary. Each line of a list is a row, a
 * "[heading]" for the rows below it, a "# comment", or empty. */
#ifndef SBX_POLICY_DEFAULTS_H
#define SBX_POLICY_DEFAULTS_H

#include "base/text.h"

struct sbx_default {
    const char *heading; /* without the brackets; "" above the first one */
    const char *text;    /* the whole line */
};

struct sbx_defaults {
    struct sbx_default *items;
    size_t count;
};

/* The rows of one list, such as "credentials.txt", in their order. A list that was not built in
 * ends the process, since an empty one would protect nothing. */
struct sbx_defaults sbx_defaults_read(struct sbx_arena *arena, const char *name);

#endif
