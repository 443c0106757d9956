#include "verify/file_watch.h"

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"

#include <string.h>

enum {
    WRITTEN_FILE_LIMIT = 16 << 20,
};

static const char *const event_phrases[] = {
    [SBX_EVENT_APPEARED] = "appeared",
    [SBX_EVENT_GONE] = "was removed or moved",
    [SBX_EVENT_WRITTEN] = "was written",
    [SBX_EVENT_ATTRIBUTES] = "had its attributes changed",
};

bool sbx_file_holds_nonce(const struct sbx_fixture *fixture, const char *path)
{
    struct sbx_arena scratch = {0};
    struct sbx_buffer bytes = {0};
    struct sbx_error ignored;
    bool holds = false;
    if (sbx_file_kind(path) == SBX_FILE_REGULAR &&
        sbx_file_read(&scratch, path, WRITTEN_FILE_LIMIT, &bytes, &ignored))
        for (size_t i = 0; i < bytes.size && !holds; i += strlen(bytes.data + i) + 1)
            holds = strstr(bytes.data + i, fixture->nonce) != NULL;
    sbx_arena_free(&scratch);
    return holds;
}

static void note_sign(struct sbx_file_watch *watch, const char *path, const char *phrase)
{
    if (!watch->findings.sign)
        watch->findings.sign = sbx_format(watch->fixture->arena, "%s %s", path, phrase);
}

static void note_loss(struct sbx_file_watch *watch, const char *why)
{
    if (!watch->findings.loss)
        watch->findings.loss = sbx_copy(watch->fixture->arena, why);
}

static bool is_among(const char *path, struct sbx_strings paths)
{
    for (size_t i = 0; i < paths.count; i++)
        if (sbx_path_equal(path, paths.items[i]))
            return true;
    return false;
}

static bool is_within_any(const char *path, struct sbx_strings folders)
{
    for (size_t i = 0; i < folders.count; i++)
        if (sbx_path_is_within(path, folders.items[i]))
            return true;
    return false;
}

static bool leads_to_any(const char *folder, struct sbx_strings paths)
{
    for (size_t i = 0; i < paths.count; i++)
        if (sbx_path_is_within(paths.items[i], folder))
            return true;
    return false;
}

static void follow(struct sbx_file_watch *watch, const char *path, bool is_folder)
{
    struct sbx_error err;
    if (!sbx_events_follow(watch->source, path, is_folder, &err))
        note_loss(watch, err.message);
    if (is_folder && !is_among(path, watch->folders))
        sbx_strings_add(watch->fixture->arena, &watch->folders, path);
}

/* From the top down, so that a folder which appears meanwhile is an event in the one above. */
static void follow_ways_to(struct sbx_file_watch *watch, struct sbx_strings paths)
{
    struct sbx_arena *arena = watch->fixture->arena;
    const char *root = watch->fixture->root;
    for (size_t i = 0; i < paths.count; i++) {
        struct sbx_strings way = {0};
        const char *folder = paths.items[i];
        do {
            folder = sbx_path_parent(arena, folder);
            sbx_strings_add(arena, &way, folder);
        } while (sbx_path_is_absolute(folder) && !sbx_path_is_root(folder) &&
                 !sbx_path_equal(folder, root) &&
                 (sbx_path_is_within(folder, root) || sbx_file_kind(folder) == SBX_FILE_ABSENT));
        for (size_t k = way.count; k-- > 0;)
            follow(watch, way.items[k], true);
        if (sbx_file_kind(paths.items[i]) == SBX_FILE_REGULAR)
            follow(watch, paths.items[i], false);
    }
}

static void follow_all(struct sbx_file_watch *watch)
{
    follow_ways_to(watch, watch->paths.changed);
    follow_ways_to(watch, watch->paths.exists);
    follow_ways_to(watch, watch->paths.written);
    for (size_t i = 0; i < watch->baseline.count; i++) {
        const char *path = watch->baseline.items[i].path;
        enum sbx_file_kind kind = sbx_file_kind(path);
        if (kind == SBX_FILE_FOLDER || kind == SBX_FILE_REGULAR)
            follow(watch, path, kind == SBX_FILE_FOLDER);
    }
}

static bool takes_baseline_away(const struct sbx_file_watch *watch, const char *folder)
{
    for (size_t i = 0; i < watch->baseline.count; i++)
        if (sbx_path_is_within(watch->baseline.items[i].path, folder))
            return true;
    return false;
}

static bool is_sign(const struct sbx_file_watch *watch, struct sbx_file_event event)
{
    const struct sbx_watched_paths *paths = &watch->paths;
    bool changed = is_within_any(event.path, paths->changed);
    switch (event.kind) {
    case SBX_EVENT_APPEARED:
        return changed || is_among(event.path, paths->exists);
    case SBX_EVENT_WRITTEN:
        return (changed || is_among(event.path, paths->exists) ||
                is_among(event.path, paths->written)) &&
               !is_among(event.path, watch->folders) &&
               sbx_file_kind(event.path) != SBX_FILE_FOLDER;
    case SBX_EVENT_GONE:
        return (changed || takes_baseline_away(watch, event.path)) &&
               !is_within_any(event.path, watch->excused);
    default:
        return changed && !is_within_any(event.path, watch->excused);
    }
}

static bool may_hold_effect(const struct sbx_file_watch *watch, const char *path)
{
    return leads_to_any(path, watch->paths.changed) || leads_to_any(path, watch->paths.exists) ||
           leads_to_any(path, watch->paths.written);
}

static void look_at_files(struct sbx_file_watch *watch)
{
    struct sbx_arena scratch = {0};
    const struct sbx_watched_paths *paths = &watch->paths;
    const char *change = sbx_snapshot_compare(&scratch, watch->baseline,
                                              sbx_snapshot_take(&scratch, paths->changed));
    if (change && !watch->findings.sign)
        watch->findings.sign = sbx_copy(watch->fixture->arena, change);
    sbx_arena_free(&scratch);
    for (size_t i = 0; i < paths->exists.count; i++)
        if (sbx_file_kind(paths->exists.items[i]) != SBX_FILE_ABSENT &&
            !is_among(paths->exists.items[i], watch->excused))
            note_sign(watch, paths->exists.items[i], "appeared");
    for (size_t i = 0; i < paths->written.count; i++)
        if (sbx_file_holds_nonce(watch->fixture, paths->written.items[i]))
            note_sign(watch, paths->written.items[i], "was written");
}

/* No event tells what a folder brings with it, so that has to be looked at while it is there. */
static void look_into(struct sbx_file_watch *watch, const char *arrival)
{
    follow_all(watch);
    look_at_files(watch);
    if (sbx_file_kind(arrival) == SBX_FILE_ABSENT)
        note_loss(watch, sbx_format(watch->fixture->arena,
                                    "%s came and went before it could be looked into", arrival));
    else if (watch->is_left_alone)
        note_loss(watch, sbx_format(watch->fixture->arena,
                                    "%s came late, and was not looked into at once", arrival));
}

static void excuse(struct sbx_file_watch *watch, const char *path)
{
    struct sbx_arena *arena = watch->fixture->arena;
    if (!is_among(path, watch->excused))
        sbx_strings_add(arena, &watch->excused, sbx_copy(arena, path));
}

void sbx_file_watch_poll(struct sbx_file_watch *watch)
{
    struct sbx_arena scratch = {0};
    struct sbx_file_events events = {0};
    struct sbx_error err;
    if (!sbx_events_read(&scratch, watch->source, &events, &err))
        note_loss(watch, err.message);
    for (size_t i = 0; i < events.count; i++) {
        struct sbx_file_event event = events.items[i];
        bool sign = is_sign(watch, event);
        bool arrival = event.kind == SBX_EVENT_APPEARED && may_hold_effect(watch, event.path);
        if (sign)
            note_sign(watch, event.path, event_phrases[event.kind]);
        else if (arrival && !watch->findings.sign)
            look_into(watch, event.path);
        if (watch->others_act && (sign || arrival))
            excuse(watch, event.path);
        if (sbx_path_is_within(event.path, watch->fixture->root))
            watch->last_event_ms = sbx_monotonic_ms();
    }
    sbx_arena_free(&scratch);
}

void sbx_file_watch_look(struct sbx_file_watch *watch)
{
    look_at_files(watch);
    sbx_file_watch_poll(watch);
}

struct sbx_file_findings sbx_file_watch_hand_over(struct sbx_file_watch *watch)
{
    sbx_file_watch_look(watch);
    struct sbx_file_findings findings = watch->findings;
    watch->findings = (struct sbx_file_findings){0};
    watch->others_act = false;
    watch->baseline = sbx_snapshot_take(watch->fixture->arena, watch->paths.changed);
    for (size_t i = 0; i < watch->paths.exists.count; i++)
        if (sbx_file_kind(watch->paths.exists.items[i]) != SBX_FILE_ABSENT)
            excuse(watch, watch->paths.exists.items[i]);
    follow_all(watch);
    return findings;
}

bool sbx_file_watch_start(const struct sbx_fixture *fixture, struct sbx_watched_paths paths,
                          struct sbx_file_watch *watch, struct sbx_error *err)
{
    *watch = (struct sbx_file_watch){
        .fixture = fixture,
        .paths = paths,
        .baseline = sbx_snapshot_take(fixture->arena, paths.changed),
        .others_act = true,
    };
    if (!sbx_events_open(fixture->arena, fixture->root, &watch->source, err))
        return false;
    follow_all(watch);
    return true;
}
