/* What sbx.exe and sbx-setup.exe say to each other. The request is the helper's command line, which
 * the UAC prompt shows. It names no path and holds no secret:
 *
 *   sbx-setup/1 install|remove USER-SID NONCE [allow-loopback] [new-passwords]
 *
 * A failure, or else what was passed over, comes back as JSON, over a pipe that is named after the
 * nonce. */
#ifndef SBX_SETUP_REQUEST_H
#define SBX_SETUP_REQUEST_H

#include "base/error.h"

enum {
    SBX_SETUP_NONCE_BYTES = 16,
    SBX_SETUP_REPLY_LIMIT = 32 * 1024, /* holds any error, with every byte escaped */
};

struct sbx_setup_request {
    bool remove;
    const char *user_sid;
    const char *nonce; /* lower-case hex */
    bool allow_loopback;
    bool new_passwords;
};

struct sbx_strings sbx_setup_request_words(struct sbx_arena *arena,
                                           const struct sbx_setup_request *request);
/* Trusts nothing. `words` are those after the program's name. */
bool sbx_setup_request_parse(struct sbx_arena *arena, struct sbx_strings words,
                             struct sbx_setup_request *request, struct sbx_error *err);
/* Whether the text is, in its one canonical spelling, a SID that a person's account can have. */
bool sbx_is_personal_sid(struct sbx_arena *arena, const char *text);

const char *sbx_setup_pipe_name(struct sbx_arena *arena, const char *nonce);
const char *sbx_setup_reply_text(struct sbx_arena *arena, const struct sbx_error *failure);
/* False if the bytes are no reply; *failure is then unspecified. */
bool sbx_setup_reply_parse(struct sbx_arena *arena, const char *bytes, size_t size,
                           struct sbx_error *failure);

#endif
