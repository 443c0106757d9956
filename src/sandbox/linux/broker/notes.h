/* Tells sbx what was refused. */
#ifndef SBX_SANDBOX_LINUX_BROKER_NOTES_H
#define SBX_SANDBOX_LINUX_BROKER_NOTES_H

#include "sandbox/denials.h"
#include "sandbox/linux/broker/job.h"

/* Fills in the count, and the program if it is NULL. */
void sbx_broker_note(struct sbx_job *job, struct sbx_denial denial);

/* An open that changes nothing. Notes it if reads are observed and the path is hidden. */
long sbx_serve_read(struct sbx_job *job);

#endif
