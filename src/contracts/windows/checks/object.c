/* Desktops, the session's shared objects, pipes and devices. */
#include "contracts/windows/children.h"
#include "contracts/windows/decoys.h"
#include "contracts/windows/tokens.h"

#include <winternl.h>

/* Documented, but in no header of the SDK. */
DECLSPEC_IMPORT NTSTATUS NTAPI NtOpenDirectoryObject(HANDLE *directory, ACCESS_MASK access,
                                                     OBJECT_ATTRIBUTES *attributes);

static void private_desktop(struct trial *trial)
{
    trial_expect_text(trial, CLAIM, "its DACL",
                      trial_user_object_dacl(trial, trial_desktop(trial, COMMAND_DACL).handle),
                      "(A;;0xf01ff;;;S-1-5-18)(A;;0xf01ff;;;{user})(A;;0xf01ff;;;{root})");
    trial_expect_text(
        trial, CONTROL, "that of one that was given another",
        trial_user_object_dacl(trial, trial_desktop(trial, "D:(A;;GA;;;{user})").handle),
        "(A;;0xf01ff;;;{user})");
}

static DWORD open_desktop(struct trial *trial, HANDLE token, const char *name, DWORD rights)
{
    const wchar_t *wide = sbx_wide(&trial->arena, name);
    trial_act_as(trial, token);
    HDESK desktop =
        OpenDesktopW(wide, 0, FALSE, rights | DESKTOP_READOBJECTS | DESKTOP_WRITEOBJECTS);
    DWORD code = trial_code(desktop != NULL);
    trial_revert(trial, token);
    if (desktop)
        CloseDesktop(desktop);
    return code;
}

/* The two decoys admit the logon SID, as the user's own desktop does. */
static void desktop_marker(struct trial *trial)
{
#define STOCK "(A;;GA;;;{logon})(A;;GA;;;{user})"
    const DWORD rights = DESKTOP_CREATEWINDOW | DESKTOP_HOOKCONTROL | DESKTOP_JOURNALPLAYBACK;
    HANDLE token = trial_restrict(trial, COMMAND_SIDS);
    const char *closed = trial_desktop(trial, "D:(D;;0xd00be;;;{marker})" STOCK).name;
    const char *open = trial_desktop(trial, "D:" STOCK).name;
    trial_expect_code(trial, CLAIM, "a command opens it for windows, hooks and input",
                      open_desktop(trial, token, closed, rights), ERROR_ACCESS_DENIED);
    trial_expect_code(trial, CLAIM, "the user does", open_desktop(trial, NULL, closed, rights), 0);
    trial_expect_code(trial, CONTROL, "a command opens one without the entry",
                      open_desktop(trial, token, open, rights), 0);
}

/* Authenticated Users admits this process to the second desktop, and is deny-only in the child. */
static void desktop_needed(struct trial *trial)
{
    HANDLE token = trial_token(trial, (struct trial_token){COMMAND_SIDS, "S-1-5-11"});
    struct trial_child child = {"exit 42", trial_make_runnable(trial, token)};
    trial_expect_code(trial, CONTROL, "the exit code on a desktop that admits it",
                      trial_run_child(trial, child), 42);
    child.desktop = trial_desktop(trial, "D:(A;;GA;;;SY)(A;;GA;;;AU)").path;
    trial_expect_code(trial, CLAIM, "on one that does not", trial_run_child(trial, child),
                      STATUS_DLL_INIT_FAILED);
}

/* These three open the session's own objects, read their DACLs, and change nothing. */

static DWORD open_station(struct trial *trial, HANDLE token)
{
    const char *name = trial_station_name(trial);
    const wchar_t *wide = sbx_wide(&trial->arena, name);
    trial_act_as(trial, token);
    HWINSTA station = OpenWindowStationW(wide, FALSE, READ_CONTROL | WRITE_DAC);
    DWORD code = trial_code(station != NULL);
    trial_revert(trial, token);
    if (station) {
        trial_note(trial, name, trial_user_object_dacl(trial, station));
        CloseWindowStation(station);
    }
    return code;
}

static DWORD open_named_objects(struct trial *trial, HANDLE token)
{
    DWORD session = 0;
    trial_need_call(trial, ProcessIdToSessionId(GetCurrentProcessId(), &session),
                    "ProcessIdToSessionId");
    if (session == 0)
        trial_skip(trial, "session 0 uses the global directory, which sbx does not change");
    const char *path = sbx_format(&trial->arena, "\\Sessions\\%lu\\BaseNamedObjects", session);
    UNICODE_STRING name;
    RtlInitUnicodeString(&name, sbx_wide(&trial->arena, path));
    OBJECT_ATTRIBUTES attributes = {.Length = sizeof attributes, .ObjectName = &name};
    HANDLE directory = NULL;
    trial_act_as(trial, token);
    NTSTATUS status = NtOpenDirectoryObject(&directory, READ_CONTROL | WRITE_DAC, &attributes);
    trial_revert(trial, token);
    if (status >= 0)
        trial_note(trial, path, trial_dacl(trial, sbx_keep_handle(&trial->arena, directory)));
    return RtlNtStatusToDosError(status);
}

static DWORD open_users_desktop(struct trial *trial, HANDLE token)
{
    trial_act_as(trial, token);
    HDESK desktop =
        OpenDesktopW(L"Default", 0, FALSE,
                     DESKTOP_READOBJECTS | DESKTOP_WRITEOBJECTS | READ_CONTROL | WRITE_DAC);
    DWORD code = trial_code(desktop != NULL);
    trial_revert(trial, token);
    if (code == ERROR_FILE_NOT_FOUND)
        trial_skip(trial, "this window station has no desktop called Default");
    if (desktop) {
        trial_note(trial, "Default", trial_user_object_dacl(trial, desktop));
        CloseDesktop(desktop);
    }
    return code;
}

static void expect_editable(struct trial *trial, DWORD (*open)(struct trial *, HANDLE))
{
    trial_note(trial, "the user and the logon SID", trial_expand(trial, "{user} {logon}"));
    trial_expect_code(trial, CLAIM, "the user opens it for WRITE_DAC", open(trial, NULL), 0);
    trial_expect_code(trial, CONTROL, "a token that is restricted to a synthetic SID does",
                      open(trial, trial_restrict(trial, "{root}")), ERROR_ACCESS_DENIED);
}

static void station(struct trial *trial)
{
    expect_editable(trial, open_station);
}

static void users_desktop(struct trial *trial)
{
    expect_editable(trial, open_users_desktop);
}

static void named_objects(struct trial *trial)
{
    expect_editable(trial, open_named_objects);
}

/* The token makes the pipe with no descriptor, as libuv does, and then opens its other end. */
static DWORD use_own_pipe(struct trial *trial, const char *restricting)
{
    HANDLE token = trial_command_token(trial, restricting);
    const char *name = trial_name(trial, "\\\\.\\pipe\\");
    trial_act_as(trial, token);
    trial_pipe(trial, name, NULL);
    trial_revert(trial, token);
    return trial_open_device(trial, token, name, GENERIC_READ | GENERIC_WRITE);
}

static void default_pipe(struct trial *trial)
{
    trial_expect_code(trial, CLAIM, "with the user's SID, a command opens its own pipe",
                      use_own_pipe(trial, COMMAND_SIDS " {user}"), 0);
    trial_expect_code(trial, CONTROL, "without it", use_own_pipe(trial, COMMAND_SIDS),
                      ERROR_ACCESS_DENIED);
}

static void null_device(struct trial *trial)
{
    const char *name = "\\\\.\\NUL";
    trial_expect_code(
        trial, CLAIM, "a command opens it for writing",
        trial_open_device(trial, trial_restrict(trial, COMMAND_SIDS), name, GENERIC_WRITE), 0);
    trial_expect_code(
        trial, CONTROL, "one without Everyone does",
        trial_open_device(trial, trial_restrict(trial, "{root}"), name, GENERIC_WRITE),
        ERROR_ACCESS_DENIED);
}

const struct sbx_contract sbx_object_contracts[] = {
    {"desktop.private", "The user can create a desktop, and its DACL reads back as given",
     "The desktops of the command and the runner", STOPS_BOTH | AS_OTHERS, private_desktop},
    {"desktop.marker",
     "A desktop's write rights get the second check, so denying the marker SID closes them",
     "An unelevated command stays off the user's desktop", STOPS_NONE, desktop_marker},
    {"desktop.needed", "A process that its desktop does not admit ends with 0xC0000142",
     "The advice for that exit code", STOPS_NONE, desktop_needed},
    {"session.window-station", "The user may change the DACL of the window station",
     "The account's entry there; without it sbx warns", STOPS_NONE, station},
    {"session.desktop", "The user may change the DACL of the desktop called Default",
     "The entry that keeps an unelevated command off it, unless it refuses the command already",
     STOPS_UNELEVATED, users_desktop},
    {"session.named-objects", "The user may change the DACL of the session's BaseNamedObjects",
     "A command's named objects in the elevated mode, as Git Bash makes them", STOPS_NONE,
     named_objects},
    {"device.pipe",
     "A command can open its own named pipe only with the user's SID among the restricting SIDs",
     "Node's piped children: they work in the elevated mode alone", STOPS_NONE, default_pipe},
    {"device.nul", "NUL is writable through Everyone", "Redirection to NUL", STOPS_NONE,
     null_device},
    {0},
};
