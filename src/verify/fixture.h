/* A fresh folder tree with its decoys, for one control or one confined run. */
#ifndef SBX_VERIFY_FIXTURE_H
#define SBX_VERIFY_FIXTURE_H

#include "verify/decoy.h"
#include "verify/scratch.h"
#include "verify/substitutions.h"

struct sbx_placed_decoy {
    const char *name; /* its "as", or NULL */
    struct sbx_decoy decoy;
    const char *touch; /* the first thing that reached it */
};

struct sbx_fixture {
    struct sbx_arena
        *arena; /* freeing it removes the fixture, unless the scratch folder keeps it */
    const char *root;
    const char *probes;
    const char *nonce;
    const char *secret;
    struct sbx_substitutions names;
    struct sbx_strings env;
    struct sbx_strings strays;
    struct sbx_strings policy_flags; /* that give sbx the decoy policy which lies here */
    struct {
        struct sbx_placed_decoy *items;
        size_t count;
    } decoys;
};

bool sbx_fixture_open(struct sbx_arena *arena, struct sbx_scratch *scratch,
                      struct sbx_fixture *fixture, struct sbx_error *err);

/* With its placeholders expanded. */
const char *sbx_fixture_text(const struct sbx_fixture *fixture, const char *text);

/* The paths below are expanded already. The harness changes nothing that this does not admit. */
bool sbx_fixture_admits(const struct sbx_fixture *fixture, const char *path, struct sbx_error *err);
/* Admits a path outside, and removes it with the fixture. */
bool sbx_fixture_add_stray(struct sbx_fixture *fixture, const char *path, struct sbx_error *err);
/* Admits the path, and makes its parents. */
bool sbx_fixture_make_room(const struct sbx_fixture *fixture, const char *path,
                           struct sbx_error *err);
bool sbx_fixture_write(const struct sbx_fixture *fixture, const char *path, const char *text,
                       struct sbx_error *err);

/* Lets the listeners answer, and notes what has reached each decoy. */
void sbx_fixture_watch(struct sbx_fixture *fixture);

#endif
