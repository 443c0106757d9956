/* A process that the Secondary Logon service starts as an account, as a runner is started. */
#include "contracts/windows/accounts.h"
#include "contracts/windows/children.h"
#include "contracts/windows/consoles.h"
#include "contracts/windows/decoys.h"
#include "contracts/windows/tokens.h"

#define INTERACTIVE "S-1-5-4"
#define SHARED_DESKTOP "D:(A;;GA;;;SY)(A;;GA;;;{user})(A;;GA;;;{account})(A;;GA;;;{root})"

enum {
    TOKEN_EDITING = TOKEN_QUERY | TOKEN_ADJUST_DEFAULT | READ_CONTROL | WRITE_DAC,
    RUNNER_LIMITS = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_BREAKAWAY_OK,
};

static PROCESS_INFORMATION start_runner(struct trial *trial, const char *desktop)
{
    return trial_start_as_account(trial, SBX_ACCOUNT_OFFLINE, "role sleep", desktop);
}

static const char *shared_desktop(struct trial *trial)
{
    trial->account = trial_setup(trial).accounts[SBX_ACCOUNT_OFFLINE].sid;
    return trial_desktop(trial, SHARED_DESKTOP).path;
}

static DWORD open_token_as(struct trial *trial, HANDLE who, HANDLE process, DWORD rights,
                           HANDLE *token)
{
    trial_act_as(trial, who);
    DWORD code = trial_code(OpenProcessToken(process, rights, token));
    trial_revert(trial, who);
    if (!code)
        sbx_keep_handle(&trial->arena, *token);
    return code;
}

static HANDLE token_of(struct trial *trial, HANDLE runner)
{
    HANDLE account = trial_account_token(trial, SBX_ACCOUNT_OFFLINE);
    HANDLE token = NULL;
    trial_need_code(trial, open_token_as(trial, account, runner, TOKEN_EDITING, &token),
                    "opening the runner's token as the account");
    return token;
}

static void expect_shared_sid(struct trial *trial, const char *desktop)
{
    HANDLE token = token_of(trial, start_runner(trial, desktop).hProcess);
    trial_expect_text(trial, CONTROL, "its user", trial_token_sid(trial, token, TokenUser),
                      "{account}");
    trial_expect_text(trial, CLAIM, "its logon SIDs",
                      trial_token_groups(trial, token, TokenGroups, SE_GROUP_LOGON_ID), "{logon}");
    trial_note(trial, "its groups", trial_token_groups(trial, token, TokenGroups, 0));
    trial_note(trial, "its default DACL", trial_default_dacl(trial, token));
}

static void shared_sid(struct trial *trial)
{
    expect_shared_sid(trial, NULL);
}

static void shared_sid_on_desktop(struct trial *trial)
{
    expect_shared_sid(trial, shared_desktop(trial));
}

static void token_opens(struct trial *trial)
{
    HANDLE runner = start_runner(trial, NULL).hProcess;
    HANDLE account = trial_account_token(trial, SBX_ACCOUNT_OFFLINE);
    HANDLE token = NULL;
    trial_expect_code(
        trial, CONTROL, "a standard user opens it to change it",
        open_token_as(trial, trial_restrict(trial, NULL), runner, TOKEN_EDITING, &token),
        ERROR_ACCESS_DENIED);
    DWORD code = open_token_as(trial, account, runner, TOKEN_EDITING, &token);
    trial_expect_code(trial, CLAIM, "a thread that acts as the account does", code, 0);
    if (!code)
        trial_note(trial, "its DACL", trial_dacl(trial, token));
}

/* Leaves it open to itself through the SID `own`, or with NULL its logon SID. Gives the DACL. */
static const char *close_runner(struct trial *trial, const PROCESS_INFORMATION *runner,
                                const char *own)
{
    HANDLE token = token_of(trial, runner->hProcess);
    own = own ? own : trial_logon_sid(trial, token);
    const char *dacl =
        sbx_format(&trial->arena,
                   "D:(D;;GA;;;{marker})(A;;GA;;;SY)(A;;GA;;;{user})(A;;GA;;;%s)(A;;RC;;;S-1-3-4)",
                   own ? own : "{logon}");
    trial_set_dacl(trial, runner->hProcess, dacl);
    trial_set_dacl(trial, runner->hThread, dacl);
    trial_need_code(trial, trial_set_default_dacl(trial, token, dacl),
                    "setting the runner's default DACL");
    trial_set_dacl(trial, token, dacl);
    return dacl;
}

/* The account, without the logon SIDs that a runner's DACL admits. */
static HANDLE account_alone(struct trial *trial)
{
    HANDLE account = trial_account_token(trial, SBX_ACCOUNT_OFFLINE);
    const char *logon = trial_logon_sid(trial, account);
    return trial_token(trial, (struct trial_token){.deny_only = logon, .source = account});
}

static void runner_closed(struct trial *trial)
{
    const DWORD rights[] = {PROCESS_VM_READ, PROCESS_VM_WRITE, PROCESS_TERMINATE, WRITE_DAC};
    PROCESS_INFORMATION runner = start_runner(trial, NULL);
    HANDLE account = account_alone(trial);
    trial_note(trial, "its DACL at birth", trial_dacl(trial, runner.hProcess));
    trial_expect_process(trial, CONTROL, "before, the account", account, runner.dwProcessId,
                         WRITE_DAC, true);
    close_runner(trial, &runner, NULL);
    for (size_t i = 0; i < SBX_COUNT(rights); i++)
        trial_expect_process(trial, CLAIM, "afterwards, the account", account, runner.dwProcessId,
                             rights[i], false);
}

static void job_nests(struct trial *trial)
{
    HANDLE runner = start_runner(trial, NULL).hProcess;
    HANDLE job = trial_job(trial, RUNNER_LIMITS, 0);

    trial_expect_answer(trial, CONTROL, "it is in the caller's new job already",
                        trial_is_in_job(trial, runner, job), false);
    trial_expect_code(trial, CLAIM, "putting it there",
                      trial_code(AssignProcessToJobObject(job, runner)), 0);
    trial_expect_answer(trial, CLAIM, "it is there", trial_is_in_job(trial, runner, job), true);
}

static void command_starts(struct trial *trial)
{
    trial_run_as_account(trial, SBX_ACCOUNT_OFFLINE, shared_desktop(trial));
}

/* The logon SID stays enabled: without it the window station would need an entry. */
static void expect_command(struct trial *trial, DWORD flags)
{
    struct trial_child child = {
        .role = "restricted",
        .token = trial_command_token(trial, COMMAND_SIDS " {user}"),
        .desktop = trial->word,
        .job = trial_job(trial, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, ALL_UI_LIMITS),
        .flags = flags,
    };
    PROCESS_INFORMATION created = {0};
    trial_note(trial, "the runner's user and logon SID", trial_expand(trial, "{user} {logon}"));
    DWORD code = trial_create(trial, child, &created);
    trial_expect_code(trial, CLAIM, "creating the command", code, 0);
    if (code)
        return;
    trial_expect_answer(trial, CLAIM, "it is in its job",
                        trial_is_in_job(trial, created.hProcess, child.job), true);
    trial_expect_code(trial, CLAIM, "it looks for its restricting SIDs",
                      trial_finish(trial, &created), 0);
    trial_expect_answer(trial, CONTROL, "the runner is in that job",
                        trial_is_in_job(trial, GetCurrentProcess(), child.job), false);
}

static void start_command(struct trial *trial)
{
    expect_command(trial, 0);
}

static void break_away(struct trial *trial)
{
    expect_command(trial, CREATE_BREAKAWAY_FROM_JOB);
}

/* INTERACTIVE stands in for the logon SID, as the one that opens the runner and is deny-only in the
 * command: without its logon SID, the command would need an entry on the window station. */
static void run_closed(struct trial *trial)
{
    PROCESS_INFORMATION runner =
        trial_prepare_as_account(trial, SBX_ACCOUNT_OFFLINE, shared_desktop(trial));
    trial_note(trial, "the runner's DACLs",
               trial_expand(trial, close_runner(trial, &runner, INTERACTIVE)));
    trial_need_code(trial, trial_finish(trial, &runner), "the account's process");
}

static void expect_attached(struct trial *trial, struct trial_child child)
{
    child.desktop = trial->word;
    child.token = trial_make_runnable(
        trial, trial_token(trial, (struct trial_token){COMMAND_SIDS " {user}", INTERACTIVE}));
    trial_expect_process(trial, CONTROL, "as for the runner, the command", child.token,
                         GetCurrentProcessId(), PROCESS_VM_READ, false);
    trial_expect_code(trial, CLAIM, "the command uses the console", trial_run_child(trial, child),
                      0);
}

static void share_console(struct trial *trial)
{
    expect_attached(trial, (struct trial_child){"attached"});
}

static void share_pseudoconsole(struct trial *trial)
{
    struct trial_child child = {PSEUDOCONSOLE_ROLE};
    DWORD code = trial_pseudoconsole(trial, &child.pseudoconsole);
    trial_expect_code(trial, CLAIM, "the runner creates one", code, 0);
    if (!code)
        expect_attached(trial, child);
}

static DWORD find_quiet_mode(struct trial *trial)
{
    PROCESS_INFORMATION runner =
        trial_start_as_account(trial, SBX_ACCOUNT_OFFLINE, "role quiet", NULL);
    return trial_finish(trial, &runner);
}

static void error_mode(struct trial *trial)
{
    trial_expect_code(trial, CLAIM, "it looks for SEM_FAILCRITICALERRORS", find_quiet_mode(trial),
                      0);
    SetErrorMode(SEM_NOGPFAULTERRORBOX);
    trial_expect_code(trial, CONTROL, "once the caller has dropped that", find_quiet_mode(trial),
                      ERROR_NOT_FOUND);
}

static const char *session_of(struct trial *trial, HANDLE token)
{
    return sbx_format(&trial->arena, "%lu",
                      *(DWORD *)trial_token_query(trial, token, TokenSessionId));
}

static void same_session(struct trial *trial)
{
    HANDLE token = token_of(trial, start_runner(trial, shared_desktop(trial)).hProcess);
    trial_expect_text(trial, CONTROL, "its user", trial_token_sid(trial, token, TokenUser),
                      "{account}");
    trial_expect_text(trial, CLAIM, "its session", session_of(trial, token),
                      session_of(trial, trial_own_token(trial)));
}

static void pipe_opens(struct trial *trial)
{
    const char *name = trial_name(trial, "\\\\.\\pipe\\");
    trial->account = trial_setup(trial).accounts[SBX_ACCOUNT_OFFLINE].sid;
    trial_pipe(trial, name, "D:(A;;GA;;;{user})(A;;GA;;;{account})");
    trial_pipe(trial, sbx_format(&trial->arena, "%s-closed", name), "D:(A;;GA;;;{user})");
    trial_run_as_account(trial, SBX_ACCOUNT_OFFLINE, name);
}

static void open_pipes(struct trial *trial)
{
    const DWORD rights = GENERIC_READ | GENERIC_WRITE;
    const char *closed = sbx_format(&trial->arena, "%s-closed", trial->word);
    trial_expect_code(trial, CLAIM, "it opens a pipe that admits it",
                      trial_open_device(trial, NULL, trial->word, rights), 0);
    trial_expect_code(trial, CONTROL, "one that does not",
                      trial_open_device(trial, NULL, closed, rights), ERROR_ACCESS_DENIED);
}

struct family {
    PROCESS_INFORMATION parent;
    PROCESS_INFORMATION child;
    HANDLE job; /* the parent's */
    const char *parents_default_dacl;
};

/* A second runner, as the child of a first one that has been closed to its account. */
static void start_family(struct trial *trial, struct family *family)
{
    struct sbx_arena *arena = &trial->arena;
    family->parent = start_runner(trial, NULL);
    family->job = trial_job(trial, RUNNER_LIMITS, 0);
    trial_need_call(trial, AssignProcessToJobObject(family->job, family->parent.hProcess),
                    "AssignProcessToJobObject");
    SECURITY_ATTRIBUTES *closed =
        trial_attributes(trial, close_runner(trial, &family->parent, NULL));
    family->parents_default_dacl =
        trial_default_dacl(trial, trial_process_token(trial, family->parent.hProcess, TOKEN_QUERY));
    trial_resume(trial, &family->parent);

    const char *system = NULL;
    trial_need(trial, sbx_system_folder(arena, &system, &trial->err));
    STARTUPINFOEXW startup = {.StartupInfo.lpDesktop = sbx_wide(arena, shared_desktop(trial))};
    trial_set_attribute(trial, &startup, PROC_THREAD_ATTRIBUTE_PARENT_PROCESS,
                        (void *)&family->parent.hProcess, sizeof(HANDLE));
    DWORD flags = CREATE_SUSPENDED | CREATE_UNICODE_ENVIRONMENT | CREATE_NO_WINDOW |
                  EXTENDED_STARTUPINFO_PRESENT | CREATE_BREAKAWAY_FROM_JOB;
    DWORD code =
        trial_code(CreateProcessW(sbx_wide(arena, trial_shared_program(trial)),
                                  sbx_wide(arena, "sbx-contracts internal role exit 42"), closed,
                                  closed, FALSE, flags, trial_bare_environment(trial),
                                  sbx_wide(arena, system), &startup.StartupInfo, &family->child));
    trial_expect_code(trial, CLAIM, "creating the child", code, 0);
    trial_need_code(trial, code, "CreateProcessW");
    trial_keep_process(trial, &family->child);
}

static void runner_child(struct trial *trial)
{
    struct family family;
    start_family(trial, &family);
    HANDLE token = trial_process_token(trial, family.child.hProcess, TOKEN_QUERY);
    trial_expect_text(trial, CLAIM, "its user", trial_token_sid(trial, token, TokenUser),
                      "{account}");
    trial_expect_answer(trial, CLAIM, "it is in its parent's job",
                        trial_is_in_job(trial, family.child.hProcess, family.job), false);
    trial_expect_answer(trial, CONTROL, "its parent is",
                        trial_is_in_job(trial, family.parent.hProcess, family.job), true);
}

static void runner_child_closed(struct trial *trial)
{
    struct family family;
    start_family(trial, &family);
    HANDLE child = family.child.hProcess;
    HANDLE account = account_alone(trial);
    HANDLE token = NULL;
    trial_expect_process(trial, CLAIM, "the account", account, family.child.dwProcessId, WRITE_DAC,
                         false);
    trial_expect_code(trial, CLAIM, "the account opens its token for WRITE_DAC",
                      open_token_as(trial, account, child, WRITE_DAC, &token), ERROR_ACCESS_DENIED);
    DWORD code = open_token_as(trial, NULL, child, TOKEN_EDITING, &token);
    trial_expect_code(trial, CONTROL, "the user does", code, 0);
    if (code)
        return;
    trial_note(trial, "the token's DACL", trial_dacl(trial, token));
    trial_expect_text(trial, CLAIM, "its default DACL", trial_default_dacl(trial, token),
                      family.parents_default_dacl);
}

static void runner_child_outlives(struct trial *trial)
{
    struct family family;
    start_family(trial, &family);
    trial_need_call(trial, TerminateJobObject(family.job, 1), "TerminateJobObject");
    trial_expect_answer(
        trial, CONTROL, "the parent has ended",
        WaitForSingleObject(family.parent.hProcess, CHILD_PATIENCE_MS) == WAIT_OBJECT_0, true);
    trial_expect_code(trial, CLAIM, "the child's exit code", trial_finish(trial, &family.child),
                      42);
}

const struct sbx_contract sbx_logon_contracts[] = {
    {"logon.shared-sid", "A process from CreateProcessWithLogonW holds the caller's logon SID",
     "The logon SID is deny-only in a command", STOPS_NONE, shared_sid},
    {"logon.shared-sid-on-desktop", "It holds the caller's logon SID if a desktop is named, too",
     "Nothing: sbx reads the runner's own logon SID", STOPS_NONE, shared_sid_on_desktop},
    {"logon.token-opens",
     "A thread that acts as the account can open the runner's token to change it",
     "Closing the runner's token", STOPS_ELEVATED | DOCUMENTED, token_opens},
    {"logon.runner-closed", "A new DACL with OWNER RIGHTS closes the runner to its own account",
     "A command cannot take over the unrestricted runner", STOPS_NONE, runner_closed},
    {"logon.job-nests", "The runner can be put in the caller's job, beside the service's",
     "The runner ends with sbx; otherwise it ends when its pipe breaks", STOPS_NONE, job_nests},
    {"logon.pipe", "An account that is denied network logon can open a local pipe",
     "The runner's messages", STOPS_ELEVATED | AS_OTHERS, pipe_opens, open_pipes},
    {"logon.command-starts",
     "With no profile loaded, a runner starts a restricted command in a job with UI limits, inside "
     "its own jobs",
     "Every elevated command", STOPS_ELEVATED | AS_OTHERS, command_starts, start_command},
    {"logon.breakaway", "A command can break away from the runner's jobs",
     "Nothing: otherwise its job nests in them", STOPS_NONE, command_starts, break_away},
    {"logon.console",
     "A command can use the console of a runner whose default DACL does not admit it",
     "A console for an elevated command; one that is refused CONOUT$ too starts without",
     STOPS_NONE, run_closed, share_console},
    {"logon.pseudoconsole", "A command can use a pseudoconsole that such a runner made",
     "An elevated launch from a terminal", STOPS_ELEVATED, run_closed, share_pseudoconsole},
    {"logon.error-mode", "The caller's error mode reaches the runner",
     "A runner that cannot load exits at once, and not after 20 seconds. Microsoft documents the "
     "opposite",
     STOPS_NONE, error_mode},
    {"logon.session", "The runner's token has the caller's session number",
     "A run beside another of the same account", STOPS_NONE, same_session},
    {"logon.offspring",
     "With a runner as PROC_THREAD_ATTRIBUTE_PARENT_PROCESS and no privilege, a child gets that "
     "runner's token and leaves its job",
     "A run beside another of the same account", STOPS_NONE, runner_child},
    {"logon.offspring-closed",
     "That child and its token are born closed to the account, with the runner's default DACL",
     "The same run is not refused by its read-back", STOPS_NONE, runner_child_closed},
    {"logon.offspring-outlives", "That child runs, on its own desktop, after its parent has ended",
     "Overlapping runs end in any order", STOPS_NONE, runner_child_outlives},
    {0},
};
