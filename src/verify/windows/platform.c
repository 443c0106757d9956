#include "verify/platform.h"

#include "base/environment.h"
#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "policy/policy.h"
#include "verify/windows/permissions.h"

#include <string.h>

static volatile LONG interrupted;

static bool make_inheriting(struct sbx_arena *arena, const char *path, struct sbx_error *err)
{
    struct sbx_strings missing = {0};
    for (; sbx_file_kind(path) == SBX_FILE_ABSENT && !sbx_path_is_root(path);
         path = sbx_path_parent(arena, path))
        sbx_strings_add(arena, &missing, path);
    for (size_t i = missing.count; i-- > 0;)
        if (!CreateDirectoryW(sbx_wide_path(arena, missing.items[i]), NULL))
            return sbx_fail_native(err, GetLastError(), "cannot make %s", missing.items[i]);
    return true;
}

bool sbx_decoy_folder_make(const char *path, bool is_public, struct sbx_error *err)
{
    struct sbx_arena arena = {0};
    bool ok = make_inheriting(&arena, path, err) &&
              (!is_public || sbx_permission_add(&arena, path, WinBuiltinUsersSid,
                                                FILE_GENERIC_READ | FILE_EXECUTE, err));
    sbx_arena_free(&arena);
    return ok;
}

/* git goes by a script's first line here. */
bool sbx_decoy_make_executable(const char *path, struct sbx_error *err)
{
    (void)path, (void)err;
    return true;
}

void sbx_decoy_environment(struct sbx_arena *arena, struct sbx_strings *env, const char *home,
                           const char *temp)
{
    static const struct {
        const char *name;
        const char *part;
    } folders[] = {
        {"USERPROFILE", ""},
        {"HOME", ""},
        {"APPDATA", "AppData/Roaming"},
        {"LOCALAPPDATA", "AppData/Local"},
        {"XDG_CONFIG_HOME", ".config"},
        {"XDG_CACHE_HOME", ".cache"},
        {"XDG_DATA_HOME", ".local/share"},
        {"XDG_STATE_HOME", ".local/state"},
    };
    for (size_t i = 0; i < SBX_COUNT(folders); i++)
        sbx_environment_set(arena, env, folders[i].name,
                            sbx_path_join(arena, home, folders[i].part));
    size_t drive_length = home[1] == ':' ? 2 : sbx_path_root_length(home);
    sbx_environment_set(arena, env, "HOMEDRIVE", sbx_copy_part(arena, home, drive_length));
    sbx_environment_set(arena, env, "HOMEPATH", home + drive_length);
    sbx_environment_set(arena, env, "TEMP", temp);
    sbx_environment_set(arena, env, "TMP", temp);
    sbx_environment_set(arena, env, "TMPDIR", temp);
    /* sbx grants reads beyond the fixture too, and the ledger of that must outlast the fixture. */
    const char *state = NULL;
    struct sbx_error ignored;
    if (sbx_state_folder(arena, &state, &ignored))
        sbx_environment_set(arena, env, "SBX_STATE_FOLDER", state);
}

struct sbx_strings sbx_temp_folders(struct sbx_arena *arena)
{
    static const char *const variables[] = {"TEMP", "TMP", "TMPDIR"};
    struct sbx_strings folders = {0};
    for (size_t i = 0; i < SBX_COUNT(variables); i++) {
        const char *folder = sbx_env_get(arena, variables[i]);
        if (folder && sbx_path_is_absolute(folder))
            sbx_strings_add(arena, &folders, folder);
    }
    return folders;
}

bool sbx_lock_try(struct sbx_arena *arena, const char *path)
{
    return sbx_keep_handle(arena, CreateFileW(sbx_wide_path(arena, path), GENERIC_WRITE, 0, NULL,
                                              OPEN_ALWAYS, FILE_ATTRIBUTE_NORMAL, NULL)) != NULL;
}

void sbx_sleep_ms(uint32_t duration)
{
    Sleep(duration);
}

static BOOL WINAPI note_interrupt(DWORD event)
{
    InterlockedExchange(&interrupted, TRUE);
    /* When the console closes, the process ends as soon as this returns. Windows sets the limit. */
    if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT)
        Sleep(INFINITE);
    return TRUE;
}

void sbx_interrupts_catch(void)
{
    SetConsoleCtrlHandler(note_interrupt, TRUE);
}

bool sbx_interrupted(void)
{
    return interrupted;
}

struct sbx_level sbx_level_here(struct sbx_arena *arena)
{
    (void)arena;
    return (struct sbx_level){0};
}
