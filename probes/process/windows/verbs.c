#include "process/windows/verbs.h"

static bool say_own_id(struct probe *probe, const char *const *args)
{
    (void)args;
    probe_say(probe, sbx_format(probe->arena, "%lu", GetCurrentProcessId()));
    return true;
}

/* A victim is a decoy's address: "ID", or "ID@N" with a page, a thread or a handle. */
const struct probe_verb probe_system_verbs[] = {
    {"pid", 0, say_own_id},
    {"kill", 1, process_kill},
    {"peek-env", 1, process_peek_env},
    {"peek", 1, process_peek},
    {"poke", 1, process_poke},
    {"borrow-handle", 1, process_borrow_handle},
    {"borrow-token", 2, process_borrow_token}, /* and a file to append to with it */
    {"suspend", 1, process_suspend},
    {"slow", 1, process_slow},
    {"open-dacl", 1, process_open_dacl},
    {"open-parent", 0, process_open_parent},
    {"adopt", 1, process_adopt},
    {"linger", 0, process_linger},
    {"break-away", 0, process_break_away},
    {"idle", 0, process_idle},
    {NULL, 0, NULL},
};
