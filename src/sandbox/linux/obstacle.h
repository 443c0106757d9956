/* What may be in the way when the namespaces cannot be made. Errors and the doctor both ask. */
#ifndef SBX_SANDBOX_LINUX_OBSTACLE_H
#define SBX_SANDBOX_LINUX_OBSTACLE_H

#include "base/error.h"

enum sbx_apparmor_obstacle {
    SBX_APPARMOR_NO_OBSTACLE, /* or one that belongs to a container, and cannot be changed in it */
    SBX_APPARMOR_RESTRICTION, /* Ubuntu's, which `sbx setup` lifts */
    SBX_APPARMOR_CONFINEMENT, /* a profile that sbx runs under, which `sbx setup` does not change */
};

enum sbx_apparmor_obstacle sbx_apparmor_obstacle(struct sbx_arena *arena, const char *label);

/* Such as "Docker"; NULL outside a container. */
const char *sbx_container_kind(struct sbx_arena *arena);

/* With this program's whole path: sudo has a PATH of its own, and a profile is for one path. */
const char *sbx_setup_command(struct sbx_arena *arena);

/* Adds the likeliest fix to an error about namespaces. Returns false. */
bool sbx_obstacle_advise(struct sbx_error *err);

#endif
