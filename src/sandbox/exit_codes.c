#include "sandbox/exit_codes.h"

uint32_t sbx_failure_exit_code(const struct sbx_error *err)
{
    switch (err->kind) {
    case SBX_ERROR_NOT_FOUND:
        return SBX_EXIT_NOT_FOUND;
    case SBX_ERROR_NOT_EXECUTABLE:
        return SBX_EXIT_NOT_EXECUTABLE;
    case SBX_ERROR_STALLED:
        return SBX_EXIT_TIMED_OUT;
    default:
        return SBX_EXIT_REFUSED;
    }
}
