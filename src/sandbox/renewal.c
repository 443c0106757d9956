#include "sandbox/renewal.h"

#include "base/base64.h"
#include "base/child.h"
#include "base/environment.h"
#include "base/file.h"
#include "base/path.h"
#include "base/system.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#define AHEAD_SECONDS 600 /* the agents renew five minutes ahead */
#define USUAL_LIFE_SECONDS 3600
#define LONGEST_REQUEST_MS 20000
#define LARGEST_ANSWER (1 << 20)
#define STATUS_LENGTH 3

/* Nothing else reaches curl: LD_LIBRARY_PATH, for one, often names a folder in the workspace. */
static const char *const curl_variables[] = {
    "https_proxy", "HTTPS_PROXY",   "all_proxy",    "ALL_PROXY",      "no_proxy",
    "NO_PROXY",    "SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE", "SystemRoot",
};

/* The key of a token in the spelling of this entry, such as "accessToken" or "access". */
static const char *key_of(json_t *entry, const char *kind)
{
    const char *key;
    json_t *value;
    json_object_foreach(entry, key, value)
    {
        if (json_is_string(value) && sbx_starts_with(key, kind) &&
            (sbx_equal(key, kind) || sbx_equal(key + strlen(kind), "Token") ||
             sbx_equal(key + strlen(kind), "_token")))
            return key;
    }
    return NULL;
}

const char *sbx_entry_token(json_t *entry, const char *kind)
{
    const char *key = key_of(entry, kind);
    return key && *sbx_json_get_text(entry, key) ? sbx_json_get_text(entry, key) : NULL;
}

const char *sbx_refresh_token(const struct sbx_renewal *renewal, json_t *login)
{
    return sbx_entry_token(json_object_get(login, renewal->entry), "refresh");
}

/* Of the milliseconds since 1970 at which the access token ends. */
static const char *expiry_key(json_t *entry)
{
    const char *key;
    json_t *value;
    json_object_foreach(entry, key, value)
    {
        if (json_is_number(value) && sbx_starts_with(key, "expir"))
            return key;
    }
    return NULL;
}

/* NULL if the token is no JWT, or does not say. */
static const json_t *expiry_claim(struct sbx_arena *arena, const char *token)
{
    struct sbx_strings parts = sbx_split(arena, token ? token : "", '.');
    struct sbx_buffer text = sbx_base64url_decode(arena, parts.count == 3 ? parts.items[1] : "");
    struct sbx_error ignored;
    json_t *claims;
    return sbx_json_parse(arena, "", text.data, text.size, &claims, &ignored)
               ? json_object_get(claims, "exp")
               : NULL;
}

bool sbx_renewal_is_due(const struct sbx_renewal *renewal, json_t *login)
{
    struct sbx_arena scratch = {0};
    json_t *entry = json_object_get(login, renewal->entry);
    const char *key = expiry_key(entry);
    const json_t *end = key ? json_object_get(entry, key)
                            : expiry_claim(&scratch, sbx_entry_token(entry, "access"));
    bool is_due = json_is_number(end) &&
                  json_number_value(end) / (key ? 1000 : 1) < (double)time(NULL) + AHEAD_SECONDS;
    sbx_arena_free(&scratch);
    return is_due;
}

/* The body goes by a file, since every user can read a command line. */
static bool post(struct sbx_arena *arena, const char *url, const char *body, const char *folder,
                 struct sbx_child_result *result, struct sbx_error *err)
{
    const char *curl, *file = sbx_path_join(arena, folder, "renewal");
    struct sbx_child_request request = {
        .folder = folder, .timeout_ms = LONGEST_REQUEST_MS, .output_limit = LARGEST_ANSWER};
    if (!sbx_system_program(arena, "curl", &curl, err))
        return false;
    sbx_strings_add(arena, &request.argv, curl);
    sbx_strings_extend(arena, &request.argv,
                       sbx_split(arena,
                                 "--disable --silent --show-error --globoff --connect-timeout 5 "
                                 "--user-agent sbx/" SBX_VERSION " --write-out %{http_code} "
                                 "--header Content-Type:application/json --data-binary @renewal",
                                 ' '));
    sbx_strings_add(arena, &request.argv, url);
    sbx_strings_add(arena, &request.env, "LC_ALL=C");
    for (size_t i = 0; i < SBX_COUNT(curl_variables); i++) {
        const char *value = sbx_env_get(arena, curl_variables[i]);
        if (value)
            sbx_environment_set(arena, &request.env, curl_variables[i], value);
    }
    struct sbx_error ignored;
    bool has_run = sbx_file_replace_secret(file, body, strlen(body), err) &&
                   sbx_child_run(arena, &request, result, err);
    sbx_tree_remove(file, &ignored);
    if (!has_run)
        return false;
    if (result->timed_out || result->flooded)
        return sbx_fail(err, "the answer of %s was too slow or too long", url);
    return (!result->exit_code && result->out.size >= STATUS_LENGTH) ||
           sbx_fail(err, "no answer from %s: %.*s", url, (int)strcspn(result->errors.data, "\r\n"),
                    result->errors.data);
}

bool sbx_renewal_ask(struct sbx_arena *arena, const struct sbx_renewal *renewal, const char *token,
                     const char *folder, json_t **answer, bool *is_refused, struct sbx_error *err)
{
    const json_t *grant =
        sbx_json_keep(arena, json_pack("{ss ss ss}", "grant_type", "refresh_token", "refresh_token",
                                       token, "client_id", renewal->client));
    struct sbx_child_result result;
    *is_refused = false;
    if (!post(arena, renewal->url, sbx_json_dump(arena, grant), folder, &result, err))
        return false;
    size_t size = result.out.size - STATUS_LENGTH;
    long status = strtol(result.out.data + size, NULL, 10);
    /* The parser's words could quote a token. */
    if (status == 200 && sbx_json_parse(arena, "", result.out.data, size, answer, err) &&
        sbx_entry_token(*answer, "access"))
        return true;
    *is_refused = status < 500 && status != 408 && status != 429; /* too slow, and too many */
    return sbx_fail(err, "%s answered with status %ld, and no token", renewal->url, status);
}

static void set_end(json_t *entry, const char *key, double seconds_left)
{
    if (key && json_object_get(entry, key) && seconds_left > 0 && seconds_left < INT32_MAX)
        json_object_set_new(
            entry, key, json_integer(((json_int_t)time(NULL) + (json_int_t)seconds_left) * 1000));
}

void sbx_renewal_apply(const struct sbx_renewal *renewal, const json_t *answer, json_t *login)
{
    static const char *const kinds[] = {"access", "refresh", "id"};
    json_t *entry = json_object_get(login, renewal->entry);
    for (size_t i = 0; i < SBX_COUNT(kinds); i++) {
        const char *key = key_of(entry, kinds[i]),
                   *token = sbx_entry_token((json_t *)answer, kinds[i]);
        if (key && token && !sbx_equal(key, "id"))
            json_object_set_new(entry, key, json_string(token));
    }
    const json_t *life = json_object_get(answer, "expires_in");
    set_end(entry, expiry_key(entry),
            json_is_number(life) ? json_number_value(life) : USUAL_LIFE_SECONDS);
    set_end(entry, "refreshTokenExpiresAt",
            json_number_value(json_object_get(answer, "refresh_token_expires_in")));

    char today[sizeof "2000-01-01T00:00:00Z"];
    time_t now = time(NULL);
    if (json_object_get(login, "last_refresh") &&
        strftime(today, sizeof today, "%Y-%m-%dT%H:%M:%SZ", gmtime(&now)))
        json_object_set_new(login, "last_refresh", json_string(today));
}
