#include "runner/windows/reopen.h"

#include "access/check.h"
#include "sandbox/windows/files/walk.h"

enum {
    PROGRESS_MS = 1000
};

struct task {
    struct sbx_strings folders;
    struct sbx_sid user;
    struct sbx_error *err;
    bool failed;
};

static enum sbx_edit give_to_user(void *context, struct sbx_walk_step *step, struct sbx_error *err)
{
    const struct sbx_sid *user = context;
    struct sbx_token token = sbx_token_of_any_user(step->arena, user);
    (void)err;
    if (sbx_access_check(&step->descriptor, &token, SBX_USER_RIGHTS, &sbx_file_mapping).verdict ==
        SBX_ACCESS_ALLOWED)
        return SBX_EDIT_NONE;
    /* First, ahead of any deny entry that the command has set. */
    struct sbx_acl old = step->descriptor.dacl;
    uint8_t flags = step->site.is_folder ? SBX_ACE_OBJECT_INHERIT | SBX_ACE_CONTAINER_INHERIT : 0;
    step->descriptor.dacl = (struct sbx_acl){.revision = old.revision};
    SBX_APPEND(step->arena, &step->descriptor.dacl,
               (struct sbx_ace){SBX_ACE_ALLOW, flags, SBX_FILE_ALL_ACCESS, *user});
    for (size_t i = 0; i < old.count; i++)
        SBX_APPEND(step->arena, &step->descriptor.dacl, old.items[i]);
    return SBX_EDIT_MADE;
}

/* Gives `user` full control of what the account made private below `folder`. */
static bool reopen_tree(struct sbx_arena *arena, const char *folder, const struct sbx_sid *user,
                        struct sbx_error *err)
{
    struct sbx_sid receiver = *user;
    struct sbx_walk walk = {.edit = give_to_user, .context = &receiver, .deep = true};
    struct sbx_object_request request = {folder, .access = READ_CONTROL};
    struct sbx_object top;
    struct sbx_arena handles = {0};
    bool ok =
        sbx_object_open(&handles, &request, &top, err) && sbx_walk_run(arena, &walk, &top, err);
    sbx_arena_free(&handles);
    /* A top that is closed to the account is not the account's. */
    return ok || sbx_error_is_absence(err) || err->code == ERROR_ACCESS_DENIED;
}

/* One folder that fails does not stop the rest. The first error is the one that is kept. */
static DWORD WINAPI reopen_all(void *argument)
{
    struct task *task = argument;
    struct sbx_error later;
    for (size_t i = 0; i < task->folders.count; i++) {
        struct sbx_arena arena = {0};
        if (!reopen_tree(&arena, task->folders.items[i], &task->user,
                         task->failed ? &later : task->err))
            task->failed = true;
        sbx_arena_free(&arena);
    }
    return 0;
}

bool sbx_reopen_folders(const struct sbx_channel *channel, struct sbx_strings folders,
                        const char *real_user, struct sbx_error *err)
{
    struct task task = {.folders = folders, .err = err};
    if (!sbx_sid_from_text(real_user, &task.user))
        return sbx_fail(err, "the runner was given %s, which is not a SID", real_user);
    HANDLE worker = CreateThread(NULL, 0, reopen_all, &task, 0, NULL);
    if (!worker)
        return sbx_fail_native(err, GetLastError(), "the runner cannot start a thread");
    const struct sbx_message progress = {.kind = SBX_MESSAGE_PROGRESS};
    struct sbx_error unsent;
    while (WaitForSingleObject(worker, PROGRESS_MS) == WAIT_TIMEOUT)
        if (!sbx_message_send(channel, &progress, &unsent))
            TerminateProcess(GetCurrentProcess(), unsent.code); /* sbx has gone */
    CloseHandle(worker);
    if (!task.failed)
        return true;
    err->kind = SBX_ERROR_LEFT_BEHIND;
    return sbx_advise(err, "workspace.acls",
                      "As an administrator, give it to the user: "
                      "icacls FOLDER /setowner *%s /t /l /c",
                      real_user);
}
