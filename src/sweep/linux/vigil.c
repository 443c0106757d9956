#include "sweep/runs.h"

/* The sandbox's first process renews the lease, since it lives exactly as long as the command.
 * Nothing watches during the run: inotify would need a watch on every folder. */
void sbx_vigil_start(struct sbx_swept_run *run)
{
    if (run->record.path)
        sbx_lease_set(run->record, SBX_LEASE_MS);
}
