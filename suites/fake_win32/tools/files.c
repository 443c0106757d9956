/* The tests' view of the fake machine's files. Reads a JSON list of requests from the file that its
 * argument names, and prints a list of answers.
 *
 *   {"dump": folder}                       {path: SDDL} for it and all below it
 *   {"seed": path, "sddl": text}           sets a descriptor, for what is below to inherit
 *   {"created": path, "by": SID}           gives it the descriptor of a new object of that owner
 *   {"check": path, "access": mask, "token": {...}}   whether the model allows it */
#include "fake_win32/file_store.h"

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"

static const char *sddl_of(struct sbx_arena *arena, const struct sbx_descriptor *descriptor)
{
    struct sbx_strings entries = {0};
    for (size_t i = 0; i < descriptor->dacl.count; i++)
        sbx_strings_add(arena, &entries, sbx_ace_text(arena, &descriptor->dacl.items[i]));
    return sbx_format(arena, "O:%sG:%sD:%s%s%s", sbx_sid_to_text(arena, &descriptor->owner),
                      sbx_sid_to_text(arena, &descriptor->group),
                      descriptor->control & SBX_SE_DACL_PROTECTED ? "P" : "",
                      descriptor->control & SBX_SE_DACL_AUTO_INHERITED ? "AI" : "",
                      descriptor->has_dacl ? sbx_join(arena, entries, "") : "NO_ACCESS_CONTROL");
}

static json_t *dump(struct sbx_arena *arena, const char *folder)
{
    json_t *all = json_object();
    struct sbx_strings paths = {0};
    sbx_strings_add(arena, &paths, folder);
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        struct sbx_descriptor descriptor = fake_store_get(arena, path);
        json_object_set_new(all, path, json_string(sddl_of(arena, &descriptor)));
        struct sbx_entries entries = {0};
        struct sbx_error err;
        if (sbx_file_kind(path) == SBX_FILE_FOLDER && !sbx_folder_list(arena, path, &entries, &err))
            fake_misuse("%s", err.message);
        for (size_t j = 0; j < entries.count; j++)
            if (entries.items[j].kind != SBX_FILE_LINK)
                sbx_strings_add(arena, &paths, sbx_path_join(arena, path, entries.items[j].name));
    }
    return all;
}

static struct sbx_sid sid_from(const json_t *text)
{
    struct sbx_sid sid;
    if (!json_is_string(text) || !sbx_sid_from_text(json_string_value(text), &sid))
        fake_misuse("a request has a bad SID");
    return sid;
}

static struct sbx_sids sids_from(struct sbx_arena *arena, const json_t *texts)
{
    struct sbx_sids sids = {0};
    for (size_t i = 0; i < json_array_size(texts); i++)
        SBX_APPEND(arena, &sids, sid_from(json_array_get(texts, i)));
    return sids;
}

static struct sbx_token token_from(struct sbx_arena *arena, const json_t *given)
{
    return (struct sbx_token){
        .enabled = sids_from(arena, json_object_get(given, "enabled")),
        .deny_only = sids_from(arena, json_object_get(given, "deny_only")),
        .restricting = sids_from(arena, json_object_get(given, "restricting")),
        .write_restricted = json_is_true(json_object_get(given, "write_restricted")),
    };
}

static json_t *answer(struct sbx_arena *arena, const json_t *request)
{
    const char *dumped = sbx_json_get_text(request, "dump");
    const char *checked = sbx_json_get_text(request, "check");
    const char *seeded = sbx_json_get_text(request, "seed");
    const char *created = sbx_json_get_text(request, "created");
    if (dumped)
        return dump(arena, dumped);
    if (checked) {
        struct sbx_token token = token_from(arena, json_object_get(request, "token"));
        json_int_t access = json_integer_value(json_object_get(request, "access"));
        if (sbx_file_kind(checked) == SBX_FILE_ABSENT)
            fake_misuse("there is no %s to check", checked);
        return json_boolean(fake_file_allows(checked, &token, (uint32_t)access));
    }
    if (seeded) {
        struct sbx_descriptor descriptor =
            fake_descriptor_from_sddl(arena, sbx_json_get_text(request, "sddl"));
        fake_store_seed(seeded, &descriptor);
    } else if (created) {
        struct sbx_sid owner = sid_from(json_object_get(request, "by"));
        fake_store_create(created, &owner, NULL);
    } else {
        fake_misuse("an unknown request");
    }
    return json_null();
}

int main(int argc, char **argv)
{
    struct sbx_arena arena = {0};
    struct sbx_strings args = sbx_program_start(&arena, argc, argv);
    json_t *requests;
    struct sbx_error err = {.message = "usage: files REQUESTS.json"};
    if (args.count != 2 || !sbx_json_load(&arena, args.items[1], 1 << 26, &requests, &err))
        fake_misuse("%s", err.message);
    json_t *answers = sbx_json_keep(&arena, json_array());
    for (size_t i = 0; i < json_array_size(requests); i++) {
        struct sbx_arena scratch = {0};
        json_array_append_new(answers, answer(&scratch, json_array_get(requests, i)));
        sbx_arena_free(&scratch);
    }
    fputs(sbx_json_dump(&arena, answers), stdout);
    sbx_arena_free(&arena);
    return 0;
}
