/* This process and its surroundings. All per OS. */
#ifndef SBX_BASE_SYSTEM_H
#define SBX_BASE_SYSTEM_H

#include "base/error.h"

#include <stdio.h>

enum sbx_os {
    SBX_OS_LINUX,
    SBX_OS_WINDOWS,
};

extern const enum sbx_os sbx_this_os;
extern const char sbx_os_name[];           /* as data files and reports spell it */
extern const char sbx_executable_suffix[]; /* "" or ".exe" */

/* The first call of every main. Returns all arguments in UTF-8. On Windows it also limits the DLL
 * search to System32, and makes the standard streams binary and fit for UTF-8. */
struct sbx_strings sbx_program_start(struct sbx_arena *arena, int argc, char **argv);

/* This executable, with links resolved. */
bool sbx_own_path(struct sbx_arena *arena, const char **path, struct sbx_error *err);
/* The system's own program of this name, wherever PATH leads. It need not exist. */
bool sbx_system_program(struct sbx_arena *arena, const char *name, const char **path,
                        struct sbx_error *err);
bool sbx_current_folder(struct sbx_arena *arena, const char **path, struct sbx_error *err);

/* NULL if unset or empty. */
const char *sbx_env_get(struct sbx_arena *arena, const char *name);
/* NAME=value, for every variable. */
struct sbx_strings sbx_env_all(struct sbx_arena *arena);

enum sbx_user_folder {
    SBX_FOLDER_HOME,         /* HOME or USERPROFILE, or else the account's */
    SBX_FOLDER_ACCOUNT_HOME, /* what the account database says, whatever the environment does */
    SBX_FOLDER_CONFIG,       /* XDG_CONFIG_HOME, or APPDATA */
    SBX_FOLDER_CACHE,        /* XDG_CACHE_HOME, or LOCALAPPDATA */
    SBX_FOLDER_STATE,        /* XDG_STATE_HOME, or LOCALAPPDATA */
};
/* Absolute, not resolved, and need not exist. NULL if it cannot be known. */
const char *sbx_user_folder(struct sbx_arena *arena, enum sbx_user_folder which);

bool sbx_is_terminal(FILE *stream);
/* Whether the terminal understands ANSI sequences; switches them on where that is needed. */
bool sbx_terminal_has_ansi(FILE *stream);
uint64_t sbx_monotonic_ms(void);
bool sbx_random(void *bytes, size_t size, struct sbx_error *err);

#endif
