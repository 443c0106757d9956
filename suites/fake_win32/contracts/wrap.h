/* The part of the fake that only sbx-contracts.exe needs: calls that a command makes and sbx does
 * not. They judge by the same records and the same access check as the rest. Each wraps the call
 * that the other programs get, which is the fake's or else Wine's. */
#ifndef SBX_FAKE_WIN32_CONTRACTS_WRAP_H
#define SBX_FAKE_WIN32_CONTRACTS_WRAP_H

#include "fake_win32/processes.h"

/* Put before the definition of __wrap_Name, and list Name in CMakeLists.txt. */
#define FAKE_WRAP(name)                                                                            \
    extern __typeof__(name) *__real___imp_##name;                                                  \
    __typeof__(name) __wrap_##name;                                                                \
    __typeof__(name) *__wrap___imp_##name = __wrap_##name

#define FAKE_WRAPPED(name) (__real___imp_##name)

/* Whether this thread's token gets all these rights to an object of that type. */
static inline bool fake_thread_may(const char *type, const char *hex, DWORD rights)
{
    return !(rights & ~fake_granted(type, hex, fake_effective_token()));
}

#endif
