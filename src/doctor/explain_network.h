/* Whether a sandboxed command could connect somewhere, and why. No name is looked up, and no
 * connection is made. */
#ifndef SBX_DOCTOR_EXPLAIN_NETWORK_H
#define SBX_DOCTOR_EXPLAIN_NETWORK_H

#include "doctor/answers.h"

struct sbx_host_explanation {
    struct sbx_endpoint host;
    struct sbx_answer connect;
    struct sbx_strings conditions; /* on which an allowed connection rests */
    bool is_loopback;
    struct sbx_answer publish; /* there: whether the host could reach the command's own server */
};

/* `host` has a port. Fails as a launch would. */
bool sbx_explain_host(struct sbx_arena *arena, const struct sbx_policy *policy,
                      struct sbx_endpoint host, struct sbx_host_explanation *explanation,
                      struct sbx_error *err);

/* A new reference. */
json_t *sbx_host_explanation_to_json(const struct sbx_host_explanation *explanation);

/* For a resolved path where a socket is. */
struct sbx_answer sbx_explain_socket(struct sbx_arena *arena, const struct sbx_policy *policy,
                                     const char *path);

#endif
