/* A config.toml, through to the resolved policy. Resolving only looks at the disk. */
#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "policy/config.h"
#include "policy/ruling.h"

#include <stdlib.h>
#include <string.h>

static struct sbx_arena lasting;
static const char *scratch;

static void remove_scratch(void)
{
    struct sbx_error ignored;
    sbx_tree_remove(scratch, &ignored);
    sbx_arena_free(&lasting);
}

static void make_scratch(void)
{
    struct sbx_error err;
    scratch = mkdtemp(sbx_copy(&lasting, "/tmp/sbx-fuzz-XXXXXX"));
    if (!scratch || !sbx_folder_make(sbx_path_join(&lasting, scratch, "w/a/b/.git"), &err) ||
        setenv("HOME", sbx_path_join(&lasting, scratch, "home"), 1) != 0 ||
        atexit(remove_scratch) != 0)
        abort();
}

static struct sbx_rules written(struct sbx_arena *arena, const struct sbx_config *config,
                                enum sbx_option_id id)
{
    struct sbx_rules rules = {0};
    for (size_t i = 0; i < config->layer.count; i++)
        if (config->layer.items[i].option == id)
            SBX_APPEND(arena, &rules, (struct sbx_rule){config->layer.items[i].text});
    return rules;
}

/* A root elsewhere would be searched for repositories, which takes time and finds no faults. */
static bool stays_in_scratch(struct sbx_arena *arena, struct sbx_rules roots)
{
    for (size_t i = 0; i < roots.count; i++) {
        struct sbx_error err;
        const char *path = sbx_path_join(arena, scratch, roots.items[i].path);
        if (roots.items[i].path[0] == '~' || strchr(roots.items[i].path, '{') ||
            !sbx_path_resolve(arena, path, &path, &err) || !sbx_path_is_within(path, scratch))
            return false;
    }
    return true;
}

/* So would the folders of a pattern. */
static bool patterns_stay_in_scratch(struct sbx_rules rules)
{
    for (size_t i = 0; i < rules.count; i++) {
        const char *path = rules.items[i].path;
        if (strchr(path, '*') && (strchr("/~", *path) || strstr(path, "..")))
            return false;
    }
    return true;
}

static void check(struct sbx_arena *arena, const struct sbx_config *config,
                  const struct sbx_policy *policy)
{
    for (size_t i = 0; i < policy->protected_paths.count; i++) {
        const char *path = policy->protected_paths.items[i].path;
        if (!sbx_rules_find(policy->roots, path) || sbx_is_open_in_root(policy, path))
            abort();
    }
    struct sbx_rules denied = written(arena, config, SBX_OPTION_DENY_READ);
    for (size_t i = 0; i < denied.count; i++) {
        struct sbx_error err;
        const char *path = denied.items[i].path;
        if (path[0] != '~' && !strpbrk(path, "*{") &&
            sbx_path_resolve(arena, sbx_path_join(arena, scratch, path), &path, &err) &&
            sbx_policy_ruling(policy, path, SBX_ACTION_READ).allowed)
            abort();
    }
    if (!sbx_layer_last(&config->layer, SBX_OPTION_WRITE) &&
        sbx_is_open_in_root(policy, sbx_path_join(arena, scratch, "w/a/b/.git/x")))
        abort();
    sbx_json_keep(arena, sbx_policy_to_json(policy));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!scratch)
        make_scratch();
    struct sbx_arena arena = {0};
    struct sbx_error err;
    struct sbx_config config;
    struct sbx_policy policy;
    const char *file = sbx_path_join(&arena, scratch, "config.toml");
    struct sbx_setting typed[] = {{SBX_OPTION_CWD, sbx_path_join(&arena, scratch, "w"), "--cwd"},
                                  {SBX_OPTION_CONFIG, file, "--config"}};
    const struct sbx_policy_flags flags = {{typed, SBX_COUNT(typed)}};
    const char *text = sbx_copy_part(&arena, (const char *)data, size);
    if (sbx_config_parse(&arena, "config.toml", text, size, &config, &err) &&
        stays_in_scratch(&arena, written(&arena, &config, SBX_OPTION_WRITE)) &&
        patterns_stay_in_scratch(written(&arena, &config, SBX_OPTION_PROTECT)) &&
        patterns_stay_in_scratch(written(&arena, &config, SBX_OPTION_DENY_READ)) &&
        sbx_file_write(file, data, size, &err) && sbx_policy_resolve(&arena, &flags, &policy, &err))
        check(&arena, &config, &policy);
    sbx_arena_free(&arena);
    return 0;
}
