/* How the file system stores DACLs and passes them on. */
#include "access/equivalence.h"
#include "base/windows/link.h"
#include "contracts/windows/decoys.h"
#include "contracts/windows/tokens.h"
#include "sandbox/windows/files/native.h"

#include <string.h>
#include <winioctl.h>

#define USER_BELOW "(A;OICI;0x1f01ff;;;{user})"
#define ROOT_BELOW "(A;OICI;0x1301bf;;;{root})"
#define ROOT_MODIFY "(A;;0x1301bf;;;{root})"

static void expect_dacl(struct trial *trial, enum trial_part part, const char *name,
                        const char *entries)
{
    trial_expect_text(trial, part, sbx_format(&trial->arena, "the DACL of %s", name),
                      trial_file_dacl(trial, name), entries);
}

static void expect_root_entry(struct trial *trial, enum trial_part part, const char *name,
                              bool wanted)
{
    const char *dacl = trial_file_dacl(trial, name);
    trial_expect_answer(trial, part,
                        sbx_format(&trial->arena, "the root's SID is in %s, on %s", dacl, name),
                        strstr(dacl, trial_expand(trial, "{root}")) != NULL, wanted);
}

static void stored_as_given(struct trial *trial)
{
#define UNSORTED                                                                                   \
    USER_BELOW "(A;OICI;0x1200a9;;;{marker})"                                                      \
               "(D;CI;0x40;;;S-1-1-0)(A;OICIID;0x1301bf;;;{root})(D;;0xd0000;;;{other})"
    trial_make_folder(trial, "folder", "D:P" USER_BELOW);
    expect_root_entry(trial, CONTROL, "folder", false);
    trial_set_file_dacl(trial, "folder", "D:" UNSORTED);
    expect_dacl(trial, CLAIM, "folder", UNSORTED);
}

static struct sbx_acl entries_of(struct trial *trial, PSECURITY_DESCRIPTOR descriptor)
{
    struct sbx_acl list = {0};
    const ACL *acl = trial_acl_of(descriptor);
    trial_need(trial, !acl || sbx_acl_read(&trial->arena, acl, acl->AclSize, &list, &trial->err));
    return list;
}

static bool means(struct trial *trial, const char *name, PSECURITY_DESCRIPTOR wish)
{
    struct sbx_acl wanted = entries_of(trial, wish);
    struct sbx_acl stored = entries_of(trial, trial_file_descriptor(trial, name));
    return sbx_acls_are_equivalent(&wanted, &stored);
}

/* An empty name, relative to a handle, opens the same file with other rights. */
static void same_meaning(struct trial *trial)
{
    PSECURITY_DESCRIPTOR wish = trial_attributes(trial, "D:" UNSORTED)->lpSecurityDescriptor;
    trial_make_folder(trial, "folder", "D:P" USER_BELOW);
    trial_expect_answer(trial, CONTROL, "it means the new DACL already",
                        means(trial, "folder", wish), false);
    wchar_t empty[] = L"";
    UNICODE_STRING itself = {0, 0, empty};
    OBJECT_ATTRIBUTES attributes = {
        .Length = sizeof attributes, .ObjectName = &itself, .Attributes = OBJ_CASE_INSENSITIVE};
    attributes.RootDirectory =
        trial_need_open(trial, (struct trial_file){"folder", .access = READ_CONTROL});
    IO_STATUS_BLOCK io;
    HANDLE again = NULL;
    NTSTATUS status = NtCreateFile(&again, READ_CONTROL | WRITE_DAC | FILE_READ_ATTRIBUTES,
                                   &attributes, &io, NULL, FILE_ATTRIBUTE_NORMAL, SBX_SHARE_ALL,
                                   FILE_OPEN, FILE_OPEN_REPARSE_POINT, NULL, 0);
    if (status >= 0)
        status = NtSetSecurityObject(sbx_keep_handle(&trial->arena, again),
                                     DACL_SECURITY_INFORMATION, wish);
    trial_expect_code(trial, CLAIM, "reopening it and setting the DACL",
                      RtlNtStatusToDosError(status), 0);
    trial_note(trial, "afterwards", trial_file_dacl(trial, "folder"));
    trial_expect_answer(trial, CLAIM, "that means the same", means(trial, "folder", wish), true);
}

static void no_propagation(struct trial *trial)
{
    trial_make_folder(trial, "root", "D:P" USER_BELOW);
    trial_make_file(trial, "root/old", NULL);
    trial_set_file_dacl(trial, "root", "D:PARAI" USER_BELOW ROOT_BELOW);
    expect_root_entry(trial, CLAIM, "root/old", false);
    expect_root_entry(trial, CONTROL, "root", true);
}

static void inheritance(struct trial *trial)
{
    HANDLE token = trial_restrict(trial, COMMAND_SIDS);
    trial_make_folder(trial, "root", "D:P" USER_BELOW);
    trial_make_file(trial, "root/before", NULL);
    trial_set_file_dacl(trial, "root", "D:P" USER_BELOW ROOT_BELOW);
    trial_make_folder(trial, "root/new", NULL);
    trial_make_file(trial, "root/new/file", NULL);
    trial_expect_open(trial, CLAIM, "a command", token, "root/new/file", FILE_WRITE_DATA, true);
    trial_expect_open(trial, CONTROL, "a command", token, "root/before", FILE_WRITE_DATA, false);
}

static bool is_auto_inherited(struct trial *trial, const char *name)
{
    const SECURITY_DESCRIPTOR *descriptor = trial_file_descriptor(trial, name);
    return descriptor->Control & SE_DACL_AUTO_INHERITED;
}

static void auto_inherited_flag(struct trial *trial)
{
    trial_make_folder(trial, "folder", "D:P" USER_BELOW);
    trial_set_file_dacl(trial, "folder", "D:ARAI" USER_BELOW);
    trial_expect_answer(trial, CLAIM, "with the request, the flag is set",
                        is_auto_inherited(trial, "folder"), true);
    trial_set_file_dacl(trial, "folder", "D:AI" USER_BELOW);
    trial_expect_answer(trial, CONTROL, "without it, the flag stays",
                        is_auto_inherited(trial, "folder"), false);
}

static void make_child_of(struct trial *trial, const char *folder, const char *dacl)
{
    trial_make_folder(trial, folder, "D:P" USER_BELOW);
    trial_set_file_dacl(trial, folder, dacl);
    trial_make_file(trial, sbx_format(&trial->arena, "%s/file", folder), NULL);
}

static void inherited_marks(struct trial *trial)
{
    make_child_of(trial, "plain", "D:P" USER_BELOW ROOT_BELOW);
    make_child_of(trial, "auto", "D:PARAI" USER_BELOW ROOT_BELOW);
    expect_dacl(trial, CLAIM, "plain/file", USER_FULL ROOT_MODIFY);
    expect_dacl(trial, CONTROL, "auto/file", "(A;ID;0x1f01ff;;;{user})(A;ID;0x1301bf;;;{root})");
}

static void creator_owner(struct trial *trial)
{
    HANDLE token = trial_restrict(trial, COMMAND_SIDS " {user}");
    make_child_of(trial, "passing", "D:P" USER_FULL "(A;OICI;0x1300a9;;;AU)(A;OICIIO;GA;;;CO)");
    make_child_of(trial, "plain", "D:P" USER_FULL "(A;OICI;FA;;;AU)");
    trial_expect_open(trial, CLAIM, "its owner", token, "passing/file", FILE_WRITE_DATA, true);
    trial_expect_open(trial, CONTROL, "its owner", token, "plain/file", FILE_WRITE_DATA, false);
}

static void protected_dacl(struct trial *trial)
{
    make_child_of(trial, "root", "D:PARAI" USER_BELOW ROOT_BELOW);
    trial_make_file(trial, "root/protected", "D:P" USER_FULL);
    expect_dacl(trial, CLAIM, "root/protected", USER_FULL);
    expect_root_entry(trial, CONTROL, "root/file", true);
}

static void born_denied(struct trial *trial)
{
    HANDLE token = trial_restrict(trial, COMMAND_SIDS);
    make_child_of(trial, "root", "D:PARAI" USER_BELOW ROOT_BELOW);
    trial_make_folder(trial, "root/placeholder",
                      "D:(D;OICI;0xd0156;;;{marker})(A;OICIID;0x1f01ff;;;{user})"
                      "(A;OICIID;0x1301bf;;;{root})");
    trial_make_folder(trial, "root/plain", NULL);
    trial_expect_answer(trial, CLAIM, "the deny entry is first",
                        sbx_starts_with(trial_file_dacl(trial, "root/placeholder"),
                                        trial_expand(trial, "(D;OICI;0xd0156;;;{marker})")),
                        true);
    trial_expect_open(trial, CLAIM, "a command", token, "root/placeholder", FILE_WRITE_EA, false);
    trial_expect_open(trial, CONTROL, "a command", token, "root/plain", FILE_WRITE_EA, true);
}

static DWORD create_with(struct trial *trial, HANDLE token, const char *name, const char *sddl)
{
    struct trial_file request = {name,           token,          FILE_READ_ATTRIBUTES,
                                 .create = true, .folder = true, .sddl = sddl};
    return trial_open(trial, request, NULL);
}

static void owner_at_creation(struct trial *trial)
{
    HANDLE token = trial_restrict(trial, NULL);
    trial_expect_code(trial, CLAIM, "creating a folder for SYSTEM",
                      create_with(trial, token, "theirs", "O:SY"), ERROR_INVALID_OWNER);
    trial_expect_code(trial, CONTROL, "for the user", create_with(trial, token, "own", "O:{user}"),
                      0);
}

static void creator_bound(struct trial *trial)
{
#define MODIFY_BELOW "(A;OICI;0x1301bf;;;{user})"
    HANDLE token = trial_restrict(trial, COMMAND_SIDS " {user}");
    trial_make_folder(trial, "limited", "D:P" USER_FULL MODIFY_BELOW "(A;OICI;RC;;;S-1-3-4)");
    trial_make_folder(trial, "plain", "D:P" USER_FULL MODIFY_BELOW);
    trial_expect_code(trial, CLAIM, "a command creates a folder with a DACL of its own",
                      create_with(trial, token, "limited/private", "D:P" USER_FULL),
                      ERROR_ACCESS_DENIED);
    trial_expect_code(trial, CONTROL, "where nothing limits owners",
                      create_with(trial, token, "plain/private", "D:P" USER_FULL), 0);
}

static void moved_file(struct trial *trial)
{
    make_child_of(trial, "root", "D:PARAI" USER_BELOW ROOT_BELOW);
    make_child_of(trial, "outside", "D:PARAI" USER_BELOW);
    trial_need_code(trial, trial_move(trial, "root/file", "outside/moved"), "MoveFileExW");
    expect_root_entry(trial, CLAIM, "outside/moved", true);
    expect_root_entry(trial, CONTROL, "outside/file", false);
}

static void hard_link(struct trial *trial)
{
    trial_make_folder(trial, "root", "D:P" USER_BELOW);
    trial_make_file(trial, "twin", NULL);
    trial_need_call(
        trial,
        CreateHardLinkW(trial_wide_path(trial, "root/link"), trial_wide_path(trial, "twin"), NULL),
        "CreateHardLinkW");
    trial_set_file_dacl(trial, "root", "D:PARAI" USER_BELOW ROOT_BELOW);
    expect_root_entry(trial, CLAIM, "twin", false);
    trial_set_file_dacl(trial, "root/link", "D:P" USER_FULL ROOT_MODIFY);
    expect_root_entry(trial, CONTROL, "twin", true);
}

static void make_junction(struct trial *trial, const char *name, const char *target)
{
    struct sbx_buffer data = sbx_junction_data(&trial->arena, trial_path(trial, target));
    DWORD unused = 0;
    trial_make_folder(trial, name, "D:P" USER_BELOW);
    HANDLE folder = sbx_open_path(&trial->arena, trial_path(trial, name), GENERIC_WRITE,
                                  FILE_FLAG_OPEN_REPARSE_POINT);
    DWORD code = trial_code(folder && DeviceIoControl(folder, FSCTL_SET_REPARSE_POINT, data.data,
                                                      (DWORD)data.size, NULL, 0, &unused, NULL));
    if (sbx_code_means_unsupported(code))
        trial_skip(trial, sbx_format(&trial->arena, "this volume has no junctions: %s",
                                     trial_code_text(&trial->arena, code)));
    trial_need_code(trial, code, "making a junction");
}

static void junction(struct trial *trial)
{
    trial_make_folder(trial, "target", "D:P" USER_BELOW);
    make_junction(trial, "link", "target");
    trial_set_file_dacl(trial, "link", "D:P" USER_BELOW ROOT_BELOW);
    expect_root_entry(trial, CLAIM, "link", true);
    expect_root_entry(trial, CLAIM, "target", false);
    struct trial_file through = {"link", trial_restrict(trial, COMMAND_SIDS), FILE_WRITE_EA,
                                 .follow = true};
    trial_expect_code(trial, CLAIM, "a command writes through it", trial_open(trial, through, NULL),
                      ERROR_ACCESS_DENIED);
    trial_expect_open(trial, CONTROL, "a command", through.token, "link", FILE_WRITE_EA, true);
}

const struct sbx_contract sbx_acl_contracts[] = {
    {"acl.same-meaning",
     "A DACL that is set on a handle, reopened by an empty name, reads back with the same meaning",
     "The read-back of every entry on a file", STOPS_BOTH, same_meaning},
    {"acl.stored-as-given", "A DACL that is set by handle is stored as given, in the same order",
     "Removal leaves every other entry as it was", STOPS_NONE, stored_as_given},
    {"acl.no-propagation", "A DACL that is set by handle does not spread to what is in the folder",
     "The walk decides about each file", STOPS_NONE, no_propagation},
    {"acl.inheritance", "New files and folders inherit entries that were set by handle",
     "A command can use what it creates", STOPS_NONE, inheritance},
    {"acl.auto-inherited-flag", "SE_DACL_AUTO_INHERIT_REQ keeps a DACL's auto-inherited flag",
     "Removal leaves a DACL as it was", STOPS_NONE, auto_inherited_flag},
    {"acl.inherited-marks",
     "In a folder without the auto-inherited flag, as in a stock profile, new files get their "
     "entries unmarked",
     "Removal finds entries marked or not; a later root inside a protected path may stay read-only",
     STOPS_NONE, inherited_marks},
    {"acl.creator-owner",
     "An entry for CREATOR OWNER opens a new file to its owner's later commands",
     "The fence on a root that has one", STOPS_NONE, creator_owner},
    {"acl.protected", "A protected DACL inherits nothing",
     "The private temp folder and the set-up record", STOPS_NONE, protected_dacl},
    {"acl.born-denied", "A folder that is created with a deny entry is born with it first",
     "Placeholders", STOPS_NONE, born_denied},
    {"acl.owner-at-creation", "Without a privilege, a creator cannot name another owner",
     "Set-up trusts a folder that Administrators or SYSTEM own", STOPS_NONE, owner_at_creation},
    {"acl.creator-bound",
     "Where OWNER RIGHTS is inherited, a creator cannot give a new folder its own DACL",
     "Private folders are expected to break inside a root", STOPS_NONE, creator_bound},
    {"acl.moved-file", "A file that is moved within a volume keeps its DACL",
     "The declared gap for files moved out of a root", STOPS_NONE, moved_file},
    {"acl.hard-link",
     "A folder's new DACL does not reach a hard link in it, and the link's own does",
     "The walk leaves a file with an outside name closed", STOPS_NONE, hard_link},
    {"acl.junction", "A junction's own DACL can be set, and neither changes nor opens its target",
     "A link in a root or as a protected path", STOPS_NONE, junction},
    {0},
};
