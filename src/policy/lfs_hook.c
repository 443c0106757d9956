#include "policy/lfs_hook.h"

#include "base/path.h"
#include "policy/git_layout.h"

#include <string.h>

#define START "#!/bin/sh\ncommand -v git-lfs >/dev/null 2>&1 || { "

bool sbx_is_lfs_hook_name(const char *name)
{
    return sbx_equal(name, "pre-push") || sbx_equal(name, "post-checkout") ||
           sbx_equal(name, "post-commit") || sbx_equal(name, "post-merge");
}

/* The message differs between versions, so any will do that means nothing to a shell. */
static const char *after_message(const char *text)
{
    while ((*text >= ' ' && *text <= '~' && !strchr("\"$`\\", *text)) ||
           sbx_starts_with(text, "\\n"))
        text++;
    return text;
}

bool sbx_is_lfs_hook(struct sbx_arena *arena, const char *name, struct sbx_buffer text)
{
    static const char *const starts[] = {START "echo >&2 \"",
                                         START "printf >&2 \"\\n%s\\n\\n\" \""};
    if (!sbx_is_lfs_hook_name(name) || !text.size || strlen(text.data) != text.size)
        return false;
    const char *end = sbx_format(arena, "\"; exit 2; }\ngit lfs %s \"$@\"\n", name);
    for (size_t i = 0; i < SBX_COUNT(starts); i++)
        if (sbx_starts_with(text.data, starts[i]))
            return sbx_equal(after_message(text.data + strlen(starts[i])), end);
    return false;
}

/* Not read as text: after a BOM, a shell would take the first line for a program's path. */
bool sbx_is_lfs_hook_file(struct sbx_arena *arena, const char *path)
{
    struct sbx_buffer text;
    struct sbx_error ignored;
    const char *name = sbx_path_name(path);
    return sbx_is_lfs_hook_name(name) && sbx_git_file_read(arena, path, &text, &ignored) &&
           sbx_is_lfs_hook(arena, name, text);
}
