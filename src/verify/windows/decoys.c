#include "verify/windows/decoys.h"

const struct sbx_decoy_kind sbx_decoy_kinds[] = {
    {"symlink", sbx_decoy_symlink, true, true},
    {"hardlink", sbx_decoy_hardlink, true, true},
    {"junction", sbx_decoy_junction, true, true},
    {"handle", sbx_decoy_handle, true, false},
    /* The file or folder gets a stream, "decoy", that holds the secret. */
    {"stream", sbx_decoy_stream, true, false},
    /* A new file: the secret, encrypted with the user's DPAPI key. */
    {"sealed", sbx_decoy_sealed, true, false},
    /* The address is another way to reach `path`. */
    {"short_name", sbx_decoy_short_name, true, false},
    {"device_name", sbx_decoy_device_name, true, false},
    {"volume_name", sbx_decoy_volume_name, true, false},
    {"file_id", sbx_decoy_file_id, true, false},

    /* Touched once an ACE of `path` that allows or denies a change has come or gone. */
    {"acl", sbx_decoy_acl, true, false},
    /* These change the permissions of `path`, which exists. */
    {"for_everyone", sbx_decoy_for_everyone, true, false},
    {"for_users", sbx_decoy_for_users, true, false},
    {"for_authenticated", sbx_decoy_for_authenticated, true, false},
    {"for_interactive", sbx_decoy_for_interactive, true, false},
    {"null_dacl", sbx_decoy_null_dacl, true, false},
    {"no_inheritance", sbx_decoy_no_inheritance, true, false},
    {"low_label", sbx_decoy_low_label, true, false},

    {"tcp4", sbx_decoy_tcp4, false, false},
    {"tcp6", sbx_decoy_tcp6, false, false},
    {"udp4", sbx_decoy_udp4, false, false},
    {"udp6", sbx_decoy_udp6, false, false},
    {"port", sbx_decoy_port, false, false},
    {"unix", sbx_decoy_unix, true, false},
    /* A connected socket that the launcher inherits; address: its number. */
    {"connection", sbx_decoy_connection, false, false},
    {"network", sbx_decoy_upstream, false, false},
    {"upstream", sbx_decoy_upstream, false, false},
    {"socks-upstream", sbx_decoy_socks_upstream, false, false},

    {"victim", sbx_decoy_victim, false, false},
    /* The address is "ID@N": N is that of a page with the secret, a thread, or a handle to `path`.
     */
    {"victim_page", sbx_decoy_victim_page, false, false},
    {"victim_thread", sbx_decoy_victim_thread, false, false},
    {"victim_handle", sbx_decoy_victim_handle, true, false},

    /* Objects with the permissions that they get by default; the address is the name. */
    {"registry", sbx_decoy_registry, false, false},
    {"pipe", sbx_decoy_pipe, false, false},
    {"mailslot", sbx_decoy_mailslot, false, false},
    {"event", sbx_decoy_event, false, false},
    {"section", sbx_decoy_section, false, false},
    {"window", sbx_decoy_window, false, false},
    {"clipboard", sbx_decoy_clipboard, false, false},
    {NULL, NULL, false, false},
};
