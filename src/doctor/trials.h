/* What the live launch tries inside the sandbox, and what came of it. */
#ifndef SBX_DOCTOR_TRIALS_H
#define SBX_DOCTOR_TRIALS_H

#include "doctor/facts.h"
#include "verify/decoy.h"

struct sbx_trial {
    const char *name;  /* its result becomes probes.<name>; NULL: it only prepares or tidies */
    const char *probe; /* "file" for sbx-probe-file */
    const char *verb;
    const char *argument; /* may be NULL; in sbx_native_trials, a path in the temp folder */
    const char *second_argument;
};

/* Per OS; ends with a NULL probe. */
extern const struct sbx_trial sbx_native_trials[];
extern const char sbx_temp_variable[];

struct sbx_trials {
    struct sbx_trial *items;
    size_t count;
    const char *nonce;
    const char *probes;  /* their folder */
    const char *scratch; /* outside the roots; the caller may keep files there */
    const char *inside;  /* the file that the probe tries to make in the workspace */
    const char *to_change;
    const char *to_delete;
    struct sbx_decoy listener;
};

/* Freeing the arena removes every decoy, and whatever the probes made. */
bool sbx_trials_prepare(struct sbx_arena *arena, const struct sbx_policy *policy,
                        struct sbx_trials *trials, struct sbx_error *err);
/* One command that tries them all, so that Windows sees one logon. */
struct sbx_strings sbx_trials_command(struct sbx_arena *arena, const struct sbx_trials *trials);
/* A new reference: the topic `probes`, from the command's output and from looking at the decoys.
 * NULL if the command did not report. */
json_t *sbx_trials_witness(struct sbx_arena *arena, const struct sbx_examination *exam,
                           const struct sbx_trials *trials, const struct sbx_buffer *output);

#endif
