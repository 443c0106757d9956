/* Replaces a file with a new one, which has one name and which nobody has open. */
#ifndef SBX_SANDBOX_LINUX_BROKER_FRESH_FILE_H
#define SBX_SANDBOX_LINUX_BROKER_FRESH_FILE_H

#include "sandbox/linux/broker/spot.h"

struct sbx_fresh_file {
    int fd;
    struct sbx_fresh_name *name;
    const struct sbx_spot *spot;
};

/* The job's arena removes the file, unless it was placed. */
bool sbx_fresh_file_open(struct sbx_job *job, const struct sbx_spot *spot,
                         struct sbx_fresh_file *file);
/* Gives it the owner, mode and times of `model`, and closes it. */
bool sbx_fresh_file_place(struct sbx_fresh_file *file, struct statx model);

#endif
