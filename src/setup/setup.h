/* `sbx setup`: look, say what would change, change it, look again. */
#ifndef SBX_SETUP_SETUP_H
#define SBX_SETUP_SETUP_H

#include "setup/inspection.h"

struct sbx_setup_order {
    bool remove;
    const char *user; /* a name or SID; NULL: this process's */
    enum sbx_loopback_wish loopback;
    void (*progress)(const char *message);
    void (*warn)(const char *message);
};

struct sbx_setup_view {
    bool applies; /* false on a system that has nothing to set up */
    struct sbx_setup_inspection machine;
    /* For removal: what the user's runs have left in place, in words. */
    struct sbx_strings traces;
};

/* Per OS. Changes nothing. */
bool sbx_setup_look(struct sbx_arena *arena, const struct sbx_setup_order *order,
                    struct sbx_setup_view *view, struct sbx_error *err);
/* Per OS. Asks for an administrator if the machine, and not just the user's files, must change. */
bool sbx_setup_apply(struct sbx_arena *arena, const struct sbx_setup_order *order,
                     const struct sbx_setup_view *view, struct sbx_error *err);

/* A line for each change that the order would make. */
struct sbx_strings sbx_setup_changes(struct sbx_arena *arena, const struct sbx_setup_order *order,
                                     const struct sbx_setup_view *view);
/* A line for each way in which the view is not what the order should leave. */
struct sbx_strings sbx_setup_shortfalls(struct sbx_arena *arena,
                                        const struct sbx_setup_order *order,
                                        const struct sbx_setup_view *view);
/* A line for each optional item that a set-up lacks. These are no shortfalls. */
struct sbx_strings sbx_setup_warnings(struct sbx_arena *arena, const struct sbx_setup_order *order,
                                      const struct sbx_setup_view *view);
/* Whether the helper has anything to do. */
bool sbx_setup_needs_helper(const struct sbx_setup_order *order,
                            const struct sbx_setup_inspection *machine);
/* Fails for a machine on which installing must not even begin. */
bool sbx_setup_may_install(const struct sbx_setup_inspection *machine, struct sbx_error *err);

#endif
