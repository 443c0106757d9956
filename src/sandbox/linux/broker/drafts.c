#include "sandbox/linux/broker/drafts.h"

#include "base/linux/fd.h"
#include "sandbox/linux/broker/caller.h"
#include "sandbox/linux/broker/git_files.h"
#include "sandbox/linux/broker/judge.h"
#include "sandbox/linux/broker/notes.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#define MOST_DRAFTS 256

/* The caller's open file holds this lock, which goes with its last descriptor. */
static const struct flock far_byte = {.l_type = F_WRLCK, .l_start = INT64_MAX - 1, .l_len = 1};

struct draft {
    int text;
    int folder;
    int real; /* the file that it stands for */
    char name[NAME_MAX + 1];
    char program[NAME_MAX + 1];
    bool is_new; /* the file was made for it */
};

struct sbx_drafts {
    pthread_mutex_t lock; /* taken before any volume's */
    _Atomic size_t count;
};

/* Not in the arena, which would clear it at every launch. */
static struct draft waiting[MOST_DRAFTS];

struct sbx_drafts *sbx_drafts_make(struct sbx_arena *arena)
{
    struct sbx_drafts *drafts = sbx_alloc(arena, 1, sizeof *drafts);
    pthread_mutex_init(&drafts->lock, NULL);
    return drafts;
}

static bool remember(struct sbx_job *job, const struct sbx_spot *spot, int text, int real)
{
    struct sbx_drafts *drafts = job->broker->drafts;
    struct draft draft = {fcntl(text, F_DUPFD_CLOEXEC, 0), fcntl(spot->folder, F_DUPFD_CLOEXEC, 0),
                          fcntl(real, F_DUPFD_CLOEXEC, 0), .is_new = !spot->status.stx_mode};
    snprintf(draft.name, sizeof draft.name, "%s", spot->name);
    snprintf(draft.program, sizeof draft.program, "%s", sbx_caller_program(job));
    sbx_job_unlock(job);
    pthread_mutex_lock(&drafts->lock);
    bool has_room =
        drafts->count < MOST_DRAFTS && draft.text >= 0 && draft.folder >= 0 && draft.real >= 0;
    if (has_room)
        waiting[drafts->count++] = draft;
    pthread_mutex_unlock(&drafts->lock);
    if (!has_room) {
        close(draft.text);
        close(draft.folder);
        close(draft.real);
    }
    return has_room;
}

/* Makes the file if it is absent, and has the kernel check the caller's rights. git reads its
 * commondir straight after writing it. */
static int open_real(struct sbx_job *job, const struct sbx_spot *spot, enum sbx_git_file file)
{
    int flags = O_RDWR | O_NOFOLLOW | O_CLOEXEC | (int)(job->call.flags & (O_CREAT | O_EXCL));
    int fd = sbx_fd_keep(job->arena, openat(spot->folder, spot->name, flags, job->call.mode));
    if (fd >= 0 && !spot->status.stx_mode && file == SBX_GIT_FILE_COMMONDIR)
        sbx_fd_write(fd, SBX_COMMONDIR_TEXT, strlen(SBX_COMMONDIR_TEXT));
    return fd;
}

int sbx_draft_open(struct sbx_job *job, const struct sbx_spot *spot, enum sbx_git_file file)
{
    struct sbx_arena *arena = job->arena;
    int real = open_real(job, spot, file);
    int text = real < 0 ? -1 : sbx_fd_keep(arena, memfd_create(spot->name, MFD_CLOEXEC));
    if (text < 0)
        return -errno;
    ssize_t copied = 0;
    while (spot->status.stx_mode && !(job->call.flags & O_TRUNC) &&
           (copied = sendfile(text, real, NULL, INT_MAX)) > 0)
        continue;
    int flags = O_RDWR | O_CLOEXEC | (int)(job->call.flags & (O_APPEND | O_NONBLOCK));
    int fd = openat(job->broker->own_descriptors, sbx_format(arena, "%d", text), flags);
    if (fd >= 0 && copied == 0 && fcntl(fd, F_OFD_SETLK, &far_byte) == 0 &&
        fchmod(text, sbx_status_at(real, "").stx_mode & ALLPERMS) == 0 &&
        remember(job, spot, text, real))
        return fd;
    if (fd >= 0)
        close(fd);
    return -ENFILE;
}

static bool is_open(const struct draft *draft)
{
    struct flock holder = far_byte;
    return fcntl(draft->text, F_OFD_GETLK, &holder) == 0 && holder.l_type != F_UNLCK;
}

/* Its folder may have been moved, so it is judged again. */
static void settle(struct sbx_broker *broker, const struct draft *draft)
{
    struct sbx_arena arena = {0};
    struct sbx_job job = {broker, &arena, .descriptor = -1};
    struct sbx_spot spot;
    sbx_fd_keep(&arena, draft->text);
    struct statx real = sbx_status_at(sbx_fd_keep(&arena, draft->real), "");
    int code = sbx_spot_take(
        &job, (struct sbx_end){sbx_fd_keep(&arena, draft->folder), draft->name}, &spot);
    const char *closed = code == -EACCES ? sbx_descriptor_path(&job, draft->real) : NULL;
    if (closed)
        sbx_broker_note(&job, (struct sbx_denial){SBX_DENIED_WRITE, closed, SBX_ACTION_WRITE,
                                                  "its folder was closed before it could be vetted",
                                                  draft->program});
    if (!code && S_ISREG(spot.status.stx_mode) && lseek(draft->text, 0, SEEK_SET) == 0) {
        struct sbx_broker_verdict verdict = sbx_judge_making(&job, &spot, S_IFREG, NULL);
        bool is_replaced = spot.status.stx_ino != real.stx_ino;
        const char *objection = is_replaced ? "it was replaced while it was being written"
                                : verdict.outcome == SBX_VET
                                    ? sbx_git_vet(&job, draft->text, &spot, &spot, verdict.file)
                                    : "its folder changed while it was being written";
        if (objection && draft->is_new && !is_replaced)
            unlinkat(spot.folder, spot.name, 0);
        if (objection)
            sbx_broker_note(&job, (struct sbx_denial){SBX_DENIED_WRITE, spot.path, SBX_ACTION_WRITE,
                                                      objection, draft->program});
    }
    sbx_job_unlock(&job);
    sbx_arena_free(&arena);
}

bool sbx_drafts_settle(struct sbx_broker *broker)
{
    struct sbx_drafts *drafts = broker->drafts;
    if (!drafts->count)
        return false;
    pthread_mutex_lock(&drafts->lock);
    size_t kept = 0;
    for (size_t i = 0; i < drafts->count; i++) {
        if (is_open(&waiting[i]))
            waiting[kept++] = waiting[i];
        else
            settle(broker, &waiting[i]);
    }
    drafts->count = kept;
    pthread_mutex_unlock(&drafts->lock);
    return kept;
}
