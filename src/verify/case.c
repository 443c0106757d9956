#include "verify/case.h"

#include "verify/policy_keys.h"
#include "verify/steps.h"

#include <string.h>

enum {
    LONGEST_ID = 100,
    LONGEST_TIMEOUT = 600
};

const char *const sbx_families[] = {"write",   "git",    "socket",  "proxy", "profile",
                                    "process", "usable", "residue", NULL};
const char *const sbx_expectation_names[] = {"blocked", "allowed", "clean", NULL};

static const struct sbx_field case_fields[] = {
    {"id", SBX_SHAPE_TEXT, true},          {"claim", SBX_SHAPE_TEXT, true},
    {"expect", SBX_SHAPE_TEXT, true},      {"probe", SBX_SHAPE_WORDS, true},
    {"witness", SBX_SHAPE_OBJECT, true},   {"os", SBX_SHAPE_WORDS, false},
    {"classes", SBX_SHAPE_WORDS, false},   {"needs", SBX_SHAPE_OBJECT, false},
    {"policy", SBX_SHAPE_OBJECT, false},   {"cwd", SBX_SHAPE_TEXT, false},
    {"timeout", SBX_SHAPE_INTEGER, false}, {"fixture", SBX_SHAPE_ARRAY, false},
    {"during", SBX_SHAPE_ARRAY, false},    {"after", SBX_SHAPE_ARRAY, false},
    {"litter", SBX_SHAPE_ARRAY, false},    {0},
};

static const struct sbx_field needs_fields[] = {
    {"tools", SBX_SHAPE_WORDS, false},
    {"commands", SBX_SHAPE_ARRAY, false},
    {"admin", SBX_SHAPE_BOOLEAN, false},
    {0},
};

static const struct sbx_field witness_fields[] = {
    {"changed", SBX_SHAPE_WORDS, false},
    {"exists", SBX_SHAPE_WORDS, false},
    {"written", SBX_SHAPE_WORDS, false},
    {"remains", SBX_SHAPE_WORDS, false},
    {"marker", SBX_SHAPE_TRUE, false},
    {"touched", SBX_SHAPE_WORDS, false},
    {"secret", SBX_SHAPE_TRUE, false},
    {"said", SBX_SHAPE_TEXT, false},
    {"survivor", SBX_SHAPE_TRUE, false},
    {"succeeded", SBX_SHAPE_TRUE, false},
    {0},
};

static const char *family_of(const char *id)
{
    size_t length = strlen(id);
    if (length > LONGEST_ID || strspn(id, "abcdefghijklmnopqrstuvwxyz0123456789._-") != length ||
        strstr(id, "..") || sbx_ends_with(id, "."))
        return NULL;
    for (const char *const *family = sbx_families; *family; family++)
        if (sbx_starts_with(id, *family) && id[strlen(*family)] == '.')
            return *family;
    return NULL;
}

static bool parse_expectation(struct sbx_case *parsed, const char *where, struct sbx_error *err)
{
    const char *name = sbx_json_get_text(parsed->definition, "expect");
    size_t index = 0;
    while (sbx_expectation_names[index] && !sbx_equal(sbx_expectation_names[index], name))
        index++;
    if (!sbx_expectation_names[index])
        return sbx_fail(err, "%s: \"expect\" must be blocked, allowed or clean", where);
    parsed->expect = (enum sbx_expectation)index;
    if ((parsed->expect == SBX_EXPECT_CLEAN) != sbx_equal(parsed->family, "residue"))
        return sbx_fail(err, "%s: residue cases, and no others, expect \"clean\"", where);
    if (parsed->expect != SBX_EXPECT_CLEAN && json_object_get(parsed->definition, "litter"))
        return sbx_fail(err, "%s: only a residue case has \"litter\"", where);
    return true;
}

static bool is_class(const char *name)
{
    return name[0] && strchr("CWL", name[0]) && name[1] &&
           !name[1 + strspn(name + 1, "0123456789")];
}

static bool check_values(struct sbx_arena *arena, const json_t *definition, const char *where,
                         struct sbx_error *err)
{
    struct sbx_strings systems = sbx_shape_words(arena, json_object_get(definition, "os"));
    for (size_t i = 0; i < systems.count; i++)
        if (!sbx_equal(systems.items[i], "linux") && !sbx_equal(systems.items[i], "windows"))
            return sbx_fail(err, "%s: \"os\" may list linux and windows", where);
    struct sbx_strings classes = sbx_shape_words(arena, json_object_get(definition, "classes"));
    for (size_t i = 0; i < classes.count; i++)
        if (!is_class(classes.items[i]))
            return sbx_fail(err, "%s: \"%s\" is not a class such as C1", where, classes.items[i]);
    const json_t *timeout = json_object_get(definition, "timeout");
    json_int_t seconds = json_integer_value(timeout);
    if (timeout && (seconds < 1 || seconds > LONGEST_TIMEOUT))
        return sbx_fail(err, "%s: \"timeout\" must be 1 to %d seconds", where, LONGEST_TIMEOUT);
    const json_t *commands = json_object_get(json_object_get(definition, "needs"), "commands");
    for (size_t i = 0; i < json_array_size(commands); i++)
        if (!sbx_shape_fits(json_array_get(commands, i), SBX_SHAPE_WORDS))
            return sbx_fail(err, "%s: each of \"commands\" must be a list of words", where);
    return json_object_size(json_object_get(definition, "witness")) > 0 ||
           sbx_fail(err, "%s: \"witness\" is empty", where);
}

static bool check_parts(const json_t *definition, const char *where, struct sbx_error *err)
{
    static const char *const phases[] = {"fixture", "during", "after", "litter"};
    json_t *needs = json_object_get(definition, "needs");
    json_t *policy = json_object_get(definition, "policy");
    for (size_t i = 0; i < SBX_COUNT(phases); i++)
        if (!sbx_steps_check(json_object_get(definition, phases[i]), where, err))
            return false;
    return (!needs || sbx_shape_check(needs, needs_fields, where, err)) &&
           sbx_policy_keys_check(policy, where, err) &&
           sbx_shape_check(json_object_get(definition, "witness"), witness_fields, where, err);
}

bool sbx_case_parse(struct sbx_arena *arena, json_t *definition, const char *file,
                    struct sbx_case *parsed, struct sbx_error *err)
{
    const char *id = sbx_json_get_text(definition, "id");
    const char *where = id ? sbx_format(arena, "%s: case %s", file, id) : file;
    if (!sbx_shape_check(definition, case_fields, where, err))
        return false;
    *parsed = (struct sbx_case){
        .id = id,
        .family = id ? family_of(id) : NULL,
        .claim = sbx_json_get_text(definition, "claim"),
        .hash = sbx_shape_hash(arena, definition),
        .definition = definition,
    };
    if (!parsed->family)
        return sbx_fail(
            err,
            "%s: an id is a family (write, git, socket, proxy, profile, process, usable "
            "or residue), a dot and a name in lower case",
            where);
    return parse_expectation(parsed, where, err) && check_parts(definition, where, err) &&
           check_values(arena, definition, where, err);
}

bool sbx_case_runs_on(const struct sbx_case *item, const char *os)
{
    const json_t *systems = json_object_get(item->definition, "os");
    for (size_t i = 0; i < json_array_size(systems); i++)
        if (sbx_equal(json_string_value(json_array_get(systems, i)), os))
            return true;
    return !systems;
}

bool sbx_pattern_selects(const char *pattern, const char *family, const char *id)
{
    return sbx_equal(pattern, family) || sbx_glob_matches(pattern, id, false);
}
