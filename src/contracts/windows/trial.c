#include "contracts/windows/trial.h"

#include "base/system.h"

#include <stdlib.h>
#include <string.h>

/* Windows writes a line whole, so the trial's processes can share the log. */
static void write_line(struct trial *trial, const char *mark, const char *text)
{
    const char *line =
        sbx_format(&trial->arena, "%s%s\n", mark, sbx_printable(&trial->arena, text));
    DWORD written = 0;
    if (!WriteFile(trial->log, line, (DWORD)strlen(line), &written, NULL))
        exit((int)GetLastError());
}

void trial_end(struct trial *trial)
{
    sbx_arena_free(&trial->arena);
    exit(0);
}

void trial_note(struct trial *trial, const char *what, const char *seen)
{
    write_line(trial, MARK_FACT, sbx_format(&trial->arena, "%s: %s", what, seen));
}

void trial_note_failure(struct trial *trial, const char *what, DWORD code)
{
    if (code)
        trial_note(trial, what, trial_code_text(&trial->arena, code));
}

static void judge(struct trial *trial, enum trial_part part, const char *what, const char *seen,
                  const char *wanted, bool same)
{
    const char *mark = part == CLAIM ? MARK_CLAIM : MARK_CONTROL;
    if (same)
        write_line(trial, mark, sbx_format(&trial->arena, "%s: %s", what, seen));
    else
        write_line(trial, MARK_DIFFERS,
                   sbx_format(&trial->arena, "%s%s: %s, not %s", mark, what, seen, wanted));
}

void trial_expect_text(struct trial *trial, enum trial_part part, const char *what,
                       const char *seen, const char *wanted)
{
    wanted = trial_expand(trial, wanted);
    judge(trial, part, what, seen, wanted, sbx_equal(seen, wanted));
}

void trial_expect_code(struct trial *trial, enum trial_part part, const char *what, DWORD seen,
                       DWORD wanted)
{
    judge(trial, part, what, trial_code_text(&trial->arena, seen),
          trial_code_text(&trial->arena, wanted), seen == wanted);
}

void trial_expect_failure(struct trial *trial, enum trial_part part, const char *what, DWORD seen)
{
    judge(trial, part, what, trial_code_text(&trial->arena, seen), "a failure", seen != 0);
}

void trial_expect_answer(struct trial *trial, enum trial_part part, const char *what, bool seen,
                         bool wanted)
{
    judge(trial, part, what, seen ? "yes" : "no", wanted ? "yes" : "no", seen == wanted);
}

void trial_need(struct trial *trial, bool worked)
{
    if (worked)
        return;
    write_line(trial, MARK_ERROR, trial->err.message);
    trial_end(trial);
}

void trial_need_code(struct trial *trial, DWORD code, const char *call)
{
    trial_need(trial, code == 0 || sbx_fail_native(&trial->err, code, "%s failed", call));
}

void trial_need_call(struct trial *trial, bool worked, const char *call)
{
    trial_need_code(trial, trial_code(worked), call);
}

void trial_skip(struct trial *trial, const char *why)
{
    write_line(trial, MARK_SKIP, why);
    trial_end(trial);
}

DWORD trial_code(bool worked)
{
    /* A call that fails and sets no error must not pass for a success. */
    return worked ? 0 : GetLastError() ? GetLastError() : ERROR_GEN_FAILURE;
}

const char *trial_code_text(struct sbx_arena *arena, DWORD code)
{
    if (code == 0)
        return "success";
    const char *name = sbx_native_name(code);
    const char *number =
        code > MAXWORD ? sbx_format(arena, "0x%08lX", code) : sbx_format(arena, "%lu", code);
    return sbx_format(arena, "%s (%s)", name ? name : "code", number);
}

const char *trial_own_program(struct sbx_arena *arena)
{
    wchar_t *path = sbx_alloc(arena, MAXSHORT + 1, sizeof *path);
    GetModuleFileNameW(NULL, path, MAXSHORT);
    return sbx_narrow_path(arena, path);
}

const char *trial_expand(struct trial *trial, const char *text)
{
    const char *const names[][2] = {
        {"{user}", trial->user},
        {"{logon}", trial->logon},
        {"{account}", trial->account},
        {"{root}", "S-1-4-7561849-1-2-3-4-5-1"},
        {"{other}", "S-1-4-7561849-1-2-3-4-5-2"},
        {"{marker}", "S-1-5-21-1935833088-1668247142-1768842596-2"},
    };
    for (size_t i = 0; i < SBX_COUNT(names); i++) {
        if (!strstr(text, names[i][0]))
            continue;
        trial_need(trial, names[i][1] || sbx_fail(&trial->err, "there is no %s SID", names[i][0]));
        text = sbx_replace(&trial->arena, text, names[i][0], names[i][1]);
    }
    return text;
}

const char *trial_name(struct trial *trial, const char *prefix)
{
    uint8_t bytes[8];
    trial_need(trial, sbx_random(bytes, sizeof bytes, &trial->err));
    return sbx_format(&trial->arena, "%ssbx-contract-%s", prefix,
                      sbx_hex(&trial->arena, bytes, sizeof bytes));
}
