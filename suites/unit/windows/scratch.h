/* For Windows tests: an arena, an error and an empty folder that last one test. */
#ifndef SBX_UNIT_WINDOWS_SCRATCH_H
#define SBX_UNIT_WINDOWS_SCRATCH_H

#include "base/windows/win32.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

struct windows_scratch {
    struct sbx_arena arena;
    struct sbx_error err;
    const char *folder;
};

extern struct windows_scratch here;

int windows_scratch_setup(void **state);
int windows_scratch_teardown(void **state);

#define scratch_test(test)                                                                         \
    cmocka_unit_test_setup_teardown(test, windows_scratch_setup, windows_scratch_teardown)

/* Shows the error's message when the call fails. */
#define assert_works(call) assert_string_equal((call) ? "" : here.err.message, "")

const char *here_path(const char *name);
/* Makes the file and its folders, and returns its path. */
const char *here_file(const char *name, const char *text);
const char *here_text(const char *name);

#endif
