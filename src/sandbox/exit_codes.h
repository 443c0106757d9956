#ifndef SBX_SANDBOX_EXIT_CODES_H
#define SBX_SANDBOX_EXIT_CODES_H

#include "base/error.h"

enum {
    SBX_EXIT_TIMED_OUT = 124,
    SBX_EXIT_REFUSED = 125,
    SBX_EXIT_NOT_EXECUTABLE = 126,
    SBX_EXIT_NOT_FOUND = 127,
};

/* What sbx exits with when a run has failed like this. */
uint32_t sbx_failure_exit_code(const struct sbx_error *err);

#endif
