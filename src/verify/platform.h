/* The rest of what the harness needs from each OS. */
#ifndef SBX_VERIFY_PLATFORM_H
#define SBX_VERIFY_PLATFORM_H

#include "base/error.h"

/* For snapshots: one line that changes when the entry's identity, owner, permissions, attributes,
 * streams or ACL do, or a file's modification time. It leaves out a folder's times and size, access
 * times, link counts and the file's bytes. Does not follow a link. */
bool sbx_metadata_describe(struct sbx_arena *arena, const char *path, const char **description,
                           struct sbx_error *err);

/* Makes missing parents too. They inherit permissions, as ordinary folders do. `is_public`: other
 * accounts may read it, so that a sandbox with an account of its own can see the decoys. */
bool sbx_decoy_folder_make(const char *path, bool is_public, struct sbx_error *err);

bool sbx_decoy_make_executable(const char *path, struct sbx_error *err);

/* Points this system's variables for the home and the per-user folders into `home`, and those for
 * the temp folder at `temp`. Both exist. */
void sbx_decoy_environment(struct sbx_arena *arena, struct sbx_strings *env, const char *home,
                           const char *temp);

/* The host's temp folders, where no fixture may lie. They need not exist. */
struct sbx_strings sbx_temp_folders(struct sbx_arena *arena);

/* How sbx guards names on this machine. */
struct sbx_level {
    const char *name;        /* "broker" or "sweep"; NULL on a system that has no choice */
    const char *reason;      /* why it is not the broker, or NULL */
    struct sbx_strings gaps; /* the built-in gaps files that add to the mode's */
    bool lacks_sockets;      /* --allow-socket is refused */
};

struct sbx_level sbx_level_here(struct sbx_arena *arena);

/* Creates or opens the file, and holds it until the arena is freed or this process dies. False if
 * another process holds it, or on any failure. */
bool sbx_lock_try(struct sbx_arena *arena, const char *path);

void sbx_sleep_ms(uint32_t duration);

/* From now on Ctrl+C, or a request to terminate, only makes sbx_interrupted true. */
void sbx_interrupts_catch(void);
bool sbx_interrupted(void);

#endif
