#include "sweep/harmless.h"

#include "base/path.h"
#include "policy/git_config.h"
#include "policy/git_layout.h"
#include "policy/resolver.h"

#include <string.h>

/* Inside a value, some versions of git read these as a space. */
#define UNSURE_BLANKS "\t\r"

struct judge {
    struct sbx_arena *arena;
    const struct sbx_run_scope *scope;
    const char *git_folder;
    struct sbx_defaults harmless;
};

struct sbx_defaults sbx_harmless_read(struct sbx_arena *arena)
{
    return sbx_defaults_read(arena, "harmless.txt");
}

bool sbx_is_listed_harmless(struct sbx_defaults harmless, const char *list, const char *key)
{
    for (size_t i = 0; i < harmless.count; i++)
        if (sbx_equal(harmless.items[i].heading, list) &&
            (!key || sbx_glob_matches(harmless.items[i].text, key, false)))
            return true;
    return false;
}

/* Root's git on the host could reach a run's private temp folder there. */
static bool is_in_temp_store(const char *path)
{
    return sbx_starts_with(path, SBX_TEMP_STORE_START);
}

bool sbx_is_harmless_path(struct sbx_arena *arena, const struct sbx_run_scope *scope,
                          const char *folder, const char *path)
{
    struct sbx_error ignored;
    const char *target;
    path = sbx_path_join(arena, folder, path);
    /* A link in /proc leads to one place for sbx, and to another for git. */
    struct sbx_strings links = sbx_links_on_the_way(arena, path);
    for (size_t i = 0; i < links.count; i++)
        if (sbx_path_is_within(links.items[i], "/proc") || is_in_temp_store(links.items[i]))
            return false;
    return sbx_path_resolve(arena, path, &target, &ignored) && !is_in_temp_store(target) &&
           !(scope->caches && sbx_path_is_within(target, scope->caches));
}

bool sbx_are_harmless_alternates(struct sbx_arena *arena, const struct sbx_run_scope *scope,
                                 const char *objects, const char *text)
{
    struct sbx_strings lines = sbx_split(arena, text, '\n');
    for (size_t i = 0; i < lines.count; i++)
        if (*lines.items[i] == '"' || !sbx_is_harmless_path(arena, scope, objects, lines.items[i]))
            return false;
    return true;
}

/* Any other scheme, or "name::", makes git run a helper of that name. */
static bool is_harmless_remote(const struct judge *judge, const char *url)
{
    static const char *const schemes[] = {"https://", "http://", "ssh://", "git://", "git+ssh://"};
    for (size_t i = 0; i < SBX_COUNT(schemes); i++)
        if (sbx_starts_with(url, schemes[i]))
            return true;
    if (sbx_starts_with(url, "file:///") && !strchr(url, '%'))
        url += strlen("file://") + sbx_path_is_absolute(url + strlen("file:///"));
    if (*url == '~' || strpbrk(url, UNSURE_BLANKS) || strstr(url, "::") || strstr(url, "://"))
        return false;
    if (!sbx_path_is_absolute(url) && url[strcspn(url, ":/")] == ':')
        return true; /* host:path, over ssh */
    const char *work_tree = sbx_path_parent(judge->arena, judge->git_folder);
    return sbx_is_harmless_path(judge->arena, judge->scope, judge->git_folder, url) &&
           sbx_is_harmless_path(judge->arena, judge->scope, work_tree, url);
}

/* With any other work tree, the host's `git checkout` would write where the command chose. Outside
 * the roots, a later run could put a link in its place. */
static bool is_submodules_work_tree(const struct judge *judge, const char *path)
{
    const char *top = sbx_git_direct_path(judge->arena, judge->git_folder, path);
    return top && !sbx_equal_ignoring_case(sbx_path_name(judge->git_folder), ".git") &&
           !strpbrk(path, UNSURE_BLANKS) &&
           (sbx_rules_find(judge->scope->roots, top) ||
            (sbx_scope_is_writable(judge->scope, top) &&
             !sbx_rules_find(judge->scope->roots, judge->git_folder))) &&
           sbx_git_points_to(judge->arena, sbx_path_join(judge->arena, top, ".git"),
                             "gitdir: ", judge->git_folder);
}

static bool is_harmless(const struct judge *judge, struct sbx_git_setting setting)
{
    /* git hands names and values on to other git commands, which would read these as options. */
    if (strstr(setting.key, ".-") || (setting.value && *setting.value == '-'))
        return false;
    /* Where a remote has no URL, its name is one. */
    if (sbx_starts_with(setting.key, "remote.") && setting.subsection &&
        !is_harmless_remote(judge, setting.subsection))
        return false;
    if (sbx_equal(setting.key, "core.worktree"))
        return setting.value && is_submodules_work_tree(judge, setting.value);
    if (sbx_is_listed_harmless(judge->harmless, "git remote", setting.key))
        return setting.value && is_harmless_remote(judge, setting.value);
    return sbx_is_listed_harmless(judge->harmless, "git", setting.key);
}

static const char *quoted(struct sbx_arena *arena, const char *text)
{
    text = sbx_replace(arena, sbx_replace(arena, text, "\\", "\\\\"), "\"", "\\\"");
    return sbx_format(arena, "\"%s\"", sbx_replace(arena, text, "\n", "\\n"));
}

static void write_setting(struct sbx_arena *arena, struct sbx_buffer *text,
                          struct sbx_git_setting setting, bool needs_header)
{
    if (needs_header)
        sbx_buffer_add_text(
            arena, text,
            sbx_format(arena, "[%s%s%s]\n", setting.section, setting.subsection ? " " : "",
                       setting.subsection ? quoted(arena, setting.subsection) : ""));
    sbx_buffer_add_text(arena, text,
                        sbx_format(arena, "\t%s = %s\n", setting.name,
                                   quoted(arena, setting.value ? setting.value : "true")));
}

struct sbx_config_verdict sbx_judge_git_config(struct sbx_arena *arena,
                                               const struct sbx_run_scope *scope,
                                               const char *git_folder, struct sbx_buffer text)
{
    struct judge judge = {arena, scope, git_folder, sbx_harmless_read(arena)};
    struct sbx_git_config config = sbx_git_config_parse(arena, text.data, text.size);
    struct sbx_buffer remains = {0};
    const char *objection = config.is_malformed ? "it is no well-formed git config" : NULL;
    const char *last_section = NULL;
    sbx_buffer_add_text(arena, &remains, "");
    for (size_t i = 0; i < config.count; i++) {
        struct sbx_git_setting setting = config.items[i];
        if (is_harmless(&judge, setting)) {
            write_setting(arena, &remains, setting, setting.section != last_section);
            last_section = setting.section;
        } else if (!objection) {
            objection =
                sbx_format(arena, "it sets %.80s, which is not known to be harmless", setting.key);
        }
    }
    return (struct sbx_config_verdict){objection, remains.data};
}

static bool is_same(struct sbx_git_setting a, struct sbx_git_setting b)
{
    return sbx_equal(a.key, b.key) && (a.value ? sbx_equal(a.value, b.value) : !b.value);
}

/* A work tree is harmless only while it points back, so it may stay or go either way. */
static struct sbx_git_config unknown_in(const struct judge *judge, struct sbx_git_config config,
                                        struct sbx_git_config before)
{
    struct sbx_git_config unknown = {0};
    for (size_t i = 0; i < config.count; i++) {
        bool is_kept_work_tree = false;
        for (size_t k = 0; k < before.count && sbx_equal(config.items[i].key, "core.worktree"); k++)
            is_kept_work_tree |= is_same(config.items[i], before.items[k]);
        if (!is_kept_work_tree && !is_harmless(judge, config.items[i]))
            SBX_APPEND(judge->arena, &unknown, config.items[i]);
    }
    return unknown;
}

/* The settings with one of two keys, as one text. */
static const char *values_of(struct sbx_arena *arena, struct sbx_git_config config, const char *key,
                             const char *other_key)
{
    struct sbx_buffer text = {0};
    sbx_buffer_add_text(arena, &text, "");
    for (size_t i = 0; i < config.count; i++) {
        struct sbx_git_setting setting = config.items[i];
        if (sbx_equal(setting.key, key) || sbx_equal(setting.key, other_key))
            sbx_buffer_add_text(arena, &text,
                                sbx_format(arena, "%s %s\n", setting.key,
                                           quoted(arena, setting.value ? setting.value : "true")));
    }
    return text.data;
}

struct change {
    struct sbx_git_config launch, before, after;
};

/* A nested repository may be removed whole, and cloned again. */
static bool alters(struct sbx_arena *arena, struct change change, const char *key,
                   const char *other_key)
{
    const char *before = values_of(arena, change.before, key, other_key);
    const char *after = values_of(arena, change.after, key, other_key);
    return !sbx_equal(before, after) &&
           (*before || !sbx_equal(after, values_of(arena, change.launch, key, other_key)));
}

/* The user's next push goes to a remote's URL. Removing one is refused too, since the next run
 * could add it again. core.bare decides which folder a relative program counts from. */
static const char *object_to_fixed(struct sbx_arena *arena, struct change change)
{
    for (size_t i = 0; i < change.launch.count; i++) {
        const char *key = change.launch.items[i].key;
        if (!sbx_glob_matches("remote.*.url", key, false) &&
            !sbx_glob_matches("remote.*.pushurl", key, false))
            continue;
        const char *remote = sbx_copy_part(arena, key, (size_t)(strrchr(key, '.') - key));
        if (alters(arena, change, sbx_format(arena, "%s.url", remote),
                   sbx_format(arena, "%s.pushurl", remote)))
            return sbx_format(arena, "it changes the URL of %.80s, which was there at launch",
                              remote);
    }
    return alters(arena, change, "core.bare", NULL) ? "it changes core.bare" : NULL;
}

static bool is_git_folder_of(struct sbx_arena *arena, const char *folder, const char *common)
{
    return sbx_path_equal(folder, common) ||
           sbx_path_equal(sbx_path_parent(arena, folder),
                          sbx_path_join(arena, common, "worktrees"));
}

const char *sbx_judge_git_config_change(struct sbx_arena *arena, const struct sbx_run_scope *scope,
                                        const char *git_folder, struct sbx_buffer before,
                                        struct sbx_buffer after)
{
    struct judge judge = {arena, scope, git_folder, sbx_harmless_read(arena)};
    struct sbx_git_config old = sbx_git_config_parse(arena, before.data, before.size);
    struct sbx_git_config config = sbx_git_config_parse(arena, after.data, after.size);
    if (config.is_malformed)
        return "it is no well-formed git config";
    for (size_t i = 0; i < scope->watch.repositories.count; i++) {
        struct sbx_known_repository known = scope->watch.repositories.items[i];
        const char *objection =
            is_git_folder_of(arena, git_folder, known.where.common)
                ? object_to_fixed(arena, (struct change){known.places.settings, old, config})
                : NULL;
        if (objection)
            return objection;
    }
    struct sbx_git_config had = unknown_in(&judge, old, old), has = unknown_in(&judge, config, old);
    size_t same = 0;
    while (same < had.count && same < has.count && is_same(had.items[same], has.items[same]))
        same++;
    if (same == had.count && same == has.count)
        return NULL;
    bool is_removal = has.count < had.count;
    return sbx_format(arena, "it %s %.80s, which is not known to be harmless",
                      is_removal ? "removes" : "sets", (is_removal ? had : has).items[same].key);
}
