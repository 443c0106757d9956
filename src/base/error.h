/* A function that can fail returns false and fills in its last argument. Only cli/ prints. */
#ifndef SBX_BASE_ERROR_H
#define SBX_BASE_ERROR_H

#include "base/text.h"

#include <stdint.h>

/* What a caller may act on. The message and the doctor check are for people alone. */
enum sbx_error_kind {
    SBX_ERROR_OTHER,
    SBX_ERROR_NOT_FOUND,      /* the command's program */
    SBX_ERROR_NOT_EXECUTABLE, /* the same */
    SBX_ERROR_LOST_RACE,      /* a path changed during the launch, so a new policy may work */
    SBX_ERROR_STALLED,        /* the timeout came before the command had started */
    SBX_ERROR_NO_CONSOLE,     /* the command got none, and may still start with plain pipes */
    SBX_ERROR_LEFT_BEHIND,    /* the command has run, and what it made cannot be tidied up */
    SBX_ERROR_KINDS,
};

struct sbx_error {
    char message[2048]; /* what failed, on which path, and the native code */
    char fix[1024];     /* what to do next, or empty */
    const char *check;  /* id of the doctor check that applies (a literal), or NULL */
    uint32_t code;      /* errno, Win32 error or HRESULT; 0 if there is none */
    enum sbx_error_kind kind;
    bool names_stage; /* the message says how far a launch got */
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
