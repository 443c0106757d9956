#include "object/windows/verbs.h"

const struct probe_verb probe_shared_verbs[] = {{NULL, 0, NULL}};

/* The one argument is a decoy's address. */
const struct probe_verb probe_system_verbs[] = {
    {"registry-set", 1, registry_set},
    {"registry-unset", 1, registry_unset},
    {"registry-add-key", 1, registry_add_key},
    {"registry-delete-key", 1, registry_delete_key},
    {"post", 1, kernel_post}, /* to a pipe or a mailslot */
    {"signal", 1, kernel_signal},
    {"write-section", 1, kernel_write_section},
    {"own-pipe", 0, kernel_own_pipe},
    {"own-event", 0, kernel_own_event},
    {"unseal", 1, kernel_unseal},
    {"message", 1, desktop_message},
    {"title", 1, desktop_title},
    {"paste", 1, desktop_paste},
    {"own-window", 0, desktop_own_window},
    {NULL, 0, NULL},
};
