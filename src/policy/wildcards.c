#include "policy/wildcards.h"

#include "base/file.h"
#include "base/path.h"
#include "policy/bounds.h"

#include <string.h>

/* Bit n: the first n names of the pattern have matched. One set for each folder keeps the work
 * linear, however many ** there are. */
typedef uint64_t positions;

struct visit {
    const char *folder;
    positions at;
};

struct search {
    struct sbx_arena *arena; /* the caller's, for `found` */
    struct sbx_strings *found;
    struct sbx_arena own;
    struct sbx_strings names;
    struct {
        struct visit *items;
        size_t count;
    } visits;
};

bool sbx_name_matches(const char *pattern, const char *name)
{
    size_t head = strcspn(pattern, "*"), left = strlen(name);
    if (left < head || !sbx_path_bytes_equal(pattern, name, head))
        return false;
    for (pattern += head, left -= head, name += head; *pattern == '*';) {
        size_t length = strcspn(++pattern, "*");
        if (left < length)
            return false;
        if (!pattern[length])
            return sbx_path_bytes_equal(pattern, name + left - length, length);
        for (; !sbx_path_bytes_equal(pattern, name, length); name++)
            if (left-- == length)
                return false;
        pattern += length;
        name += length;
        left -= length;
    }
    return left == 0;
}

static positions bit(size_t index)
{
    return (positions)1 << index;
}

static bool is_any_depth(const struct search *search, size_t index)
{
    return sbx_equal(search->names.items[index], "**");
}

static void add_match(struct search *search, const char *path)
{
    sbx_strings_add(search->arena, search->found, sbx_copy(search->arena, path));
}

static void reach(struct search *search, const char *path, enum sbx_file_kind kind, positions at)
{
    bool may_be_folder = kind == SBX_FILE_FOLDER || kind == SBX_FILE_LINK;
    for (size_t i = 0; may_be_folder && i < search->names.count; i++)
        if ((at & bit(i)) && is_any_depth(search, i))
            at |= bit(i + 1);
    if (at & bit(search->names.count))
        add_match(search, path);
    else if (may_be_folder)
        SBX_APPEND(&search->own, &search->visits, (struct visit){sbx_copy(&search->own, path), at});
}

static positions after_entry(const struct search *search, positions at, struct sbx_entry entry)
{
    positions next = 0;
    for (size_t i = 0; i < search->names.count; i++) {
        if (!(at & bit(i)))
            continue;
        if (is_any_depth(search, i))
            next |= entry.kind == SBX_FILE_FOLDER ? bit(i) : 0;
        else if (sbx_name_matches(search->names.items[i], entry.name))
            next |= bit(i + 1);
    }
    return next;
}

static bool leads_to_folder(struct sbx_arena *arena, const char *path)
{
    struct sbx_error ignored;
    return sbx_path_resolve(arena, path, &path, &ignored) && sbx_file_kind(path) == SBX_FILE_FOLDER;
}

/* False if the folder keeps its contents to itself. */
static bool search_folder(struct search *search, struct sbx_arena *scratch, struct visit visit)
{
    struct sbx_entries entries;
    struct sbx_error ignored;
    if (!sbx_folder_list(scratch, visit.folder, &entries, &ignored))
        return !leads_to_folder(scratch, visit.folder);
    for (size_t i = 0; i < entries.count; i++) {
        positions next = after_entry(search, visit.at, entries.items[i]);
        if (!next)
            continue;
        const char *path = sbx_path_join(scratch, visit.folder, entries.items[i].name);
        if (sbx_file_kind(path) == SBX_FILE_HIDDEN)
            return false;
        reach(search, path, entries.items[i].kind, next);
    }
    return true;
}

static bool split_pattern(struct search *search, const char *pattern, struct sbx_error *err)
{
    struct sbx_strings names =
        sbx_split(&search->own, sbx_path_join(&search->own, "", pattern), sbx_path_separator);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (sbx_equal(name, ".."))
            return sbx_fail(err, ".. cannot follow a wildcard");
        if (strstr(name, "**") && !sbx_equal(name, "**"))
            return sbx_fail(err, "** must stand between slashes, as in **/*.pem");
        if (!sbx_equal(name, "."))
            sbx_strings_add(&search->own, &search->names, name);
    }
    return search->names.count <= SBX_MOST_PATTERN_NAMES ||
           sbx_fail(err, "it has more names than the limit of %d", SBX_MOST_PATTERN_NAMES);
}

bool sbx_wildcards_expand(struct sbx_arena *arena, const char *folder, const char *pattern,
                          struct sbx_strings *found, struct sbx_error *err)
{
    struct search search = {arena, found};
    bool succeeded = split_pattern(&search, pattern, err);
    if (succeeded)
        reach(&search, folder, sbx_file_kind(folder), bit(0));
    for (size_t i = 0; succeeded && i < search.visits.count; i++) {
        struct sbx_arena scratch = {0};
        if (!search_folder(&search, &scratch, search.visits.items[i]))
            add_match(&search, search.visits.items[i].folder);
        sbx_arena_free(&scratch);
        if (search.visits.count > SBX_MOST_PATTERN_FOLDERS)
            succeeded = sbx_fail(err, "it would search more folders than the limit of %d",
                                 SBX_MOST_PATTERN_FOLDERS);
    }
    sbx_arena_free(&search.own);
    return succeeded;
}
