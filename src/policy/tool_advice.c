#include "policy/tool_advice.h"

#include "base/environment.h"
#include "base/path.h"
#include "base/shell.h"
#include "base/system.h"
#include "policy/tool_maven.h"
#include "policy/tool_node.h"

#include <string.h>

/* In the sandbox, since a command may have put links in the cache. */
static const char *maven_copy(struct sbx_arena *arena, const struct sbx_policy *policy)
{
    return sbx_format(
        arena,
        "give the workspace a copy of Maven's repository, with `sbx run -- sh -c "
        "'mkdir -p \"$1\" && cp -RuT \"$0\" \"$1\"' %s %s`",
        sbx_native_shell_word(arena, policy->loans.maven.host),
        sbx_native_shell_word(arena, sbx_path_join(arena, policy->cache, SBX_MAVEN_REPOSITORY)));
}

/* Added parts would no longer fit once the host has updated its compiler. */
static const char *own_toolchain(struct sbx_arena *arena, const char *toolchains,
                                 const char *target)
{
    struct sbx_error ignored;
    if (!sbx_path_resolve(arena, toolchains, &toolchains, &ignored) ||
        !sbx_path_is_within(target, toolchains) || sbx_path_equal(target, toolchains))
        return NULL;
    const char *name =
        sbx_native_shell_word(arena, sbx_split(arena, target + strlen(toolchains), '/').items[0]);
    return sbx_format(arena,
                      "change that toolchain on the host, or get the workspace its own: run "
                      "`rustup uninstall %s && rustup install %s` as one command in sbx",
                      name, name);
}

const char *sbx_tool_advice(struct sbx_arena *arena, const struct sbx_policy *policy,
                            const char *program, const char *target)
{
    const struct sbx_loans *loans = &policy->loans;
    if (!policy->cache)
        return NULL;
    if (loans->maven.host && sbx_path_is_within(target, loans->maven.host) &&
        !loans->maven.is_moved)
        return maven_copy(arena, policy);
    if (sbx_equal(program, "npm") && strstr(target, "/lib/node_modules") &&
        !sbx_environment_get(policy->env, "npm_config_globalconfig"))
        return "install in the workspace's cache, with `npm install --global --prefix "
               "\"$XDG_CACHE_HOME/" SBX_NPM_PREFIX "\"`";
    return loans->rust_toolchains ? own_toolchain(arena, loans->rust_toolchains, target) : NULL;
}

/* Nothing is refused when Maven misses what only the host's repository has. */
const char *sbx_tool_hint(struct sbx_arena *arena, const struct sbx_policy *policy,
                          struct sbx_strings command)
{
    struct sbx_policy copy = *policy;
    const struct sbx_tool_setup setup = {arena, &copy};
    if (sbx_this_os != SBX_OS_LINUX || !policy->loans.maven.host || !policy->loans.maven.is_moved ||
        !strstr(sbx_join(arena, command, " "), "mvn") || !sbx_maven_is_old(&setup))
        return NULL;
    return sbx_format(arena,
                      "Maven before 3.9 does not see the host's packages; if it lacks one, %s",
                      maven_copy(arena, policy));
}
