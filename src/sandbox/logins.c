#include "sandbox/logins.h"

#include "base/file.h"
#include "base/path.h"
#include "base/sha256.h"
#include "base/system.h"
#include "cache/owner.h"
#include "sandbox/agent_folder.h"
#include "sandbox/renewal.h"

#include <string.h>

#define LARGEST_LOGIN (1 << 20)
#define RENEWAL_PAUSE_MS 10000

static const char *const secret_keys[] = {"access", "refresh", "*token", "*key"};

/* NULL if it is no JSON, as when it is half written. */
static json_t *load(struct sbx_arena *arena, const char *path)
{
    struct sbx_buffer text;
    struct sbx_error ignored;
    json_t *login;
    return sbx_file_read_exactly(arena, path, LARGEST_LOGIN, &text, &ignored) &&
                   sbx_json_parse(arena, "", text.data, text.size, &login, &ignored)
               ? login
               : NULL;
}

/* Beside a refresh token, the other tokens can be had again. */
static bool has_other_login(const json_t *own, json_t *copy)
{
    const char *key, *refresh = sbx_entry_token(copy, "refresh");
    bool is_renewable = sbx_entry_token((json_t *)own, "refresh") &&
                        (!refresh || sbx_equal(refresh, sbx_entry_token((json_t *)own, "refresh")));
    json_t *value;
    json_object_foreach(copy, key, value)
    {
        const json_t *original = json_object_get(own, key);
        for (size_t i = 0; !is_renewable && json_string_length(value) && i < SBX_COUNT(secret_keys);
             i++)
            if (sbx_glob_matches(secret_keys[i], key, true) && !json_equal(original, value))
                return true;
        if (has_other_login(original, value))
            return true;
    }
    return false;
}

/* Beside the folder, where no command writes: the digest of the host's file as last shared. */
static const char *stamp_of(struct sbx_arena *arena, const struct sbx_agent_item *login)
{
    return sbx_format(arena, "%s-%s.shared-1", sbx_path_parent(arena, login->path), login->name);
}

static bool stamp(struct sbx_arena *arena, const struct sbx_agent_item *login, const char *text,
                  size_t size, struct sbx_error *err)
{
    const char *digest = sbx_sha256_hex(arena, text, size);
    return sbx_agent_file_put(arena, stamp_of(arena, login), digest, strlen(digest), err);
}

static bool is_stamped(struct sbx_arena *arena, const struct sbx_agent_item *login,
                       struct sbx_buffer own)
{
    struct sbx_buffer found;
    struct sbx_error ignored;
    return sbx_file_read_exactly(arena, stamp_of(arena, login), LARGEST_LOGIN, &found, &ignored) &&
           sbx_equal(found.data, sbx_sha256_hex(arena, own.data, own.size));
}

/* A login from inside lasts until the host's file changes, and any other change until a launch. */
static bool follow_host(struct sbx_arena *arena, const struct sbx_agent_item *login, bool is_launch,
                        struct sbx_error *err)
{
    const char *stamp_file = stamp_of(arena, login);
    struct sbx_buffer own;
    /* A logout on the host reaches the copy. A login that was made inside has no stamp. */
    if (!login->source || sbx_file_kind(login->source) == SBX_FILE_ABSENT)
        return sbx_file_kind(stamp_file) == SBX_FILE_ABSENT ||
               (sbx_tree_remove(login->path, err) && sbx_tree_remove(stamp_file, err));
    if (!sbx_file_read_exactly(arena, login->source, LARGEST_LOGIN, &own, err))
        return false;
    bool stays = is_launch ? has_other_login(load(arena, login->source), load(arena, login->path))
                           : sbx_file_kind(login->path) == SBX_FILE_REGULAR;
    return (stays && is_stamped(arena, login, own)) ||
           (sbx_agent_file_put(arena, login->path, own.data, own.size, err) &&
            stamp(arena, login, own.data, own.size, err));
}

/* Each file is read anew, since its agent may have written it during the request. The copy gets
 * the tokens even if the host's file cannot, or they would be lost. */
static bool store(struct sbx_arena *arena, const struct sbx_agent_item *login,
                  const struct sbx_renewal *renewal, const char *spent, const json_t *answer,
                  struct sbx_error *err)
{
    json_t *own = load(arena, login->source), *copy = load(arena, login->path);
    if (!sbx_equal(sbx_refresh_token(renewal, own), spent))
        return true;
    copy = sbx_equal(sbx_refresh_token(renewal, copy), spent) ? copy : own;
    sbx_renewal_apply(renewal, answer, own);
    sbx_renewal_apply(renewal, answer, copy);
    const char *text = sbx_json_dump(arena, own), *copied = sbx_json_dump(arena, copy);
    bool is_saved = sbx_file_update_secret(login->source, text, strlen(text), err);
    return sbx_agent_file_put(arena, login->path, copied, strlen(copied), err) && is_saved &&
           stamp(arena, login, text, strlen(text), err);
}

static void renew(struct sbx_arena *arena, struct sbx_logins *logins, const struct sbx_agent *agent,
                  const struct sbx_agent_item *login, const struct sbx_renewal *renewal)
{
    json_t *own = load(arena, login->source), *answer;
    const char *token = sbx_refresh_token(renewal, own);
    if (!token || !sbx_renewal_is_due(renewal, own))
        return;
    const char *inside = sbx_refresh_token(renewal, load(arena, login->path));
    /* A service may end the whole login when it sees a token that the agent has spent. */
    if ((inside && !sbx_equal(inside, token)) || sbx_strings_contain(logins->given_up, token))
        return;
    struct sbx_error why;
    bool is_refused = false;
    /* What a kill leaves there is a token, and Windows hides only the folders of a store. */
    const char *folder = sbx_path_join(arena, agent->store, "requests");
    if (!logins->has_begun)
        logins->hold_signals();
    bool is_renewed = ((sbx_user_may_write(arena, sbx_path_parent(arena, login->source)) &&
                        sbx_user_may_write(arena, login->source)) ||
                       sbx_fail(&why, "%s cannot be replaced", login->source)) &&
                      sbx_folder_make(folder, &why) &&
                      sbx_renewal_ask(arena, renewal, token, folder, &answer, &is_refused, &why) &&
                      store(arena, login, renewal, token, answer, &why);
    if (!is_renewed) {
        logins->failed = renewal;
        logins->failure = why;
    } else if (logins->failed == renewal) {
        logins->failed = NULL;
    }
    /* A new token is due at once if the clock is far ahead. */
    own = is_renewed ? load(arena, login->source) : own;
    token = sbx_refresh_token(renewal, own);
    if (token && (is_refused || (is_renewed && sbx_renewal_is_due(renewal, own))))
        sbx_strings_add(&logins->arena, &logins->given_up, sbx_copy(&logins->arena, token));
    logins->next_renewal_ms = sbx_monotonic_ms() + RENEWAL_PAUSE_MS;
}

static bool share(struct sbx_logins *logins, const struct sbx_agent *agent, bool may_renew,
                  struct sbx_error *err)
{
    struct sbx_arena arena = {0};
    bool is_shared = sbx_caches_lock(&arena, agent->store, err);
    for (size_t i = 0; is_shared && i < agent->items.count; i++) {
        const struct sbx_agent_item *login = &agent->items.items[i];
        /* If this run found no login, a later one may have. */
        if (login->kind != SBX_AGENT_LOGIN || (!login->source && logins->has_begun))
            continue;
        is_shared = follow_host(&arena, login, !logins->has_begun, err);
        for (size_t k = 0; is_shared && may_renew && login->source && k < agent->renewals.count;
             k++)
            if (agent->renewals.items[k].is_reachable)
                renew(&arena, logins, agent, login, &agent->renewals.items[k]);
    }
    sbx_arena_free(&arena);
    return is_shared;
}

static void release(void *logins)
{
    sbx_arena_free(&((struct sbx_logins *)logins)->arena);
}

struct sbx_logins *sbx_logins_begin(struct sbx_arena *arena, struct sbx_agents agents, bool renews,
                                    void (*hold_signals)(void))
{
    struct sbx_logins *logins = sbx_alloc(arena, 1, sizeof *logins);
    logins->agents = agents;
    logins->hold_signals = hold_signals;
    logins->next_renewal_ms = renews ? 0 : UINT64_MAX;
    return sbx_defer(arena, release, logins);
}

bool sbx_logins_share(struct sbx_logins *logins, struct sbx_error *err)
{
    bool is_shared = true;
    bool may_renew = !logins->next_renewal_ms || sbx_monotonic_ms() >= logins->next_renewal_ms;
    for (size_t i = 0; i < logins->agents.count; i++)
        is_shared &= share(logins, &logins->agents.items[i], may_renew, err);
    logins->has_begun = true;
    return is_shared;
}

static bool is_changed_inside(struct sbx_arena *arena, const struct sbx_agent_item *login)
{
    struct sbx_buffer own;
    struct sbx_error ignored;
    return login->kind == SBX_AGENT_LOGIN && login->source &&
           sbx_file_read_exactly(arena, login->source, LARGEST_LOGIN, &own, &ignored) &&
           is_stamped(arena, login, own) &&
           has_other_login(load(arena, login->source), load(arena, login->path));
}

struct sbx_strings sbx_logins_review(struct sbx_arena *arena, const struct sbx_logins *logins)
{
    struct sbx_strings lines = {0};
    if (logins->failed)
        sbx_strings_add(arena, &lines,
                        sbx_format(arena, "cannot renew the agent's login for the host: %s",
                                   logins->failure.message));
    for (size_t i = 0; i < logins->agents.count; i++)
        for (size_t k = 0; k < logins->agents.items[i].items.count; k++) {
            const struct sbx_agent_item *login = &logins->agents.items[i].items.items[k];
            if (is_changed_inside(arena, login))
                sbx_strings_add(
                    arena, &lines,
                    sbx_format(arena,
                               "the login that was changed inside may be another account's, so it "
                               "stays in this workspace and not in %s. To undo it, or if the agent "
                               "is logged out elsewhere, log in again on the host.",
                               login->source));
        }
    return lines;
}
