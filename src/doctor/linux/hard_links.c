/* A file leads out if it has more names than the writable trees hold. */
#include "doctor/linux/topics.h"

#include "base/file.h"
#include "base/path.h"
#include "policy/ruling.h"

#include <stdlib.h>
#include <sys/stat.h>

enum {
    ENTRY_LIMIT = 250000,
    LIST_LIMIT = 1000,
};

struct name {
    dev_t device;
    ino_t inode;
    nlink_t links;
    const char *path;
};

struct census {
    struct sbx_arena *arena;
    const struct sbx_policy *policy;
    struct sbx_strings folders; /* still to be read */
    struct name *items;         /* of files that have several */
    size_t count;
    size_t entries;
};

/* Roots are entered once, from the list of roots; what is read-only is not entered at all. */
static bool has_own_rule(const struct sbx_policy *policy, const char *path)
{
    struct sbx_ruling ruling = sbx_policy_ruling(policy, path, SBX_ACTION_WRITE);
    return ruling.ground == SBX_GROUND_UNREADABLE ||
           (ruling.rule && sbx_equal(ruling.rule->path, path)) || sbx_equal(path, policy->cache);
}

static void count_file(struct census *census, const char *path)
{
    struct stat status;
    if (lstat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink > 1 &&
        !has_own_rule(census->policy, path))
        SBX_APPEND(census->arena, census,
                   (struct name){status.st_dev, status.st_ino, status.st_nlink,
                                 sbx_copy(census->arena, path)});
}

static void read_folder(struct census *census, const char *folder)
{
    struct sbx_arena scratch = {0};
    struct sbx_entries entries = {0};
    struct sbx_error ignored;
    sbx_folder_list(&scratch, folder, &entries, &ignored);
    census->entries += entries.count;
    for (size_t i = 0; i < entries.count; i++) {
        const char *path = sbx_path_join(&scratch, folder, entries.items[i].name);
        if (entries.items[i].kind == SBX_FILE_REGULAR)
            count_file(census, path);
        else if (entries.items[i].kind == SBX_FILE_FOLDER && !has_own_rule(census->policy, path))
            sbx_strings_add(census->arena, &census->folders, sbx_copy(census->arena, path));
    }
    sbx_arena_free(&scratch);
}

static int compare_files(const void *left, const void *right)
{
    const struct name *a = left;
    const struct name *b = right;
    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    return (a->inode > b->inode) - (a->inode < b->inode);
}

static struct sbx_strings leading_out(struct census *census)
{
    struct sbx_strings paths = {0};
    if (census->count > 0)
        qsort(census->items, census->count, sizeof *census->items, compare_files);
    for (size_t first = 0, end = 0; first < census->count && paths.count < LIST_LIMIT;
         first = end) {
        while (end < census->count &&
               compare_files(&census->items[first], &census->items[end]) == 0)
            end++;
        if (end - first < census->items[first].links)
            sbx_strings_add(census->arena, &paths, census->items[first].path);
    }
    sbx_strings_sort(paths);
    return paths;
}

json_t *sbx_gather_hard_links(struct sbx_examination *exam, struct sbx_error *err)
{
    (void)err;
    const struct sbx_policy *policy = exam->policy;
    struct census census = {.arena = exam->arena, .policy = policy};
    for (size_t i = 0; i < policy->roots.count; i++)
        if (sbx_is_open_in_root(policy, policy->roots.items[i].path))
            sbx_strings_add(exam->arena, &census.folders, policy->roots.items[i].path);
    /* Package managers link from their cache into the workspace. */
    if (policy->cache)
        sbx_strings_add(exam->arena, &census.folders, policy->cache);
    size_t read = 0;
    while (read < census.folders.count && census.entries < ENTRY_LIMIT)
        read_folder(&census, census.folders.items[read++]);
    bool is_complete = read == census.folders.count;
    return json_pack("{sI sb so}", "entries", (json_int_t)census.entries, "complete", is_complete,
                     "leading_out",
                     is_complete ? sbx_json_texts(leading_out(&census)) : json_array());
}
