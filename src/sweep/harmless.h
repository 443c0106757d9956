/* Judges settings by defaults/harmless.txt: a list of harmless ones, never of harmful ones. */
#ifndef SBX_SWEEP_HARMLESS_H
#define SBX_SWEEP_HARMLESS_H

#include "policy/defaults.h"
#include "sweep/scope.h"

struct sbx_defaults sbx_harmless_read(struct sbx_arena *arena);
/* With NULL as the key: whether there is such a list. */
bool sbx_is_listed_harmless(struct sbx_defaults harmless, const char *list, const char *key);

/* Whether a local path, which counts from `folder`, is clear of the caches. No sweep goes there. */
bool sbx_is_harmless_path(struct sbx_arena *arena, const struct sbx_run_scope *scope,
                          const char *folder, const char *path);

/* `objects` is the folder that the lines of the text count from. */
bool sbx_are_harmless_alternates(struct sbx_arena *arena, const struct sbx_run_scope *scope,
                                 const char *objects, const char *text);

struct sbx_config_verdict {
    const char *objection; /* NULL if every setting is harmless */
    const char *remains;   /* the harmless settings, as a config file */
};
struct sbx_config_verdict sbx_judge_git_config(struct sbx_arena *arena,
                                               const struct sbx_run_scope *scope,
                                               const char *git_folder, struct sbx_buffer text);

/* An objection, or NULL. Settings that are not known to be harmless must stay as they were, and so
 * must the URLs of the remotes that were there at launch. */
const char *sbx_judge_git_config_change(struct sbx_arena *arena, const struct sbx_run_scope *scope,
                                        const char *git_folder, struct sbx_buffer before,
                                        struct sbx_buffer after);

#endif
