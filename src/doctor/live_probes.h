/* What the live launch tries inside the sandbox, and what came of it. */
#ifndef SBX_DOCTOR_LIVE_PROBES_H
#define SBX_DOCTOR_LIVE_PROBES_H

#include "doctor/facts.h"
#include "verify/decoy.h"

struct sbx_live_probe {
    const char *name;  /* its result becomes probes.<name>; NULL: it only prepares or tidies */
    const char *probe; /* "file" for sbx-probe-file */
    const char *verb;
    const char *argument; /* may be NULL; in sbx_native_live_probes, a path in the temp folder */
    const char *second_argument;
};

/* Per OS; ends with a NULL probe. */
extern const struct sbx_live_probe sbx_native_live_probes[];
extern const char sbx_temp_variable[];

struct sbx_live_probes {
    struct sbx_live_probe *items;
    size_t count;
    const char *nonce;
    const char *probes;  /* their folder */
    const char *scratch; /* outside the roots; the caller may keep files there */
    const char *inside;  /* the file that the probe tries to make in the workspace */
    const char *to_change;
    const char *to_delete;
    struct sbx_decoy listener;
    /* With a list: two more, which are asked for through the proxy. */
    struct sbx_decoy listed, unlisted;
    const char *host_rule; /* for the launch to add, which allows the first; or NULL */
};

/* Freeing the arena removes every decoy, and whatever the probes made. */
bool sbx_live_probes_prepare(struct sbx_arena *arena, const struct sbx_policy *policy,
                             struct sbx_live_probes *live, struct sbx_error *err);
/* One command that tries them all, so that Windows sees one logon. */
struct sbx_strings sbx_live_probes_command(struct sbx_arena *arena,
                                           const struct sbx_live_probes *live);
/* A new reference: the topic `probes`, from the command's output and from looking at the decoys.
 * NULL if the command did not report. */
json_t *sbx_live_probes_witness(struct sbx_arena *arena, const struct sbx_examination *exam,
                                const struct sbx_live_probes *live,
                                const struct sbx_buffer *output);

#endif
