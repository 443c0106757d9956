/* The name that a call is about. From the first look at it until the job ends, the job holds the
 * lock of its file system, and its run's turn, so no other call of any command changes what has
 * been judged. */
#ifndef SBX_SANDBOX_LINUX_BROKER_SPOT_H
#define SBX_SANDBOX_LINUX_BROKER_SPOT_H

#include "sandbox/linux/broker/names.h"
#include "sandbox/linux/broker/walk.h"

#include <sys/stat.h>

struct sbx_spot {
    int folder;
    const char *name;
    const char *as_typed; /* with its slash, if it had one */
    const char *seen;     /* the whole path in the sandbox */
    const char *path;     /* and on the host */
    struct sbx_standing standing;
    uint64_t mount;
    uint64_t folder_inode;
    bool is_in_proc;
    const char *link_target; /* of the link that is to be made there, or NULL */
    struct statx status;     /* its mode is 0 if it is absent */
};

struct sbx_volumes *sbx_volumes_make(struct sbx_arena *arena);

/* 0, or a negative errno. */
int sbx_spot_take(struct sbx_job *job, struct sbx_end end, struct sbx_spot *spot);
/* The same for one of the call's paths. Follows no link at its end. */
int sbx_spot_of_argument(struct sbx_job *job, struct sbx_path_argument argument,
                         struct sbx_spot *spot);
/* For a job that judges a way which may lead to another file system. False if a job there does not
 * end in time. */
bool sbx_job_lock_all_roots(struct sbx_job *job);
void sbx_job_unlock(struct sbx_job *job);

bool sbx_spot_is_dots(const struct sbx_spot *spot);
/* With an empty name, of the descriptor itself. The mode is 0 if this fails. */
struct statx sbx_status_at(int folder, const char *name);
/* 0 if names can be looked up in it, or a negative errno. */
int sbx_search_error(int folder);

/* The result for a failure on the way to a spot. */
long sbx_job_fail(const struct sbx_job *job, int code);

#endif
