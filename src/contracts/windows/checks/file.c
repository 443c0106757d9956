/* Holding, locking, linking and finding files. */
#include "base/path.h"
#include "base/windows/exact.h"
#include "base/windows/link.h"
#include "contracts/windows/decoys.h"
#include "contracts/windows/tokens.h"

#include <string.h>
#include <winioctl.h>

static void held_folder(struct trial *trial)
{
    trial_make_folder(trial, "held", NULL);
    trial_make_folder(trial, "shared", NULL);
    trial_need_open(trial,
                    (struct trial_file){"held", .access = FILE_LIST_DIRECTORY, .hold = true});
    trial_need_open(trial, (struct trial_file){"shared", .access = FILE_LIST_DIRECTORY});
    trial_expect_code(trial, CLAIM, "moving the held folder",
                      trial_move(trial, "held", "held-moved"), ERROR_SHARING_VIOLATION);
    trial_expect_code(trial, CONTROL, "moving one that is open with FILE_SHARE_DELETE",
                      trial_move(trial, "shared", "shared-moved"), 0);
}

static DWORD turn_into_junction(struct trial *trial, const char *name,
                                bool (*hold)(struct sbx_arena *, const char *, struct sbx_error *))
{
    const char *path = NULL;
    DWORD unused;
    struct sbx_buffer data = sbx_junction_data(&trial->arena, trial_path(trial, "target"));
    trial_make_folder(trial, name, NULL);
    trial_need(trial,
               sbx_path_resolve(&trial->arena, trial_path(trial, name), &path, &trial->err) &&
                   hold(&trial->arena, path, &trial->err));
    HANDLE folder =
        sbx_open_path(&trial->arena, path, FILE_WRITE_ATTRIBUTES, FILE_FLAG_OPEN_REPARSE_POINT);
    trial_need_call(trial, folder != NULL, "opening the folder");
    return trial_code(DeviceIoControl(folder, FSCTL_SET_REPARSE_POINT, data.data, (DWORD)data.size,
                                      NULL, 0, &unused, NULL));
}

static void occupied_folder(struct trial *trial)
{
    trial_make_folder(trial, "target", NULL);
    trial_expect_code(trial, CLAIM, "making it a junction",
                      turn_into_junction(trial, "occupied", sbx_folder_occupy),
                      ERROR_DIR_NOT_EMPTY);
    trial_expect_code(trial, CONTROL, "one that is only held open",
                      turn_into_junction(trial, "pinned", sbx_folder_pin), 0);
}

static DWORD lock_with(struct trial *trial, DWORD access)
{
    OVERLAPPED place = {0};
    HANDLE file = sbx_open_path(&trial->arena, trial_path(trial, "lock"), access, 0);
    trial_need_call(trial, file != NULL, "opening the lock file");
    return trial_code(LockFileEx(file, LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, &place));
}

static void lock_rights(struct trial *trial)
{
    trial_make_file(trial, "lock", "D:P(A;;0x1f01de;;;{user})");
    trial_expect_code(trial, CLAIM, "locking with GENERIC_WRITE", lock_with(trial, GENERIC_WRITE),
                      0);
    trial_expect_code(trial, CONTROL, "with no right to its data",
                      lock_with(trial, FILE_READ_ATTRIBUTES), ERROR_ACCESS_DENIED);
}

static void found_by_id(struct trial *trial)
{
    static const BYTE zeros[8];
    FILE_ID_INFO id;
    const char *now = NULL;
    trial_make_folder(trial, "before", NULL);
    trial_make_folder(trial, "neighbour", NULL);
    HANDLE folder =
        trial_need_open(trial, (struct trial_file){"before", .access = FILE_READ_ATTRIBUTES});
    trial_need_call(trial, GetFileInformationByHandleEx(folder, FileIdInfo, &id, sizeof id),
                    "reading the file ID");
    trial_need_code(trial, trial_move(trial, "before", "after"), "MoveFileExW");
    trial_expect_code(
        trial, CONTROL, "opening the old name",
        trial_open(trial, (struct trial_file){"before", .access = READ_CONTROL}, NULL),
        ERROR_FILE_NOT_FOUND);
    FILE_ID_DESCRIPTOR wanted = {.dwSize = sizeof wanted, .Type = ExtendedFileIdType};
    memcpy(wanted.ExtendedFileId.Identifier, id.FileId.Identifier, sizeof id.FileId.Identifier);
    if (memcmp(id.FileId.Identifier + sizeof zeros, zeros, sizeof zeros) == 0)
        wanted.Type = FileIdType;
    HANDLE hint =
        sbx_open_path(&trial->arena, trial_path(trial, "neighbour"), FILE_READ_ATTRIBUTES, 0);
    HANDLE found = sbx_keep_handle(&trial->arena,
                                   OpenFileById(hint, &wanted, FILE_READ_ATTRIBUTES, SBX_SHARE_ALL,
                                                NULL, FILE_FLAG_BACKUP_SEMANTICS));
    trial_expect_code(trial, CLAIM, "opening it by its ID", trial_code(found != NULL), 0);
    if (!found)
        return;
    trial_need(trial, sbx_handle_path(&trial->arena, found, &now, &trial->err));
    trial_expect_answer(trial, CLAIM, "the handle has the new name", sbx_ends_with(now, "\\after"),
                        true);
}

static void lock_unshared(struct trial *trial)
{
    struct trial_file reader = {"lock", .access = FILE_READ_DATA};
    OVERLAPPED place = {0};
    trial_make_file(trial, "lock", NULL);
    trial_expect_code(trial, CONTROL, "a reader opens it before", trial_open(trial, reader, NULL),
                      0);
    HANDLE file =
        sbx_keep_handle(&trial->arena, CreateFileW(trial_wide_path(trial, "lock"), GENERIC_WRITE,
                                                   FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL,
                                                   OPEN_EXISTING, 0, NULL));
    trial_expect_code(
        trial, CLAIM, "opening and locking it",
        trial_code(file && LockFileEx(file, LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY, 0,
                                      1, 0, &place)),
        0);
    trial_expect_code(trial, CLAIM, "a reader opens it now", trial_open(trial, reader, NULL),
                      ERROR_SHARING_VIOLATION);
}

static DWORD link_as(struct trial *trial, HANDLE token, const char *link, const char *file)
{
    trial_act_as(trial, token);
    DWORD code = trial_code(
        CreateHardLinkW(trial_wide_path(trial, link), trial_wide_path(trial, file), NULL));
    trial_revert(trial, token);
    return code;
}

static void link_needs_write(struct trial *trial)
{
    HANDLE token = trial_restrict(trial, COMMAND_SIDS);
    trial_make_folder(trial, "root", "D:P(A;OICI;FA;;;{user})(A;OICI;0x1301bf;;;{root})");
    trial_make_file(trial, "root/inside", NULL);
    trial_make_file(trial, "outside", "D:P" USER_FULL);
    trial_expect_code(trial, CLAIM, "a command links an outside file into its root",
                      link_as(trial, token, "root/first", "outside"), ERROR_ACCESS_DENIED);
    trial_expect_code(trial, CONTROL, "one that it may write",
                      link_as(trial, token, "root/second", "root/inside"), 0);
}

const struct sbx_contract sbx_file_contracts[] = {
    {"file.held-folder", "A folder that is open without FILE_SHARE_DELETE cannot be moved",
     "Placeholders stay while a run lasts", STOPS_NONE, held_folder},
    {"file.occupied-folder", "A folder in which sbx keeps a file open cannot become a junction",
     "What sbx writes in a cache stays there", STOPS_NONE, occupied_folder},
    {"file.lock-rights",
     "LockFileEx works on a handle that may only write, and not on one with no right to the data",
     "sbx's locks, which an unelevated command cannot take", STOPS_BOTH | DOCUMENTED, lock_rights},
    {"file.found-by-id", "A folder that has been moved is found by its file ID",
     "Removal finds a moved root", STOPS_NONE, found_by_id},
    {"file.lock-unshared",
     "A file that is open for writing without FILE_SHARE_READ can be locked, and not opened for "
     "reading",
     "An unelevated command cannot take a lock on a file with an older DACL", STOPS_NONE,
     lock_unshared},
    {"file.link-needs-write", "A command cannot make a hard link to a file that it may not write",
     "The read entry on hard-linked files in a root", STOPS_NONE, link_needs_write},
    {0},
};
