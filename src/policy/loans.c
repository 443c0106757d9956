#include "policy/loans.h"

#include "base/file.h"
#include "base/path.h"
#include "policy/wildcards.h"

#include <string.h>

/* A tool must be able to take its locks, and to keep its own notes beside what is lent. */
static bool is_lent(const char *pattern, const char *name)
{
    bool is_negated = *pattern == '!';
    return sbx_name_matches(pattern + is_negated, name) != is_negated && *name != '.' &&
           !sbx_ends_with(name, ".lck") && !sbx_ends_with(name, ".lock");
}

static struct sbx_entries entries_like(struct sbx_arena *arena, const char *folder,
                                       const char *pattern)
{
    struct sbx_entries all = {0}, found = {0};
    struct sbx_error ignored;
    if (!strchr(pattern, '*'))
        SBX_APPEND(
            arena, &found,
            (struct sbx_entry){pattern, sbx_file_kind(sbx_path_join(arena, folder, pattern))});
    else if (sbx_folder_list(arena, folder, &all, &ignored))
        for (size_t i = 0; i < all.count; i++)
            if (is_lent(pattern, all.items[i].name))
                SBX_APPEND(arena, &found, all.items[i]);
    return found;
}

/* Enters no link, since a command writes one of the two sides. */
static void collect(struct sbx_arena *arena, const char *folder, const char *way,
                    const char *pattern, struct sbx_strings *found)
{
    size_t length = strcspn(pattern, "/");
    struct sbx_entries entries = entries_like(arena, folder, sbx_copy_part(arena, pattern, length));
    for (size_t i = 0; i < entries.count; i++) {
        struct sbx_entry entry = entries.items[i];
        if (pattern[length] && entry.kind == SBX_FILE_FOLDER)
            collect(arena, sbx_path_join(arena, folder, entry.name),
                    sbx_format(arena, "%s%s/", way, entry.name), pattern + length + 1, found);
        else if (!pattern[length] && entry.kind != SBX_FILE_ABSENT && entry.kind != SBX_FILE_HIDDEN)
            sbx_strings_add(arena, found, sbx_format(arena, "%s%s", way, entry.name));
    }
}

struct sbx_strings sbx_loan_matches(struct sbx_arena *arena, const char *folder,
                                    const char *pattern)
{
    struct sbx_strings found = {0};
    collect(arena, folder, "", pattern, &found);
    return found;
}
