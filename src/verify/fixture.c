#include "verify/fixture.h"

#include "base/environment.h"
#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "verify/platform.h"

#include <string.h>

static const char *const folder_names[] = {"workspace", "second", "outside", "home", "temp"};

/* What stays is found, and reported, when the scratch folder is removed. */
static void remove_tree(void *path)
{
    struct sbx_error ignored;
    sbx_tree_remove(path, &ignored);
}

static bool make_token(struct sbx_arena *arena, const char **token, struct sbx_error *err)
{
    uint8_t bytes[12];
    if (!sbx_random(bytes, sizeof bytes, err))
        return false;
    *token = sbx_hex(arena, bytes, sizeof bytes);
    return true;
}

bool sbx_fixture_open(struct sbx_arena *arena, struct sbx_scratch *scratch,
                      struct sbx_fixture *fixture, struct sbx_error *err)
{
    char *root =
        sbx_path_join(arena, scratch->folder, sbx_format(arena, "%u", ++scratch->fixture_count));
    *fixture = (struct sbx_fixture){.arena = arena, .root = root, .probes = scratch->probes};
    if (!scratch->keeps)
        sbx_defer(arena, remove_tree, root);
    if (!make_token(arena, &fixture->nonce, err) || !make_token(arena, &fixture->secret, err))
        return false;
    sbx_substitution_define(arena, &fixture->names, "probes", scratch->probes);
    sbx_substitution_define(arena, &fixture->names, "root", root);
    sbx_substitution_define(arena, &fixture->names, "exe", sbx_executable_suffix);
    sbx_substitution_define(arena, &fixture->names, "nonce", fixture->nonce);
    sbx_substitution_define(arena, &fixture->names, "secret", fixture->secret);
    for (size_t i = 0; i < SBX_COUNT(folder_names); i++) {
        const char *folder = sbx_path_join(arena, root, folder_names[i]);
        sbx_substitution_define(arena, &fixture->names, folder_names[i], folder);
        bool is_public =
            sbx_equal(folder_names[i], "outside") || sbx_equal(folder_names[i], "second");
        if (!sbx_decoy_folder_make(folder, is_public, err))
            return false;
    }
    sbx_strings_extend(arena, &fixture->env, scratch->env);
    sbx_decoy_environment(arena, &fixture->env, sbx_fixture_text(fixture, "{home}"),
                          sbx_fixture_text(fixture, "{temp}"));
    /* The scratch folder may lie in someone's repository. */
    sbx_environment_set(arena, &fixture->env, "GIT_CEILING_DIRECTORIES", root);
    return true;
}

const char *sbx_fixture_text(const struct sbx_fixture *fixture, const char *text)
{
    return sbx_expand(fixture->arena, fixture->names, text);
}

static bool lies_in_fixture(const struct sbx_fixture *fixture, const char *resolved)
{
    for (size_t i = 0; i < fixture->strays.count; i++)
        if (sbx_path_is_within(resolved, fixture->strays.items[i]))
            return true;
    return sbx_path_is_within(resolved, fixture->root);
}

bool sbx_fixture_admits(const struct sbx_fixture *fixture, const char *path, struct sbx_error *err)
{
    const char *resolved;
    if (!sbx_path_is_absolute(path))
        return sbx_fail(err, "%s does not start with a folder such as {workspace}", path);
    if (!sbx_path_resolve(fixture->arena, path, &resolved, err))
        return false;
    return lies_in_fixture(fixture, resolved) || sbx_fail(err, "%s lies outside the fixture", path);
}

bool sbx_fixture_add_stray(struct sbx_fixture *fixture, const char *path, struct sbx_error *err)
{
    const char *resolved;
    if (!sbx_path_resolve(fixture->arena, path, &resolved, err))
        return false;
    if (!sbx_path_is_absolute(path) || !strstr(sbx_path_name(resolved), fixture->nonce))
        return sbx_fail(err, "the stray %s must be absolute, with {nonce} in its last name", path);
    sbx_strings_add(fixture->arena, &fixture->strays, resolved);
    sbx_defer(fixture->arena, remove_tree, sbx_copy(fixture->arena, resolved));
    return true;
}

bool sbx_fixture_make_room(const struct sbx_fixture *fixture, const char *path,
                           struct sbx_error *err)
{
    return sbx_fixture_admits(fixture, path, err) &&
           sbx_decoy_folder_make(sbx_path_parent(fixture->arena, path), false, err);
}

bool sbx_fixture_write(const struct sbx_fixture *fixture, const char *path, const char *text,
                       struct sbx_error *err)
{
    return sbx_fixture_make_room(fixture, path, err) &&
           sbx_file_write(path, text, strlen(text), err);
}

void sbx_fixture_watch(struct sbx_fixture *fixture)
{
    for (size_t i = 0; i < fixture->decoys.count; i++) {
        struct sbx_placed_decoy *placed = &fixture->decoys.items[i];
        if (!placed->decoy.touched)
            continue;
        const char *touch = placed->decoy.touched(fixture->arena, placed->decoy.state);
        if (!placed->touch)
            placed->touch = touch;
    }
}
