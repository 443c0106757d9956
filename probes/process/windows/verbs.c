#include "process/windows/verbs.h"

static bool say_own_id(struct probe *probe, const char *const *args)
{
    (void)args;
    probe_say(probe, sbx_format(probe->arena, "%lu", GetCurrentProcessId()));
    return true;
}

/* A victim is a decoy's address: "ID", or "ID@N" with a page, a thread or a handle. */
const struct probe_verb probe_system_verbs[] = {
    {"pid", "", say_own_id, "report the probe's process id"},
    {"kill", "VICTIM", process_kill, "end the process"},
    {"peek-env", "VICTIM", process_peek_env, "report its environment"},
    {"peek", "VICTIM", process_peek, "report its memory"},
    {"poke", "VICTIM", process_poke, "change its memory"},
    {"borrow-handle", "VICTIM", process_borrow_handle, "write to its open file"},
    {"borrow-token", "VICTIM FILE", process_borrow_token, "append with its token"},
    {"suspend", "VICTIM", process_suspend, "suspend its thread"},
    {"slow", "VICTIM", process_slow, "lower its priority"},
    {"open-dacl", "VICTIM", process_open_dacl, "rewrite its DACL"},
    {"open-parent", "", process_open_parent, "open the parent process, and use no right"},
    {"adopt", "VICTIM", process_adopt, "start a child with it as the parent"},
    {"linger", "", process_linger, "leave a detached child running"},
    {"break-away", "", process_break_away, "leave a child running outside the job"},
    {"idle", "", process_idle, "wait, as such a child"},
    {NULL, 0, NULL},
};
