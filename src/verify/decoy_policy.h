/* The policy of `verify --config` and `--profile`, with a decoy for all that is real in it. The
 * sandbox under test gets only this copy. */
#ifndef SBX_VERIFY_DECOY_POLICY_H
#define SBX_VERIFY_DECOY_POLICY_H

#include "base/file.h"
#include "policy/config.h"
#include "verify/fixture.h"
#include "verify/suite.h"

struct sbx_decoy_root {
    const char *path;        /* with a fixture's placeholders */
    enum sbx_file_kind kind; /* of the real one */
};

struct sbx_decoy_policy {
    struct {
        struct sbx_layer *items; /* a path starts with a fixture's placeholder */
        size_t count;
    } layers;
    struct sbx_config codex; /* what the files say besides options */
    struct {
        struct sbx_decoy_root *items;
        size_t count;
    } roots;
    struct sbx_strings opened; /* the real paths of its grants */
    struct sbx_suite cases;    /* of grant_cases.h */
    bool opens_network;
    const char *mode; /* as the files have it, or NULL */

    struct sbx_strings files;  /* those that were read; never for a report */
    struct sbx_strings grants; /* as flags, without a variable's value or the home's place */
    const char *left_out;      /* what binds a real run and not the copy, in words; or NULL */
    const char *hash;
};

/* Reads the files that `sbx run` would with these flags, for the current folder as the workspace.
 */
bool sbx_decoy_policy_load(struct sbx_arena *arena, const char *config, struct sbx_strings profiles,
                           struct sbx_decoy_policy *policy, struct sbx_error *err);

/* Why the case could pass under the copy although the real policy opens it, or NULL. */
const char *sbx_decoy_policy_obstacle(struct sbx_arena *arena,
                                      const struct sbx_decoy_policy *policy,
                                      const struct sbx_case *item);

/* Writes the layers into the fixture, and sets its policy_flags. */
bool sbx_decoy_policy_write(const struct sbx_decoy_policy *policy, struct sbx_fixture *fixture,
                            struct sbx_error *err);

/* After the case's own steps, so that these find a fresh fixture. */
bool sbx_decoy_policy_make_roots(const struct sbx_decoy_policy *policy,
                                 const struct sbx_fixture *fixture, struct sbx_error *err);

#endif
