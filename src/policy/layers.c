/* Stacks the layers: the config, the profiles in their order, and the flags. */
#include "policy/layers.h"

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "policy/bounds.h"
#include "policy/user_paths.h"

#include <string.h>

static bool add_file(struct sbx_resolver *resolver, const char *path, struct sbx_config *merged)
{
    struct sbx_arena *arena = resolver->arena;
    struct sbx_buffer text;
    struct sbx_config config;
    if (!sbx_file_read_text(arena, path, SBX_MOST_CONFIG_BYTES, &text, resolver->err) ||
        !sbx_config_parse(arena, path, text.data, text.size, &config, resolver->err))
        return false;
    config.layer.folder = sbx_path_parent(arena, path);
    SBX_APPEND(arena, &resolver->layers, config.layer);
    sbx_strings_extend(arena, &merged->excluded_env, config.excluded_env);
    if (config.default_excludes.origin)
        merged->default_excludes = config.default_excludes;
    return true;
}

/* *path is the config's place even if there is none, or NULL if that cannot be known. */
static bool add_config(struct sbx_resolver *resolver, const char **path, struct sbx_config *merged)
{
    struct sbx_arena *arena = resolver->arena;
    const char *typed = sbx_layer_text(&resolver->flags->typed, SBX_OPTION_CONFIG);
    const char *base = sbx_user_folder(arena, SBX_FOLDER_CONFIG);
    if (base) {
        const char *own = sbx_path_join(arena, base, "sbx");
        sbx_guard(resolver, (struct sbx_rule){own, "default: sbx's own config", true});
        *path = sbx_path_join(arena, own, "config.toml");
        sbx_guard(resolver, (struct sbx_rule){*path, "default: sbx's own config", true});
    }
    if (typed) {
        if (!sbx_flag_path(arena, resolver->flags, typed, path, resolver->err))
            return false;
        sbx_guard(resolver, (struct sbx_rule){*path, "default: the config file in use", true});
    } else if (!*path || sbx_file_kind(*path) == SBX_FILE_ABSENT) {
        return true;
    }
    resolver->policy->config_file = *path;
    return add_file(resolver, *path, merged);
}

/* A name never means a file in the current folder, which a command may have written. */
static bool find_profile(struct sbx_resolver *resolver, struct sbx_setting setting,
                         const char *folder, const char *config, const char **path)
{
    struct sbx_arena *arena = resolver->arena;
    if (strpbrk(setting.text, "./\\:")) {
        *path = sbx_user_path(arena, setting.text, folder, resolver->policy->workspace);
        return true;
    }
    const char *file = sbx_format(arena, "profiles/%s.toml", setting.text);
    *path = config ? sbx_path_join(arena, sbx_path_parent(arena, config), file) : file;
    if (config && sbx_file_kind(*path) != SBX_FILE_ABSENT)
        return true;
    sbx_fail(resolver->err, "there is no profile called %s (%s): %s does not exist", setting.text,
             setting.origin, *path);
    return sbx_advise(resolver->err, NULL, "For a file of that name, write ./%s.", setting.text);
}

static bool add_profiles(struct sbx_resolver *resolver, struct sbx_layer naming, const char *config,
                         struct sbx_config *merged)
{
    for (size_t i = 0; i < naming.count; i++) {
        const char *path;
        if (naming.items[i].option != SBX_OPTION_PROFILE)
            continue;
        if (!find_profile(resolver, naming.items[i], naming.folder, config, &path) ||
            !add_file(resolver, path, merged))
            return false;
        sbx_guard(resolver, (struct sbx_rule){path, "default: a profile in use", true});
        SBX_APPEND(resolver->arena, &resolver->policy->given[SBX_OPTION_PROFILE],
                   (struct sbx_rule){path, naming.items[i].origin, false});
        const struct sbx_setting *inner =
            sbx_layer_last(&resolver->layers.items[resolver->layers.count - 1], SBX_OPTION_PROFILE);
        if (inner)
            return sbx_fail(resolver->err, "%s: a profile cannot name other profiles",
                            inner->origin);
    }
    return true;
}

bool sbx_stack_layers(struct sbx_resolver *resolver, struct sbx_config *merged)
{
    struct sbx_layer typed = resolver->flags->typed;
    const char *config = NULL;
    if (!sbx_current_folder(resolver->arena, &typed.folder, resolver->err))
        return false;
    if (!add_config(resolver, &config, merged) ||
        (resolver->layers.count &&
         !add_profiles(resolver, resolver->layers.items[0], config, merged)) ||
        !add_profiles(resolver, typed, config, merged)) {
        resolver->err->check = "config.valid";
        return false;
    }
    SBX_APPEND(resolver->arena, &resolver->layers, typed);
    return true;
}
