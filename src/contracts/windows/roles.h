/* What a trial's child does: `sbx-contracts.exe internal role NAME [NUMBER]`. It answers by its
 * exit code alone, which is 0 or a Win32 error, since its token may not be able to write anywhere.
 */
#ifndef SBX_CONTRACTS_WINDOWS_ROLES_H
#define SBX_CONTRACTS_WINDOWS_ROLES_H

#include "base/windows/win32.h"

#define ROLE_VARIABLE "SBX_CONTRACT"

DWORD sbx_role_play(struct sbx_arena *arena, const char *name, DWORD number);

#endif
