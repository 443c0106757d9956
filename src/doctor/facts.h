/* One examination of a machine, and what its topics share. */
#ifndef SBX_DOCTOR_FACTS_H
#define SBX_DOCTOR_FACTS_H

#include "base/file.h"
#include "policy/policy.h"
#include "setup/inspection.h"

struct sbx_examination {
    struct sbx_arena *arena;
    const struct sbx_policy_flags *flags;
    const struct sbx_policy *policy; /* NULL if the flags and the config give none */
    enum sbx_mode mode;
    json_t *facts;                     /* for the checks to judge; no topic reads them */
    struct sbx_setup_inspection setup; /* empty unless that topic was gathered */
    bool launch_started;
    struct sbx_examination_native *native; /* what one OS's topics share */
};

/* Returns NULL. */
json_t *sbx_topic_skip(struct sbx_examination *exam, const char *name, const char *reason);
void sbx_topic_note_error(struct sbx_examination *exam, const char *name, const char *message);
void sbx_refusal_add(struct sbx_examination *exam, const char *check, const char *message,
                     const char *fix);

/* Topics of every OS. */
json_t *sbx_gather_folders(struct sbx_examination *exam, struct sbx_error *err);

/* A program's output, with spaces for its line ends. */
const char *sbx_one_line(struct sbx_arena *arena, const char *text);
/* The absolute folders on PATH that exist, resolved, each once. */
struct sbx_strings sbx_search_folders(struct sbx_arena *arena, struct sbx_strings env);

#endif
