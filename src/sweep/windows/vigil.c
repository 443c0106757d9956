/* An editor runs `git status` within a second of a change, so a thread sweeps during the run too.
 * It only shortens the wait: if it misses a change, the sweep at the end does not. */
#include "sweep/runs.h"

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "base/windows/win32.h"
#include "policy/git_layout.h"

#include <stddef.h>

enum {
    CHANGES_SIZE = 32768,
    MOST_WATCHES = MAXIMUM_WAIT_OBJECTS - 1,
    /* Lets a tool finish what it writes, and bounds the share of time that sweeps take. */
    SETTLING_MS = 200,
};

struct watch {
    const char *root;
    HANDLE folder;
    OVERLAPPED reading;
    bool is_reading;
    BYTE *changes;
};

struct vigil {
    struct sbx_swept_run *run;
    HANDLE stop;
    HANDLE thread;
    struct watch watches[MOST_WATCHES];
    DWORD count;
};

static void read_changes(struct watch *watch)
{
    const DWORD kinds =
        FILE_NOTIFY_CHANGE_FILE_NAME | FILE_NOTIFY_CHANGE_DIR_NAME | FILE_NOTIFY_CHANGE_LAST_WRITE;
    ResetEvent(watch->reading.hEvent);
    watch->is_reading = ReadDirectoryChangesW(watch->folder, watch->changes, CHANGES_SIZE, TRUE,
                                              kinds, NULL, &watch->reading, NULL);
}

static bool concerns_sweep(struct sbx_arena *arena, const struct sbx_run_scope *scope,
                           const char *path)
{
    static const char *const signs[] = {"*\\.git",     "*\\HEAD",      "*.git\\config*",
                                        "*\\hooks\\*", "*\\commondir", "*\\objects",
                                        "*\\refs"};
    bool concerns = false;
    for (size_t i = 0; !concerns && i < SBX_COUNT(signs); i++)
        concerns = sbx_glob_matches(signs[i], path, true);
    for (size_t i = 0; !concerns && i < scope->watch.absent.count; i++)
        concerns = sbx_path_is_within(path, scope->watch.absent.items[i]);
    if (!concerns && sbx_path_equal(sbx_path_name(path), "config"))
        concerns = sbx_is_git_folder(sbx_path_parent(arena, path));
    return concerns && sbx_scope_is_writable(scope, path);
}

/* No bytes mean that there were too many changes to list. */
static bool take_changes(struct watch *watch, const struct sbx_run_scope *scope)
{
    struct sbx_arena arena = {0};
    DWORD size = 0;
    bool has_listed = GetOverlappedResult(watch->folder, &watch->reading, &size, FALSE);
    bool may_go_on = has_listed || GetLastError() == ERROR_NOTIFY_ENUM_DIR;
    bool concerns = !has_listed || !size;
    for (const BYTE *at = watch->changes; !concerns;) {
        const FILE_NOTIFY_INFORMATION *change = (const void *)at;
        const wchar_t *name = (const void *)(at + offsetof(FILE_NOTIFY_INFORMATION, FileName));
        const char *tail = sbx_narrow_part(&arena, name, change->FileNameLength / sizeof *name);
        concerns = concerns_sweep(&arena, scope, sbx_path_join(&arena, watch->root, tail));
        if (!change->NextEntryOffset)
            break;
        at += change->NextEntryOffset;
    }
    sbx_arena_free(&arena);
    watch->is_reading = false;
    if (may_go_on)
        read_changes(watch);
    else
        ResetEvent(watch->reading.hEvent);
    return concerns;
}

static void stop_reading(struct watch *watch)
{
    DWORD size;
    if (!watch->is_reading)
        return;
    CancelIoEx(watch->folder, &watch->reading);
    GetOverlappedResult(watch->folder, &watch->reading, &size, TRUE);
}

static DWORD WINAPI sweep_on_changes(void *argument)
{
    struct vigil *vigil = argument;
    struct sbx_swept_run *run = vigil->run;
    HANDLE events[MAXIMUM_WAIT_OBJECTS] = {vigil->stop};
    for (DWORD i = 0; i < vigil->count; i++)
        events[i + 1] = vigil->watches[i].reading.hEvent;
    for (uint64_t due = 0;;) {
        DWORD woken = WaitForMultipleObjects(vigil->count + 1, events, FALSE,
                                             due ? SETTLING_MS / 4 : INFINITE);
        DWORD index = woken - WAIT_OBJECT_0 - 1;
        if (woken != WAIT_TIMEOUT && index >= vigil->count)
            return 0;
        if (woken != WAIT_TIMEOUT && take_changes(&vigil->watches[index], &run->scope) && !due)
            due = sbx_monotonic_ms() + SETTLING_MS;
        if (due && sbx_monotonic_ms() >= due) {
            sbx_sweep_scope(run->findings, &run->scope, SBX_RUN_GOES_ON, &run->report);
            due = 0;
        }
    }
}

static void stop_watching(void *argument)
{
    struct vigil *vigil = argument;
    SetEvent(vigil->stop);
    if (vigil->thread)
        WaitForSingleObject(vigil->thread, INFINITE);
    for (DWORD i = 0; i < vigil->count; i++)
        stop_reading(&vigil->watches[i]);
}

static void add_watch(struct sbx_arena *arena, struct vigil *vigil, const char *root)
{
    struct watch *watch = &vigil->watches[vigil->count];
    *watch = (struct watch){
        .root = root,
        .folder = sbx_open_path(arena, root, FILE_LIST_DIRECTORY, FILE_FLAG_OVERLAPPED),
        .reading.hEvent = sbx_keep_handle(arena, CreateEventW(NULL, TRUE, FALSE, NULL)),
        .changes = sbx_alloc(arena, CHANGES_SIZE, 1),
    };
    if (watch->folder && watch->reading.hEvent)
        read_changes(watch);
    vigil->count += watch->is_reading;
}

static void watch_roots(struct sbx_swept_run *run)
{
    struct sbx_arena *arena = &run->vigil;
    struct vigil *vigil = sbx_alloc(arena, 1, sizeof *vigil);
    vigil->run = run;
    vigil->stop = sbx_keep_handle(arena, CreateEventW(NULL, TRUE, FALSE, NULL));
    if (!vigil->stop)
        return;
    for (size_t i = 0; i < run->scope.roots.count && vigil->count < MOST_WATCHES; i++)
        if (sbx_file_kind(run->scope.roots.items[i].path) == SBX_FILE_FOLDER)
            add_watch(arena, vigil, run->scope.roots.items[i].path);
    vigil->thread = sbx_keep_handle(arena, CreateThread(NULL, 0, sweep_on_changes, vigil, 0, NULL));
    sbx_defer(arena, stop_watching, vigil);
}

static void CALLBACK renew_lease(void *run, BOOLEAN has_fired)
{
    (void)has_fired;
    sbx_lease_set(((struct sbx_swept_run *)run)->record, SBX_LEASE_MS);
}

static void stop_renewing(void *timer)
{
    /* This handle has the call wait for a renewal that is under way. */
    (void)DeleteTimerQueueTimer(NULL, timer, INVALID_HANDLE_VALUE);
}

void sbx_vigil_start(struct sbx_swept_run *run)
{
    HANDLE timer;
    watch_roots(run);
    if (!run->record.path)
        return;
    sbx_lease_set(run->record, SBX_LEASE_MS);
    if (CreateTimerQueueTimer(&timer, NULL, renew_lease, run, SBX_LEASE_RENEWAL_MS,
                              SBX_LEASE_RENEWAL_MS, WT_EXECUTEDEFAULT))
        sbx_defer(&run->vigil, stop_renewing, timer);
    else
        sbx_lease_set(run->record, UINT32_MAX); /* too long a lease errs on the safe side */
}
