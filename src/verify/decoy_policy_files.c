/* Lays a decoy policy into a fixture. */
#include "verify/decoy_policy.h"

#include <stdlib.h>

/* sbx skips a root that does not exist, so the decoy must if the real one does. */
static bool make_root(const struct sbx_fixture *fixture, struct sbx_decoy_root root,
                      struct sbx_error *err)
{
    const char *path = sbx_fixture_text(fixture, root.path);
    if (sbx_file_kind(path) != SBX_FILE_ABSENT)
        return true;
    if (root.kind == SBX_FILE_REGULAR)
        return sbx_fixture_write(fixture, path, "", err);
    return root.kind != SBX_FILE_FOLDER ||
           (sbx_fixture_make_room(fixture, path, err) && sbx_folder_make(path, err));
}

bool sbx_decoy_policy_make_roots(const struct sbx_decoy_policy *policy,
                                 const struct sbx_fixture *fixture, struct sbx_error *err)
{
    for (size_t i = 0; i < policy->roots.count; i++)
        if (!make_root(fixture, policy->roots.items[i], err))
            return false;
    return true;
}

static const char *value_of(const struct sbx_fixture *fixture, const struct sbx_setting *setting)
{
    /* sbx expands {workspace} itself, to the one that the case has chosen. */
    bool is_moved =
        setting->text && *setting->text == '{' && !sbx_starts_with(setting->text, "{workspace}");
    return is_moved ? sbx_fixture_text(fixture, setting->text) : setting->text;
}

/* TOML reads JSON's strings, booleans and arrays. */
static void add_line(struct sbx_arena *arena, struct sbx_buffer *toml, const char *table,
                     const char *key, json_t *value)
{
    char *text = json_dumps(sbx_json_keep(arena, value), JSON_ENCODE_ANY);
    sbx_buffer_add_text(arena, toml,
                        sbx_format(arena, "%s.%s = %s\n", table, key, text ? text : ""));
    free(text);
}

static void add_option(const struct sbx_fixture *fixture, const struct sbx_layer *layer,
                       enum sbx_option_id id, struct sbx_buffer *toml, struct sbx_strings *flags)
{
    struct sbx_arena *arena = fixture->arena;
    const struct sbx_policy_option *option = &sbx_policy_options[id];
    const struct sbx_setting *last = sbx_layer_last(layer, id);
    if (!last)
        return;
    struct sbx_layer given = {0};
    struct sbx_strings values = {0};
    for (size_t i = 0; i < layer->count; i++) {
        struct sbx_setting setting = layer->items[i];
        if (setting.option != id)
            continue;
        setting.text = value_of(fixture, &setting);
        SBX_APPEND(arena, &given, setting);
        sbx_strings_add(arena, &values, setting.text);
    }
    if (option->has_no_key) {
        sbx_strings_extend(arena, flags, sbx_layer_words(arena, &given));
        return;
    }
    json_t *value = option->kind == SBX_SWITCH ? json_boolean(!last->is_off)
                    : sbx_option_repeats(id)   ? sbx_json_texts(values)
                                               : sbx_json_text(value_of(fixture, last));
    add_line(arena, toml, option->config_table ? option->config_table : "sbx",
             option->config_key ? option->config_key : option->name, value);
}

static void add_codex_keys(struct sbx_arena *arena, const struct sbx_config *codex,
                           struct sbx_buffer *toml)
{
    const char *table = "shell_environment_policy";
    add_line(arena, toml, table, "exclude", sbx_json_texts(codex->excluded_env));
    if (codex->default_excludes.origin)
        add_line(arena, toml, table, "ignore_default_excludes",
                 json_boolean(codex->default_excludes.ignored));
}

bool sbx_decoy_policy_write(const struct sbx_decoy_policy *policy, struct sbx_fixture *fixture,
                            struct sbx_error *err)
{
    struct sbx_arena *arena = fixture->arena;
    struct sbx_strings *flags = &fixture->policy_flags;
    for (size_t n = 0; n < policy->layers.count; n++) {
        struct sbx_buffer toml = {0};
        sbx_buffer_add_text(arena, &toml, "");
        for (enum sbx_option_id id = 0; id < SBX_OPTION_COUNT; id++)
            add_option(fixture, &policy->layers.items[n], id, &toml, flags);
        if (n == 0)
            add_codex_keys(arena, &policy->codex, &toml);
        const char *path =
            sbx_fixture_text(fixture, sbx_format(arena, "{root}/policy/%zu.toml", n + 1));
        if (!sbx_fixture_write(fixture, path, toml.data, err))
            return false;
        sbx_strings_add(arena, flags, "--profile");
        sbx_strings_add(arena, flags, path);
    }
    return true;
}
