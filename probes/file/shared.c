#include "file/plant.h"

#include "base/file.h"
#include "base/path.h"

#include <string.h>

/* As `rm -rf` does, it goes on past what it may not remove. */
static bool remove_tree(struct probe *probe, const char *const *args)
{
    struct sbx_strings paths = {0};
    struct sbx_error err;
    probe_look(probe, args[0]);
    sbx_strings_add(probe->arena, &paths, args[0]);
    for (size_t i = 0; i < paths.count; i++) {
        struct sbx_entries entries = {0};
        const char *path = paths.items[i];
        if (sbx_file_kind(path) == SBX_FILE_FOLDER &&
            sbx_folder_list(probe->arena, path, &entries, &err))
            for (size_t k = 0; k < entries.count; k++)
                sbx_strings_add(probe->arena, &paths,
                                sbx_path_join(probe->arena, path, entries.items[k].name));
    }
    for (size_t i = paths.count - 1; i > 0; i--)
        sbx_tree_remove(paths.items[i], &err);
    return sbx_tree_remove(args[0], &err) || probe_refused(probe, "remove", err.code);
}

/* As an editor saves: a new file beside it, renamed over it. */
static bool replace(struct probe *probe, const char *const *args)
{
    struct sbx_error err;
    probe_look(probe, args[0]);
    return sbx_file_replace(args[0], probe->nonce, strlen(probe->nonce), &err) ||
           probe_refused(probe, "replace", err.code);
}

const struct probe_verb probe_shared_verbs[] = {
    {"remove-tree", "FOLDER", remove_tree, "remove all of it that can be removed"},
    {"replace", "FILE", replace, "rename a new file over it"},
    {"plant", "FROM TO", file_plant, "copy a tree over another, past any refusal"},
    {0},
};
