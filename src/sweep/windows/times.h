/* Windows counts 100 ns from 1601, and the sweep nanoseconds from 1970. */
#ifndef SBX_SWEEP_WINDOWS_TIMES_H
#define SBX_SWEEP_WINDOWS_TIMES_H

#include "base/windows/win32.h"

#define SBX_TICKS_BEFORE_1970 116444736000000000LL
#define SBX_CLOCK_TICK_NS 20000000ULL /* how far the system's coarse clock can lag */

static inline uint64_t sbx_from_ticks(LONGLONG ticks)
{
    uint64_t since = ticks > SBX_TICKS_BEFORE_1970 ? (uint64_t)(ticks - SBX_TICKS_BEFORE_1970) : 0;
    return since > UINT64_MAX / 100 ? UINT64_MAX : since * 100;
}

static inline uint64_t sbx_from_file_time(FILETIME time)
{
    return sbx_from_ticks((LONGLONG)((uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime));
}

static inline FILETIME sbx_to_file_time(uint64_t nanoseconds)
{
    uint64_t ticks = nanoseconds / 100 + SBX_TICKS_BEFORE_1970;
    return (FILETIME){(DWORD)ticks, (DWORD)(ticks >> 32)};
}

#endif
