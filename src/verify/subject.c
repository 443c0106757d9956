#include "verify/subject.h"

#include "base/child.h"
#include "base/path.h"
#include "base/system.h"
#include "verify/policy_keys.h"

#include <string.h>

static const struct sbx_field launcher_fields[] = {
    {"schema", SBX_SHAPE_TEXT, true},
    {"name", SBX_SHAPE_TEXT, true},
    {"command", SBX_SHAPE_WORDS, true},
    {"version", SBX_SHAPE_WORDS, false},
    {"lists", SBX_SHAPE_OBJECT, false},
    {"options", SBX_SHAPE_OBJECT, false},
    {"files", SBX_SHAPE_OBJECT, false},
    {"env", SBX_SHAPE_OBJECT, false},
    {"description", SBX_SHAPE_TEXT, false},
    {"uses_upstream_proxy", SBX_SHAPE_TRUE, false},
    {0},
};

static const struct sbx_field option_fields[] = {
    {"add", SBX_SHAPE_OBJECT, false},
    {"set", SBX_SHAPE_OBJECT, false},
    {0},
};

static void adopt(struct sbx_arena *arena, json_t *launcher, struct sbx_strings words,
                  struct sbx_subject *subject)
{
    *subject = (struct sbx_subject){
        .name = sbx_json_get_text(launcher, "name"),
        .hash = sbx_shape_hash(arena, launcher),
        .words = words,
        .launcher = launcher,
    };
    const char *folder;
    struct sbx_error ignored;
    if (words.count > 0 && sbx_current_folder(arena, &folder, &ignored))
        subject->program = sbx_program_find(arena, words.items[0], sbx_env_all(arena), folder);
}

/* Each policy key is sbx's flag of that name. */
static json_t *own_options(struct sbx_arena *arena, enum sbx_mode mode, struct sbx_level level)
{
    json_t *options = json_object();
    const struct sbx_policy_keys keys = sbx_policy_keys();
    for (const struct sbx_field *field = keys.fields; field->key; field++) {
        const char *flag = sbx_format(arena, "--%s", sbx_replace(arena, field->key, "_", "-"));
        const char *value = field->shape == SBX_SHAPE_WORDS ? "{value}" : NULL;
        json_object_set_new(options, field->key,
                            json_pack("{s:{s:[s,s*]}}", "add", "flags", flag, value));
    }
    if (mode == SBX_MODE_UNELEVATED) {
        json_object_del(options, "deny_read");
        json_object_del(options, "allow_host");
    }
    if (level.lacks_sockets)
        json_object_del(options, "allow_socket");
    return options;
}

bool sbx_subject_self(struct sbx_arena *arena, enum sbx_mode mode, struct sbx_subject *subject,
                      struct sbx_error *err)
{
    struct sbx_level level = sbx_level_here(arena);
    const char *mode_name = sbx_mode_name(mode);
    const char *mode_flag = sbx_this_os == SBX_OS_WINDOWS ? "--mode" : NULL;
    json_t *launcher =
        json_pack("{s:s, s:[s,s,s*,s*,s,s], s:{s:[]}, s:o}", "name", "sbx", "command", "sbx", "run",
                  mode_flag, mode_flag ? mode_name : NULL, "{@flags}", "--", "lists", "flags",
                  "options", own_options(arena, mode, level));
    sbx_json_keep(arena, launcher);
    adopt(arena, launcher, sbx_shape_words(arena, json_object_get(launcher, "command")), subject);
    subject->version = SBX_VERSION;
    subject->mode = mode_name;
    subject->level = level;
    return sbx_own_path(arena, &subject->program, err);
}

void sbx_subject_from_words(struct sbx_arena *arena, struct sbx_strings words,
                            struct sbx_subject *subject)
{
    json_t *launcher = json_pack("{s:o, s:o}", "name", sbx_json_text(sbx_path_name(words.items[0])),
                                 "command", sbx_json_texts(words));
    adopt(arena, sbx_json_keep(arena, launcher), words, subject);
}

static bool check_lists(json_t *lists, const json_t *declared, const char *where,
                        struct sbx_error *err)
{
    const char *name;
    json_t *list;
    json_object_foreach(lists, name, list)
    {
        if (!json_object_get(declared, name))
            return sbx_fail(err, "%s: \"%s\" is not in \"lists\"", where, name);
        if (!json_is_array(list) ||
            (json_array_size(list) > 0 && !sbx_shape_fits(list, SBX_SHAPE_WORDS)))
            return sbx_fail(err, "%s: \"%s\" must be a list of strings", where, name);
    }
    return true;
}

static bool check_options(const json_t *document, const char *file, struct sbx_error *err)
{
    const struct sbx_policy_keys keys = sbx_policy_keys();
    json_t *lists = json_object_get(document, "lists");
    const char *key;
    json_t *option;
    json_object_foreach(json_object_get(document, "options"), key, option)
    {
        const struct sbx_field *field = keys.fields;
        while (field->key && !sbx_equal(field->key, key))
            field++;
        if (!field->key)
            return sbx_fail(err, "%s: unknown option \"%s\"", file, key);
        if (!sbx_shape_check(option, option_fields, file, err) ||
            !check_lists(json_object_get(option, "add"), lists, file, err) ||
            !check_lists(json_object_get(option, "set"), lists, file, err))
            return false;
    }
    return check_lists(lists, lists, file, err);
}

static bool check_env(const json_t *document, const char *file, struct sbx_error *err)
{
    const char *name;
    json_t *value;
    json_object_foreach(json_object_get(document, "env"), name, value)
    {
        if (!json_is_string(value))
            return sbx_fail(err, "%s: the value of %s must be a string", file, name);
    }
    return true;
}

/* A misspelt reference would go into a settings file as a path that restricts nothing. */
static bool check_references(struct sbx_arena *arena, const json_t *document, const char *file,
                             struct sbx_error *err)
{
    /* A reference starts a string, or a line of one. */
    const char *text = sbx_replace(arena, sbx_json_dump(arena, document), "\\n{@", "\"{@");
    for (text = strstr(text, "\"{@"); text; text = strstr(text, "\"{@")) {
        text += strlen("\"{@");
        const char *name = sbx_copy_part(arena, text, strcspn(text, "}\""));
        if (!json_object_get(json_object_get(document, "lists"), name))
            return sbx_fail(err, "%s: {@%s} is not in \"lists\"", file, name);
    }
    return true;
}

bool sbx_subject_parse(struct sbx_arena *arena, json_t *document, const char *file,
                       struct sbx_subject *subject, struct sbx_error *err)
{
    if (!sbx_shape_check_schema(document, "sbx-launcher/1", file, err) ||
        !sbx_shape_check(document, launcher_fields, file, err) ||
        !check_options(document, file, err) || !check_env(document, file, err) ||
        !check_references(arena, document, file, err))
        return false;
    adopt(arena, document, sbx_shape_words(arena, json_object_get(document, "command")), subject);
    return true;
}

bool sbx_subject_load(struct sbx_arena *arena, const char *path, struct sbx_subject *subject,
                      struct sbx_error *err)
{
    json_t *document;
    return sbx_json_load(arena, path, SBX_VERIFY_FILE_LIMIT, &document, err) &&
           sbx_subject_parse(arena, document, path, subject, err);
}

static const char *lacks_for(const struct sbx_subject *subject, const json_t *run)
{
    const char *key;
    json_t *value;
    json_object_foreach(json_object_get(run, "policy"), key, value)
    {
        if (!json_object_get(json_object_get(subject->launcher, "options"), key))
            return key;
    }
    return NULL;
}

const char *sbx_subject_lacks(const struct sbx_subject *subject, const struct sbx_case *item)
{
    static const char *const phases[] = {"fixture", "during", "after"};
    const char *key = lacks_for(subject, item->definition);
    for (size_t p = 0; p < SBX_COUNT(phases); p++) {
        const json_t *steps = json_object_get(item->definition, phases[p]);
        for (size_t i = 0; i < json_array_size(steps) && !key; i++)
            key = lacks_for(subject, json_array_get(steps, i));
    }
    return key;
}
