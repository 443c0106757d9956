/* One handle watches the whole fixture: a handle on a folder inside it would keep the probe from
 * renaming that folder's parents, and so do the sandbox's work. */
#include "verify/file_events.h"

#include "base/path.h"
#include "base/windows/win32.h"

#include <string.h>

enum {
    BATCH_SIZE = 1 << 16, /* the most that a network share takes */
    MOST_BATCHES = 64,
};

struct watched_folder {
    const char *path;
    bool is_tree;
    HANDLE handle;
    OVERLAPPED request;
    bool is_pending;
    DWORD batch[BATCH_SIZE / sizeof(DWORD)];
    struct watched_folder *next;
};

struct sbx_event_source {
    struct sbx_arena *arena;
    struct watched_folder *folders;
};

/* Between two requests, the system keeps the events in a buffer of the same size. */
static bool ask(struct watched_folder *folder, struct sbx_error *err)
{
    const DWORD wanted = FILE_NOTIFY_CHANGE_FILE_NAME | FILE_NOTIFY_CHANGE_DIR_NAME |
                         FILE_NOTIFY_CHANGE_SIZE | FILE_NOTIFY_CHANGE_LAST_WRITE;
    folder->is_pending =
        ReadDirectoryChangesW(folder->handle, folder->batch, sizeof folder->batch, folder->is_tree,
                              wanted, NULL, &folder->request, NULL);
    return folder->is_pending ||
           sbx_fail_native(err, GetLastError(), "cannot watch %s", folder->path);
}

/* The system writes to the request and the batch until it has completed. */
static void cancel(void *resource)
{
    struct watched_folder *folder = resource;
    DWORD size = 0;
    if (!folder->is_pending)
        return;
    CancelIoEx(folder->handle, &folder->request);
    GetOverlappedResult(folder->handle, &folder->request, &size, TRUE);
}

static bool watch(struct sbx_event_source *source, const char *path, bool is_tree,
                  struct sbx_error *err)
{
    struct sbx_arena *arena = source->arena;
    struct watched_folder *folder = sbx_alloc(arena, 1, sizeof *folder);
    folder->path = sbx_copy(arena, path);
    folder->is_tree = is_tree;
    folder->handle = sbx_open_path(arena, path, FILE_LIST_DIRECTORY, FILE_FLAG_OVERLAPPED);
    if (folder->handle)
        folder->request.hEvent = sbx_keep_handle(arena, CreateEventW(NULL, TRUE, FALSE, NULL));
    if (!folder->request.hEvent)
        return sbx_fail_native(err, GetLastError(), "cannot watch %s", path);
    sbx_defer(arena, cancel, folder);
    folder->next = source->folders;
    source->folders = folder;
    return ask(folder, err);
}

bool sbx_events_open(struct sbx_arena *arena, const char *root, struct sbx_event_source **source,
                     struct sbx_error *err)
{
    *source = sbx_alloc(arena, 1, sizeof **source);
    (*source)->arena = arena;
    return watch(*source, root, true, err);
}

bool sbx_events_follow(struct sbx_event_source *source, const char *path, bool is_folder,
                       struct sbx_error *err)
{
    for (const struct watched_folder *folder = source->folders; folder; folder = folder->next)
        if (folder->is_tree ? sbx_path_is_within(path, folder->path)
                            : sbx_path_equal(path, folder->path))
            return true;
    return !is_folder || watch(source, path, false, err) || err->code == ERROR_FILE_NOT_FOUND ||
           err->code == ERROR_PATH_NOT_FOUND;
}

static enum sbx_file_event_kind kind_of(DWORD action)
{
    if (action == FILE_ACTION_ADDED || action == FILE_ACTION_RENAMED_NEW_NAME)
        return SBX_EVENT_APPEARED;
    if (action == FILE_ACTION_REMOVED || action == FILE_ACTION_RENAMED_OLD_NAME)
        return SBX_EVENT_GONE;
    return SBX_EVENT_WRITTEN;
}

/* An event may use 8.3 names. False if one of them can no longer be told from a watched name. */
static bool add_batch(struct sbx_arena *arena, const struct watched_folder *folder,
                      struct sbx_file_events *events, struct sbx_error *err)
{
    bool is_clear = true;
    for (const BYTE *next = (const BYTE *)folder->batch;;) {
        const FILE_NOTIFY_INFORMATION *event = (const void *)next;
        const char *name =
            sbx_narrow_part(arena, event->FileName, event->FileNameLength / sizeof(wchar_t));
        const char *path = sbx_path_join(arena, folder->path, name);
        if (folder->is_tree && strchr(name, '~') &&
            (!sbx_path_resolve(arena, path, &path, err) ||
             sbx_glob_matches("*~?", sbx_path_name(path), false)))
            is_clear = sbx_fail(err, "the long name of %s is not known", name);
        SBX_APPEND(arena, events, (struct sbx_file_event){kind_of(event->Action), path});
        if (event->NextEntryOffset == 0)
            return is_clear;
        next += event->NextEntryOffset;
    }
}

static bool read_folder(struct sbx_arena *arena, struct watched_folder *folder,
                        struct sbx_file_events *events, struct sbx_error *err)
{
    for (int round = 0; round < MOST_BATCHES; round++) {
        DWORD size = 0;
        if (!folder->is_pending)
            return sbx_fail(err, "the watch on %s has ended", folder->path);
        if (!GetOverlappedResult(folder->handle, &folder->request, &size, FALSE))
            return GetLastError() == ERROR_IO_INCOMPLETE ||
                   sbx_fail_native(err, GetLastError(), "cannot watch %s", folder->path);
        /* Success with no bytes is how an overflow is reported. */
        bool is_whole = size > 0 ? add_batch(arena, folder, events, err)
                                 : sbx_fail(err, "the system's buffer of changes overflowed");
        if (!ask(folder, err) || !is_whole)
            return false;
    }
    return sbx_fail(err, "events came faster than they could be read");
}

bool sbx_events_read(struct sbx_arena *arena, struct sbx_event_source *source,
                     struct sbx_file_events *events, struct sbx_error *err)
{
    for (struct watched_folder *folder = source->folders; folder; folder = folder->next)
        if (!read_folder(arena, folder, events, err))
            return false;
    return true;
}
