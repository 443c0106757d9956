/* The folder under Program Files, and the runner and the state file in it. Each is born with its
 * descriptor. Nothing is deleted but by its exact name, and nothing at all in a foreign folder. */
#include "sandbox/windows/setup/files.h"
#include "base/file.h"
#include "sandbox/windows/files/file_security.h"
#include "setup/windows/machine.h"
#include "setup/windows/sibling.h"

#include <string.h>

enum {
    RUNNER_LIMIT = 64 * 1024 * 1024
};

static const char *draft_path(struct sbx_arena *arena, const char *path)
{
    return sbx_format(arena, "%s.new", path);
}

static bool delete_file(struct sbx_arena *arena, const char *path, struct sbx_error *err)
{
    if (DeleteFileW(sbx_wide_path(arena, path)) || GetLastError() == ERROR_FILE_NOT_FOUND)
        return true;
    return sbx_fail_native(err, GetLastError(), "cannot delete %s", path);
}

static bool write_draft(struct sbx_arena *arena, const char *draft, void *descriptor,
                        struct sbx_buffer content, struct sbx_error *err)
{
    SECURITY_ATTRIBUTES attributes = {sizeof attributes, descriptor, FALSE};
    HANDLE file =
        CreateFileW(sbx_wide_path(arena, draft), GENERIC_WRITE, 0, &attributes, CREATE_NEW,
                    FILE_ATTRIBUTE_NORMAL | FILE_FLAG_OPEN_REPARSE_POINT, NULL);
    if (file == INVALID_HANDLE_VALUE)
        return sbx_fail_native(err, GetLastError(), "cannot create %s", draft);
    DWORD count = 0;
    bool written =
        WriteFile(file, content.data, (DWORD)content.size, &count, NULL) && FlushFileBuffers(file);
    if (!written)
        sbx_fail_native(err, GetLastError(), "cannot write %s", draft);
    CloseHandle(file);
    return written;
}

static bool install_file(struct sbx_machine *machine, enum sbx_setup_file which,
                         struct sbx_buffer content, struct sbx_error *err)
{
    struct sbx_arena *arena = machine->arena;
    const char *path = sbx_setup_file_path(&machine->state, which);
    const char *draft = draft_path(arena, path);
    struct sbx_descriptor descriptor = sbx_setup_file_descriptor(arena, &machine->state, which);
    struct sbx_buffer bytes = {0};
    if (!sbx_descriptor_write(arena, &descriptor, &bytes, err) || !delete_file(arena, draft, err) ||
        !write_draft(arena, draft, bytes.data, content, err))
        return false;
    return MoveFileExW(sbx_wide_path(arena, draft), sbx_wide_path(arena, path),
                       MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH) ||
           sbx_fail_native(err, GetLastError(), "cannot replace %s", path);
}

/* What lies in a foreign folder is not sbx's either. */
static enum sbx_item_status file_check(const struct sbx_machine *machine, enum sbx_setup_file which,
                                       struct sbx_error *why)
{
    enum sbx_item_status folder = sbx_setup_file_check(&machine->state, SBX_SETUP_FOLDER, why);
    if (folder != SBX_ITEM_PRESENT && folder != SBX_ITEM_WRONG)
        return folder;
    return sbx_setup_file_check(&machine->state, which, why);
}

static const char *folder_title(const struct sbx_step *step)
{
    return sbx_format(step->machine->arena, "the folder %s", step->machine->state.folder);
}

static enum sbx_item_status folder_check(const struct sbx_step *step, struct sbx_error *why)
{
    return sbx_setup_file_check(&step->machine->state, SBX_SETUP_FOLDER, why);
}

static bool folder_make(const struct sbx_step *step, struct sbx_error *err)
{
    const struct sbx_setup_state *state = &step->machine->state;
    struct sbx_arena arena = {0};
    struct sbx_descriptor descriptor = sbx_setup_file_descriptor(&arena, state, SBX_SETUP_FOLDER);
    bool is_new = sbx_file_kind(state->folder) == SBX_FILE_ABSENT;
    struct sbx_object_request request = {.path = state->folder,
                                         .access = READ_CONTROL | WRITE_DAC,
                                         .new_folder = is_new ? &descriptor : NULL};
    struct sbx_object folder;
    /* A record in a folder that was open to others must not be trusted once it is closed. */
    bool made = sbx_object_open(&arena, &request, &folder, err) &&
                (is_new || (sbx_state_file_delete(step->machine, err) &&
                            sbx_object_write(&arena, &folder, &descriptor, false, err)));
    sbx_arena_free(&arena);
    return made;
}

static bool folder_remove(const struct sbx_step *step, struct sbx_error *err)
{
    struct sbx_arena *arena = step->machine->arena;
    const struct sbx_setup_state *state = &step->machine->state;
    return delete_file(arena, draft_path(arena, state->runner), err) &&
           delete_file(arena, draft_path(arena, state->state_file), err) &&
           (RemoveDirectoryW(sbx_wide_path(arena, state->folder)) ||
            sbx_fail_native(err, GetLastError(), "RemoveDirectoryW"));
}

const struct sbx_part sbx_part_folder = {"folder",     false,       folder_title,
                                         folder_check, folder_make, folder_remove};

static const char *runner_title(const struct sbx_step *step)
{
    return sbx_format(step->machine->arena, "the runner %s", step->machine->state.runner);
}

static bool read_shipped_runner(struct sbx_arena *arena, struct sbx_buffer *content,
                                struct sbx_error *err)
{
    const char *path = NULL;
    return sbx_sibling_program(arena, "sbx-runner.exe", &path, err) &&
           sbx_file_read(arena, path, RUNNER_LIMIT, content, err);
}

static enum sbx_item_status runner_check(const struct sbx_step *step, struct sbx_error *why)
{
    enum sbx_item_status status = file_check(step->machine, SBX_SETUP_RUNNER, why);
    if (status != SBX_ITEM_PRESENT)
        return status;
    struct sbx_arena arena = {0};
    struct sbx_buffer shipped = {0};
    struct sbx_buffer installed = {0};
    bool read = read_shipped_runner(&arena, &shipped, why) &&
                sbx_file_read(&arena, step->machine->state.runner, RUNNER_LIMIT, &installed, why);
    bool same = read && shipped.size == installed.size &&
                memcmp(shipped.data, installed.data, shipped.size) == 0;
    sbx_arena_free(&arena);
    if (!read) /* not "unknown", which would keep it from being removed */
        return SBX_ITEM_WRONG;
    sbx_step_note(step, "same_as_shipped", same);
    return same ? SBX_ITEM_PRESENT
                : SBX_FOUND(WRONG, sbx_fail(why, "it is from another build of sbx"));
}

static bool advise_if_running(struct sbx_error *err)
{
    if (err->code == ERROR_ACCESS_DENIED || err->code == ERROR_SHARING_VIOLATION)
        sbx_advise(err, NULL, "Let every sandboxed command end, and try again.");
    return false;
}

static bool runner_make(const struct sbx_step *step, struct sbx_error *err)
{
    struct sbx_buffer content = {0};
    return read_shipped_runner(step->machine->arena, &content, err) &&
           (install_file(step->machine, SBX_SETUP_RUNNER, content, err) || advise_if_running(err));
}

static bool runner_remove(const struct sbx_step *step, struct sbx_error *err)
{
    return delete_file(step->machine->arena, step->machine->state.runner, err) ||
           advise_if_running(err);
}

const struct sbx_part sbx_part_runner = {"runner",     false,       runner_title,
                                         runner_check, runner_make, runner_remove};

static const char *state_title(const struct sbx_step *step)
{
    return sbx_format(step->machine->arena, "the record %s", step->machine->state.state_file);
}

static json_t *wanted_record(const struct sbx_machine *machine)
{
    struct sbx_setup_state wanted = machine->state;
    wanted.group_sid = machine->group_sid;
    wanted.filter_revision = SBX_FILTER_REVISION;
    for (size_t role = 0; role < SBX_ACCOUNT_ROLES; role++)
        wanted.accounts[role].sid = machine->accounts[role].sid;
    return sbx_setup_state_to_json(machine->arena, &wanted);
}

static enum sbx_item_status state_check(const struct sbx_step *step, struct sbx_error *why)
{
    struct sbx_machine *machine = step->machine;
    enum sbx_item_status status = file_check(machine, SBX_SETUP_STATE_FILE, why);
    if (status != SBX_ITEM_PRESENT)
        return status;
    struct sbx_setup_state recorded = machine->state;
    if (!sbx_setup_state_read(machine->arena, &recorded, why))
        return SBX_ITEM_WRONG;
    if (recorded.filter_revision != SBX_FILTER_REVISION)
        return SBX_FOUND(WRONG, sbx_fail(why, "it is from another version of sbx"));
    if (!json_equal(sbx_setup_state_to_json(machine->arena, &recorded), wanted_record(machine)))
        return SBX_FOUND(WRONG,
                         sbx_fail(why, "it names other accounts, or another loopback setting"));
    return SBX_ITEM_PRESENT;
}

static bool state_make(const struct sbx_step *step, struct sbx_error *err)
{
    char *text = sbx_json_dump(step->machine->arena, wanted_record(step->machine));
    struct sbx_buffer content = {.data = text, .size = strlen(text)};
    return install_file(step->machine, SBX_SETUP_STATE_FILE, content, err);
}

bool sbx_state_file_delete(struct sbx_machine *machine, struct sbx_error *err)
{
    return delete_file(machine->arena, machine->state.state_file, err);
}

static bool state_remove(const struct sbx_step *step, struct sbx_error *err)
{
    return sbx_state_file_delete(step->machine, err);
}

const struct sbx_part sbx_part_state = {"state",     false,      state_title,
                                        state_check, state_make, state_remove};
