/* Which files the user's own ssh needs private. OpenSSH for Windows rejects a key that another
 * account may read, and a config file that another may write, so sbx must not open these up. */
#ifndef SBX_WINDOWS_GRANTS_PRIVATE_KEYS_H
#define SBX_WINDOWS_GRANTS_PRIVATE_KEYS_H

#include "base/text.h"

enum {
    SBX_LARGEST_KEY = 16 * 1024 /* bytes; an RSA key of 16,384 bits has 13 KB */
};

/* Whether a file with this name is worth a look inside. */
bool sbx_name_may_be_key(const char *name);
bool sbx_bytes_are_private_key(const char *bytes, size_t size);

/* Adds the resolved paths of what .ssh/config in `home` names as an IdentityFile or includes. */
void sbx_ssh_named_files(struct sbx_arena *arena, const char *home, struct sbx_strings *files);

#endif
