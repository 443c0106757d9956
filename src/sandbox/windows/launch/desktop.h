/* Private desktops, which keep a process away from the user's windows and keys. */
#ifndef SBX_SANDBOX_WINDOWS_LAUNCH_DESKTOP_H
#define SBX_SANDBOX_WINDOWS_LAUNCH_DESKTOP_H

#include "sandbox/windows/launch/object_dacl.h"

struct sbx_desktop {
    const char *name; /* as lpDesktop takes it */
    struct sbx_securable object;
};

/* A new desktop on this window station, which lasts as long as the arena. */
bool sbx_desktop_make(struct sbx_arena *arena, const char *sddl, struct sbx_desktop *desktop,
                      struct sbx_error *err);

/* "<prefix><32 random hex digits>". NULL on failure. */
const char *sbx_unguessable_name(struct sbx_arena *arena, const char *prefix,
                                 struct sbx_error *err);

#endif
