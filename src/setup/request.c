#include "setup/request.h"

#include "access/sid.h"
#include "base/json.h"

#include <string.h>

static const char request_version[] = "sbx-setup/1";
static const char reply_schema[] = "sbx-setup-reply/1";

enum {
    FIXED_WORDS = 4
};

struct sbx_strings sbx_setup_request_words(struct sbx_arena *arena,
                                           const struct sbx_setup_request *request)
{
    struct sbx_strings words = {0};
    sbx_strings_add(arena, &words, request_version);
    sbx_strings_add(arena, &words, request->remove ? "remove" : "install");
    sbx_strings_add(arena, &words, request->user_sid);
    sbx_strings_add(arena, &words, request->nonce);
    if (request->allow_loopback)
        sbx_strings_add(arena, &words, "allow-loopback");
    if (request->new_passwords)
        sbx_strings_add(arena, &words, "new-passwords");
    return words;
}

bool sbx_is_personal_sid(struct sbx_arena *arena, const char *text)
{
    struct sbx_sid sid;
    /* A local or domain account, or one in Entra ID. */
    bool has_prefix = sbx_starts_with(text, "S-1-5-21-") || sbx_starts_with(text, "S-1-12-1-");
    return has_prefix && sbx_sid_from_text(text, &sid) && sid.count == 5 &&
           sbx_equal(text, sbx_sid_to_text(arena, &sid));
}

static bool is_nonce(const char *text)
{
    size_t length = strspn(text, "0123456789abcdef");
    return length == (size_t)2 * SBX_SETUP_NONCE_BYTES && !text[length];
}

static bool take_word(struct sbx_strings words, size_t *next, const char *word)
{
    bool found = *next < words.count && sbx_equal(words.items[*next], word);
    *next += found;
    return found;
}

bool sbx_setup_request_parse(struct sbx_arena *arena, struct sbx_strings words,
                             struct sbx_setup_request *request, struct sbx_error *err)
{
    if (words.count < FIXED_WORDS || !sbx_equal(words.items[0], request_version)) {
        sbx_fail(err, "this program takes a request in the format %s", request_version);
        return sbx_advise(err, NULL, "Run `sbx setup` with the sbx.exe that came with it.");
    }
    *request = (struct sbx_setup_request){.remove = sbx_equal(words.items[1], "remove"),
                                          .user_sid = words.items[2],
                                          .nonce = words.items[3]};
    if (!request->remove && !sbx_equal(words.items[1], "install"))
        return sbx_fail(err, "the request is neither to install nor to remove");
    if (!sbx_is_personal_sid(arena, request->user_sid))
        return sbx_fail(err, "the request does not give the SID of a user");
    if (!is_nonce(request->nonce))
        return sbx_fail(err, "the request's nonce is malformed");
    size_t next = FIXED_WORDS;
    request->allow_loopback = take_word(words, &next, "allow-loopback");
    request->new_passwords = take_word(words, &next, "new-passwords");
    return next == words.count || sbx_fail(err, "the request has a word that is not known");
}

const char *sbx_setup_pipe_name(struct sbx_arena *arena, const char *nonce)
{
    return sbx_format(arena, "\\\\.\\pipe\\sbx-setup-%s", nonce);
}

const char *sbx_setup_reply_text(struct sbx_arena *arena, const struct sbx_error *failure)
{
    json_t *reply = json_pack("{s:s, s:o, s:o, s:I}", "schema", reply_schema, "message",
                              sbx_json_text(failure->message), "fix", sbx_json_text(failure->fix),
                              "code", (json_int_t)failure->code);
    return sbx_json_dump(arena, sbx_json_keep(arena, reply));
}

bool sbx_setup_reply_parse(struct sbx_arena *arena, const char *bytes, size_t size,
                           struct sbx_error *failure)
{
    json_t *reply = NULL;
    const char *schema = NULL;
    const char *message = NULL;
    const char *fix = NULL;
    json_int_t code = 0;
    if (!sbx_json_parse(arena, "the reply", bytes, size, &reply, failure) ||
        json_unpack(reply, "{s:s, s:s, s:s, s:I}", "schema", &schema, "message", &message, "fix",
                    &fix, "code", &code) != 0 ||
        !sbx_equal(schema, reply_schema))
        return false;
    sbx_fail(failure, "%s", message);
    sbx_advise(failure, NULL, "%s", fix);
    failure->code = (uint32_t)code;
    return true;
}
