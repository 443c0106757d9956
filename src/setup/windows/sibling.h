/* The programs that ship beside this one. */
#ifndef SBX_SETUP_WINDOWS_SIBLING_H
#define SBX_SETUP_WINDOWS_SIBLING_H

#include "base/error.h"

/* A program in this one's folder; never one from PATH. */
bool sbx_sibling_program(struct sbx_arena *arena, const char *name, const char **path,
                         struct sbx_error *err);

#endif
