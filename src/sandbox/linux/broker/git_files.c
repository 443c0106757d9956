#include "sandbox/linux/broker/git_files.h"

#include "base/linux/exact_open.h"
#include "base/linux/fd.h"
#include "base/path.h"
#include "policy/bounds.h"
#include "policy/git_config.h"
#include "policy/lfs_hook.h"
#include "sandbox/linux/broker/fresh_file.h"
#include "sandbox/linux/broker/git_found.h"
#include "sandbox/linux/broker/needs.h"
#include "sandbox/linux/broker/ties.h"
#include "sweep/copies.h"
#include "sweep/harmless.h"

#include <fcntl.h>
#include <string.h>

#define NO_TEXT "it is no readable text file"
#define GITFILE_START "gitdir: "

struct vetting {
    struct sbx_job *job;
    struct sbx_arena *arena;
    const char *path;
    const char *folder;
    struct sbx_buffer before;
    struct sbx_buffer text;
    struct sbx_tie way; /* where the new text leads, if anywhere */
};

static bool read_text(struct sbx_arena *arena, int fd, struct sbx_buffer *text)
{
    sbx_buffer_add_text(arena, text, "");
    return fd >= 0 && S_ISREG(sbx_status_at(fd, "").stx_mode) &&
           sbx_fd_read(arena, fd, SBX_MOST_GIT_CONFIG_BYTES, text) &&
           text->size <= SBX_MOST_GIT_CONFIG_BYTES && strlen(text->data) == text->size;
}

static int open_spot(struct sbx_arena *arena, const struct sbx_spot *spot)
{
    return sbx_fd_keep(
        arena, openat(spot->folder, spot->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
}

static const char *work_tree_in(struct sbx_arena *arena, struct sbx_buffer text)
{
    return sbx_git_config_last(sbx_git_config_parse(arena, text.data, text.size), "core.worktree");
}

/* `pointer` is the text in the vetted file that leads from one of the two to the other. */
static const char *tie_together(struct vetting *vetting, const char *top, const char *git_folder,
                                const char *pointer, const char *target)
{
    const char *base = sbx_tie_base(vetting->arena, vetting->folder, pointer);
    if (!sbx_job_lock_all_roots(vetting->job))
        return "a root does not answer";
    if (!sbx_has_no_link(sbx_path_join(vetting->arena, vetting->folder, pointer)))
        return "it leads through a link";
    vetting->way = (struct sbx_tie){SBX_TIE_FOLDER, vetting->path, target, base};
    if (!sbx_broker_need(vetting->job, SBX_SWEEP_STEPS) ||
        !sbx_ties_add(vetting->job, vetting->way))
        return SBX_UNTOLD;
    /* The top's ties have held all along, and may have copies in them by now. */
    if (git_folder == target &&
        sbx_git_points_to(vetting->arena, vetting->path, GITFILE_START, target))
        return NULL;
    struct sbx_git_top made = {top, git_folder, vetting->path, top == target ? base : top};
    return sbx_git_may_run_any_word(vetting->job, made)
               ? "that repository's config could run a file in the new work tree"
               : sbx_git_tie_top(vetting->job, made);
}

static const char *object_to_config(struct vetting *vetting)
{
    struct sbx_arena *arena = vetting->arena;
    const char *objection = sbx_judge_git_config_change(
        arena, &vetting->job->broker->scope, vetting->folder, vetting->before, vetting->text);
    const char *pointer = work_tree_in(arena, vetting->text);
    if (objection || !pointer || sbx_equal(pointer, work_tree_in(arena, vetting->before)))
        return objection;
    const char *top = sbx_git_direct_path(arena, vetting->folder, pointer);
    return top ? tie_together(vetting, top, vetting->folder, pointer, top)
               : "its work tree lies behind a link";
}

/* Build tools leave an empty one, to stop a search for the repository above. */
static const char *object_to_gitfile(struct vetting *vetting)
{
    struct sbx_arena *arena = vetting->arena;
    const char *pointer = sbx_git_pointer_in(arena, vetting->text, GITFILE_START);
    if (!pointer)
        return vetting->text.size ? "it is no gitfile" : NULL;
    const char *target = sbx_git_direct_path(arena, vetting->folder, pointer);
    if (!target || !sbx_scope_is_writable(&vetting->job->broker->scope, target) ||
        sbx_names_find(arena, vetting->job->broker->names, target).zone != SBX_ZONE_ROOT)
        return "it sends git to another folder's config and hooks";
    return tie_together(vetting, vetting->folder, target, pointer, target);
}

static const char *object_to_copy(const struct vetting *vetting)
{
    const char *original = sbx_ties_judge(vetting->job, vetting->path, S_IFREG, false).original;
    if (original && sbx_has_same_text(vetting->arena, original, vetting->text))
        return NULL;
    return sbx_format(vetting->arena, "the host's git would use it, and it differs from %s",
                      original ? original : "the original");
}

static const char *object_to(struct vetting *vetting, enum sbx_git_file file)
{
    struct sbx_arena *arena = vetting->arena;
    switch (file) {
    case SBX_GIT_FILE_CONFIG:
        return object_to_config(vetting);
    case SBX_GIT_FILE_GITFILE:
        return object_to_gitfile(vetting);
    case SBX_GIT_FILE_COPY:
        return object_to_copy(vetting);
    case SBX_GIT_FILE_LFS_HOOK:
        return sbx_is_lfs_hook(arena, sbx_path_name(vetting->path), vetting->text)
                   ? NULL
                   : "git would run it as a hook, and it is not the one of Git LFS";
    case SBX_GIT_FILE_ALTERNATES:
        return sbx_are_harmless_alternates(arena, &vetting->job->broker->scope,
                                           sbx_path_parent(arena, vetting->folder),
                                           vetting->text.data)
                   ? NULL
                   : "it sends git to a repository in the cache";
    default:
        return sbx_equal(vetting->text.data, SBX_COMMONDIR_TEXT) &&
                       sbx_git_common_folder(arena, vetting->folder) != vetting->folder
                   ? NULL
                   : "it sends git to another folder's config and hooks";
    }
}

static bool put_in_place(const struct vetting *vetting, const struct sbx_spot *copy,
                         struct statx status)
{
    struct sbx_fresh_file fresh;
    if (copy->standing.zone != SBX_ZONE_ROOT || !sbx_fresh_file_open(vetting->job, copy, &fresh) ||
        !sbx_fd_write(fresh.fd, vetting->text.data, vetting->text.size) ||
        !sbx_fresh_file_place(&fresh, status))
        return false;
    /* A rename that is still to come may fail, and leave the old text. */
    if (vetting->way.owner && sbx_equal(copy->path, vetting->path))
        sbx_ties_replace(vetting->job, vetting->way);
    return true;
}

const char *sbx_git_vet(struct sbx_job *job, int fd, const struct sbx_spot *copy,
                        const struct sbx_spot *place, enum sbx_git_file file)
{
    struct sbx_arena *arena = job->arena;
    const char *path = place ? place->path : copy->path;
    struct vetting vetting = {job, arena, path, sbx_path_parent(arena, path)};
    bool has_before = place && place->status.stx_mode;
    if (!read_text(arena, fd, &vetting.text) ||
        (!read_text(arena, has_before ? open_spot(arena, place) : -1, &vetting.before) &&
         has_before))
        return NO_TEXT;
    const char *objection = object_to(&vetting, file);
    if (objection)
        return objection;
    return put_in_place(&vetting, copy, sbx_status_at(fd, ""))
               ? NULL
               : "no copy of it can be put in its place";
}

const char *sbx_git_vet_copy(struct sbx_job *job, const struct sbx_spot *copy,
                             const struct sbx_spot *place, enum sbx_git_file file)
{
    return sbx_git_vet(job, open_spot(job->arena, copy), copy, place, file);
}

bool sbx_git_anchor(struct sbx_job *job, const char *top)
{
    struct sbx_arena *arena = job->arena;
    struct sbx_spot spot;
    int folder = sbx_fd_keep(arena, sbx_open_exactly(top));
    if (folder < 0 || sbx_spot_take(job, (struct sbx_end){folder, ".git"}, &spot) != 0 ||
        !S_ISREG(spot.status.stx_mode))
        return false;
    const char *target = sbx_git_direct_pointer(arena, spot.path, GITFILE_START);
    struct vetting vetting = {job, arena, spot.path, top};
    if (!target)
        return false;
    sbx_buffer_add_text(arena, &vetting.text, sbx_format(arena, GITFILE_START "%s\n", target));
    return !object_to_gitfile(&vetting) && put_in_place(&vetting, &spot, spot.status);
}
