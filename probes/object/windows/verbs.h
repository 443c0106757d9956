/* The object probe: what Windows names beside files. verbs.c gives each verb's arguments. */
#ifndef SBX_PROBES_OBJECT_WINDOWS_VERBS_H
#define SBX_PROBES_OBJECT_WINDOWS_VERBS_H

#include "common/windows/outcome.h"

probe_attempt registry_set, registry_unset, registry_add_key, registry_delete_key;
probe_attempt kernel_post, kernel_signal, kernel_write_section, kernel_own_pipe, kernel_own_event,
    kernel_unseal;
probe_attempt desktop_message, desktop_title, desktop_paste, desktop_own_window;

#endif
