/* A program that opens a vetted file for writing gets a draft in memory instead. Once it has closed
 * that, the text is vetted and put in place: before the next call of any process is served, and
 * otherwise within a few milliseconds. */
#ifndef SBX_SANDBOX_LINUX_BROKER_DRAFTS_H
#define SBX_SANDBOX_LINUX_BROKER_DRAFTS_H

#include "sandbox/linux/broker/spot.h"
#include "sandbox/linux/broker/verdict.h"

struct sbx_drafts *sbx_drafts_make(struct sbx_arena *arena);

/* Returns the caller's descriptor, or a negative errno. Unlocks the job. */
int sbx_draft_open(struct sbx_job *job, const struct sbx_spot *spot, enum sbx_git_file file);

/* Returns whether any is still open. */
bool sbx_drafts_settle(struct sbx_broker *broker);

#endif
