#include "sandbox/windows/launch/runner_child.h"

#include "sandbox/windows/launch/object_dacl.h"

enum {
    /* A process refuses to be a parent a little before its end can be seen. */
    PARENT_EXIT_MS = 1000
};

struct parent {
    HANDLE process;
    HANDLE job;
    struct sbx_logon_sids sids;
    const char *dacl; /* for a runner with those SIDs */
};

/* A runner in another session could not use this one's desktops. */
static bool check_identity(struct sbx_arena *arena, const struct sbx_runner_logon *logon,
                           HANDLE process, const char *name, struct sbx_logon_sids *found,
                           struct sbx_error *err)
{
    if (!sbx_process_sids(arena, process, found, err) ||
        !sbx_runner_check_user(logon, found, name, err))
        return false;
    return found->session == logon->caller->session ||
           sbx_fail(err, "%s is in session %u, and sbx in session %u", name,
                    (unsigned)found->session, (unsigned)logon->caller->session);
}

static void delete_attributes(void *list)
{
    DeleteProcThreadAttributeList(list);
}

static bool create(struct sbx_arena *scratch, const struct sbx_runner_startup *startup,
                   struct parent *parent, PROCESS_INFORMATION *created, struct sbx_error *err)
{
    SECURITY_ATTRIBUTES *closed = sbx_attributes_make(scratch, parent->dacl, err);
    if (!closed)
        return false;
    SIZE_T size = 0;
    InitializeProcThreadAttributeList(NULL, 1, 0, &size);
    STARTUPINFOEXW info = {startup->info, sbx_alloc(scratch, size, 1)};
    info.StartupInfo.cb = sizeof info;
    if (!InitializeProcThreadAttributeList(info.lpAttributeList, 1, 0, &size))
        return sbx_fail_native(err, GetLastError(), "cannot make the runner's attribute list");
    sbx_defer(scratch, delete_attributes, info.lpAttributeList);
    /* The last is what CreateProcessWithLogonW adds unasked. */
    DWORD flags = startup->flags | EXTENDED_STARTUPINFO_PRESENT | CREATE_BREAKAWAY_FROM_JOB |
                  CREATE_NEW_PROCESS_GROUP;
    if (!UpdateProcThreadAttribute(info.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_PARENT_PROCESS,
                                   (void *)&parent->process, sizeof parent->process, NULL, NULL) ||
        !CreateProcessW(startup->program, startup->line, closed, closed, FALSE, flags,
                        startup->environment, startup->folder, &info.StartupInfo, created))
        return sbx_fail_native(err, GetLastError(), "cannot start %s from another run's runner",
                               startup->logon->setup->runner);
    return true;
}

/* No call takes a descriptor for the token, and Windows may add to the default one. So this asks
 * only that it admit nobody whom a command could act as. */
static bool check_token(struct sbx_arena *arena, const struct sbx_runner_startup *startup,
                        const char *dacl, struct sbx_runner_handles *runner, struct sbx_error *err)
{
    if (!OpenProcessToken(runner->process, SBX_TOKEN_DACL_RIGHTS, &runner->token))
        return sbx_fail_native(err, GetLastError(), "cannot open the runner's token");
    struct sbx_securable token = {.handle = sbx_keep_handle(arena, runner->token),
                                  .name = "the runner's token"};
    const struct sbx_logon_sids *caller = startup->logon->caller;
    const char *trusted[] = {caller->user, caller->logon, runner->sids.logon};
    return sbx_token_default_dacl_check(arena, token, dacl, err) &&
           sbx_dacl_admits_only(arena, token, (struct sbx_strings){trusted, SBX_COUNT(trusted)},
                                err);
}

static bool check_jobs(HANDLE process, const struct parent *parent, struct sbx_error *err)
{
    BOOL in_job = TRUE;
    if (!IsProcessInJob(process, parent->job, &in_job))
        return sbx_fail_native(err, GetLastError(), "the read-back of the runner's job failed");
    return !in_job ||
           sbx_fail(err, "the read-back of the runner's job failed: it is in another run's");
}

/* A runner that was open for a moment is not repaired: a command may hold a handle already. */
static bool read_back(struct sbx_arena *arena, const struct sbx_runner_startup *startup,
                      const struct parent *parent, struct sbx_runner_handles *runner,
                      struct sbx_error *err)
{
    struct sbx_securable process = {.handle = runner->process, .name = "the runner's process"};
    struct sbx_securable thread = {.handle = runner->thread, .name = "the runner's thread"};
    return check_identity(arena, startup->logon, runner->process, "the new runner", &runner->sids,
                          err) &&
           sbx_dacl_check(arena, process, parent->dacl, err) &&
           sbx_dacl_check(arena, thread, parent->dacl, err) &&
           check_token(arena, startup, parent->dacl, runner, err) &&
           check_jobs(runner->process, parent, err);
}

enum sbx_runner_creation sbx_runner_create_as_child(struct sbx_arena *arena,
                                                    const struct sbx_runner_startup *startup,
                                                    const struct sbx_runner_note *other,
                                                    struct sbx_runner_handles *runner,
                                                    struct sbx_error *err)
{
    /* While it holds the other run's job, that job does not close with its sbx. */
    struct sbx_arena brief = {0};
    struct parent parent = {0};
    PROCESS_INFORMATION created = {0};
    enum sbx_runner_creation result = SBX_RUNNER_NO_PARENT;
    if (sbx_runner_note_open(&brief, other, &parent.process, &parent.job, err) &&
        check_identity(&brief, startup->logon, parent.process, "its runner", &parent.sids, err)) {
        parent.dacl = sbx_runner_dacl(&brief, startup->logon->caller->user, parent.sids.logon);
        if (create(&brief, startup, &parent, &created, err)) {
            sbx_runner_keep(arena, &created, runner);
            result = read_back(arena, startup, &parent, runner, err) ? SBX_RUNNER_CREATED
                                                                     : SBX_RUNNER_FAILED;
        } else if (WaitForSingleObject(parent.process, PARENT_EXIT_MS) != WAIT_OBJECT_0) {
            result = SBX_RUNNER_FAILED;
        }
    }
    sbx_arena_free(&brief);
    return result;
}
