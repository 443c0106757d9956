#ifndef SBX_BASE_WINDOWS_EXACT_H
#define SBX_BASE_WINDOWS_EXACT_H

#include "base/error.h"

/* Fails if a resolved path leads elsewhere by now. Until the arena is freed, neither the folder nor
 * one above it can be renamed. */
bool sbx_folder_pin(struct sbx_arena *arena, const char *folder, struct sbx_error *err);

/* A command can still empty a pinned folder and make it a junction. This one also keeps a file of
 * its own in it, so paths in it stay what they are. */
bool sbx_folder_occupy(struct sbx_arena *arena, const char *folder, struct sbx_error *err);

#endif
