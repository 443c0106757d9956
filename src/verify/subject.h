/* The sandbox under test. sbx itself, `-- WORDS` and a launcher file all become one launcher
 * document, as reports/launcher.schema.json describes it. */
#ifndef SBX_VERIFY_SUBJECT_H
#define SBX_VERIFY_SUBJECT_H

#include "policy/policy.h"
#include "verify/case.h"
#include "verify/platform.h"

struct sbx_decoy_policy;

struct sbx_subject {
    const char *name;
    const char *version;    /* NULL: unknown */
    const char *mode;       /* NULL: not sbx */
    struct sbx_level level; /* {0}: likewise */
    const char *hash;
    const char *program;      /* found from the caller's folder; NULL: look at each launch */
    struct sbx_strings words; /* the command; not JSON, which could not hold every path */
    json_t *launcher;
    const struct sbx_decoy_policy *policy; /* sbx's, if not the default */
};

bool sbx_subject_self(struct sbx_arena *arena, enum sbx_mode mode, struct sbx_subject *subject,
                      struct sbx_error *err);
void sbx_subject_from_words(struct sbx_arena *arena, struct sbx_strings words,
                            struct sbx_subject *subject);
bool sbx_subject_parse(struct sbx_arena *arena, json_t *document, const char *file,
                       struct sbx_subject *subject, struct sbx_error *err);
bool sbx_subject_load(struct sbx_arena *arena, const char *path, struct sbx_subject *subject,
                      struct sbx_error *err);

/* A policy key that the case uses and the launcher has no option for, or NULL. */
const char *sbx_subject_lacks(const struct sbx_subject *subject, const struct sbx_case *item);

#endif
