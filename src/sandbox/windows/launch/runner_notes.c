#include "sandbox/windows/launch/runner_notes.h"

#include "base/file.h"
#include "base/json.h"
#include "base/path.h"
#include "sandbox/windows/launch/desktop.h"

#include <string.h>

#define NOTE_FORMAT "sbx-runner-note/1"
#define NOTE_PREFIX "runner-"

enum {
    NOTE_SIZE_LIMIT = 1024
};

static const char *prefix_for(struct sbx_arena *arena, const char *account)
{
    return account ? sbx_format(arena, NOTE_PREFIX "%s-", account) : NOTE_PREFIX;
}

/* Global, since the user's runs in other sessions share the account. */
static struct sbx_runner_note note_called(struct sbx_arena *arena, const char *folder,
                                          const char *name)
{
    return (struct sbx_runner_note){
        .path = sbx_path_join(arena, folder, name),
        .runner_job = sbx_format(arena, "Global\\sbx-%s", name),
        .command_job = sbx_format(arena, "Global\\sbx-%s-command", name),
    };
}

/* A note that stays stops counting when its job goes, and the next launch deletes it. */
static void delete_note(void *path)
{
    struct sbx_error ignored;
    sbx_tree_remove(path, &ignored);
}

void sbx_runner_note_withdraw(const struct sbx_runner_note *note)
{
    delete_note((void *)note->path);
}

bool sbx_runner_note_name(struct sbx_arena *arena, const char *folder, const char *account,
                          struct sbx_runner_note *note, struct sbx_error *err)
{
    const char *name = sbx_unguessable_name(arena, prefix_for(arena, account), err);
    if (!name)
        return false;
    *note = note_called(arena, folder, name);
    sbx_defer(arena, delete_note, (void *)note->path);
    return true;
}

static bool creation_time(HANDLE process, json_int_t *time, struct sbx_error *err)
{
    FILETIME times[4];
    if (!GetProcessTimes(process, &times[0], &times[1], &times[2], &times[3]))
        return sbx_fail_native(err, GetLastError(), "cannot tell when a runner started");
    *time = (json_int_t)((uint64_t)times[0].dwHighDateTime << 32 | times[0].dwLowDateTime);
    return true;
}

bool sbx_runner_note_write(const struct sbx_runner_note *note, HANDLE runner, struct sbx_error *err)
{
    json_int_t created = 0;
    if (!creation_time(runner, &created, err))
        return false;
    struct sbx_arena scratch = {0};
    json_t *document = json_pack("{ss sI sI}", "format", NOTE_FORMAT, "process",
                                 (json_int_t)GetProcessId(runner), "created", created);
    const char *text = sbx_json_dump(&scratch, sbx_json_keep(&scratch, document));
    bool written = sbx_file_write(note->path, text, strlen(text), err);
    sbx_arena_free(&scratch);
    return written;
}

/* Only a name that is certainly gone says no. The job's DACL usually refuses this, which says yes.
 * A handle that was kept would keep the job alive. */
static bool may_have_command(struct sbx_arena *arena, const struct sbx_runner_note *note)
{
    HANDLE job = OpenJobObjectW(JOB_OBJECT_QUERY, FALSE, sbx_wide(arena, note->command_job));
    if (!job)
        return GetLastError() != ERROR_FILE_NOT_FOUND;
    CloseHandle(job);
    return true;
}

bool sbx_runner_notes_find(struct sbx_arena *arena, const char *folder, const char *account,
                           struct sbx_runner_notes *live, struct sbx_error *err)
{
    const char *prefix = prefix_for(arena, account);
    struct sbx_entries entries = {0};
    *live = (struct sbx_runner_notes){0};
    if (!sbx_folder_list(arena, folder, &entries, err))
        return sbx_advise(err, "state.files", "Make %s readable for this user.", folder);
    for (size_t i = 0; i < entries.count; i++) {
        if (strncmp(entries.items[i].name, prefix, strlen(prefix)) != 0)
            continue;
        struct sbx_runner_note note = note_called(arena, folder, entries.items[i].name);
        if (may_have_command(arena, &note))
            SBX_APPEND(arena, live, note);
        else
            sbx_runner_note_withdraw(&note);
    }
    return true;
}

static bool read_note(struct sbx_arena *arena, const char *path, json_int_t *id,
                      json_int_t *created, struct sbx_error *err)
{
    struct sbx_buffer text = {0};
    const char *format = NULL;
    if (!sbx_file_read(arena, path, NOTE_SIZE_LIMIT, &text, err))
        return false;
    json_t *document = sbx_json_keep(arena, json_loadb(text.data, text.size, 0, NULL));
    if (json_unpack(document, "{ss sI sI}", "format", &format, "process", id, "created", created) ||
        !sbx_equal(format, NOTE_FORMAT))
        return sbx_fail(err, "%s is not an " NOTE_FORMAT " document", path);
    return true;
}

bool sbx_runner_note_open(struct sbx_arena *arena, const struct sbx_runner_note *note,
                          HANDLE *runner, HANDLE *job, struct sbx_error *err)
{
    const DWORD rights = PROCESS_CREATE_PROCESS | PROCESS_QUERY_LIMITED_INFORMATION | SYNCHRONIZE;
    json_int_t id = 0;
    json_int_t noted = 0;
    json_int_t created = 0;
    if (!read_note(arena, note->path, &id, &noted, err))
        return false;
    *runner = sbx_keep_handle(arena, OpenProcess(rights, FALSE, (DWORD)id));
    if (!*runner)
        return sbx_fail_native(err, GetLastError(), "cannot open its runner");
    if (!creation_time(*runner, &created, err))
        return false;
    if (created != noted || WaitForSingleObject(*runner, 0) != WAIT_TIMEOUT)
        return sbx_fail(err, "its runner has ended");
    *job = sbx_keep_handle(
        arena, OpenJobObjectW(JOB_OBJECT_QUERY, FALSE, sbx_wide(arena, note->runner_job)));
    return *job || sbx_fail_native(err, GetLastError(), "cannot open its runner's job");
}

bool sbx_runner_notes_clear(const char *folder, struct sbx_error *err)
{
    if (sbx_file_kind(folder) == SBX_FILE_ABSENT)
        return true;
    for (ULONGLONG deadline = GetTickCount64() + SBX_NOTE_PATIENCE_MS;; Sleep(SBX_NOTE_PAUSE_MS)) {
        struct sbx_arena scratch = {0};
        struct sbx_runner_notes live;
        bool listed = sbx_runner_notes_find(&scratch, folder, NULL, &live, err);
        sbx_arena_free(&scratch);
        if (!listed || live.count == 0)
            return listed;
        if (GetTickCount64() > deadline)
            return sbx_fail(err, "gave up waiting for a sandboxed command to end");
    }
}
