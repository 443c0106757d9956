/* A forked process between the harness and one launcher. Orphans fall to it, so it knows when the
 * last descendant is gone, and it ends them all when the harness closes the channel or dies. */
#ifndef SBX_VERIFY_LINUX_KEEPER_H
#define SBX_VERIFY_LINUX_KEEPER_H

#include "verify/process.h"

/* On the channel, the keeper sends the launcher's exit code as a uint32_t, and closes it once no
 * descendant is left. A byte from the harness kills the launcher. */
_Noreturn void sbx_keeper_main(const struct sbx_process_request *request, const int streams[3],
                               int channel);

/* For a forked child: closes every descriptor above 2 but `kept`. */
void sbx_close_others(int kept);

#endif
