#include "doctor/facts.h"

#include "base/environment.h"
#include "base/file.h"
#include "base/path.h"
#include "base/system.h"

json_t *sbx_topic_skip(struct sbx_examination *exam, const char *name, const char *reason)
{
    json_object_set_new(json_object_get(exam->facts, "skipped"), name, sbx_json_text(reason));
    return NULL;
}

void sbx_topic_note_error(struct sbx_examination *exam, const char *name, const char *message)
{
    json_object_set_new(json_object_get(exam->facts, "errors"), name, sbx_json_text(message));
}

void sbx_refusal_add(struct sbx_examination *exam, const char *check, const char *message,
                     const char *fix)
{
    json_array_append_new(json_object_get(exam->facts, "refusals"),
                          json_pack("{so so so}", "check", sbx_json_text(check), "message",
                                    sbx_json_text(message), "fix", sbx_json_text(fix)));
}

const char *sbx_one_line(struct sbx_arena *arena, const char *text)
{
    return sbx_join(arena, sbx_split(arena, sbx_replace(arena, text, "\r", ""), '\n'), " ");
}

struct sbx_strings sbx_search_folders(struct sbx_arena *arena, struct sbx_strings env)
{
    const char *list = sbx_environment_get(env, "PATH");
    struct sbx_strings entries = sbx_split(arena, list ? list : "", sbx_path_list_separator);
    struct sbx_strings folders = {0};
    for (size_t i = 0; i < entries.count; i++) {
        const char *folder = NULL;
        struct sbx_error ignored;
        /* Opening a share would reach out to its server. */
        bool is_local =
            sbx_path_is_absolute(entries.items[i]) && !sbx_starts_with(entries.items[i], "\\\\");
        if (is_local && sbx_path_resolve(arena, entries.items[i], &folder, &ignored) &&
            sbx_file_kind(folder) == SBX_FILE_FOLDER && !sbx_strings_contain(folders, folder))
            sbx_strings_add(arena, &folders, folder);
    }
    return folders;
}

static json_t *describe_folder(struct sbx_arena *arena, const char *kind, const char *path,
                               const char *variable)
{
    const char *existing = sbx_nearest_existing(arena, path);
    bool is_obstacle = sbx_file_kind(existing) == SBX_FILE_REGULAR;
    return json_pack("{ss so so sb ss}", "kind", kind, "path", sbx_json_text(path), "obstacle",
                     sbx_json_text(is_obstacle ? existing : NULL), "user_may_write",
                     sbx_user_may_write(arena, existing), "variable", variable);
}

json_t *sbx_gather_folders(struct sbx_examination *exam, struct sbx_error *err)
{
    (void)err;
    const struct sbx_policy *policy = exam->policy;
    bool is_windows = sbx_this_os == SBX_OS_WINDOWS;
    json_t *folders = json_array();
    json_array_append_new(folders,
                          describe_folder(exam->arena, "state", policy->state,
                                          is_windows ? "SBX_STATE_FOLDER" : "XDG_STATE_HOME"));
    if (policy->cache)
        json_array_append_new(folders,
                              describe_folder(exam->arena, "cache", policy->cache,
                                              is_windows ? "USERPROFILE" : "XDG_CACHE_HOME"));
    return folders;
}
