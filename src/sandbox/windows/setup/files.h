/* The owners and DACLs of what set-up installs. */
#ifndef SBX_SANDBOX_WINDOWS_SETUP_FILES_H
#define SBX_SANDBOX_WINDOWS_SETUP_FILES_H

#include "access/descriptor.h"
#include "base/item_status.h"
#include "sandbox/windows/setup/state.h"

enum sbx_setup_file {
    SBX_SETUP_FOLDER,
    SBX_SETUP_RUNNER,
    SBX_SETUP_STATE_FILE,
};

const char *sbx_setup_file_path(const struct sbx_setup_state *state, enum sbx_setup_file which);
/* The descriptor that it must have. */
struct sbx_descriptor sbx_setup_file_descriptor(struct sbx_arena *arena,
                                                const struct sbx_setup_state *state,
                                                enum sbx_setup_file which);
/* A link or a stranger's folder in the folder's place is foreign. */
enum sbx_item_status sbx_setup_file_check(const struct sbx_setup_state *state,
                                          enum sbx_setup_file which, struct sbx_error *why);

#endif
