/* The paths and hosts that one line of a command's output names, and what it says of them. Pure. */
#ifndef SBX_DOCTOR_LOG_WORDS_H
#define SBX_DOCTOR_LOG_WORDS_H

#include "policy/defaults.h"
#include "policy/endpoint.h"

struct sbx_log_line {
    struct sbx_strings paths; /* as written; most are no path at all */
    struct {
        struct sbx_endpoint *items;
        size_t count;
    } hosts;                /* where the line complains of them, with the port if it gives one */
    bool speaks_of_proxy;   /* and that it refused */
    bool speaks_of_writing; /* and that it failed */
    bool speaks_of_removal;
    bool speaks_of_denial;
    bool speaks_of_absence;
};

/* `signs` is log-signs.txt. */
struct sbx_log_line sbx_log_line_read(struct sbx_arena *arena, struct sbx_defaults signs,
                                      const char *text, size_t size);

#endif
