#include "sweep/rebase.h"

#include "base/path.h"
#include "policy/git_layout.h"

#include <string.h>

#define BLANKS " \t\r"

bool sbx_is_exec_line(const char *line)
{
    line += strspn(line, BLANKS);
    return sbx_starts_with(line, "exec") || *line == 'x';
}

struct sbx_strings sbx_rebase_execs(struct sbx_arena *arena, const char *git_folder)
{
    struct sbx_buffer text;
    struct sbx_error ignored;
    sbx_git_file_read(arena, sbx_path_join(arena, git_folder, SBX_REBASE_LIST), &text, &ignored);
    struct sbx_strings lines = sbx_split(arena, text.data, '\n'), execs = {0};
    for (size_t i = 0; i < lines.count; i++)
        if (sbx_is_exec_line(lines.items[i]))
            sbx_strings_add(arena, &execs, lines.items[i]);
    return execs;
}
