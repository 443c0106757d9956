#include "policy/config.h"

#include "policy/bounds.h"
#include "policy/config_topics.h"
#include "policy/toml.h"

#include <stddef.h>
#include <string.h>

#define WRITE_TABLE "sandbox_workspace_write"
#define ENV_TABLE "shell_environment_policy"
#define BACKSLASH_ADVICE "Put a Windows path in single quotes, as in 'C:\\dev\\x'."

struct reader {
    struct sbx_arena *arena;
    const char *file;
    struct sbx_config *config;
    struct sbx_error *err;
};

struct setting {
    const char *key;
    const json_t *value;
    const char *origin;
};

struct key {
    const char *table; /* "" for the top level */
    const char *name;
    bool (*read)(struct reader *reader, const struct setting *setting, void *field);
    size_t field; /* its offset in struct sbx_config, for the readers that use one */
};

static bool read_table(struct reader *reader, const char *table, const json_t *values);

static struct setting setting_of(struct reader *reader, const char *key, const json_t *node)
{
    int line = (int)json_integer_value(json_object_get(node, "line"));
    return (struct setting){key, json_object_get(node, "value"),
                            sbx_format(reader->arena, "%s:%d", reader->file, line)};
}

static bool must_be(struct reader *reader, const struct setting *setting, const char *what)
{
    return sbx_fail(reader->err, "%s: %s must be %s", setting->origin, setting->key, what);
}

static bool check_flag(struct reader *reader, const struct setting *setting, void *field)
{
    (void)field;
    return json_is_boolean(setting->value) || must_be(reader, setting, "true or false");
}

static bool read_flag(struct reader *reader, const struct setting *setting, void *field)
{
    *(bool *)field = json_is_true(setting->value);
    return check_flag(reader, setting, field);
}

static bool read_text(struct reader *reader, const struct setting *setting, void *field)
{
    const char *text = json_string_value(setting->value);
    if (!text || !json_string_length(setting->value))
        return must_be(reader, setting, "text in quotes, and not empty");
    /* "C:\temp\new" is valid TOML, but not what was meant. */
    for (size_t i = 0; i < json_string_length(setting->value); i++) {
        if ((unsigned char)text[i] < ' ') {
            sbx_fail(reader->err, "%s: %s has a control character, from a backslash escape: %s",
                     setting->origin, setting->key, text);
            return sbx_advise(reader->err, NULL, BACKSLASH_ADVICE);
        }
    }
    *(struct sbx_rule *)field = (struct sbx_rule){text, setting->origin, false};
    return true;
}

static bool read_list(struct reader *reader, const struct setting *setting, void *field)
{
    if (!json_is_array(setting->value))
        return must_be(reader, setting, "a list of strings, as in [\"a\", \"b\"]");
    const char *key = sbx_format(reader->arena, "each item of %s", setting->key);
    for (size_t i = 0; i < json_array_size(setting->value); i++) {
        struct setting item = setting_of(reader, key, json_array_get(setting->value, i));
        struct sbx_rule rule;
        if (!read_text(reader, &item, &rule))
            return false;
        SBX_APPEND(reader->arena, (struct sbx_rules *)field, rule);
    }
    return true;
}

static bool read_sandbox_mode(struct reader *reader, const struct setting *setting, void *field)
{
    const char *mode = json_string_value(setting->value);
    *(bool *)field = sbx_equal(mode, "read-only");
    if (*(bool *)field || sbx_equal(mode, "workspace-write"))
        return true;
    return must_be(reader, setting,
                   sbx_equal(mode, "danger-full-access")
                       ? "\"workspace-write\" or \"read-only\": sbx has no danger-full-access"
                       : "\"workspace-write\" or \"read-only\"");
}

static bool read_subtable(struct reader *reader, const struct setting *setting, void *field)
{
    (void)field;
    return json_is_object(setting->value) ? read_table(reader, setting->key, setting->value)
                                          : must_be(reader, setting, "a table");
}

static bool refuse(struct reader *reader, const struct setting *setting, void *field)
{
    (void)field;
    sbx_fail(reader->err, "%s: sbx cannot honour this %s, and ignoring it could loosen the sandbox",
             setting->origin, setting->key);
    return sbx_advise(reader->err, NULL,
                      "Use a config without it: [sbx] has protect, deny_read and unset_env.");
}

static bool accept_inherit_all(struct reader *reader, const struct setting *setting, void *field)
{
    return sbx_equal(json_string_value(setting->value), "all") || refuse(reader, setting, field);
}

static bool read_default_excludes(struct reader *reader, const struct setting *setting, void *field)
{
    struct sbx_default_excludes *excludes = field;
    excludes->origin = setting->origin;
    return read_flag(reader, setting, &excludes->ignored);
}

/* A value may be a secret, so no message shows one. */
static bool read_variable(struct reader *reader, const struct setting *setting,
                          struct sbx_rules *variables)
{
    const char *value = json_string_value(setting->value);
    if (!*setting->key || strchr(setting->key, '='))
        return sbx_fail(reader->err,
                        "%s: a variable's name cannot be empty, or hold =", setting->origin);
    if (!value || strlen(value) != json_string_length(setting->value))
        return must_be(reader, setting, "text in quotes, with no NUL");
    if (*value && value[1] == ':' && strpbrk(value, "\b\f\n\r\t")) {
        sbx_fail(reader->err, "%s: %s has a control character, from a backslash escape",
                 setting->origin, setting->key);
        return sbx_advise(reader->err, NULL, BACKSLASH_ADVICE);
    }
    const char *entry = sbx_format(reader->arena, "%s=%s", setting->key, value);
    SBX_APPEND(reader->arena, variables, (struct sbx_rule){entry, setting->origin, false});
    return true;
}

static bool read_variables(struct reader *reader, const struct setting *setting, void *field)
{
    if (!json_is_object(setting->value))
        return must_be(reader, setting, "a table, as in { NAME = \"value\" }");
    if (json_object_size(setting->value) > SBX_MOST_SET_VARIABLES)
        return sbx_fail(reader->err, "%s: %s has more variables than the limit of %d",
                        setting->origin, setting->key, SBX_MOST_SET_VARIABLES);
    const char *name;
    json_t *node;
    json_object_foreach((json_t *)setting->value, name, node)
    {
        struct setting variable = setting_of(reader, name, node);
        if (!read_variable(reader, &variable, field))
            return false;
    }
    return true;
}

#define FIELD(name) offsetof(struct sbx_config, name)

static const struct key keys[] = {
    {"", "sandbox_mode", read_sandbox_mode, FIELD(read_only)},
    {"", "default_permissions", refuse, 0},
    {"", WRITE_TABLE, read_subtable, 0},
    {"", ENV_TABLE, read_subtable, 0},
    {"", "sbx", read_subtable, 0},
    {"", "windows", read_subtable, 0},
    {WRITE_TABLE, "writable_roots", read_list, FIELD(writable_roots)},
    {WRITE_TABLE, "network_access", read_flag, FIELD(network)},
    {WRITE_TABLE, "exclude_tmpdir_env_var", check_flag, 0},
    {WRITE_TABLE, "exclude_slash_tmp", check_flag, 0},
    {"sbx", "protect", read_list, FIELD(protect)},
    {"sbx", "deny_read", read_list, FIELD(deny_read)},
    {"sbx", "allow_read", read_list, FIELD(allow_read)},
    {"sbx", "unset_env", read_list, FIELD(unset_env)},
    {"sbx", "keep_env", read_list, FIELD(keep_env)},
    {"sbx", "set_env", read_variables, FIELD(set_env)},
    {"windows", "sandbox", read_text, FIELD(windows_mode)},
    {ENV_TABLE, "exclude", read_list, FIELD(excluded_env)},
    {ENV_TABLE, "inherit", accept_inherit_all, 0},
    {ENV_TABLE, "ignore_default_excludes", read_default_excludes, FIELD(default_excludes)},
    {ENV_TABLE, "set", read_variables, FIELD(codex_set_env)},
};

static const struct key *find_lookalike(struct reader *reader, const char *name)
{
    const char *plain = sbx_replace(reader->arena, name, "-", "_");
    for (size_t i = 0; i < SBX_COUNT(keys); i++)
        if (sbx_equal_ignoring_case(keys[i].name, plain))
            return &keys[i];
    return NULL;
}

/* Deep in other tables these words have other meanings: a server called sbx, or its variables. */
static bool is_common_word(const struct key *key, const char *table)
{
    if (sbx_equal(key->name, "sbx") || sbx_equal(key->name, "windows"))
        return *table != '\0';
    if (sbx_equal(key->table, ENV_TABLE))
        return *table != '\0' && !sbx_equal(table, ENV_TABLE);
    return !strchr(key->name, '_') &&
           (sbx_ends_with(table, ".env") || sbx_equal(table, "mcp_servers"));
}

static bool read_unknown(struct reader *reader, const char *table, const struct setting *setting)
{
    const struct key *meant = find_lookalike(reader, setting->key);
    if (meant && !is_common_word(meant, table)) {
        sbx_fail(reader->err, "%s: %s%s%s would have no effect", setting->origin, table,
                 *table ? "." : "", setting->key);
        if (*meant->table)
            return sbx_advise(reader->err, NULL, "Write it as %s, under [%s].", meant->name,
                              meant->table);
        return sbx_advise(reader->err, NULL, "Write it as %s, at the top level.", meant->name);
    }
    if (sbx_equal(table, ENV_TABLE)) {
        struct setting named = *setting;
        named.key = sbx_format(reader->arena, "%s.%s", table, setting->key);
        return refuse(reader, &named, NULL);
    }
    if (sbx_equal(table, WRITE_TABLE) || sbx_equal(table, "sbx")) {
        sbx_fail(reader->err, "%s: unknown key %s in [%s]", setting->origin, setting->key, table);
        sbx_config_advise_on_hosts(setting->key, reader->err);
        return false;
    }

    /* Only the last two names of a foreign table are kept, so that the work stays linear. */
    const char *last = strrchr(table, '.');
    const char *inner = sbx_format(reader->arena, "%.64s%s%.64s", last ? last + 1 : table,
                                   *table || !*setting->key ? "." : "", setting->key);
    for (size_t i = 0; i < json_array_size(setting->value); i++)
        if (!read_table(reader, inner, json_object_get(json_array_get(setting->value, i), "value")))
            return false;
    return read_table(reader, inner, setting->value);
}

/* Does nothing if `values` is not a table. */
static bool read_table(struct reader *reader, const char *table, const json_t *values)
{
    const char *name;
    json_t *node;
    json_object_foreach((json_t *)values, name, node)
    {
        struct setting setting = setting_of(reader, name, node);
        const struct key *key = find_lookalike(reader, name);
        bool is_known = key && sbx_equal(key->name, name) && sbx_equal(key->table, table);
        if (is_known ? !key->read(reader, &setting, (char *)reader->config + key->field)
                     : !read_unknown(reader, table, &setting))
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
        const json_t *values = json_object_get(document, "value");
        return read_table(&reader, "", values) && sbx_config_check_topics(name, values, err);
    }
    sbx_fail(err, "%s:%u: %s", name, problem.line, problem.text);
    if (strlen(text) != size || !sbx_is_utf8(text))
        return sbx_advise(err, NULL, "Save it as UTF-8.");
    return line_has_backslash(text, problem.line) && sbx_advise(err, NULL, BACKSLASH_ADVICE);
}
