/* The live check that the offline account's block holds. sbx listens on a reserved loopback port
 * and reaches it itself; the runner must then be refused there. */
#ifndef SBX_SANDBOX_WINDOWS_LAUNCH_NETWORK_CHECK_H
#define SBX_SANDBOX_WINDOWS_LAUNCH_NETWORK_CHECK_H

#include "base/windows/win32.h"

/* Listens until the arena is freed: on 127.0.0.1, and on ::1 unless there is no IPv6 (port 0). */
bool sbx_network_check_listen(struct sbx_arena *arena, uint32_t ports[2], struct sbx_error *err);

/* Passes only if each connect fails with WSAEACCES. It connects under `token` or, if a thread
 * cannot make a socket that way, under this process's own. */
bool sbx_network_check_connect(struct sbx_arena *arena, HANDLE token, const uint32_t ports[2],
                               struct sbx_error *err);

#endif
