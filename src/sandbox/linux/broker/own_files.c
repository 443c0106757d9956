#include "sandbox/linux/broker/own_files.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

/* With the time of birth, since an inode's number is used again. */
struct identity {
    uint64_t parts[5];
};

struct sbx_own_files {
    pthread_mutex_t lock;
    void *tree;
};

struct sbx_own_files *sbx_own_files_make(struct sbx_arena *arena)
{
    struct sbx_own_files *files = sbx_alloc(arena, 1, sizeof *files);
    pthread_mutex_init(&files->lock, NULL);
    return files;
}

static struct identity identity_of(const struct statx *file)
{
    return (struct identity){{file->stx_ino, file->stx_dev_major, file->stx_dev_minor,
                              (uint64_t)file->stx_btime.tv_sec, file->stx_btime.tv_nsec}};
}

static int compare(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct identity));
}

void sbx_own_files_add(struct sbx_job *job, const struct statx *file)
{
    struct sbx_own_files *files = job->broker->own_files;
    struct identity *key = malloc(sizeof *key);
    if (!key)
        return;
    *key = identity_of(file);
    pthread_mutex_lock(&files->lock);
    struct identity **node = tsearch(key, &files->tree, compare);
    if (!node || *node != key)
        free(key);
    pthread_mutex_unlock(&files->lock);
}

bool sbx_own_files_have(struct sbx_job *job, const struct statx *file)
{
    struct sbx_own_files *files = job->broker->own_files;
    struct identity key = identity_of(file);
    pthread_mutex_lock(&files->lock);
    bool is_there = tfind(&key, &files->tree, compare);
    pthread_mutex_unlock(&files->lock);
    return is_there;
}

void sbx_own_files_unlink(struct sbx_job *job, const struct statx *file)
{
    struct sbx_own_files *files = job->broker->own_files;
    struct identity key = identity_of(file);
    pthread_mutex_lock(&files->lock);
    struct identity **node = file->stx_nlink == 1 ? tfind(&key, &files->tree, compare) : NULL;
    if (node) {
        struct identity *kept = *node;
        tdelete(&key, &files->tree, compare);
        free(kept);
    }
    pthread_mutex_unlock(&files->lock);
}

bool sbx_has_foreign_name(struct sbx_job *job, const struct statx *file, bool has_name_here)
{
    return file->stx_nlink > (has_name_here ? 1U : 0U) && !sbx_own_files_have(job, file);
}
