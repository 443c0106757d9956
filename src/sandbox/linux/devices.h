/* A /dev with only harmless devices, and the stand-ins that cover unreadable paths. */
#ifndef SBX_SANDBOX_LINUX_DEVICES_H
#define SBX_SANDBOX_LINUX_DEVICES_H

#include "base/arena.h"

#include <stdbool.h>

#define SBX_STAND_INS "/dev/.sbx"
#define SBX_EMPTY_FILE SBX_STAND_INS "/file"
#define SBX_EMPTY_FOLDER SBX_STAND_INS "/folder"
#define SBX_CLOSED_FOLDER SBX_STAND_INS "/closed"
#define SBX_CLOSED_FILE "/dev/null" /* a device on a nodev mount refuses even root */

/* Covers the host's /dev, whose devices may be switched off by then. Sets errno. */
bool sbx_devices_mount(struct sbx_arena *arena);

#endif
