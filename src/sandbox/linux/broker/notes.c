#include "sandbox/linux/broker/notes.h"

void sbx_broker_note(struct sbx_job *job, struct sbx_denial denial)
{
    (void)job;
    (void)denial;
}
