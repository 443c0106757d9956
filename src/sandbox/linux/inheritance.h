/* Init is a fork of whatever started the run. These shed what it should not keep of that. */
#ifndef SBX_SANDBOX_LINUX_INHERITANCE_H
#define SBX_SANDBOX_LINUX_INHERITANCE_H

#include "sandbox/linux/launch.h"

void sbx_drop_handlers(void);
void sbx_forget_command_line(struct sbx_arena *arena, struct sbx_launch *launch);
/* Makes them the standard ones. */
bool sbx_take_streams(const int streams[3], struct sbx_error *err);
/* All but those in `own`. It needs the sandbox's /proc. */
void sbx_drop_callers_pipes(struct sbx_arena *arena, const int *own, size_t own_count);

#endif
