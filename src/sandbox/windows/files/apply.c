#include "sandbox/windows/files/apply.h"

#include "access/rights.h"
#include "base/json.h"
#include "base/path.h"
#include "sandbox/windows/files/private_files.h"
#include "sandbox/windows/files/profile_layout.h"
#include "sandbox/windows/files/walk.h"
#include "windows_grants/grant_plan.h"

struct job {
    const struct sbx_grant *grant;
    const struct sbx_applier *applier;
    struct sbx_acl entries;
    json_t *linked; /* by file ID: [a path, names seen], for files with names not seen yet */
};

bool sbx_grant_is_on(const struct sbx_grant *grant, const struct sbx_sid *user,
                     const struct sbx_object *object, const struct sbx_descriptor *descriptor)
{
    if (!descriptor->has_dacl)
        return !sbx_grant_denies(grant);
    struct sbx_arena arena = {0};
    struct sbx_acl entries = sbx_grant_entries(&arena, grant, user);
    struct sbx_site site = {.is_top = true, .is_folder = object->is_folder, .id = object->id};
    struct sbx_descriptor trial = *descriptor;
    bool lacks = sbx_entries_add(&arena, &entries, grant, user, &site, &trial);
    sbx_arena_free(&arena);
    return !lacks;
}

/* All names of a file share one descriptor, so it is opened up only at its last name. */
static bool has_seen_all_names(struct job *job, const struct sbx_walk_step *step)
{
    const char *key = sbx_file_id_text(step->arena, &step->object->id);
    json_int_t seen = json_integer_value(json_array_get(json_object_get(job->linked, key), 1)) + 1;
    if (seen < step->object->names) {
        json_object_set_new(job->linked, key,
                            json_pack("[o, I]", sbx_json_text(step->object->path), seen));
        return false;
    }
    json_object_del(job->linked, key);
    return true;
}

static enum sbx_edit remove_entries(void *context, struct sbx_walk_step *step,
                                    struct sbx_error *err)
{
    const struct job *job = context;
    (void)err;
    return sbx_entries_remove(step->arena, &job->entries, &step->site, &step->descriptor)
               ? SBX_EDIT_MADE
               : SBX_EDIT_NONE;
}

static bool stopped_inheriting(const struct sbx_walk_step *step)
{
    return step->descriptor.control & SBX_SE_DACL_PROTECTED;
}

/* In a root or the workspace a key may be test data, so there the user must have closed it. */
static bool is_for_ssh(const struct job *job, const struct sbx_walk_step *step)
{
    const struct sbx_applier *applier = job->applier;
    const char *path = step->object->path;
    bool is_project = sbx_grant_opens_writing(job->grant) ||
                      (applier->workspace && sbx_path_is_within(path, applier->workspace));
    return sbx_paths_contain(applier->ssh_files, path) ||
           ((!is_project || stopped_inheriting(step)) && sbx_object_is_private_key(step->object));
}

/* A file that has a name outside the grant's tree is opened up under that name too. That is
 * harmless only for reading, and only for a package, which pnpm and uv link from their stores. */
static enum sbx_edit let_package_be_read(const struct job *job, struct sbx_walk_step *step)
{
    struct sbx_grant read = {SBX_GRANT_READ, .group = job->grant->group};
    struct sbx_acl entries = sbx_grant_entries(step->arena, &read, &job->applier->user);
    struct sbx_site site = {.is_top = true};
    return sbx_is_package_file(step->object->path) && !stopped_inheriting(step) &&
                   sbx_entries_add(step->arena, &entries, &read, &job->applier->user, &site,
                                   &step->descriptor)
               ? SBX_EDIT_MADE
               : SBX_EDIT_NONE;
}

static enum sbx_edit add_entries(void *context, struct sbx_walk_step *step, struct sbx_error *err)
{
    struct job *job = context;
    bool denies = sbx_grant_denies(job->grant);
    bool needs_dacl = denies && !step->descriptor.has_dacl && job->grant->kind != SBX_GRANT_FENCE;
    /* No DACL of a folder can say what having none does for the files that are made in it. */
    if (needs_dacl && step->site.is_folder) {
        sbx_fail(err, "%s has no ACL, so everyone may change it", step->object->path);
        sbx_advise(err, "workspace.acls", "Give it one: icacls \"%s\" /reset", step->object->path);
        return SBX_EDIT_FAILED;
    }
    bool only_reads = job->grant->kind == SBX_GRANT_READ;
    if (only_reads && is_for_ssh(job, step))
        return remove_entries(context, step, err);
    if (sbx_grant_opens_writing(job->grant) && !step->site.is_top && is_for_ssh(job, step))
        return SBX_EDIT_NONE;
    /* What stopped inheriting was closed on purpose, unless it is a folder that a run needs. One
     * that has the entry already may hold keys that have it too. */
    bool is_needed = step->site.is_top && step->site.is_folder && !job->applier->in_background;
    if (only_reads && stopped_inheriting(step) && !is_needed &&
        !sbx_grant_is_on(job->grant, &job->applier->user, step->object, &step->descriptor))
        return SBX_EDIT_PASS_TREE;
    struct sbx_descriptor edited = step->descriptor;
    if (needs_dacl) {
        edited.has_dacl = true;
        SBX_APPEND(step->arena, &edited.dacl,
                   (struct sbx_ace){SBX_ACE_ALLOW, 0, SBX_FILE_ALL_ACCESS, sbx_sid_everyone});
    }
    if (!sbx_entries_add(step->arena, &job->entries, job->grant, &job->applier->user, &step->site,
                         &edited))
        return SBX_EDIT_NONE;
    if (!denies && step->site.has_other_names && !has_seen_all_names(job, step))
        return let_package_be_read(job, step);
    step->descriptor = edited;
    return SBX_EDIT_MADE;
}

bool sbx_grant_open(struct sbx_arena *arena, const struct sbx_grant *grant,
                    struct sbx_object *object, struct sbx_error *err)
{
    struct sbx_object_request request = {grant->path, .access = READ_CONTROL};
    return sbx_object_open_resolved(arena, &request, object, err) &&
           (grant->kind == SBX_GRANT_PLACEHOLDER || sbx_file_id_equal(&object->id, &grant->id) ||
            sbx_fail_native(err, ERROR_FILE_NOT_FOUND, "%s has been replaced", grant->path));
}

static void report(struct sbx_arena *arena, const struct sbx_applier *applier,
                   const struct job *job, const struct sbx_walk *walk)
{
    bool is_fence = job->grant->kind == SBX_GRANT_FENCE;
    if (!is_fence && !sbx_grant_opens_writing(job->grant))
        return;
    void *first = json_object_iter(job->linked);
    if (first)
        sbx_warn(applier->events,
                 sbx_format(arena,
                            "the command cannot change %zu file(s) in %s, since each has a hard "
                            "link outside it; "
                            "one is %s",
                            json_object_size(job->linked), job->grant->path,
                            json_string_value(json_array_get(json_object_iter_value(first), 0))));
    struct sbx_strings closed = walk->unchanged;
    sbx_strings_extend(arena, &closed, walk->unread);
    if (closed.count)
        sbx_warn(applier->events,
                 sbx_format(arena,
                            "%zu path(s) in %s stay %s to the command, since you may not "
                            "change their ACLs or cannot open them; one is %s",
                            closed.count, job->grant->path, is_fence ? "open" : "closed",
                            closed.items[0]));
}

static struct sbx_walk walk_for(const struct sbx_applier *applier, struct job *job)
{
    return (struct sbx_walk){
        .context = job,
        .store = &applier->store,
        .deep = sbx_grant_is_deep(job->grant),
        .budget = applier->budget,
        .yields = applier->in_background,
        .events = applier->events,
    };
}

/* OWNER RIGHTS ends the owner's right to change the ACL, which may be all that the user had. */
static bool secure_user_first(struct sbx_arena *arena, const struct sbx_walk *walk, struct job job,
                              const struct sbx_object *top, struct sbx_error *err)
{
    if (!sbx_sid_equal(&job.entries.items[job.entries.count - 1].sid, &sbx_sid_owner_rights))
        return true;
    job.entries.count--;
    struct sbx_walk top_only = {.edit = add_entries, .context = &job, .store = walk->store};
    return sbx_walk_run(arena, &top_only, top, err);
}

bool sbx_advise_ownership(const char *path, struct sbx_error *err)
{
    if (err->code != ERROR_ACCESS_DENIED)
        return false;
    /* Not takeown, which gives the tree to whoever is the administrator. */
    struct sbx_arena arena = {0};
    struct sbx_error ignored;
    PSID user;
    if (sbx_current_user_sid(&arena, &user, &ignored))
        sbx_advise(err, "workspace.owner",
                   "Make it yours, from an administrator's prompt: icacls \"%s\" /setowner \"*%s\" "
                   "/t /l /c",
                   path, sbx_sid_text(&arena, user));
    sbx_arena_free(&arena);
    return false;
}

bool sbx_grant_apply(const struct sbx_applier *applier, const struct sbx_grant *grant,
                     struct sbx_error *err)
{
    struct sbx_arena arena = {0};
    struct job job = {grant, applier, sbx_grant_entries(&arena, grant, &applier->user),
                      sbx_json_keep(&arena, json_object())};
    struct sbx_walk walk = walk_for(applier, &job);
    walk.edit = add_entries;
    if (grant->kind == SBX_GRANT_FENCE)
        sbx_strings_extend(&arena, &walk.spared, applier->roots);
    else if (sbx_grant_denies(grant))
        walk.strict = true;
    else
        sbx_strings_extend(&arena, &walk.spared, applier->credentials);
    if (applier->temp)
        sbx_strings_add(&arena, &walk.spared, applier->temp);
    walk.skips_cloud = grant->kind == SBX_GRANT_READ;
    if (grant->kind == SBX_GRANT_READ)
        sbx_strings_extend(&arena, &walk.spared, applier->readable);
    struct sbx_object top;
    bool ok = sbx_grant_open(&arena, grant, &top, err) &&
              secure_user_first(&arena, &walk, job, &top, err) &&
              sbx_walk_run(&arena, &walk, &top, err);
    if (ok)
        report(&arena, applier, &job, &walk);
    sbx_arena_free(&arena);
    return ok || sbx_advise_ownership(grant->path, err);
}

bool sbx_grant_revoke(const struct sbx_applier *applier, const struct sbx_grant *grant,
                      struct sbx_strings spared, struct sbx_error *err)
{
    struct sbx_arena arena = {0};
    struct job job = {grant, applier, sbx_grant_entries(&arena, grant, &applier->user)};
    struct sbx_walk walk = walk_for(applier, &job);
    walk.edit = remove_entries;
    walk.spared = spared;
    struct sbx_object top;
    bool ok = sbx_grant_open(&arena, grant, &top, err) && sbx_walk_run(&arena, &walk, &top, err) &&
              (walk.unchanged.count == 0 ||
               sbx_fail_native(err, ERROR_ACCESS_DENIED, "cannot change the ACL of %s",
                               walk.unchanged.items[0]));
    sbx_arena_free(&arena);
    return ok || sbx_advise_ownership(grant->path, err);
}
