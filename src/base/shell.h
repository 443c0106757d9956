/* For the commands that messages tell the user to paste. */
#ifndef SBX_BASE_SHELL_H
#define SBX_BASE_SHELL_H

#include "base/text.h"

/* One word for a POSIX shell or for PowerShell, with quotes only where they are needed. */
const char *sbx_shell_word(struct sbx_arena *arena, const char *text, bool for_powershell);

/* The same for the shell of this system. */
const char *sbx_native_shell_word(struct sbx_arena *arena, const char *text);

#endif
