/* The harmless part of a file that holds settings beside a token, by defaults/settings.txt. */
#ifndef SBX_POLICY_SETTINGS_H
#define SBX_POLICY_SETTINGS_H

#include "policy/policy.h"

struct sbx_settings {
    const char *text;    /* in the file's format; NULL if there is nothing to show */
    const char *problem; /* why harmless settings may be missing from it, or NULL */
};

/* `name` is the file's row in credentials.txt. One with no listed settings is not read. */
struct sbx_settings sbx_settings_read(struct sbx_arena *arena, const struct sbx_policy *policy,
                                      const char *name, const char *path);
/* The same for its text. */
struct sbx_settings sbx_settings_sift(struct sbx_arena *arena, const char *name, const char *text);

#endif
