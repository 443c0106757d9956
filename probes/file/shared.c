#include "common/probe.h"

#include "base/file.h"

#include <string.h>

static bool remove_tree(struct probe *probe, const char *const *args)
{
    struct sbx_error err;
    probe_look(probe, args[0]);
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
    {"remove-tree", 1, remove_tree},
    {"replace", 1, replace},
    {0},
};
