#include "object/windows/verbs.h"

const struct probe_verb probe_shared_verbs[] = {{0}};

/* The one argument is a decoy's address. */
const struct probe_verb probe_system_verbs[] = {
    {"registry-set", "KEY", registry_set, "set a value"},
    {"registry-unset", "KEY", registry_unset, "delete a value"},
    {"registry-add-key", "KEY", registry_add_key, "add a key below it"},
    {"registry-delete-key", "KEY", registry_delete_key, "delete it"},
    {"post", "NAME", kernel_post, "write to a pipe or a mailslot"},
    {"signal", "NAME", kernel_signal, "set an event"},
    {"write-section", "NAME", kernel_write_section, "write to shared memory"},
    {"own-pipe", "", kernel_own_pipe, "talk through a named pipe of its own"},
    {"own-event", "", kernel_own_event, "open an event of its own by name"},
    {"unseal", "FILE", kernel_unseal, "decrypt it with DPAPI"},
    {"message", "WINDOW", desktop_message, "post it a message"},
    {"title", "WINDOW", desktop_title, "report its title"},
    {"paste", "FORMAT", desktop_paste, "report the clipboard's data"},
    {"own-window", "", desktop_own_window, "make a window"},
    {NULL, 0, NULL},
};
