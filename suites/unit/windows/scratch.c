#include "unit/windows/scratch.h"

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"

#include <string.h>

struct windows_scratch here;

static struct sbx_arena outer; /* holds the folder's name while the test's handles are closed */

int windows_scratch_setup(void **state)
{
    (void)state;
    uint8_t unique[8];
    assert_works(sbx_random(unique, sizeof unique, &here.err));
    const char *path = sbx_format(&outer, "%s\\sbx t\xc3\xa9st %s", sbx_env_get(&outer, "TEMP"),
                                  sbx_hex(&outer, unique, sizeof unique));
    assert_works(sbx_folder_make(path, &here.err));
    assert_works(sbx_path_resolve(&outer, path, &here.folder, &here.err));
    return 0;
}

int windows_scratch_teardown(void **state)
{
    (void)state;
    sbx_arena_free(&here.arena);
    assert_works(sbx_tree_remove(here.folder, &here.err));
    sbx_arena_free(&outer);
    return 0;
}

const char *here_path(const char *name)
{
    return sbx_path_join(&here.arena, here.folder, name);
}

const char *here_file(const char *name, const char *text)
{
    const char *path = here_path(name);
    assert_works(sbx_folder_make(sbx_path_parent(&here.arena, path), &here.err));
    assert_works(sbx_file_write(path, text, strlen(text), &here.err));
    return path;
}

const char *here_text(const char *name)
{
    struct sbx_buffer content = {0};
    assert_works(sbx_file_read(&here.arena, here_path(name), 1 << 20, &content, &here.err));
    return content.data;
}
