/* Gathers the facts that the checks judge; doctor/judge.h has their outline. */
#ifndef SBX_DOCTOR_EXAMINE_H
#define SBX_DOCTOR_EXAMINE_H

#include "doctor/checks.h"
#include "doctor/facts.h"

enum sbx_topic_needs {
    SBX_NEEDS_POLICY = 0x1,
    SBX_NEEDS_ELEVATED = 0x2,
};

struct sbx_topic {
    const char *name;
    /* A new reference. NULL if it cannot be read, or after sbx_topic_skip. */
    json_t *(*gather)(struct sbx_examination *exam, struct sbx_error *err);
    unsigned needs;
    bool is_slow; /* then it is gathered only for a check that asks */
};

/* Per OS; each ends with a NULL name. The first is read before the live launch, which would tidy up
 * some of what it looks for. The second is read after it, since a launch puts ACLs in place. */
extern const struct sbx_topic sbx_topics_before_launch[];
extern const struct sbx_topic sbx_topics_after_launch[];

/* The arena owns the facts. A topic that cannot be read does not stop the rest. */
struct sbx_examination sbx_doctor_examine(struct sbx_arena *arena,
                                          const struct sbx_policy_flags *flags,
                                          struct sbx_checks checks);

/* Per OS. Repairs only what sbx itself made; `done` gets a sentence for each change. */
bool sbx_doctor_repair(struct sbx_arena *arena, const struct sbx_policy_flags *flags,
                       struct sbx_strings *done, struct sbx_error *err);

#endif
