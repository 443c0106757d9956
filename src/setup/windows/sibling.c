#include "setup/windows/sibling.h"

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"

bool sbx_sibling_program(struct sbx_arena *arena, const char *name, const char **path,
                         struct sbx_error *err)
{
    const char *own = NULL;
    if (!sbx_own_path(arena, &own, err))
        return false;
    *path = sbx_path_join(arena, sbx_path_parent(arena, own), name);
    if (sbx_file_kind(*path) != SBX_FILE_ABSENT)
        return true;
    sbx_fail(err, "%s is missing", *path);
    return sbx_advise(err, NULL, "Unpack all of sbx again, and see if an antivirus took the file.");
}
