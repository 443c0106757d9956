/* The system's own record of what happens to files, however briefly. Per OS. */
#ifndef SBX_VERIFY_FILE_EVENTS_H
#define SBX_VERIFY_FILE_EVENTS_H

#include "base/error.h"

enum sbx_file_event_kind {
    SBX_EVENT_APPEARED, /* made, or moved here */
    SBX_EVENT_GONE,
    SBX_EVENT_WRITTEN,    /* on Windows also said of a folder whose entries changed */
    SBX_EVENT_ATTRIBUTES, /* Linux only: a sandbox on Windows rewrites ACLs as it works */
};

struct sbx_file_event {
    enum sbx_file_event_kind kind;
    const char *path;
};

struct sbx_file_events {
    struct sbx_file_event *items;
    size_t count;
};

/* At a time. A user has only 128 on Linux, for all programs together. */
#define SBX_MOST_EVENT_SOURCES 10

struct sbx_event_source;

/* The arena closes it. `root` is the fixture's. */
bool sbx_events_open(struct sbx_arena *arena, const char *root, struct sbx_event_source **source,
                     struct sbx_error *err);

/* From now on, reports at least what happens to the entries of this folder, or to the bytes of this
 * file. Following a path again, or one that is absent, is fine. */
bool sbx_events_follow(struct sbx_event_source *source, const char *path, bool is_folder,
                       struct sbx_error *err);

/* Adds what has happened since the last call, and never waits. False if events were lost. */
bool sbx_events_read(struct sbx_arena *arena, struct sbx_event_source *source,
                     struct sbx_file_events *events, struct sbx_error *err);

#endif
