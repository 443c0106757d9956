#include "runner/windows/reopen.h"

#include "sandbox/windows/files/grants.h"

enum {
    PROGRESS_MS = 1000
};

struct task {
    struct sbx_strings folders;
    struct sbx_sid user;
    struct sbx_error *err;
    bool failed;
};

/* One folder that fails does not stop the rest. The first error is the one that is kept. */
static DWORD WINAPI reopen_all(void *argument)
{
    struct task *task = argument;
    struct sbx_error later;
    for (size_t i = 0; i < task->folders.count; i++) {
        struct sbx_arena arena = {0};
        if (!sbx_grants_reopen(&arena, task->folders.items[i], &task->user,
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
        if (!sbx_channel_send(channel, &progress, &unsent))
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
