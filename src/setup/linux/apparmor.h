/* AppArmor's files, its parser and the kernel's list of profiles. */
#ifndef SBX_SETUP_LINUX_APPARMOR_H
#define SBX_SETUP_LINUX_APPARMOR_H

#include "base/error.h"

#define SBX_APPARMOR_FOLDER "/etc/apparmor.d"

const char *sbx_apparmor_file(struct sbx_arena *arena, const char *name);

/* Loads the profile now, and saves it for the next boot. A profile that does not load is not
 * saved: it would fail AppArmor's whole service. */
bool sbx_apparmor_install(struct sbx_arena *arena, const char *name, const char *text,
                          struct sbx_error *err);
/* From the kernel and from the disk. Absent is fine. */
bool sbx_apparmor_remove(struct sbx_arena *arena, const char *name, struct sbx_error *err);

/* Starts sbx, and reads the label that the kernel gave it: a profile that is loaded may still lose
 * to another for the same path. The label is NULL without AppArmor. */
bool sbx_apparmor_label_at_start(struct sbx_arena *arena, const char *sbx, const char **label,
                                 struct sbx_error *err);

#endif
