#include "windows_launch/launch_environment.h"

#include "base/environment.h"

#include <stdlib.h>

#define DEAD_PROXY "http://127.0.0.1:9"
#define EXECUTION_POLICY "PSExecutionPolicyPreference"

static const char *const advisory_block[] = {
    "HTTPS_PROXY=" DEAD_PROXY,
    "HTTP_PROXY=" DEAD_PROXY,
    "ALL_PROXY=" DEAD_PROXY,
    "GIT_HTTPS_PROXY=" DEAD_PROXY,
    "NO_PROXY=localhost,127.0.0.1,::1",
    "GIT_SSH_COMMAND=cmd /c exit 1",
};

bool sbx_is_store_path(struct sbx_arena *arena, const char *path)
{
    const char *bare = sbx_replace(arena, sbx_replace(arena, path, "\"", ""), "/", "\\");
    const char *folder = sbx_format(arena, "%s\\", bare);
    return sbx_glob_matches("*\\Microsoft\\WindowsApps\\*", folder, true) ||
           sbx_glob_matches("?:\\Program Files\\WindowsApps\\*", folder, true);
}

static struct sbx_strings list_in(struct sbx_arena *arena, struct sbx_strings env, const char *name,
                                  const char *otherwise)
{
    const char *value = sbx_environment_get(env, name);
    return sbx_split(arena, value ? value : otherwise, ';');
}

/* An alias early on PATH would hide a working copy of the same tool, so those folders go. */
static void set_path(struct sbx_arena *arena, const struct sbx_environment_inputs *inputs,
                     struct sbx_strings *set)
{
    struct sbx_strings before = list_in(arena, inputs->inherited, "PATH", "");
    struct sbx_strings after = {0};
    if (inputs->denybin)
        sbx_strings_add(arena, &after, inputs->denybin);
    for (size_t i = 0; i < before.count; i++)
        if (!sbx_is_store_path(arena, before.items[i]))
            sbx_strings_add(arena, &after, before.items[i]);
    if (inputs->denybin || after.count != before.count)
        sbx_environment_set(arena, set, "PATH", sbx_join(arena, after, ";"));
}

static void set_advisory_block(struct sbx_arena *arena, struct sbx_strings inherited,
                               struct sbx_strings *set)
{
    for (size_t i = 0; i < SBX_COUNT(advisory_block); i++)
        sbx_strings_add(arena, set, advisory_block[i]);
    /* The stubs are batch files, and must win in a search that goes by extension first. */
    struct sbx_strings before = list_in(arena, inherited, "PATHEXT", ".COM;.EXE");
    struct sbx_strings after = sbx_split(arena, ".BAT;.CMD", ';');
    for (size_t i = 0; i < before.count; i++)
        if (!sbx_equal_ignoring_case(before.items[i], ".BAT") &&
            !sbx_equal_ignoring_case(before.items[i], ".CMD"))
            sbx_strings_add(arena, &after, before.items[i]);
    sbx_environment_set(arena, set, "PATHEXT", sbx_join(arena, after, ";"));
}

/* Numbered after the settings that the caller already passes to git in this way. */
static void set_safe_directories(struct sbx_arena *arena,
                                 const struct sbx_environment_inputs *inputs,
                                 struct sbx_strings *set)
{
    const char *inherited = sbx_environment_get(inputs->inherited, "GIT_CONFIG_COUNT");
    unsigned long count = inherited ? strtoul(inherited, NULL, 10) : 0;
    for (size_t i = 0; i < inputs->repositories.count; i++, count++) {
        const char *folder = sbx_replace(arena, inputs->repositories.items[i], "\\", "/");
        sbx_strings_add(arena, set, sbx_format(arena, "GIT_CONFIG_KEY_%lu=safe.directory", count));
        sbx_strings_add(arena, set, sbx_format(arena, "GIT_CONFIG_VALUE_%lu=%s", count, folder));
    }
    if (inputs->repositories.count > 0)
        sbx_strings_add(arena, set, sbx_format(arena, "GIT_CONFIG_COUNT=%lu", count));
}

struct sbx_strings sbx_launch_variables(struct sbx_arena *arena,
                                        const struct sbx_environment_inputs *inputs)
{
    struct sbx_strings set = {0};
    sbx_environment_set(arena, &set, "TEMP", inputs->temp);
    sbx_environment_set(arena, &set, "TMP", inputs->temp);
    /* Python and the MSYS tools prefer this one. */
    sbx_environment_set(arena, &set, "TMPDIR", inputs->temp);
    set_path(arena, inputs, &set);
    if (inputs->denybin)
        set_advisory_block(arena, inputs->inherited, &set);
    set_safe_directories(arena, inputs, &set);
    /* The caller's own value outranks the registry outside the sandbox too. */
    if (inputs->execution_policy && !sbx_environment_get(inputs->inherited, EXECUTION_POLICY))
        sbx_environment_set(arena, &set, EXECUTION_POLICY, inputs->execution_policy);
    return set;
}
