#include "sandbox/linux/broker/needs.h"

#include "base/linux/fd.h"

bool sbx_broker_need(struct sbx_job *job, enum sbx_sweep_need need)
{
    struct sbx_hold record = job->broker->launch->record;
    if (!record.path || job->broker->has_asked_for[need])
        return true;
    struct sbx_buffer field = sbx_need_encode(job->arena, need);
    bool is_recorded = sbx_fd_write((int)record.handle, field.data, field.size);
    sbx_lease_set(record, SBX_LEASE_MS); /* the write has ended it */
    if (is_recorded)
        job->broker->has_asked_for[need] = true;
    return is_recorded;
}
