/* The files that a grant leaves closed, because the user's ssh would reject them otherwise. */
#ifndef SBX_SANDBOX_WINDOWS_FILES_PRIVATE_FILES_H
#define SBX_SANDBOX_WINDOWS_FILES_PRIVATE_FILES_H

#include "sandbox/windows/files/file_security.h"

/* What the ssh config in each of this user's homes names. */
struct sbx_strings sbx_ssh_files(struct sbx_arena *arena);

/* By its name and its content. A likely file that cannot be read counts as one. */
bool sbx_object_is_private_key(const struct sbx_object *object);

#endif
