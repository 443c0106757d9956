#ifndef SBX_MUTANTS_LINUX_MUTANT_H
#define SBX_MUTANTS_LINUX_MUTANT_H

#include <stdbool.h>

/* mutants.cmake finds each use of this, and has the linker swap that function. */
#define WRAP(result, name, ...)                                                                    \
    __typeof__(name) __real_##name, __wrap_##name;                                                 \
    result __wrap_##name(__VA_ARGS__)

bool without(const char *protection);

#endif
