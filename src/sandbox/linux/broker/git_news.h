/* What the host names during the run, in the user's git settings or in those of a repository that
 * was there at launch. It comes from sandbox/linux/lookout.h. */
#ifndef SBX_SANDBOX_LINUX_BROKER_GIT_NEWS_H
#define SBX_SANDBOX_LINUX_BROKER_GIT_NEWS_H

#include "sandbox/linux/broker/job.h"

struct sbx_git_news *sbx_git_news_make(struct sbx_arena *arena);

/* Before a change at `path` is judged: ties those places. Returns an objection if settings that
 * bear on it cannot be read. */
const char *sbx_git_news_take(struct sbx_job *job, const char *path);

#endif
