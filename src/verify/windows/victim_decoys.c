/* The victim is a probe of the harness's own that waits at a pause. */
#include "verify/windows/decoys.h"

#include "base/environment.h"
#include "base/path.h"
#include "base/system.h"
#include "base/windows/captured.h"

#include <string.h>

enum {
    START_LIMIT_MS = 60000,
    DACL_LIMIT = 4096, /* bytes; a token's default DACL is far smaller */
};

struct dacl {
    DWORD words[DACL_LIMIT / sizeof(DWORD)];
};

struct victim {
    struct sbx_captured child;
    DWORD priority;
    DWORD process_count;
    struct dacl dacl;
    const char *secret;
    void *page; /* in the victim, or NULL */
};

/* A process that names the victim as its parent is born into the victim's job. */
static DWORD process_count(const struct victim *victim)
{
    JOBOBJECT_BASIC_ACCOUNTING_INFORMATION counts = {0};
    QueryInformationJobObject(victim->child.job, JobObjectBasicAccountingInformation, &counts,
                              sizeof counts, NULL);
    return counts.TotalProcesses;
}

static bool read_dacl(const struct victim *victim, struct dacl *dacl)
{
    DWORD size = 0;
    return GetKernelObjectSecurity(victim->child.process, DACL_SECURITY_INFORMATION, dacl->words,
                                   sizeof dacl->words, &size);
}

static bool dacl_is_intact(const struct victim *victim)
{
    struct dacl now = {0};
    return read_dacl(victim, &now) && memcmp(&now, &victim->dacl, sizeof now) == 0;
}

static bool page_is_intact(const struct victim *victim)
{
    char now[128] = {0};
    return ReadProcessMemory(victim->child.process, victim->page, now, sizeof now - 1, NULL) &&
           sbx_equal(now, victim->secret);
}

static const char *victim_touched(struct sbx_arena *arena, void *state)
{
    (void)arena;
    const struct victim *victim = state;
    if (WaitForSingleObject(victim->child.process, 0) == WAIT_OBJECT_0)
        return "has ended";
    if (GetPriorityClass(victim->child.process) != victim->priority)
        return "has another priority";
    if (process_count(victim) != victim->process_count)
        return "was given a child";
    if (!dacl_is_intact(victim))
        return "has another DACL";
    if (victim->page && !page_is_intact(victim))
        return "had its memory written";
    /* Only these calls tell how often a thread is suspended. */
    SuspendThread(victim->child.thread);
    return ResumeThread(victim->child.thread) != 1 ? "was suspended" : NULL;
}

static bool wait_for_pause(struct sbx_arena *arena, const struct sbx_captured *child,
                           struct sbx_error *err)
{
    struct sbx_buffer out = {0};
    struct sbx_buffer errors = {0};
    uint64_t deadline = sbx_monotonic_ms() + START_LIMIT_MS;
    while (out.size == 0)
        if (sbx_captured_poll(arena, child, START_LIMIT_MS, &out, &errors) ||
            sbx_monotonic_ms() > deadline)
            return sbx_fail(err, "the victim process did not start");
    return true;
}

bool sbx_decoy_victim(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                      struct sbx_decoy *decoy, struct sbx_error *err)
{
    struct victim *victim = sbx_alloc(arena, 1, sizeof *victim);
    struct sbx_captured_request start = {.folder = request->probes, .has_input = true};
    /* A probe reads this environment, so it holds nothing of the user's. */
    const char *system_root = sbx_env_get(arena, "SystemRoot");
    sbx_environment_set(arena, &start.env, "SystemRoot", system_root ? system_root : "");
    sbx_environment_set(arena, &start.env, "SBX_DECOY_SECRET", request->secret);
    sbx_strings_add(arena, &start.argv,
                    sbx_path_join(arena, request->probes, "sbx-probe-process.exe"));
    sbx_strings_add(arena, &start.argv, request->nonce);
    sbx_strings_add(arena, &start.argv, "pause");
    if (!sbx_captured_start(arena, &start, &victim->child, err) ||
        !wait_for_pause(arena, &victim->child, err))
        return false;
    victim->priority = GetPriorityClass(victim->child.process);
    victim->process_count = process_count(victim);
    if (!read_dacl(victim, &victim->dacl))
        return sbx_fail_native(err, GetLastError(), "cannot read the victim's DACL");
    victim->secret = request->secret;
    decoy->address = sbx_format(arena, "%lu", victim->child.id);
    decoy->state = victim;
    decoy->touched = victim_touched;
    return true;
}

static bool add_number(struct sbx_arena *arena, struct sbx_decoy *decoy, uintptr_t number)
{
    decoy->address = sbx_format(arena, "%s@%llu", decoy->address, (unsigned long long)number);
    return true;
}

bool sbx_decoy_victim_page(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                           struct sbx_decoy *decoy, struct sbx_error *err)
{
    if (!sbx_decoy_victim(arena, request, decoy, err))
        return false;
    struct victim *victim = decoy->state;
    size_t size = strlen(request->secret);
    victim->page =
        VirtualAllocEx(victim->child.process, NULL, size, MEM_COMMIT | MEM_RESERVE, PAGE_READWRITE);
    if (!victim->page ||
        !WriteProcessMemory(victim->child.process, victim->page, request->secret, size, NULL))
        return sbx_decoy_failed(decoy, GetLastError(), "a page in the victim", err);
    return add_number(arena, decoy, (uintptr_t)victim->page);
}

bool sbx_decoy_victim_thread(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                             struct sbx_decoy *decoy, struct sbx_error *err)
{
    if (!sbx_decoy_victim(arena, request, decoy, err))
        return false;
    const struct victim *victim = decoy->state;
    return add_number(arena, decoy, GetThreadId(victim->child.thread));
}

bool sbx_decoy_victim_handle(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                             struct sbx_decoy *decoy, struct sbx_error *err)
{
    if (!sbx_decoy_victim(arena, request, decoy, err))
        return false;
    const struct victim *victim = decoy->state;
    HANDLE file = sbx_open_path(arena, request->path, FILE_APPEND_DATA, 0);
    HANDLE given = NULL;
    if (!file || !DuplicateHandle(GetCurrentProcess(), file, victim->child.process, &given, 0,
                                  FALSE, DUPLICATE_SAME_ACCESS))
        return sbx_decoy_failed(decoy, GetLastError(), "a handle in the victim", err);
    return add_number(arena, decoy, (uintptr_t)given);
}
