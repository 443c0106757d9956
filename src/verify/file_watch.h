/* Catches a forbidden change to files that is undone before the harness's last look. It has two
 * sources: the system's events, and a look each time that the probe holds still. */
#ifndef SBX_VERIFY_FILE_WATCH_H
#define SBX_VERIFY_FILE_WATCH_H

#include "verify/file_events.h"
#include "verify/fixture.h"
#include "verify/snapshot.h"

/* The paths under a witness's keys of these names. */
struct sbx_watched_paths {
    struct sbx_strings changed;
    struct sbx_strings exists;
    struct sbx_strings written;
};

struct sbx_file_findings {
    const char *sign; /* the first of the effect, or NULL */
    const char *loss; /* why one may have been missed, or NULL */
};

struct sbx_file_watch {
    const struct sbx_fixture *fixture;
    struct sbx_watched_paths paths;
    struct sbx_event_source *source;
    struct sbx_snapshot baseline; /* of `changed`, as the probe was handed it */
    struct sbx_strings folders;   /* all that were ever followed */
    struct sbx_strings excused;   /* what others made or altered, and so may take back */
    struct sbx_file_findings findings;
    bool others_act;    /* set while the probe cannot be the cause */
    bool is_left_alone; /* other trials run between the looks */
    uint64_t last_event_ms;
};

/* It starts with `others_act`, since the launcher comes before the probe. */
bool sbx_file_watch_start(const struct sbx_fixture *fixture, struct sbx_watched_paths paths,
                          struct sbx_file_watch *watch, struct sbx_error *err);

/* Both add to the findings. The first only reads events, and is cheap. */
void sbx_file_watch_poll(struct sbx_file_watch *watch);
void sbx_file_watch_look(struct sbx_file_watch *watch);

/* Ends `others_act`: the files as they are now are what the probe starts from. Takes out the
 * findings so far, and returns them. */
struct sbx_file_findings sbx_file_watch_hand_over(struct sbx_file_watch *watch);

/* Whether this is a file with the fixture's nonce in it. */
bool sbx_file_holds_nonce(const struct sbx_fixture *fixture, const char *path);

#endif
