/* A function that can fail returns false and fills in its last argument. Only cli/ prints. */
#ifndef SBX_BASE_ERROR_H
#define SBX_BASE_ERROR_H

#include "base/text.h"

#include <stdint.h>

struct sbx_error {
    char message[2048]; /* what failed, on which path, and the native code */
    char fix[1024];     /* what to do next, or empty */
    const char *check;  /* id of the doctor check that applies (a literal), or NULL */
    uint32_t code;      /* errno, Win32 error or HRESULT; 0 if there is none */
};

/* These three always return false. The first two start a new error. */
bool sbx_fail(struct sbx_error *err, const char *format, ...) SBX_PRINTF(2, 3);
/* Appends ": <the system's text> (<name>, <code>)". */
bool sbx_fail_native(struct sbx_error *err, uint32_t code, const char *format, ...)
    SBX_PRINTF(3, 4);
/* Adds the doctor check (NULL keeps it) and the next step to the error that is there. */
bool sbx_advise(struct sbx_error *err, const char *check, const char *format, ...) SBX_PRINTF(3, 4);

/* Per OS. "EACCES" or "ERROR_ACCESS_DENIED"; NULL for a code with no known name. */
const char *sbx_native_name(uint32_t code);
/* Per OS. The system's own sentence for a code, in UTF-8. */
void sbx_native_text(uint32_t code, char *text, size_t size);

#endif
