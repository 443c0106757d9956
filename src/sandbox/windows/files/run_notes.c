#include "sandbox/windows/files/run_notes.h"

#include "base/file.h"
#include "base/path.h"
#include "sandbox/windows/files/placeholders.h"
#include "windows_grants/grant_plan.h"

#include <string.h>

#define NOTES "notes"
#define TEMPS "temp"

static const char *note_path(struct sbx_arena *arena, const char *state, const char *name)
{
    return sbx_path_join(arena, sbx_path_join(arena, state, NOTES), name);
}

const char *sbx_notes_temp(struct sbx_arena *arena, const char *state, const char *name)
{
    return sbx_path_join(arena, sbx_path_join(arena, state, TEMPS), name);
}

/* A reader, such as a virus scanner, does not make a note look live: only a writer does. */
static bool is_held(struct sbx_arena *arena, const char *path)
{
    HANDLE file = CreateFileW(sbx_wide_path(arena, path), GENERIC_READ,
                              FILE_SHARE_READ | FILE_SHARE_DELETE, NULL, OPEN_EXISTING, 0, NULL);
    if (file == INVALID_HANDLE_VALUE)
        return GetLastError() != ERROR_FILE_NOT_FOUND;
    CloseHandle(file);
    return false;
}

bool sbx_notes_list(struct sbx_arena *arena, const char *state, struct sbx_noted_runs *runs,
                    struct sbx_error *err)
{
    const char *folder = sbx_path_join(arena, state, NOTES);
    struct sbx_entries entries = {0};
    *runs = (struct sbx_noted_runs){0};
    if (sbx_file_kind(folder) != SBX_FILE_ABSENT && !sbx_folder_list(arena, folder, &entries, err))
        return sbx_advise(err, "state.files", "Delete %s while no sandbox runs.", folder);
    for (size_t i = 0; i < entries.count; i++) {
        struct sbx_noted_run run = {entries.items[i].name};
        const char *path = note_path(arena, state, run.name);
        struct sbx_buffer text;
        struct sbx_error ignored;
        run.is_live = is_held(arena, path);
        run.is_damaged =
            !sbx_file_read(arena, path, SBX_LEDGER_LIMIT, &text, &ignored) ||
            !sbx_run_note_parse(arena, path, text.data, text.size, &run.note, &ignored);
        SBX_APPEND(arena, runs, run);
    }
    return true;
}

bool sbx_notes_add(struct sbx_arena *holder, const char *state, const char *name,
                   const struct sbx_run_note *note, struct sbx_error *err)
{
    const char *text;
    const char *path = note_path(holder, state, name);
    if (!sbx_run_note_format(holder, note, &text, err) ||
        !sbx_folder_make(sbx_path_join(holder, state, NOTES), err) ||
        !sbx_folder_make(sbx_path_join(holder, state, TEMPS), err))
        return false;
    HANDLE file = sbx_keep_handle(holder, CreateFileW(sbx_wide_path(holder, path), GENERIC_WRITE,
                                                      FILE_SHARE_READ, NULL, CREATE_NEW, 0, NULL));
    DWORD written;
    if (file && WriteFile(file, text, (DWORD)strlen(text), &written, NULL) &&
        FlushFileBuffers(file))
        return true;
    sbx_fail_native(err, GetLastError(), "cannot write %s", path);
    return sbx_advise(err, "state.files", "Make sure that its disk has room.");
}

static bool is_in_use(const struct sbx_noted_runs *runs, const char *placeholder)
{
    for (size_t i = 0; i < runs->count; i++)
        if (runs->items[i].is_live &&
            sbx_paths_contain(runs->items[i].note.placeholders, placeholder))
            return true;
    return false;
}

bool sbx_notes_tidy(const struct sbx_applier *applier, const struct sbx_noted_runs *runs,
                    const struct sbx_noted_run *dead, struct sbx_strings needed,
                    struct sbx_error *err)
{
    struct sbx_arena arena = {0};
    const char *state = applier->store.folder;
    bool ok = sbx_tree_remove(sbx_notes_temp(&arena, state, dead->name), err);
    for (size_t i = 0; i < dead->note.placeholders.count; i++) {
        const char *path = dead->note.placeholders.items[i];
        if (sbx_paths_contain(needed, path))
            ok = sbx_fail(err, "the placeholder %s is in use as a root", path);
        else if (!is_in_use(runs, path))
            ok &= sbx_placeholder_tidy(applier, path, &dead->note.group, err);
    }
    ok = ok && sbx_tree_remove(note_path(&arena, state, dead->name), err);
    sbx_arena_free(&arena);
    return ok;
}

void sbx_notes_remove_folders(const char *state)
{
    struct sbx_arena arena = {0};
    RemoveDirectoryW(sbx_wide_path(&arena, sbx_path_join(&arena, state, NOTES)));
    RemoveDirectoryW(sbx_wide_path(&arena, sbx_path_join(&arena, state, TEMPS)));
    sbx_arena_free(&arena);
}
