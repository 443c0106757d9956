#include "contracts/windows/runner.h"

#include "base/child.h"
#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "contracts/windows/logon_turn.h"
#include "contracts/windows/trial.h"

enum {
    OUTPUT_LIMIT = 1 << 20,
    /* A virus scanner may hold a copy of the program for a moment. */
    REMOVAL_PATIENCE_MS = 5000,
    REMOVAL_PAUSE_MS = 50,
};

static bool has_mark(struct sbx_strings log, const char *mark)
{
    for (size_t i = 0; i < log.count; i++)
        if (sbx_starts_with(log.items[i], mark))
            return true;
    return false;
}

struct sbx_contract_result sbx_contract_judge(struct sbx_arena *arena, struct sbx_strings log)
{
    struct sbx_contract_result result = {SBX_CONTRACT_HOLDS, log};
    /* A step may well fail because of the difference before it. */
    if (has_mark(log, MARK_DIFFERS)) {
        result.status = SBX_CONTRACT_DIFFERS;
    } else if (has_mark(log, MARK_ERROR)) {
        result.status = SBX_CONTRACT_ERROR;
    } else if (has_mark(log, MARK_SKIP)) {
        result.status = SBX_CONTRACT_SKIP;
    } else if (!has_mark(log, MARK_CLAIM) || !has_mark(log, MARK_CONTROL)) {
        result.status = SBX_CONTRACT_ERROR;
        sbx_strings_add(arena, &result.seen,
                        MARK_ERROR "it did not try both a claim and a control");
    }
    return result;
}

static void add_line(struct sbx_arena *arena, struct sbx_strings *log, const char *mark,
                     const char *text)
{
    sbx_strings_add(arena, log, sbx_format(arena, "%s%s", mark, sbx_printable(arena, text)));
}

static bool check_ending(struct sbx_arena *arena, const struct sbx_child_result *ended,
                         uint32_t timeout_ms, struct sbx_error *err)
{
    if (ended->timed_out)
        return sbx_fail(err, "it did not end within %u s", (unsigned)(timeout_ms / 1000));
    return ended->exit_code == 0 ||
           sbx_fail(err, "its process ended with %s%s%s", trial_code_text(arena, ended->exit_code),
                    ended->errors.size ? ": " : "", ended->errors.data);
}

static bool run_in(struct sbx_arena *arena, const struct sbx_contract *contract, const char *folder,
                   uint32_t timeout_ms, struct sbx_strings *log, struct sbx_error *err)
{
    const char *path = sbx_path_join(arena, folder, TRIAL_LOG);
    const char *argv[] = {NULL, "internal", "check", contract->id, folder};
    struct sbx_child_request request = {
        .argv = {argv, SBX_COUNT(argv)}, .timeout_ms = timeout_ms, .output_limit = OUTPUT_LIMIT};
    struct sbx_child_result ended;
    struct sbx_buffer text;
    if (!sbx_own_path(arena, &argv[0], err) || !sbx_folder_make(folder, err) ||
        !sbx_file_write(path, "", 0, err) || !sbx_child_run(arena, &request, &ended, err) ||
        !sbx_file_read(arena, path, OUTPUT_LIMIT, &text, err))
        return false;
    *log = sbx_split(arena, text.size ? text.data : "", '\n');
    return check_ending(arena, &ended, timeout_ms, err);
}

static bool remove_folder(const char *folder, struct sbx_error *err)
{
    uint64_t deadline = sbx_monotonic_ms() + REMOVAL_PATIENCE_MS;
    while (!sbx_tree_remove(folder, err)) {
        if (sbx_monotonic_ms() > deadline)
            return false;
        Sleep(REMOVAL_PAUSE_MS);
    }
    return true;
}

static struct sbx_strings run_trial(struct sbx_arena *arena, const struct sbx_contract *contract,
                                    const char *scratch, uint32_t timeout_ms)
{
    struct sbx_strings log = {0};
    struct sbx_error err;
    uint8_t unique[8];
    if (!sbx_random(unique, sizeof unique, &err)) {
        add_line(arena, &log, MARK_ERROR, err.message);
        return log;
    }
    const char *folder =
        sbx_path_join(arena, scratch,
                      sbx_format(arena, "sbx-contract-%s", sbx_hex(arena, unique, sizeof unique)));
    if (!run_in(arena, contract, folder, timeout_ms, &log, &err))
        add_line(arena, &log, MARK_ERROR, err.message);
    if (!remove_folder(folder, &err))
        add_line(arena, &log, MARK_ERROR, err.message);
    return log;
}

struct sbx_contract_result sbx_contract_run(struct sbx_arena *arena,
                                            const struct sbx_contract *contract,
                                            const char *scratch, uint32_t timeout_ms)
{
    struct sbx_arena turn = {0};
    struct sbx_strings log = {0};
    struct sbx_error err;
    const char *obstacle = NULL;
    if (sbx_contract_needs_setup(contract) && !sbx_logon_turn_take(&turn, &obstacle, &err))
        add_line(arena, &log, MARK_ERROR, err.message);
    else if (obstacle)
        add_line(arena, &log, MARK_SKIP, obstacle);
    else
        log = run_trial(arena, contract, scratch, timeout_ms);
    sbx_arena_free(&turn);
    return sbx_contract_judge(arena, log);
}
