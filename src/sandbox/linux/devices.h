/* A /dev with only harmless devices, and the stand-ins that cover unreadable paths. */
#ifndef SBX_SANDBOX_LINUX_DEVICES_H
#define SBX_SANDBOX_LINUX_DEVICES_H

#include "sandbox/linux/plan.h"

#define SBX_STAND_INS "/dev/.sbx"
#define SBX_EMPTY_FILE SBX_STAND_INS "/file"
#define SBX_EMPTY_FOLDER SBX_STAND_INS "/folder"
#define SBX_CLOSED_FOLDER SBX_STAND_INS "/closed"
#define SBX_CLOSED_FILE "/dev/null" /* a device on a nodev mount refuses even root */

/* Covers the host's /dev, whose devices may be switched off by then. Sets errno. */
bool sbx_devices_mount(struct sbx_arena *arena, const struct sbx_plan *plan);

/* The file that covers a hidden one: empty, or with the mount's stand-in text. */
const char *sbx_stand_in_file(struct sbx_arena *arena, const struct sbx_mount *mount);

#endif
