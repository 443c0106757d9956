#include "base/path.h"
#include "policy/config.h"
#include "policy/git_config.h"
#include "policy/rules.h"
#include "policy/ruling.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static struct sbx_arena arena;

static int free_arena(void **state)
{
    (void)state;
    sbx_arena_free(&arena);
    return 0;
}

static const char *absolute(const char *tail)
{
    return sbx_path_join(&arena, sbx_path_separator == '/' ? "/" : "C:\\", tail);
}

static struct sbx_rules rules_of(const char *tails)
{
    struct sbx_rules rules = {0};
    struct sbx_strings each = sbx_split(&arena, tails, ' ');
    for (size_t i = 0; i < each.count; i++)
        SBX_APPEND(&arena, &rules,
                   (struct sbx_rule){absolute(each.items[i]), each.items[i], false});
    sbx_rules_settle(&rules);
    return rules;
}

static void a_folders_contents_follow_it_directly(void **state)
{
    (void)state;
    struct sbx_rules rules = rules_of("a.b a/b a a-b a/b");
    assert_int_equal(rules.count, 4);
    assert_string_equal(rules.items[0].origin, "a");
    assert_string_equal(rules.items[1].origin, "a/b");
}

static void the_deepest_rule_decides_unless_reading_is_denied(void **state)
{
    (void)state;
    const struct sbx_policy policy = {
        .roots = rules_of("w w/p/r"),
        .protected_paths = rules_of("w/p"),
        .deny_read = rules_of("w/s"),
    };
    static const struct {
        const char *path;
        bool readable, writable;
    } rows[] = {
        {"w/x", true, true},     {"wx", true, false},  {"w/p", true, false},
        {"w/p/r/x", true, true}, {"w/px", true, true}, {"w/s/x", false, false},
    };
    for (size_t i = 0; i < SBX_COUNT(rows); i++) {
        const char *path = absolute(rows[i].path);
        assert_int_equal(sbx_policy_ruling(&policy, path, SBX_ACTION_READ).allowed,
                         rows[i].readable);
        assert_int_equal(sbx_policy_ruling(&policy, path, SBX_ACTION_WRITE).allowed,
                         rows[i].writable);
    }
}

static void a_config_keeps_the_line_of_each_item(void **state)
{
    (void)state;
    const char *text = "[windows]\nsandbox = 'unelevated'\n[sbx]\nprotect = [\n'a',\n'C:\\b']\n";
    struct sbx_config config;
    struct sbx_error err;
    assert_true(sbx_config_parse(&arena, "c.toml", text, strlen(text), &config, &err));
    assert_string_equal(sbx_layer_text(&config.layer, SBX_OPTION_MODE), "unelevated");
    assert_string_equal(sbx_layer_text(&config.layer, SBX_OPTION_PROTECT), "C:\\b");
    assert_string_equal(sbx_layer_last(&config.layer, SBX_OPTION_PROTECT)->origin, "c.toml:6");
}

static void git_config_syntax(void **state)
{
    (void)state;
    const char text[] = "# hooksPath = comment\n"
                        "[core] hooksPath = same line  # comment\n"
                        "  HOOKSPATH=\"a;b \"\\\\c\\\r\nd\r\n"
                        "  editor = x \\\n hooksPath = continued\n"
                        "  bare\n"
                        "[includeIf \"Gitdir:]\\\"\"]path = included";
    struct sbx_git_config config = sbx_git_config_parse(&arena, text, sizeof text - 1);
    struct sbx_strings lines = {0};
    for (size_t i = 0; i < config.count; i++)
        sbx_strings_add(&arena, &lines,
                        sbx_format(&arena, "%s=%s", config.items[i].key,
                                   config.items[i].value ? config.items[i].value : "none"));
    assert_string_equal(sbx_join(&arena, lines, "|"),
                        "core.hookspath=same line|core.hookspath=a;b \\cd|"
                        "core.editor=x  hooksPath = continued|core.bare=none|"
                        "includeif.Gitdir:]\".path=included");
    assert_false(config.is_malformed);
    assert_true(sbx_git_config_parse(&arena, "[a]\nb = \"c", 10).is_malformed);
    assert_true(sbx_git_config_parse(&arena, "# \0", 3).is_malformed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_folders_contents_follow_it_directly),
        cmocka_unit_test(the_deepest_rule_decides_unless_reading_is_denied),
        cmocka_unit_test(a_config_keeps_the_line_of_each_item),
        cmocka_unit_test(git_config_syntax),
    };
    return cmocka_run_group_tests(tests, NULL, free_arena);
}
