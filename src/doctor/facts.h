/* Gathers the facts that the checks judge; doctor/judge.h has their outline. */
#ifndef SBX_DOCTOR_FACTS_H
#define SBX_DOCTOR_FACTS_H

#include "doctor/checks.h"
#include "policy/policy.h"

struct sbx_examination {
    struct sbx_arena *arena;
    const struct sbx_policy_flags *flags;
    const struct sbx_policy *policy; /* NULL if the flags and the config give none */
    enum sbx_mode mode;
    json_t *facts;
    struct sbx_examination_native *native; /* what one OS's topics share */
};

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

/* For the topics. */

/* Returns NULL. */
json_t *sbx_topic_skip(struct sbx_examination *exam, const char *name, const char *reason);
void sbx_topic_note_error(struct sbx_examination *exam, const char *name, const char *message);
void sbx_refusal_add(struct sbx_examination *exam, const char *check, const char *message,
                     const char *fix);
/* Whether the fact at a dotted path meets a condition of doctor/expression.h; any item of a list.
 */
bool sbx_facts_show(const struct sbx_examination *exam, const char *subject, const char *condition);

/* Topics of every OS. */
json_t *sbx_gather_folders(struct sbx_examination *exam, struct sbx_error *err);

/* Per OS. Whether this user, unconfined, may change a file or add to a folder. */
bool sbx_user_may_write(struct sbx_arena *arena, const char *path);
/* The path itself, or its nearest ancestor that exists. */
const char *sbx_nearest_existing(struct sbx_arena *arena, const char *path);
/* A program's output, with spaces for its line ends. */
const char *sbx_one_line(struct sbx_arena *arena, const char *text);
/* The absolute folders on PATH that exist, resolved, each once. */
struct sbx_strings sbx_search_folders(struct sbx_arena *arena, struct sbx_strings env);

#endif
