/* The arguments of CreateProcessW and CreateProcessAsUserW. All results live in the arena. */
#ifndef SBX_BASE_WINDOWS_SPAWN_H
#define SBX_BASE_WINDOWS_SPAWN_H

#include "base/windows/win32.h"

struct sbx_spawn_command {
    wchar_t *application; /* absolute; System32's cmd.exe for a batch file */
    wchar_t *line;        /* writable, as CreateProcessW requires */
    wchar_t *environment; /* needs CREATE_UNICODE_ENVIRONMENT */
};

/* Finds argv.items[0] with sbx_program_find (`folder` may be NULL), and quotes by the kind of
 * program found. If there is no such program, err->code is ERROR_FILE_NOT_FOUND; for arguments
 * that cannot be passed on, it is 0. */
bool sbx_spawn_command_make(struct sbx_arena *arena, struct sbx_strings argv,
                            struct sbx_strings env, const char *folder,
                            struct sbx_spawn_command *command, struct sbx_error *err);

/* Many programs stumble over \\?\ in their own path, so only a long one gets it. */
wchar_t *sbx_spawn_application(struct sbx_arena *arena, const char *program);

/* Sorted as Windows requires. Of names that differ only in case (Path, PATH), the last one wins. */
wchar_t *sbx_environment_block(struct sbx_arena *arena, struct sbx_strings env);

struct sbx_spawn_handles {
    HANDLE streams[3];    /* input, output, errors; NULL or INVALID_HANDLE_VALUE gives NUL */
    HANDLE job;           /* the child is born inside it; may be NULL */
    const HANDLE *others; /* inheritable already; the child gets them under the same values */
    size_t other_count;
};

/* Fills in *startup so that the child inherits those handles and nothing else. Pass TRUE for
 * bInheritHandles, and EXTENDED_STARTUPINFO_PRESENT. The streams need not be inheritable, nor
 * distinct: the arena holds copies, so free it after the launch, or a pipe never reaches its end.
 */
bool sbx_spawn_startup_make(struct sbx_arena *arena, const struct sbx_spawn_handles *handles,
                            STARTUPINFOEXW *startup, struct sbx_error *err);

/* A job without breakaway, whose processes end when the arena closes it. */
bool sbx_spawn_job_make(struct sbx_arena *arena, HANDLE *job, struct sbx_error *err);

#endif
