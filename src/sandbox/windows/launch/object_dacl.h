/* The DACLs of objects other than files. Every write is read back. */
#ifndef SBX_SANDBOX_WINDOWS_LAUNCH_OBJECT_DACL_H
#define SBX_SANDBOX_WINDOWS_LAUNCH_OBJECT_DACL_H

#include "access/descriptor.h"
#include "base/windows/win32.h"

struct sbx_securable {
    HANDLE handle;
    const char *name;    /* for messages: "the runner's process" */
    bool is_user_object; /* a window station or a desktop */
};

/* The handle is not inheritable, and the DACL inherits nothing. NULL on failure. */
SECURITY_ATTRIBUTES *sbx_attributes_make(struct sbx_arena *arena, const char *sddl,
                                         struct sbx_error *err);

bool sbx_dacl_read(struct sbx_arena *arena, struct sbx_securable object,
                   struct sbx_descriptor *descriptor, struct sbx_error *err);
/* For a message: "<name> has D:(...)", or why that could not be read. */
const char *sbx_dacl_describe(struct sbx_arena *arena, struct sbx_securable object);
bool sbx_dacl_write(struct sbx_arena *arena, struct sbx_securable object,
                    const struct sbx_descriptor *descriptor, struct sbx_error *err);

bool sbx_dacl_set(struct sbx_arena *arena, struct sbx_securable object, const char *sddl,
                  struct sbx_error *err);
/* Fails unless the object's DACL does the job of this one: see dacl_match.h. */
bool sbx_dacl_check(struct sbx_arena *arena, struct sbx_securable object, const char *sddl,
                    struct sbx_error *err);

/* Fails if the object's DACL, or owning it, gives access to any other SID but Windows's own. */
bool sbx_dacl_admits_only(struct sbx_arena *arena, struct sbx_securable object,
                          struct sbx_strings trusted, struct sbx_error *err);

/* The rights that the next function needs on its handle. */
#define SBX_TOKEN_DACL_RIGHTS (TOKEN_QUERY | TOKEN_ADJUST_DEFAULT | READ_CONTROL | WRITE_DAC)

/* Sets both the token's own DACL and the default one that it gives to new objects. */
bool sbx_token_dacls_set(struct sbx_arena *arena, struct sbx_securable token, const char *sddl,
                         struct sbx_error *err);
bool sbx_token_default_dacl_check(struct sbx_arena *arena, struct sbx_securable token,
                                  const char *sddl, struct sbx_error *err);

#endif
