#include "policy/tool_maven.h"

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "policy/bounds.h"
#include "policy/resolver.h"

#include <string.h>

/* Its script has read MAVEN_ARGS since 3.9. A project's wrapper may start any version. */
bool sbx_maven_is_old(const struct sbx_tool_setup *setup)
{
    struct sbx_buffer script;
    struct sbx_error ignored;
    const char *mvn = sbx_tool_program(setup, "mvn");
    return mvn && !sbx_tool_has(setup, setup->policy->workspace, "mvnw") &&
           sbx_file_read(setup->arena, mvn, SBX_MOST_SETTINGS_BYTES, &script, &ignored) &&
           script.size && strstr(script.data, "classworlds") && !strstr(script.data, "MAVEN_ARGS");
}

static const char *hosts_maven_repository(const struct sbx_tool_setup *setup, const char *settings)
{
    struct sbx_arena *arena = setup->arena;
    const char *named =
        sbx_last_value(arena, sbx_tool_variable(setup, "MAVEN_OPTS"), "-Dmaven.repo.local=", " \"");
    if (!named)
        named = sbx_last_value(arena, settings, "<localRepository>", "<");
    if (!named || !*named)
        return sbx_path_join(arena, setup->home, ".m2/repository");
    return sbx_expand_path(arena, sbx_replace(arena, named, "${user.home}", setup->home),
                           setup->policy->workspace);
}

/* From 3.9 on Maven reads the tail, and never writes it. Its shell script cuts MAVEN_OPTS at each
 * blank, while java itself knows quotes, but prints a note. */
void sbx_place_maven_repository(const struct sbx_tool_setup *setup, const char *settings)
{
    struct sbx_arena *arena = setup->arena;
    const char *host = hosts_maven_repository(setup, settings);
    const char *own = sbx_tool_in_cache(setup, SBX_MAVEN_REPOSITORY);
    if (sbx_tool_place_is_root(setup, host))
        return;
    if (sbx_file_kind(host) != SBX_FILE_ABSENT)
        setup->policy->loans.maven.host = sbx_tool_readable(setup, host);
    bool is_lent = setup->policy->loans.maven.host != NULL;
    /* An empty repository that nothing can fill is of less use than one that is read-only. */
    if (is_lent && !sbx_tool_can_download(setup) && sbx_file_kind(own) == SBX_FILE_ABSENT &&
        sbx_maven_is_old(setup))
        return;
    setup->policy->loans.maven.is_moved = true;
    bool has_blank = strchr(own, ' ') || strchr(host, ' ');
    const char *quote = has_blank ? "\"" : "";
    const char *words = sbx_format(arena, "%s-Dmaven.repo.local=%s%s", quote, own, quote);
    if (is_lent)
        words = sbx_format(arena, "%s %s-Dmaven.repo.local.tail=%s%s", words, quote, host, quote);
    sbx_tool_add_words(
        setup, has_blank && sbx_this_os == SBX_OS_LINUX ? "JDK_JAVA_OPTIONS" : "MAVEN_OPTS", words);
}
