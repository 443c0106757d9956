/* The thread whose call is being served. What fails here returns a negative errno.
 *
 * A number can pass to another thread. So read the memory first, and open a folder or descriptor
 * afterwards: that fails if the caller has gone. */
#ifndef SBX_SANDBOX_LINUX_BROKER_CALLER_H
#define SBX_SANDBOX_LINUX_BROKER_CALLER_H

#include "sandbox/linux/broker/job.h"

/* What one thread of the broker remembers of its last callers. */
struct sbx_callers *sbx_callers_make(struct sbx_arena *arena);

int sbx_caller_read(const struct sbx_job *job, uint64_t address, void *bytes, size_t size);
int sbx_caller_read_path(struct sbx_job *job, uint64_t address, const char **path);

/* These return a descriptor that the job's arena closes. */
int sbx_caller_root(struct sbx_job *job);
/* O_PATH, for one of the caller's descriptors or AT_FDCWD. */
int sbx_caller_place(struct sbx_job *job, int fd);
/* The caller's very own open file. */
int sbx_caller_file(struct sbx_job *job, int fd);

pid_t sbx_caller_process(struct sbx_job *job);
const char *sbx_caller_program(struct sbx_job *job);
/* The start of its command line, which it can forge. */
struct sbx_strings sbx_caller_words(struct sbx_job *job);

/* Gives this thread the caller's umask. */
void sbx_caller_lend_umask(struct sbx_job *job);

/* For a call that is waiting: 0 to wait on, or else the result that lets the caller take a signal.
 */
int sbx_caller_interruption(struct sbx_job *job);

#endif
