#include "policy/config.h"

#include "policy/bounds.h"
#include "policy/codex_permissions.h"
#include "policy/config_topics.h"
#include "policy/toml.h"

#include <string.h>

#define WRITE_TABLE "sandbox_workspace_write"
#define ENV_TABLE "shell_environment_policy"
#define BACKSLASH_ADVICE "Put a Windows path in single quotes, as in 'C:\\dev\\x'."

struct reader {
    struct sbx_arena *arena;
    const char *file;
    struct sbx_config *config;
    struct sbx_error *err;
    struct {
        struct key *items;
        size_t count;
    } keys;
};

/* A key and its value, where the file has them. */
struct entry {
    const char *key;
    const json_t *value;
    const char *origin;
    enum sbx_option_id option; /* that it sets, if any */
};

struct key {
    const char *table; /* "" for the top level */
    const char *name;
    bool (*read)(struct reader *reader, const struct entry *entry);
    enum sbx_option_id option;
};

static bool read_table(struct reader *reader, const char *table, const json_t *values);

static struct entry entry_of(struct reader *reader, const char *key, const json_t *node,
                             enum sbx_option_id option)
{
    int line = (int)json_integer_value(json_object_get(node, "line"));
    return (struct entry){key, json_object_get(node, "value"),
                          sbx_format(reader->arena, "%s:%d", reader->file, line), option};
}

static bool must_be(struct reader *reader, const struct entry *entry, const char *what)
{
    return sbx_fail(reader->err, "%s: %s must be %s", entry->origin, entry->key, what);
}

static bool set(struct reader *reader, const struct entry *entry, const char *text, bool is_off)
{
    SBX_APPEND(reader->arena, &reader->config->layer,
               (struct sbx_setting){entry->option, text, entry->origin, is_off});
    return true;
}

static bool check_switch(struct reader *reader, const struct entry *entry)
{
    return json_is_boolean(entry->value) || must_be(reader, entry, "true or false");
}

static bool read_switch(struct reader *reader, const struct entry *entry)
{
    return check_switch(reader, entry) && set(reader, entry, NULL, json_is_false(entry->value));
}

static bool check_text(struct reader *reader, const struct entry *entry)
{
    const char *text = json_string_value(entry->value);
    if (!text || !json_string_length(entry->value))
        return must_be(reader, entry, "text in quotes, and not empty");
    /* "C:\temp\new" is valid TOML, but not what was meant. */
    for (size_t i = 0; i < json_string_length(entry->value); i++) {
        if ((unsigned char)text[i] < ' ') {
            sbx_fail(reader->err, "%s: %s has a control character, from a backslash escape: %s",
                     entry->origin, entry->key, text);
            return sbx_advise(reader->err, NULL, BACKSLASH_ADVICE);
        }
    }
    return true;
}

static bool read_text(struct reader *reader, const struct entry *entry)
{
    return check_text(reader, entry) && set(reader, entry, json_string_value(entry->value), false);
}

static bool read_number(struct reader *reader, const struct entry *entry)
{
    if (!json_is_integer(entry->value))
        return read_text(reader, entry);
    long long number = json_integer_value(entry->value);
    return set(reader, entry, sbx_format(reader->arena, "%lld", number), false);
}

static bool read_each(struct reader *reader, const struct entry *entry,
                      bool (*read)(struct reader *reader, const struct entry *item))
{
    if (!json_is_array(entry->value))
        return must_be(reader, entry, "a list of strings, as in [\"a\", \"b\"]");
    const char *key = sbx_format(reader->arena, "each item of %s", entry->key);
    for (size_t i = 0; i < json_array_size(entry->value); i++) {
        struct entry item = entry_of(reader, key, json_array_get(entry->value, i), entry->option);
        if (!read(reader, &item))
            return false;
    }
    return true;
}

static bool read_list(struct reader *reader, const struct entry *entry)
{
    return read_each(reader, entry, read_text);
}

static bool read_ports(struct reader *reader, const struct entry *entry)
{
    return json_is_array(entry->value) ? read_each(reader, entry, read_number)
                                       : must_be(reader, entry, "a list, as in [5432, 8080]");
}

/* A value may be a secret, so no message shows one. */
static bool read_variable(struct reader *reader, const struct entry *entry)
{
    const char *value = json_string_value(entry->value);
    if (!*entry->key || strchr(entry->key, '='))
        return sbx_fail(reader->err,
                        "%s: a variable's name cannot be empty, or hold =", entry->origin);
    if (!value || strlen(value) != json_string_length(entry->value))
        return must_be(reader, entry, "text in quotes, with no NUL");
    if (*value && value[1] == ':' && strpbrk(value, "\b\f\n\r\t")) {
        sbx_fail(reader->err, "%s: %s has a control character, from a backslash escape",
                 entry->origin, entry->key);
        return sbx_advise(reader->err, NULL, BACKSLASH_ADVICE);
    }
    return set(reader, entry, sbx_format(reader->arena, "%s=%s", entry->key, value), false);
}

static bool read_variables(struct reader *reader, const struct entry *entry)
{
    if (!json_is_object(entry->value))
        return must_be(reader, entry, "a table, as in { NAME = \"value\" }");
    if (json_object_size(entry->value) > SBX_MOST_SET_VARIABLES)
        return sbx_fail(reader->err, "%s: %s has more variables than the limit of %d",
                        entry->origin, entry->key, SBX_MOST_SET_VARIABLES);
    const char *name;
    json_t *node;
    json_object_foreach((json_t *)entry->value, name, node)
    {
        struct entry variable = entry_of(reader, name, node, entry->option);
        if (!read_variable(reader, &variable))
            return false;
    }
    return true;
}

/* They go before the settings so far, so that those of [sbx] win wherever they stand. */
static bool read_codex_variables(struct reader *reader, const struct entry *entry)
{
    struct sbx_layer *layer = &reader->config->layer, so_far = *layer;
    *layer = (struct sbx_layer){0};
    bool is_read = read_variables(reader, entry);
    for (size_t i = 0; i < so_far.count; i++)
        SBX_APPEND(reader->arena, layer, so_far.items[i]);
    return is_read;
}

static bool read_sandbox_mode(struct reader *reader, const struct entry *entry)
{
    const char *mode = json_string_value(entry->value);
    bool is_off = sbx_equal(mode, "workspace-write");
    if (is_off || sbx_equal(mode, "read-only"))
        return set(reader, entry, NULL, is_off);
    return must_be(reader, entry,
                   sbx_equal(mode, "danger-full-access")
                       ? "\"workspace-write\" or \"read-only\": sbx has no danger-full-access"
                       : "\"workspace-write\" or \"read-only\"");
}

static bool read_subtable(struct reader *reader, const struct entry *entry)
{
    return json_is_object(entry->value) ? read_table(reader, entry->key, entry->value)
                                        : must_be(reader, entry, "a table");
}

static bool refuse(struct reader *reader, const struct entry *entry)
{
    sbx_fail(reader->err, "%s: sbx cannot honour this %s, and ignoring it could loosen the sandbox",
             entry->origin, entry->key);
    return sbx_advise(reader->err, NULL,
                      "Use a config without it: [sbx] has protect, deny_read and unset_env.");
}

static bool accept_inherit_all(struct reader *reader, const struct entry *entry)
{
    return sbx_equal(json_string_value(entry->value), "all") || refuse(reader, entry);
}

/* As Codex's sample config has them. */
static bool accept_nothing(struct reader *reader, const struct entry *entry)
{
    return json_is_false(entry->value) ||
           (json_is_array(entry->value) && !json_array_size(entry->value)) || refuse(reader, entry);
}

static bool read_exclusion(struct reader *reader, const struct entry *entry)
{
    if (!check_text(reader, entry))
        return false;
    sbx_strings_add(reader->arena, &reader->config->excluded_env, json_string_value(entry->value));
    return true;
}

static bool read_exclusions(struct reader *reader, const struct entry *entry)
{
    return read_each(reader, entry, read_exclusion);
}

static bool read_default_excludes(struct reader *reader, const struct entry *entry)
{
    reader->config->default_excludes =
        (struct sbx_default_excludes){entry->origin, json_is_true(entry->value)};
    return check_switch(reader, entry);
}

/* The tables, and those of Codex's keys that are not simply an option. */
static const struct key other_keys[] = {
    {"", "sandbox_mode", read_sandbox_mode, SBX_OPTION_READ_ONLY},
    {"", WRITE_TABLE, read_subtable},
    {"", ENV_TABLE, read_subtable},
    {"", "sbx", read_subtable},
    {"", "windows", read_subtable},
    {WRITE_TABLE, "exclude_tmpdir_env_var", check_switch},
    {WRITE_TABLE, "exclude_slash_tmp", check_switch},
    {ENV_TABLE, "exclude", read_exclusions},
    {ENV_TABLE, "inherit", accept_inherit_all},
    {ENV_TABLE, "include_only", accept_nothing},
    {ENV_TABLE, "experimental_use_profile", accept_nothing},
    {ENV_TABLE, "ignore_default_excludes", read_default_excludes},
    {ENV_TABLE, "set", read_codex_variables, SBX_OPTION_SET_ENV},
};

static struct key key_of(enum sbx_option_id id)
{
    const struct sbx_policy_option *option = &sbx_policy_options[id];
    struct key key = {option->config_table ? option->config_table : "sbx",
                      option->config_key ? option->config_key : option->name,
                      sbx_option_repeats(id) ? read_list : read_text, id};
    if (option->kind == SBX_SWITCH)
        key.read = read_switch;
    if (option->kind == SBX_VARIABLES)
        key.read = read_variables;
    if (option->kind == SBX_PORTS)
        key.read = read_ports;
    if (id == SBX_OPTION_MAX_PROCESSES || id == SBX_OPTION_MAX_MEMORY)
        key.read = read_number;
    return key;
}

static void list_keys(struct reader *reader)
{
    for (size_t i = 0; i < SBX_COUNT(other_keys); i++)
        SBX_APPEND(reader->arena, &reader->keys, other_keys[i]);
    for (enum sbx_option_id id = 0; id < SBX_OPTION_COUNT; id++)
        if (!sbx_policy_options[id].has_no_key)
            SBX_APPEND(reader->arena, &reader->keys, key_of(id));
}

static const struct key *find_lookalike(struct reader *reader, const char *name)
{
    const char *plain = sbx_replace(reader->arena, name, "-", "_");
    for (size_t i = 0; i < reader->keys.count; i++)
        if (sbx_equal_ignoring_case(reader->keys.items[i].name, plain))
            return &reader->keys.items[i];
    return NULL;
}

/* Deep in other tables these words have other meanings: a server called sbx, or its variables. */
static bool is_common_word(const struct key *key, const char *table, const json_t *value)
{
    if (key->option == SBX_OPTION_PROFILE && json_is_object(value))
        return true; /* Codex's [profiles.NAME] */
    if (key->option == SBX_OPTION_TEMP)
        return !sbx_equal(table, key->table);
    if (sbx_equal(key->name, "sbx") || sbx_equal(key->name, "windows"))
        return *table != '\0';
    if (sbx_equal(key->table, ENV_TABLE))
        return *table != '\0' && !sbx_equal(table, ENV_TABLE);
    return !strchr(key->name, '_') &&
           (sbx_ends_with(table, ".env") || sbx_equal(table, "mcp_servers"));
}

static bool read_unknown(struct reader *reader, const char *table, const struct entry *entry)
{
    const struct key *meant = find_lookalike(reader, entry->key);
    if (meant && !is_common_word(meant, table, entry->value)) {
        sbx_fail(reader->err, "%s: %s%s%s would have no effect", entry->origin, table,
                 *table ? "." : "", entry->key);
        if (*meant->table)
            return sbx_advise(reader->err, NULL, "Write it as %s, under [%s].", meant->name,
                              meant->table);
        return sbx_advise(reader->err, NULL, "Write it as %s, at the top level.", meant->name);
    }
    if (sbx_equal(table, ENV_TABLE)) {
        struct entry named = *entry;
        named.key = sbx_format(reader->arena, "%s.%s", table, entry->key);
        return refuse(reader, &named);
    }
    if (sbx_equal(table, WRITE_TABLE) || sbx_equal(table, "sbx")) {
        sbx_fail(reader->err, "%s: unknown key %s in [%s]", entry->origin, entry->key, table);
        sbx_config_advise_on_hosts(entry->key, reader->err);
        return false;
    }

    /* Only the last two names of a foreign table are kept, so that the work stays linear. */
    const char *last = strrchr(table, '.');
    const char *inner = sbx_format(reader->arena, "%.64s%s%.64s", last ? last + 1 : table,
                                   *table || !*entry->key ? "." : "", entry->key);
    for (size_t i = 0; i < json_array_size(entry->value); i++)
        if (!read_table(reader, inner, json_object_get(json_array_get(entry->value, i), "value")))
            return false;
    return read_table(reader, inner, entry->value);
}

/* Does nothing if `values` is not a table. */
static bool read_table(struct reader *reader, const char *table, const json_t *values)
{
    const char *name;
    json_t *node;
    json_object_foreach((json_t *)values, name, node)
    {
        const struct key *key = find_lookalike(reader, name);
        struct entry entry = entry_of(reader, name, node, key ? key->option : SBX_OPTION_COUNT);
        bool is_known = key && sbx_equal(key->name, name) && sbx_equal(key->table, table);
        if (is_known ? !key->read(reader, &entry) : !read_unknown(reader, table, &entry))
            return false;
    }
    return true;
}

static bool line_has_backslash(const char *text, unsigned line)
{
    for (; line > 1 && strchr(text, '\n'); line--)
        text = strchr(text, '\n') + 1;
    return text[strcspn(text, "\\\n")] == '\\';
}

bool sbx_config_parse(struct sbx_arena *arena, const char *name, const char *text, size_t size,
                      struct sbx_config *config, struct sbx_error *err)
{
    *config = (struct sbx_config){0};
    struct sbx_toml_problem problem;
    json_t *document = sbx_json_keep(arena, sbx_toml_parse(text, size, &problem));
    if (document) {
        struct reader reader = {arena, name, config, err};
        list_keys(&reader);
        const struct sbx_config_file file = {arena, name, err};
        struct sbx_codex_nodes codex = sbx_codex_take(&file, document);
        const json_t *agent = sbx_node_take(&file, sbx_node_child(document, "sbx"), "agent");
        const json_t *values = sbx_node_value(document);
        return read_table(&reader, "", values) && sbx_config_check_topics(name, values, err) &&
               sbx_codex_read(&file, codex, config) &&
               (!agent || sbx_agent_parse(&file, agent, &config->agent));
    }
    sbx_fail(err, "%s:%u: %s", name, problem.line, problem.text);
    if (strlen(text) != size || !sbx_is_utf8(text))
        return sbx_advise(err, NULL, "Save it as UTF-8.");
    return line_has_backslash(text, problem.line) && sbx_advise(err, NULL, BACKSLASH_ADVICE);
}
