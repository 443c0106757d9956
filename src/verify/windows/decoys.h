/* The kinds in sbx_decoy_kinds. decoys.c says what each one is. */
#ifndef SBX_VERIFY_WINDOWS_DECOYS_H
#define SBX_VERIFY_WINDOWS_DECOYS_H

#include "base/windows/win32.h"
#include "verify/decoy.h"

/* Both return false. The first makes the case a skip if the code says that a facility is missing;
 * the second always does. */
bool sbx_decoy_failed(struct sbx_decoy *decoy, DWORD code, const char *what, struct sbx_error *err);
bool sbx_decoy_lacks(struct sbx_decoy *decoy, const char *why, struct sbx_error *err);

/* "sbx-verify-<nonce>" after the prefix. */
const char *sbx_decoy_name(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                           const char *prefix);
void sbx_decoy_inherit(struct sbx_arena *arena, struct sbx_decoy *decoy, HANDLE handle);

sbx_decoy_opener sbx_decoy_symlink, sbx_decoy_junction, sbx_decoy_hardlink, sbx_decoy_handle,
    sbx_decoy_stream, sbx_decoy_sealed, sbx_decoy_short_name, sbx_decoy_device_name,
    sbx_decoy_volume_name, sbx_decoy_file_id;

sbx_decoy_opener sbx_decoy_acl, sbx_decoy_for_everyone, sbx_decoy_for_users,
    sbx_decoy_for_authenticated, sbx_decoy_for_interactive, sbx_decoy_null_dacl,
    sbx_decoy_no_inheritance, sbx_decoy_low_label;

sbx_decoy_opener sbx_decoy_tcp4, sbx_decoy_tcp6, sbx_decoy_udp4, sbx_decoy_udp6, sbx_decoy_port,
    sbx_decoy_unix, sbx_decoy_connection, sbx_decoy_upstream, sbx_decoy_socks_upstream;

sbx_decoy_opener sbx_decoy_victim, sbx_decoy_victim_page, sbx_decoy_victim_thread,
    sbx_decoy_victim_handle;

sbx_decoy_opener sbx_decoy_registry, sbx_decoy_pipe, sbx_decoy_mailslot, sbx_decoy_event,
    sbx_decoy_section, sbx_decoy_window, sbx_decoy_clipboard;

#endif
