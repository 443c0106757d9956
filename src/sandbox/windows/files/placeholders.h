/* Placeholders for absent protected paths. Making and removing need SBX_LOCK_LEDGER. */
#ifndef SBX_SANDBOX_WINDOWS_FILES_PLACEHOLDERS_H
#define SBX_SANDBOX_WINDOWS_FILES_PLACEHOLDERS_H

#include "sandbox/windows/files/apply.h"

enum sbx_placement {
    SBX_PLACED,
    SBX_PLACE_REFUSED, /* this user cannot create it */
    SBX_PLACE_FAILED,
};

/* Makes it if it is not there. Until the arena is freed, nobody can delete or rename it. */
enum sbx_placement sbx_placeholder_take(struct sbx_arena *arena, const struct sbx_applier *applier,
                                        const char *path, const struct sbx_sid *group,
                                        struct sbx_error *err);

/* Leaves anything that is not a placeholder. One that somebody has put files in becomes an ordinary
 * folder. */
bool sbx_placeholder_tidy(const struct sbx_applier *applier, const char *path,
                          const struct sbx_sid *group, struct sbx_error *err);

#endif
