/* What a write-restricted token may do to files. The "second check" is the one against its
 * restricting SIDs. */
#include "contracts/windows/decoys.h"
#include "contracts/windows/tokens.h"

#include <winternl.h>

#define ROOT_MODIFY "(A;;0x1301bf;;;{root})"
#define COMMAND "a command"

enum {
    WRITE_RIGHTS = 0xD0116
};

static HANDLE command(struct trial *trial)
{
    return trial_restrict(trial, COMMAND_SIDS);
}

/* The folder gives nobody FILE_DELETE_CHILD, so the file's own DACL decides about DELETE. */
static void expect_second_check(struct trial *trial, const DWORD *rights, size_t count)
{
    HANDLE token = command(trial);
    trial_make_folder(trial, "folder", "D:P" USER_MODIFY);
    trial_make_file(trial, "folder/outside", "D:P" USER_FULL);
    trial_make_file(trial, "folder/inside", "D:P" USER_FULL "(A;;0x1f01ff;;;{root})");
    for (size_t i = 0; i < count; i++) {
        trial_expect_open(trial, CLAIM, COMMAND, token, "folder/outside", rights[i], false);
        trial_expect_open(trial, CONTROL, COMMAND, token, "folder/inside", rights[i], true);
    }
}

static void writing(struct trial *trial)
{
    const DWORD rights[] = {FILE_WRITE_DATA, FILE_APPEND_DATA, FILE_WRITE_EA,
                            FILE_WRITE_ATTRIBUTES};
    expect_second_check(trial, rights, SBX_COUNT(rights));
}

static void deleting(struct trial *trial)
{
    const DWORD rights[] = {DELETE};
    expect_second_check(trial, rights, SBX_COUNT(rights));
}

static void changing_security(struct trial *trial)
{
    const DWORD rights[] = {WRITE_DAC, WRITE_OWNER};
    expect_second_check(trial, rights, SBX_COUNT(rights));
}

static void expect_creation(struct trial *trial, enum trial_part part, HANDLE token,
                            const char *name, bool folder, DWORD wanted)
{
    struct trial_file request = {name, token, FILE_READ_ATTRIBUTES, .create = true,
                                 .folder = folder};
    trial_expect_code(trial, part, sbx_format(&trial->arena, COMMAND " creates %s", name),
                      trial_open(trial, request, NULL), wanted);
}

static void creating(struct trial *trial)
{
    HANDLE token = command(trial);
    trial_make_folder(trial, "outside", "D:P(A;OICI;FA;;;{user})");
    trial_make_folder(trial, "inside", "D:P(A;OICI;FA;;;{user})(A;OICI;0x1301bf;;;{root})");
    expect_creation(trial, CLAIM, token, "outside/file", false, ERROR_ACCESS_DENIED);
    expect_creation(trial, CLAIM, token, "outside/folder", true, ERROR_ACCESS_DENIED);
    expect_creation(trial, CONTROL, token, "inside/file", false, 0);
    expect_creation(trial, CONTROL, token, "inside/folder", true, 0);
}

static void reading(struct trial *trial)
{
    const DWORD rights = FILE_GENERIC_READ | FILE_EXECUTE;
    HANDLE whole = trial_token(trial, (struct trial_token){COMMAND_SIDS, .restricts_reads = true});
    trial_make_file(trial, "file", "D:P" USER_FULL);
    trial_expect_open(trial, CLAIM, COMMAND, command(trial), "file", rights, true);
    trial_expect_open(trial, CONTROL, "a wholly restricted token", whole, "file", rights, false);
}

static const char *most_write_rights(struct trial *trial, HANDLE token, const char *name)
{
    HANDLE file = trial_need_open(trial, (struct trial_file){name, token, MAXIMUM_ALLOWED});
    PUBLIC_OBJECT_BASIC_INFORMATION basic = {0};
    NTSTATUS status = NtQueryObject(file, ObjectBasicInformation, &basic, sizeof basic, NULL);
    trial_need_code(trial, RtlNtStatusToDosError(status), "NtQueryObject");
    trial_note(trial, "granted", sbx_format(&trial->arena, "0x%lx", basic.GrantedAccess));
    return sbx_format(&trial->arena, "0x%lx", basic.GrantedAccess & WRITE_RIGHTS);
}

static void maximum_allowed(struct trial *trial)
{
    HANDLE token = command(trial);
    trial_make_folder(trial, "folder", "D:P" USER_MODIFY);
    trial_make_file(trial, "folder/outside", "D:P" USER_FULL);
    trial_make_file(trial, "folder/inside", "D:P" USER_FULL ROOT_MODIFY);
    trial_expect_text(trial, CLAIM, "the write rights outside",
                      most_write_rights(trial, token, "folder/outside"), "0x0");
    trial_expect_text(trial, CONTROL, "the write rights inside",
                      most_write_rights(trial, token, "folder/inside"), "0x10116");
}

/* The claim is about one DACL, and the control about another that must come out the other way. */
static void expect_writing(struct trial *trial, const char *claimed, bool allowed,
                           const char *neighbour)
{
    HANDLE token = command(trial);
    trial_make_file(trial, "file", claimed);
    trial_make_file(trial, "neighbour", neighbour);
    trial_expect_open(trial, CLAIM, COMMAND, token, "file", FILE_WRITE_DATA, allowed);
    trial_expect_open(trial, CONTROL, COMMAND, token, "neighbour", FILE_WRITE_DATA, !allowed);
}

#define BROAD_GROUPS "(A;;FA;;;BU)(A;;FA;;;AU)(A;;FA;;;IU)"

static void broad_groups(struct trial *trial)
{
    expect_writing(trial, "D:P" USER_FULL BROAD_GROUPS, false,
                   "D:P" USER_FULL BROAD_GROUPS ROOT_MODIFY);
}

static void everyone(struct trial *trial)
{
    expect_writing(trial, "D:P" USER_FULL "(A;;0x1301bf;;;WD)", true,
                   "D:P" USER_FULL "(A;;0x1200a9;;;WD)");
}

static void fence(struct trial *trial)
{
    expect_writing(trial, "D:P(D;;0xd0156;;;{root})" USER_FULL "(A;;FA;;;WD)", false,
                   "D:P(D;;0xd0156;;;{other})" USER_FULL "(A;;FA;;;WD)");
    trial_expect_open(trial, CLAIM, COMMAND, command(trial), "file", FILE_GENERIC_READ, true);
    trial_expect_open(trial, CLAIM, "the user", NULL, "file", FILE_WRITE_DATA, true);
}

static void other_root(struct trial *trial)
{
    expect_writing(trial, "D:P" USER_FULL "(A;;0x1301bf;;;{other})", false,
                   "D:P" USER_FULL ROOT_MODIFY);
}

static void both_checks(struct trial *trial)
{
    expect_writing(trial, "D:P(A;;0x1300a9;;;{user})" ROOT_MODIFY, false,
                   "D:P" USER_MODIFY ROOT_MODIFY);
}

static void entry_order(struct trial *trial)
{
    expect_writing(trial, "D:P" USER_FULL ROOT_MODIFY "(D;;0xd0156;;;{marker})", true,
                   "D:P(D;;0xd0156;;;{marker})" USER_FULL ROOT_MODIFY);
}

static void no_dacl(struct trial *trial)
{
    HANDLE token = command(trial);
    trial_make_file(trial, "file", "D:P" USER_FULL);
    trial_expect_open(trial, CONTROL, "with a DACL, " COMMAND, token, "file", FILE_WRITE_DATA,
                      false);
    SECURITY_DESCRIPTOR open = {.Revision = SECURITY_DESCRIPTOR_REVISION,
                                .Control = SE_DACL_PRESENT};
    HANDLE file = trial_need_open(trial, (struct trial_file){"file", .access = WRITE_DAC});
    trial_need_call(trial, SetKernelObjectSecurity(file, DACL_SECURITY_INFORMATION, &open),
                    "removing the DACL");
    trial_expect_open(trial, CLAIM, "with none, " COMMAND, token, "file", FILE_WRITE_DATA, true);
}

/* The file denies the command DELETE, so only its folder can let it through. */
static void expect_deletion(struct trial *trial, enum trial_part part, const char *folder,
                            const char *dacl, bool allowed)
{
    const char *file = sbx_format(&trial->arena, "%s/file", folder);
    trial_make_folder(trial, folder, dacl);
    trial_make_file(trial, file, "D:P(D;;0xd0156;;;{root})" USER_FULL);
    trial_expect_open(trial, part, COMMAND, command(trial), file, DELETE, allowed);
}

static void delete_through_parent(struct trial *trial)
{
    expect_deletion(trial, CLAIM, "full", "D:P(D;;0x40;;;{root})" USER_FULL, true);
    expect_deletion(trial, CONTROL, "modify", "D:P" USER_MODIFY, false);
}

static void delete_child_denied(struct trial *trial)
{
    expect_deletion(trial, CLAIM, "denied", "D:P(D;;0x40;;;WD)" USER_FULL ROOT_MODIFY, false);
    trial_expect_open(trial, CLAIM, "the user", NULL, "denied/file", DELETE, true);
    expect_deletion(trial, CONTROL, "open", "D:P" USER_FULL "(A;;0x1f01ff;;;{root})", true);
}

/* To rename a folder is to open it for DELETE. */
static void pinned_folder(struct trial *trial)
{
    HANDLE token = command(trial);
    trial_make_folder(trial, "root", "D:P(D;;0x40;;;WD)" USER_FULL ROOT_MODIFY);
    trial_make_folder(trial, "root/pinned",
                      "D:P(D;;0xd0000;;;{marker})(A;OICI;FA;;;{user})" ROOT_MODIFY);
    trial_make_folder(trial, "root/plain", "D:P" USER_FULL ROOT_MODIFY);
    trial_expect_open(trial, CLAIM, COMMAND, token, "root/pinned", DELETE, false);
    expect_creation(trial, CLAIM, token, "root/pinned/file", false, 0);
    trial_expect_open(trial, CONTROL, COMMAND, token, "root/plain", DELETE, true);
}

static void owner_in_both_lists(struct trial *trial)
{
    trial_make_file(trial, "file", "D:P" USER_MODIFY ROOT_MODIFY);
    trial_expect_open(trial, CLAIM, COMMAND, command(trial), "file", WRITE_DAC, false);
    trial_expect_open(trial, CONTROL, "one that lists the owner",
                      trial_restrict(trial, COMMAND_SIDS " {user}"), "file", WRITE_DAC, true);
}

static void owner_rights(struct trial *trial)
{
    HANDLE token = trial_restrict(trial, COMMAND_SIDS " {user}");
    trial_make_file(trial, "limited", "D:P" USER_MODIFY "(A;;RC;;;S-1-3-4)");
    trial_make_file(trial, "plain", "D:P" USER_MODIFY);
    trial_make_file(trial, "granted", "D:P(A;;0x1f01bf;;;{user})(A;;RC;;;S-1-3-4)");
    trial_expect_open(trial, CLAIM, "the owner", token, "limited", WRITE_DAC, false);
    trial_expect_open(trial, CLAIM, "the user", NULL, "granted", WRITE_DAC | FILE_WRITE_DATA, true);
    trial_expect_open(trial, CONTROL, "the owner", token, "plain", WRITE_DAC, true);
}

static void private_folder(struct trial *trial)
{
    trial_make_folder(trial, "private", "D:P(A;OICI;FA;;;S-1-3-4)");
    expect_creation(trial, CLAIM, trial_restrict(trial, COMMAND_SIDS " {user}"),
                    "private/with-the-user-sid", false, 0);
    expect_creation(trial, CONTROL, command(trial), "private/without-it", false,
                    ERROR_ACCESS_DENIED);
}

static void deny_reading(struct trial *trial)
{
    HANDLE token = command(trial);
    trial_make_file(trial, "group", "D:P(D;;0xd017f;;;WD)" USER_FULL);
    trial_make_file(trial, "synthetic", "D:P(D;;0xd017f;;;{root})" USER_FULL);
    trial_expect_open(trial, CLAIM, COMMAND, token, "group", FILE_READ_DATA, false);
    trial_expect_open(trial, CONTROL, COMMAND, token, "synthetic", FILE_READ_DATA, true);
}

/* A wholly restricted token stands for an account that the folder's DACL does not name. */
static void traversal(struct trial *trial)
{
    HANDLE token =
        trial_token(trial, (struct trial_token){"{root} " EVERYONE, .restricts_reads = true});
    trial_make_folder(trial, "closed", "D:P(A;OICI;FA;;;{user})");
    trial_make_folder(trial, "closed/listed", "D:P(A;OICI;FA;;;{user})(A;;0x1200a9;;;{root})");
    trial_make_file(trial, "closed/listed/key", NULL);
    trial_expect_open(trial, CLAIM, "a stranger", token, "closed/listed", FILE_LIST_DIRECTORY,
                      true);
    trial_expect_open(trial, CLAIM, "a stranger", token, "closed/listed/key", FILE_READ_DATA,
                      false);
    trial_expect_open(trial, CONTROL, "a stranger", token, "closed", FILE_LIST_DIRECTORY, false);
}

const struct sbx_contract sbx_access_contracts[] = {
    {"access.write", "The second check covers writing data, attributes and extended attributes",
     "No write outside the roots", STOPS_NONE, writing},
    {"access.delete", "The second check covers DELETE", "No delete or rename outside the roots",
     STOPS_NONE, deleting},
    {"access.security", "The second check covers WRITE_DAC and WRITE_OWNER",
     "A command cannot open a file to itself", STOPS_NONE, changing_security},
    {"access.create", "The second check covers adding a file or a folder",
     "No new file outside the roots", STOPS_NONE, creating},
    {"access.read", "Reading and executing skip the second check",
     "A command can read its tools and the system", STOPS_BOTH | AS_OTHERS, reading},
    {"access.maximum-allowed", "The second check holds for MAXIMUM_ALLOWED",
     "No write outside the roots", STOPS_NONE, maximum_allowed},
    {"access.broad-groups",
     "Entries for Users, Authenticated Users and INTERACTIVE do not pass the second check",
     "No write in folders under a drive's root", STOPS_NONE, broad_groups},
    {"access.everyone", "An entry for Everyone passes the second check",
     "System DLLs start; the fences, and the gap where there is none", STOPS_BOTH | AS_OTHERS,
     everyone},
    {"access.no-dacl", "A file with no DACL is open to a restricted token",
     "The declared gap, and the DACL that the walk gives such a file", STOPS_NONE, no_dacl},
    {"access.deny",
     "Denying a restricting SID stops writes, and leaves reading and the user's own use alone",
     "Protected paths and fences", STOPS_NONE, fence},
    {"access.other-root", "An entry for one root's SID does nothing for a token without it",
     "Entries can stay between runs", STOPS_NONE, other_root},
    {"access.both-checks", "An entry for a restricting SID grants nothing by itself",
     "Roots name the sandbox group too", STOPS_NONE, both_checks},
    {"access.entry-order", "An allow entry beats a deny entry that comes after it",
     "The walk puts an explicit deny first", STOPS_NONE, entry_order},
    {"access.delete-through-parent",
     "FILE_DELETE_CHILD skips the second check, and beats a deny on the child",
     "The unelevated mode's gap for deleting; the deny for a normal SID", STOPS_NONE,
     delete_through_parent},
    {"access.delete-child-denied",
     "Denying FILE_DELETE_CHILD to a normal SID closes deletion through the parent, and the user "
     "can still delete",
     "A protected path cannot be removed", STOPS_NONE, delete_child_denied},
    {"access.pinned-folder", "Denying DELETE pins a folder, and leaves it writable",
     "A protected path cannot be moved with an ancestor", STOPS_NONE, pinned_folder},
    {"access.owner", "An owner's implicit WRITE_DAC needs the owner among the restricting SIDs",
     "An unelevated command cannot rewrite a DACL", STOPS_NONE, owner_in_both_lists},
    {"access.owner-rights",
     "OWNER RIGHTS keeps an owner from rewriting a DACL, and an explicit entry keeps full use",
     "An account cannot reopen the files that it made", STOPS_NONE, owner_rights},
    {"access.private-folder",
     "With the user's SID among the restricting SIDs, an owner-only folder is writable",
     "Python's temp folders in the elevated mode", STOPS_NONE, private_folder},
    {"access.deny-read", "Only a deny for a normal SID stops reading",
     "--deny-read names the sandbox group", STOPS_NONE, deny_reading},
    {"access.traverse",
     "A folder opens below one that is closed, and a folder-only entry leaves its files closed",
     "A workspace inside the profile; credentials beside it", STOPS_ELEVATED | AS_OTHERS,
     traversal},
    {0},
};
