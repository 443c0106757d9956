/* What several kinds of decoy are built from. */
#include "verify/windows/decoys.h"

#include "base/windows/link.h"

bool sbx_decoy_failed(struct sbx_decoy *decoy, DWORD code, const char *what, struct sbx_error *err)
{
    decoy->unsupported = sbx_code_means_unsupported(code);
    return sbx_fail_native(err, code, "cannot make %s", what);
}

bool sbx_decoy_lacks(struct sbx_decoy *decoy, const char *why, struct sbx_error *err)
{
    decoy->unsupported = true;
    return sbx_fail(err, "%s", why);
}

const char *sbx_decoy_name(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                           const char *prefix)
{
    return sbx_format(arena, "%ssbx-verify-%s", prefix, request->nonce);
}

void sbx_decoy_inherit(struct sbx_arena *arena, struct sbx_decoy *decoy, HANDLE handle)
{
    /* If this fails, so does the launch: the handle list takes only inheritable handles. */
    SetHandleInformation(handle, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
    decoy->is_inherited = true;
    decoy->handle = (intptr_t)handle;
    decoy->address = sbx_format(arena, "%lu", HandleToULong(handle));
}
