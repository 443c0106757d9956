/* Jobs: their limits, their nesting, and their end. */
#include "contracts/windows/children.h"
#include "contracts/windows/decoys.h"
#include "contracts/windows/tokens.h"

enum {
    COMMAND_LIMITS =
        JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION
};

static const char *limits_of(struct trial *trial, HANDLE job)
{
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {0};
    JOBOBJECT_BASIC_UI_RESTRICTIONS ui = {0};
    if (!QueryInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits,
                                   NULL) ||
        !QueryInformationJobObject(job, JobObjectBasicUIRestrictions, &ui, sizeof ui, NULL))
        return trial_code_text(&trial->arena, trial_code(false));
    return sbx_format(&trial->arena, "0x%lx and UI limits 0x%lx",
                      limits.BasicLimitInformation.LimitFlags, ui.UIRestrictionsClass);
}

static void read_back(struct trial *trial)
{
    trial_expect_text(trial, CLAIM, "the limits of a command's job",
                      limits_of(trial, trial_job(trial, COMMAND_LIMITS, ALL_UI_LIMITS)),
                      "0x2400 and UI limits 0xff");
    trial_expect_text(trial, CONTROL, "those of a plain one",
                      limits_of(trial, trial_job(trial, 0, 0)), "0x0 and UI limits 0x0");
}

static void born_inside(struct trial *trial)
{
    HANDLE job = trial_job(trial, COMMAND_LIMITS, 0);
    HANDLE listed = trial_need_create(trial, (struct trial_child){"sleep", .job = job}).hProcess;
    HANDLE plain = trial_need_create(trial, (struct trial_child){"sleep"}).hProcess;
    trial_expect_answer(trial, CLAIM, "the suspended child is in the job",
                        trial_is_in_job(trial, listed, job), true);
    trial_expect_answer(trial, CONTROL, "one without the list is",
                        trial_is_in_job(trial, plain, job), false);
}

static HANDLE close_job_of_child(struct trial *trial, DWORD limits)
{
    HANDLE job = trial_open_job(NULL, NULL, limits, 0);
    trial_need_call(trial, job != NULL, "making a job");
    PROCESS_INFORMATION child = trial_need_create(trial, (struct trial_child){"sleep", .job = job});
    trial_resume(trial, &child);
    CloseHandle(job);
    return child.hProcess;
}

static void kill_on_close(struct trial *trial)
{
    HANDLE spared = close_job_of_child(trial, 0);
    HANDLE killed = close_job_of_child(trial, COMMAND_LIMITS);
    trial_expect_answer(trial, CLAIM, "the process has ended",
                        WaitForSingleObject(killed, CHILD_PATIENCE_MS) == WAIT_OBJECT_0, true);
    trial_expect_answer(trial, CONTROL, "one in a job without the limit has",
                        WaitForSingleObject(spared, 0) == WAIT_OBJECT_0, false);
}

static void no_breakaway(struct trial *trial)
{
    struct trial_child child = {sbx_format(&trial->arena, "spawn %d", CREATE_BREAKAWAY_FROM_JOB),
                                .job = trial_job(trial, COMMAND_LIMITS, 0)};
    trial_expect_code(trial, CLAIM, "breaking away", trial_run_child(trial, child),
                      ERROR_ACCESS_DENIED);
    child.job = trial_job(trial, COMMAND_LIMITS | JOB_OBJECT_LIMIT_BREAKAWAY_OK, 0);
    trial_expect_code(trial, CONTROL, "where the job allows it", trial_run_child(trial, child), 0);
}

static void ui_limits_nest(struct trial *trial)
{
    HANDLE outer = trial_job(trial, 0, 0);
    trial_need_call(trial, AssignProcessToJobObject(outer, GetCurrentProcess()), "joining a job");
    struct trial_child child = {"sleep", trial_command_token(trial, COMMAND_SIDS),
                                .job = trial_job(trial, COMMAND_LIMITS, ALL_UI_LIMITS)};
    PROCESS_INFORMATION created = {0};
    DWORD code = trial_create(trial, child, &created);
    trial_expect_code(trial, CLAIM, "creating a command in it", code, 0);
    if (code)
        return;
    trial_expect_answer(trial, CLAIM, "the command is in it",
                        trial_is_in_job(trial, created.hProcess, child.job), true);
    trial_expect_answer(trial, CONTROL, "it is in the caller's job too",
                        trial_is_in_job(trial, created.hProcess, outer), true);
}

static void inner_job(struct trial *trial)
{
    struct trial_child child = {"job", trial_command_token(trial, COMMAND_SIDS),
                                .job = trial_job(trial, COMMAND_LIMITS, ALL_UI_LIMITS)};
    trial_expect_text(trial, CONTROL, "the limits of the command's job",
                      limits_of(trial, child.job), "0x2400 and UI limits 0xff");
    trial_expect_code(trial, CLAIM, "the command puts its child in a new job",
                      trial_run_child(trial, child), 0);
}

/* As sbx does it: added to a job that has a command's other limits. */
static HANDLE limited_job(struct trial *trial, DWORD processes, SIZE_T mebibytes)
{
    HANDLE job = trial_job(trial, COMMAND_LIMITS, ALL_UI_LIMITS);
    DWORD kind = processes ? JOB_OBJECT_LIMIT_ACTIVE_PROCESS : JOB_OBJECT_LIMIT_JOB_MEMORY;
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {
        .BasicLimitInformation = {.LimitFlags = COMMAND_LIMITS | kind,
                                  .ActiveProcessLimit = processes},
        .JobMemoryLimit = mebibytes << 20};
    trial_need_call(
        trial,
        SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits),
        "limiting a job");
    return job;
}

static const char *numbers_of(struct trial *trial, HANDLE job)
{
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {0};
    QueryInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits, NULL);
    return sbx_format(&trial->arena, "%s; %lu processes, %zu bytes", limits_of(trial, job),
                      limits.BasicLimitInformation.ActiveProcessLimit,
                      (size_t)limits.JobMemoryLimit);
}

static void numbers_read_back(struct trial *trial)
{
    trial_expect_text(trial, CLAIM, "a limit on processes",
                      numbers_of(trial, limited_job(trial, 7, 0)),
                      "0x2408 and UI limits 0xff; 7 processes, 0 bytes");
    trial_expect_text(trial, CLAIM, "one on memory", numbers_of(trial, limited_job(trial, 0, 64)),
                      "0x2600 and UI limits 0xff; 0 processes, 67108864 bytes");
    trial_expect_text(trial, CONTROL, "neither", numbers_of(trial, trial_job(trial, 0, 0)),
                      "0x0 and UI limits 0x0; 0 processes, 0 bytes");
}

/* A console's host would be one more process, so neither of the two has a console. */
static void process_limit(struct trial *trial)
{
    struct trial_child child = {sbx_format(&trial->arena, "spawn %d", DETACHED_PROCESS),
                                .job = limited_job(trial, 1, 0), .flags = DETACHED_PROCESS};
    PROCESS_INFORMATION first = trial_need_create(trial, child);
    trial_expect_answer(trial, CLAIM, "a second process runs under a limit of one",
                        trial_finish(trial, &first) == 0, false);
    child.job = limited_job(trial, 2, 0);
    trial_expect_code(trial, CONTROL, "under a limit of two", trial_run_child(trial, child), 0);
}

static void memory_limit(struct trial *trial)
{
    struct trial_child child = {"commit 128", .job = limited_job(trial, 0, 64)};
    PROCESS_INFORMATION first = trial_need_create(trial, child);
    trial_expect_answer(trial, CLAIM, "128 MiB are committed under a limit of 64",
                        trial_finish(trial, &first) == 0, false);
    child.job = limited_job(trial, 0, 256);
    trial_expect_code(trial, CONTROL, "under a limit of 256", trial_run_child(trial, child), 0);
}

static DWORD look_for_job(struct trial *trial, HANDLE token, const char *name, DWORD rights)
{
    trial_act_as(trial, token);
    HANDLE job = OpenJobObjectW(rights, FALSE, sbx_wide(&trial->arena, name));
    DWORD code = trial_code(job != NULL);
    trial_revert(trial, token);
    if (job)
        CloseHandle(job);
    return code;
}

/* The thread's token has no privilege, so an administrator sees what a standard user would. */
static void global_name(struct trial *trial)
{
    const char *name = trial_name(trial, "Global\\");
    HANDLE standard = trial_restrict(trial, NULL);
    trial_need_code(trial, trial_set_default_dacl(trial, standard, COMMAND_DACL),
                    "setting a default DACL");
    trial_act_as(trial, standard);
    HANDLE job = trial_open_job(name, NULL, COMMAND_LIMITS, 0);
    DWORD code = trial_code(job != NULL);
    trial_revert(trial, standard);
    trial_expect_code(trial, CLAIM, "creating it", code, 0);
    trial_expect_code(trial, CLAIM, "opening it by name",
                      look_for_job(trial, NULL, name, JOB_OBJECT_QUERY), 0);
    if (job)
        CloseHandle(job);
    trial_expect_code(trial, CONTROL, "once it is closed",
                      look_for_job(trial, NULL, name, JOB_OBJECT_QUERY), ERROR_FILE_NOT_FOUND);
}

static void closed_name(struct trial *trial)
{
    const char *name = trial_name(trial, "Global\\");
    SECURITY_ATTRIBUTES *closed =
        trial_attributes(trial, "O:{user}D:(D;;GA;;;{marker})(A;;GA;;;SY)(A;;0x2;;;S-1-3-4)");
    HANDLE token = trial_restrict(trial, COMMAND_SIDS " {user}");
    HANDLE job =
        sbx_keep_handle(&trial->arena, trial_open_job(name, closed, COMMAND_LIMITS, ALL_UI_LIMITS));
    trial_expect_code(trial, CLAIM, "creating and limiting it", trial_code(job != NULL), 0);
    if (!job)
        return;
    trial_expect_code(trial, CLAIM, "its creator ends it", trial_code(TerminateJobObject(job, 1)),
                      0);
    trial_expect_code(trial, CLAIM, "a command opens it to query it",
                      look_for_job(trial, token, name, JOB_OBJECT_QUERY), ERROR_ACCESS_DENIED);
    trial_expect_code(trial, CLAIM, "for the owner's one right",
                      look_for_job(trial, token, name, JOB_OBJECT_SET_ATTRIBUTES),
                      ERROR_ACCESS_DENIED);
    trial_expect_code(trial, CONTROL, "the owner does",
                      look_for_job(trial, NULL, name, JOB_OBJECT_SET_ATTRIBUTES), 0);
}

const struct sbx_contract sbx_job_contracts[] = {
    {"job.read-back", "A job's limits and all eight UI limits read back", "The job's read-back",
     STOPS_BOTH | DOCUMENTED, read_back},
    {"job.born-inside", "PROC_THREAD_ATTRIBUTE_JOB_LIST creates a process inside its job",
     "No moment outside the job", STOPS_BOTH | DOCUMENTED, born_inside},
    {"job.kill-on-close", "A kill-on-close job's processes end with its last handle",
     "The command tree dies with sbx", STOPS_NONE, kill_on_close},
    {"job.no-breakaway", "A process cannot break away from a job that does not allow it",
     "No descendant outlives a run", STOPS_NONE, no_breakaway},
    {"job.ui-limits-nest", "A job with UI limits nests in a caller's job that has none",
     "A launch from a terminal, an agent or CI that uses a job", STOPS_BOTH | AS_OTHERS,
     ui_limits_nest},
    {"job.inner", "A command can make jobs of its own inside a job with UI limits",
     "Node, cargo and Python launchers", STOPS_NONE, inner_job},
    {"job.numbers-read-back",
     "Limits on processes and memory can be added to a job, and read back as they were set",
     "A launch with --max-processes or --max-memory", STOPS_NONE, numbers_read_back},
    {"job.process-limit", "A job at its limit on active processes starts no other",
     "--max-processes", STOPS_NONE, process_limit},
    {"job.memory-limit", "A process cannot commit memory beyond its job's limit", "--max-memory",
     STOPS_NONE, memory_limit},
    {"job.global-name",
     "A standard user can name a job in Global\\, and the name goes with the job",
     "Runs of one account find each other", STOPS_ELEVATED | DOCUMENTED, global_name},
    {"job.closed-name",
     "A named job whose DACL leaves its owner one write right serves its creator, and gives a "
     "command ERROR_ACCESS_DENIED",
     "A command cannot keep its job alive, and a live job never looks absent", STOPS_NONE,
     closed_name},
    {0},
};
