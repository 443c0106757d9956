#include "verify/command.h"

#include "base/child.h"
#include "base/environment.h"
#include "base/path.h"
#include "verify/policy_keys.h"

#include <string.h>

struct word_list {
    const char *reference; /* "{@NAME}" */
    struct sbx_strings words;
};

struct filler {
    struct sbx_arena *arena;
    struct sbx_substitutions names;
    struct word_list *items;
    size_t count;
};

static struct word_list *find_list(const struct filler *filler, const char *reference)
{
    for (size_t i = 0; i < filler->count; i++)
        if (sbx_equal(filler->items[i].reference, reference))
            return &filler->items[i];
    return NULL;
}

static void change_lists(struct filler *filler, json_t *changes, bool replace)
{
    const char *name;
    json_t *words;
    json_object_foreach(changes, name, words)
    {
        const char *reference = sbx_format(filler->arena, "{@%s}", name);
        if (!find_list(filler, reference))
            SBX_APPEND(filler->arena, filler, (struct word_list){.reference = reference});
        struct word_list *list = find_list(filler, reference);
        if (replace)
            list->words = (struct sbx_strings){0};
        sbx_strings_extend(filler->arena, &list->words,
                           sbx_expand_words(filler->arena, filler->names, words));
    }
}

static void apply_option(struct filler *filler, const json_t *option)
{
    change_lists(filler, json_object_get(option, "set"), true);
    change_lists(filler, json_object_get(option, "add"), false);
}

static void apply_policy(struct filler *filler, const json_t *options, const json_t *policy,
                         struct sbx_substitutions case_names)
{
    const struct sbx_policy_keys keys = sbx_policy_keys();
    for (const struct sbx_field *field = keys.fields; field->key; field++) {
        const json_t *option = json_object_get(options, field->key);
        const json_t *setting = json_object_get(policy, field->key);
        struct sbx_strings values = sbx_expand_words(filler->arena, case_names, setting);
        if (json_is_true(setting))
            apply_option(filler, option);
        for (size_t i = 0; i < values.count; i++) {
            sbx_substitution_define(filler->arena, &filler->names, "value", values.items[i]);
            apply_option(filler, option);
        }
    }
}

static struct sbx_strings fill_word(const struct filler *filler, const char *word)
{
    const struct word_list *list = find_list(filler, word);
    if (list)
        return list->words;
    struct sbx_strings one = {0};
    sbx_strings_add(filler->arena, &one, sbx_expand(filler->arena, filler->names, word));
    return one;
}

/* A new reference. Jansson's parser bounds the depth. */
static json_t *fill_json(const struct filler *filler, json_t *value) // NOLINT(misc-no-recursion)
{
    if (json_is_string(value))
        return sbx_json_text(sbx_expand(filler->arena, filler->names, json_string_value(value)));
    if (json_is_array(value)) {
        json_t *filled = json_array();
        for (size_t i = 0; i < json_array_size(value); i++) {
            json_t *item = json_array_get(value, i);
            const struct word_list *list = find_list(filler, json_string_value(item));
            if (list)
                json_array_extend(filled,
                                  sbx_json_keep(filler->arena, sbx_json_texts(list->words)));
            else
                json_array_append_new(filled, fill_json(filler, item));
        }
        return filled;
    }
    json_t *filled = json_copy(value);
    const char *key;
    json_t *member;
    json_object_foreach(value, key, member)
    {
        json_object_set_new(filled, key, fill_json(filler, member));
    }
    return filled;
}

/* A line that is a list's reference becomes its words, one on each line. */
static const char *fill_lines(const struct filler *filler, const char *text)
{
    struct sbx_strings lines = {0};
    for (bool more = true; more;) {
        size_t length = strcspn(text, "\n");
        sbx_strings_extend(filler->arena, &lines,
                           fill_word(filler, sbx_copy_part(filler->arena, text, length)));
        more = text[length] != '\0';
        text += length + more;
    }
    return sbx_join(filler->arena, lines, "\n");
}

static bool write_files(const struct filler *filler, struct sbx_fixture *fixture, json_t *files,
                        struct sbx_error *err)
{
    struct sbx_arena *arena = filler->arena;
    const char *name;
    json_t *content;
    json_object_foreach(files, name, content)
    {
        const char *text =
            json_is_string(content)
                ? fill_lines(filler, json_string_value(content))
                : sbx_json_dump(arena, sbx_json_keep(arena, fill_json(filler, content)));
        if (!sbx_fixture_write(fixture, sbx_expand(arena, filler->names, name), text, err))
            return false;
    }
    return true;
}

static bool fill_command(const struct filler *filler, const struct sbx_subject *subject,
                         const char *workspace, struct sbx_strings env, struct sbx_strings *words,
                         struct sbx_error *err)
{
    for (size_t i = 0; i < subject->words.count; i++)
        sbx_strings_extend(filler->arena, words, fill_word(filler, subject->words.items[i]));
    if (words->count == 0)
        return sbx_fail(err, "the launcher's command is empty");
    const char *program = subject->program;
    if (!program)
        program = sbx_program_find(filler->arena, words->items[0], env, workspace);
    if (!program)
        return sbx_fail(err, "the launcher %s was not found", sbx_path_name(words->items[0]));
    words->items[0] = program;
    return true;
}

bool sbx_command_prepare(const struct sbx_subject *subject, struct sbx_fixture *fixture,
                         const char *workspace, json_t *policy, struct sbx_strings *words,
                         struct sbx_strings *env, struct sbx_error *err)
{
    struct sbx_arena *arena = fixture->arena;
    struct filler filler = {.arena = arena};
    sbx_substitution_define(arena, &filler.names, "workspace", workspace);
    sbx_substitution_define(arena, &filler.names, "home", sbx_fixture_text(fixture, "{home}"));
    sbx_substitution_define(arena, &filler.names, "temp", sbx_fixture_text(fixture, "{temp}"));
    sbx_substitution_define(arena, &filler.names, "probes", fixture->probes);
    change_lists(&filler, json_object_get(subject->launcher, "lists"), true);
    if (subject->policy)
        sbx_strings_extend(arena, &find_list(&filler, "{@flags}")->words, fixture->policy_flags);
    apply_policy(&filler, json_object_get(subject->launcher, "options"), policy, fixture->names);

    const char *name;
    json_t *value;
    json_object_foreach(json_object_get(subject->launcher, "env"), name, value)
    {
        sbx_environment_set(arena, env, name,
                            sbx_expand(arena, filler.names, json_string_value(value)));
    }
    return write_files(&filler, fixture, json_object_get(subject->launcher, "files"), err) &&
           fill_command(&filler, subject, workspace, *env, words, err);
}
