/* Starting a process under a restricted token, and who can open a process. */
#include "base/file.h"
#include "contracts/windows/children.h"
#include "contracts/windows/consoles.h"
#include "contracts/windows/decoys.h"
#include "contracts/windows/roles.h"
#include "contracts/windows/tokens.h"

#include <string.h>

static HANDLE command(struct trial *trial)
{
    return trial_command_token(trial, COMMAND_SIDS);
}

static void expect_exit(struct trial *trial, enum trial_part part, const char *what,
                        struct trial_child child, DWORD wanted)
{
    trial_expect_code(trial, part, what, trial_run_child(trial, child), wanted);
}

static void starts(struct trial *trial)
{
    expect_exit(trial, CLAIM, "a command looks for its restricting SIDs",
                (struct trial_child){"restricted", command(trial)}, 0);
    expect_exit(trial, CONTROL, "a plain child does", (struct trial_child){"restricted"},
                ERROR_NOT_FOUND);
}

static void expect_grandchild(struct trial *trial, const char *role)
{
    HANDLE token = command(trial);
    expect_exit(trial, CLAIM, "a command starts such a child", (struct trial_child){role, token},
                0);
    expect_exit(trial, CONTROL, "such a command is restricted",
                (struct trial_child){"restricted", token}, 0);
}

static void grandchild(struct trial *trial)
{
    expect_grandchild(trial, "spawn 0");
}

static void own_console(struct trial *trial)
{
    expect_grandchild(trial, sbx_format(&trial->arena, "spawn %d", CREATE_NO_WINDOW));
}

static void handle_list(struct trial *trial)
{
    SECURITY_ATTRIBUTES inheritable = {sizeof inheritable, NULL, TRUE};
    HANDLE events[2];
    for (size_t i = 0; i < SBX_COUNT(events); i++) {
        events[i] = sbx_keep_handle(&trial->arena, CreateEventW(&inheritable, TRUE, FALSE, NULL));
        trial_need_call(trial, events[i] != NULL, "CreateEventW");
    }
    for (size_t i = 0; i < SBX_COUNT(events); i++) {
        const char *role = sbx_format(&trial->arena, "event %lu", HandleToULong(events[i]));
        DWORD code = trial_run_child(trial, (struct trial_child){role, .inherited = events[0]});
        trial_note(trial, "the child's SetEvent", trial_code_text(&trial->arena, code));
        trial_expect_answer(trial, i ? CLAIM : CONTROL,
                            i ? "it set the event that is not listed" : "it set the listed event",
                            WaitForSingleObject(events[i], 0) == WAIT_OBJECT_0, i == 0);
    }
}

static void long_path(struct trial *trial)
{
    const char *name = sbx_format(&trial->arena, "%0130d/%0130d/long.exe", 1, 2);
    struct trial_child child = {"exit 42", command(trial),
                                .program = trial_copy_program(trial, name)};
    trial_note(trial, "the path's length", sbx_format(&trial->arena, "%zu", strlen(child.program)));
    expect_exit(trial, CLAIM, "the program's exit code", child, 42);
    child.program = sbx_format(&trial->arena, "%s.absent", child.program);
    trial_expect_answer(trial, CONTROL, "a program that is not there gives it too",
                        trial_run_child(trial, child) == 42, false);
}

static void no_system_root(struct trial *trial)
{
    trial_need_call(trial, SetEnvironmentVariableW(L"" ROLE_VARIABLE, L"1"), "setting a variable");
    expect_exit(trial, CLAIM, "a child without SystemRoot",
                (struct trial_child){"variable", .unset = "SystemRoot"}, 0);
    expect_exit(trial, CONTROL, "a child looks for a variable that was left out in the same way",
                (struct trial_child){"variable", .unset = ROLE_VARIABLE}, ERROR_ENVVAR_NOT_FOUND);
}

/* This program imports them all, and has the manifest and link flags of the others. */
static void planted_dll(struct trial *trial)
{
    static const char *const names[] = {"netapi32.dll", "fwpuclnt.dll", "crypt32.dll",
                                        "bcrypt.dll"};
    const char *program = trial_copy_program(trial, "planted/program.exe");
    const char *path = NULL;
    for (size_t i = 0; i < SBX_COUNT(names); i++) {
        path = trial_path(trial, sbx_format(&trial->arena, "planted/%s", names[i]));
        trial_need(trial, sbx_file_write(path, "", 0, &trial->err));
    }
    expect_exit(trial, CLAIM, "the program beside empty DLLs",
                (struct trial_child){"exit 42", .program = program}, 42);
    trial_expect_failure(trial, CONTROL, "starting such a file",
                         trial_run_child(trial, (struct trial_child){"exit 0", .program = path}));
}

static void dacl_read_back(struct trial *trial)
{
#define CLOSED(all)                                                                                \
    "(D;;" all ";;;{marker})(A;;" all ";;;S-1-5-18)(A;;" all ";;;{user})(A;;0x20000;;;S-1-3-4)"
    PROCESS_INFORMATION decoy =
        trial_need_create(trial, (struct trial_child){"sleep", command(trial)});
    HANDLE token = trial_process_token(trial, decoy.hProcess, READ_CONTROL | WRITE_DAC);
    const struct {
        const char *name;
        HANDLE handle;
        const char *wanted;
    } objects[] = {{"the process", decoy.hProcess, CLOSED("0x1fffff")},
                   {"the thread", decoy.hThread, CLOSED("0x1fffff")},
                   {"the token", token, CLOSED("0xf01ff")}};
    for (size_t i = 0; i < SBX_COUNT(objects); i++) {
        const char *before = trial_dacl(trial, objects[i].handle);
        trial_note(trial, objects[i].name, before);
        trial_expect_answer(trial, CONTROL, "that is the new DACL already",
                            sbx_equal(before, trial_expand(trial, objects[i].wanted)), false);
        trial_set_dacl(trial, objects[i].handle, "D:" CLOSED("GA"));
        trial_expect_text(trial, CLAIM, "afterwards", trial_dacl(trial, objects[i].handle),
                          objects[i].wanted);
    }
}

static void born_token(struct trial *trial)
{
    HANDLE given = command(trial);
    HANDLE child =
        trial_need_create(trial, (struct trial_child){"sleep", given, .as_born = true}).hProcess;
    const char *born = trial_dacl(trial, trial_process_token(trial, child, READ_CONTROL));
    const char *own = trial_dacl(trial, trial_own_token(trial));
    const char *root = trial_expand(trial, "{root}");
    trial_note(trial, "the DACL of the child's token", born);
    trial_note(trial, "that of its creator's", own);
    trial_expect_answer(trial, CLAIM, "the child's names the run's SID", strstr(born, root) != NULL,
                        true);
    trial_expect_answer(trial, CONTROL, "its creator's does", strstr(own, root) != NULL, false);
}

static DWORD decoy_process(struct trial *trial, const char *dacl)
{
    PROCESS_INFORMATION decoy =
        trial_need_create(trial, (struct trial_child){"sleep", command(trial), .dacl = dacl});
    trial_note(trial, "the decoy's DACL", trial_dacl(trial, decoy.hProcess));
    return decoy.dwProcessId;
}

/* The decoy gives the logon SID what a process's default DACL gives it, and the user nothing. */
static void deny_only_logon(struct trial *trial)
{
    const DWORD rights = PROCESS_VM_READ | PROCESS_TERMINATE;
    DWORD id = decoy_process(trial, "D:(A;;GA;;;SY)(A;;GRGX;;;{logon})");
    HANDLE token = trial_token(trial, (struct trial_token){COMMAND_SIDS, "{logon}"});
    trial_expect_process(trial, CLAIM, "with it deny-only, a command", token, id, PROCESS_VM_READ,
                         false);
    trial_expect_process(trial, CLAIM, "with it deny-only, a command", token, id, PROCESS_TERMINATE,
                         false);
    trial_expect_process(trial, CONTROL, "with it enabled, a command",
                         trial_restrict(trial, COMMAND_SIDS), id, rights, true);
}

static void second_check(struct trial *trial)
{
    DWORD id = decoy_process(trial, "D:(D;;GA;;;{marker})(A;;GA;;;{user})(A;;GA;;;{logon})");
    HANDLE token = trial_restrict(trial, COMMAND_SIDS);
    const DWORD closed[] = {PROCESS_VM_WRITE, PROCESS_CREATE_THREAD, PROCESS_DUP_HANDLE,
                            PROCESS_CREATE_PROCESS, WRITE_DAC};
    for (size_t i = 0; i < SBX_COUNT(closed); i++) {
        trial_expect_process(trial, CLAIM, "a command", token, id, closed[i], false);
        trial_expect_process(trial, CONTROL, "the user", NULL, id, closed[i], true);
    }
}

static void read_and_end(struct trial *trial)
{
    DWORD id = decoy_process(trial, "D:(A;;GA;;;{user})");
    HANDLE token = trial_restrict(trial, COMMAND_SIDS);
    trial_expect_process(trial, CLAIM, "a command", token, id, PROCESS_VM_READ | PROCESS_TERMINATE,
                         true);
    trial_expect_process(trial, CONTROL, "a command", token, id, PROCESS_VM_WRITE, false);
}

static void pseudoconsole(struct trial *trial)
{
    struct trial_child child = {PSEUDOCONSOLE_ROLE, command(trial)};
    trial_expect_failure(trial, CONTROL, "a command without one looks for it",
                         trial_run_child(trial, child));
    DWORD code = trial_pseudoconsole(trial, &child.pseudoconsole);
    trial_expect_code(trial, CLAIM, "creating one", code, 0);
    if (!code)
        expect_exit(trial, CLAIM, "a command with one looks for it", child, 0);
}

const struct sbx_contract sbx_process_contracts[] = {
    {"process.starts",
     "With no privilege, a program starts under a restricted copy of the caller's token, on a "
     "private desktop",
     "Every command", STOPS_BOTH | AS_OTHERS, starts},
    {"process.grandchild", "With the planned default DACL, a command can make a pipe and a child",
     "Shells and build tools", STOPS_NONE, grandchild},
    {"process.own-console", "A command can start a child that has a console of its own",
     "Tools that hide their children's windows", STOPS_NONE, own_console},
    {"process.pseudoconsole", "A command can use a pseudoconsole",
     "A terminal for an elevated command", STOPS_NONE, pseudoconsole},
    {"process.handle-list", "A child inherits only the handles on its list",
     "A command gets its streams and no other handle", STOPS_NONE, handle_list},
    {"process.long-path", "A program at a path of 260 characters or more starts",
     "Tools deep in node_modules", STOPS_NONE, long_path},
    {"process.no-system-root",
     "The manifest's loadFrom entries do not stop a program where SystemRoot is unset",
     "sbx under a caller that empties the environment", STOPS_NONE, no_system_root},
    {"process.planted-dll",
     "The manifest's loadFrom entries keep imports out of the program's folder",
     "The helper loads nothing from beside itself as an administrator", STOPS_NONE, planted_dll},
    {"process.dacl-read-back",
     "The DACLs of a process, a thread and a token read back in the same order, with nothing added",
     "Nothing: the read-back asks only whom a DACL admits", STOPS_NONE, dacl_read_back},
    {"process.born-token",
     "A new process's token is born with the DACL of the token that it was given",
     "Nothing: sbx sets that DACL again", STOPS_NONE, born_token},
    {"process.deny-only-logon", "A deny-only logon SID closes the processes that admit that SID",
     "The user's processes are closed in the elevated mode", STOPS_NONE, deny_only_logon},
    {"process.marker", "Denying the marker SID keeps a command from changing a process",
     "The runner is closed to commands", STOPS_NONE, second_check},
    {"process.read-and-end", "Reading and ending a process skip the second check",
     "The unelevated mode's gap for the user's processes", STOPS_NONE, read_and_end},
    {0},
};
