#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/output.h"
#include "policy/bounds.h"
#include "policy/builtin_profiles.h"

#include <string.h>

#define SUFFIX ".toml"

struct profile {
    const char *name;
    const char *file; /* NULL for a built-in one */
    const char *text;
};

/* The user's own, beside the default config. NULL if that has no place. */
static const char *own_folder(struct sbx_arena *arena)
{
    const char *base = sbx_user_folder(arena, SBX_FOLDER_CONFIG);
    return base ? sbx_path_join(arena, base, "sbx/profiles") : NULL;
}

static struct sbx_strings all_names(struct sbx_arena *arena)
{
    struct sbx_strings names = sbx_builtin_profile_names(arena);
    struct sbx_entries entries = {0};
    struct sbx_error ignored;
    if (own_folder(arena))
        sbx_folder_list(arena, own_folder(arena), &entries, &ignored);
    for (size_t i = 0; i < entries.count; i++) {
        const char *file = entries.items[i].name;
        if (!sbx_ends_with(file, SUFFIX))
            continue;
        const char *name = sbx_copy_part(arena, file, strlen(file) - strlen(SUFFIX));
        if (*name && sbx_is_profile_name(name) && !sbx_strings_contain(names, name))
            sbx_strings_add(arena, &names, name);
    }
    sbx_strings_sort(names);
    return names;
}

static bool load(struct sbx_arena *arena, const char *name, struct profile *profile,
                 struct sbx_error *err)
{
    const char *folder = own_folder(arena);
    const char *file =
        folder ? sbx_path_join(arena, folder, sbx_format(arena, "%s" SUFFIX, name)) : NULL;
    struct sbx_buffer text;
    *profile = (struct profile){name, NULL, sbx_builtin_profile(arena, name)};
    if (!file || sbx_file_kind(file) == SBX_FILE_ABSENT)
        return true;
    bool is_read = sbx_file_read_text(arena, file, SBX_MOST_CONFIG_BYTES, &text, err);
    *profile = (struct profile){name, file, is_read && text.size ? text.data : ""};
    return is_read;
}

/* The comment on its first line. */
static const char *summary_of(struct sbx_arena *arena, struct profile profile)
{
    const char *start = profile.text + strspn(profile.text, "# ");
    return *profile.text == '#' ? sbx_copy_part(arena, start, strcspn(start, "\r\n")) : "";
}

static void print_row(struct sbx_arena *arena, struct profile profile)
{
    const char *where = profile.file ? sbx_format(arena, " (%s)", profile.file) : "";
    puts(sbx_printable(
        arena, sbx_format(arena, "%-10s %s%s", profile.name, summary_of(arena, profile), where)));
}

static bool show(struct sbx_arena *arena, struct sbx_strings chosen, bool as_json,
                 struct sbx_error *err)
{
    struct sbx_strings names = all_names(arena);
    if (chosen.count > 1)
        return sbx_fail(err, "profiles takes one name, and was given %zu", chosen.count);
    if (chosen.count && !sbx_strings_contain(names, chosen.items[0])) {
        sbx_fail(err, "there is no profile called %s", chosen.items[0]);
        return sbx_advise(err, NULL, "There are: %s.", sbx_join(arena, names, ", "));
    }
    names = chosen.count ? chosen : names;
    json_t *list = sbx_json_keep(arena, json_array());
    for (size_t i = 0; i < names.count; i++) {
        struct profile profile;
        if (!load(arena, names.items[i], &profile, err))
            return false;
        if (as_json)
            json_array_append_new(list,
                                  json_pack("{so so so so}", "name", sbx_json_text(profile.name),
                                            "file", sbx_json_text(profile.file), "summary",
                                            sbx_json_text(summary_of(arena, profile)), "text",
                                            sbx_json_text(profile.text)));
        else if (chosen.count)
            fputs(profile.text, stdout);
        else
            print_row(arena, profile);
    }
    if (as_json)
        sbx_print_json(sbx_json_keep(
            arena, json_pack("{ss sO}", "schema", "sbx-profiles/1", "profiles", list)));
    return true;
}

int sbx_command_profiles(struct sbx_arena *arena, struct sbx_strings args)
{
    bool as_json = false;
    struct sbx_strings chosen = {0};
    const struct sbx_option options[] = {
        {"--json", NULL, "print them as JSON, each with its text", .flag = &as_json},
    };
    const struct sbx_syntax syntax = {
        .name = "profiles",
        .usage = "[--json] [NAME]",
        .about = "Lists the built-in profiles and your own, or prints one.",
        .example = "sbx profiles claude",
        .options = options,
        .option_count = SBX_COUNT(options),
        .operands = &chosen,
    };
    struct sbx_error err;
    enum sbx_parse_result parsed = sbx_options_parse(arena, &syntax, args, &err);
    if (parsed == SBX_PARSED_HELP || (parsed == SBX_PARSED && show(arena, chosen, as_json, &err)))
        return SBX_EXIT_FINE;
    return sbx_print_error(&err, SBX_EXIT_BAD_INPUT);
}
