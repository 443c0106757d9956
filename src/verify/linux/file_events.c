#include "verify/file_events.h"

#include "base/path.h"

#include <errno.h>
#include <sys/inotify.h>
#include <unistd.h>

enum {
    BATCH_SIZE = 1 << 16,
    MOST_BATCHES = 64, /* twice the kernel's usual queue: beyond that, something floods it */
};

struct followed {
    int number;
    const char *path;
};

struct sbx_event_source {
    struct sbx_arena *arena;
    struct followed *items;
    size_t count;
    int queue;
};

/* Later fixtures use these again: closing one takes longer than a launch. */
static int spare_queues[SBX_MOST_EVENT_SOURCES];
static size_t spare_count;

static void stop_following(void *resource)
{
    const struct sbx_event_source *source = resource;
    for (size_t i = 0; i < source->count; i++)
        inotify_rm_watch(source->queue, source->items[i].number);
    char stale[BATCH_SIZE];
    while (read(source->queue, stale, sizeof stale) > 0)
        continue;
    if (spare_count < SBX_COUNT(spare_queues))
        spare_queues[spare_count++] = source->queue;
    else
        close(source->queue);
}

bool sbx_events_open(struct sbx_arena *arena, const char *root, struct sbx_event_source **source,
                     struct sbx_error *err)
{
    int queue = spare_count ? spare_queues[--spare_count] : inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (queue < 0)
        return sbx_fail_native(err, errno, "cannot watch %s: inotify_init1", root);
    *source = sbx_alloc(arena, 1, sizeof **source);
    **source = (struct sbx_event_source){arena, .queue = queue};
    sbx_defer(arena, stop_following, *source);
    return true;
}

/* A file has a watch of its own for writes through another hard link. */
bool sbx_events_follow(struct sbx_event_source *source, const char *path, bool is_folder,
                       struct sbx_error *err)
{
    const uint32_t entries = IN_CREATE | IN_DELETE | IN_MOVE | IN_ATTRIB | IN_ONLYDIR;
    int number = inotify_add_watch(
        source->queue, path, IN_MASK_ADD | IN_MODIFY | (is_folder ? entries : IN_DONT_FOLLOW));
    if (number < 0)
        return errno == ENOENT || errno == ENOTDIR ||
               sbx_fail_native(err, errno, "cannot watch %s: inotify_add_watch", path);
    for (size_t i = 0; i < source->count; i++)
        if (source->items[i].number == number && sbx_equal(source->items[i].path, path))
            return true;
    SBX_APPEND(source->arena, source, (struct followed){number, sbx_copy(source->arena, path)});
    return true;
}

static enum sbx_file_event_kind kind_of(uint32_t mask)
{
    if (mask & (IN_CREATE | IN_MOVED_TO))
        return SBX_EVENT_APPEARED;
    if (mask & (IN_DELETE | IN_MOVED_FROM))
        return SBX_EVENT_GONE;
    return mask & IN_MODIFY ? SBX_EVENT_WRITTEN : SBX_EVENT_ATTRIBUTES;
}

static void add_event(struct sbx_arena *arena, const struct sbx_event_source *source,
                      const struct inotify_event *event, struct sbx_file_events *events)
{
    for (size_t i = 0; i < source->count; i++) {
        const struct followed *followed = &source->items[i];
        /* What happens to a folder itself is reported by its parent. */
        if (followed->number != event->wd || (event->len == 0 && !(event->mask & IN_MODIFY)))
            continue;
        const char *path =
            event->len > 0 ? sbx_path_join(arena, followed->path, event->name) : followed->path;
        SBX_APPEND(arena, events, (struct sbx_file_event){kind_of(event->mask), path});
    }
}

bool sbx_events_read(struct sbx_arena *arena, struct sbx_event_source *source,
                     struct sbx_file_events *events, struct sbx_error *err)
{
    _Alignas(struct inotify_event) char batch[BATCH_SIZE];
    for (int round = 0; round < MOST_BATCHES; round++) {
        ssize_t size = read(source->queue, batch, sizeof batch);
        if (size < 0)
            return errno == EAGAIN || sbx_fail_native(err, errno, "cannot read inotify's queue");
        for (ssize_t offset = 0; offset < size;) {
            const struct inotify_event *event = (const void *)(batch + offset);
            if (event->mask & IN_Q_OVERFLOW)
                return sbx_fail(err, "inotify's queue overflowed");
            add_event(arena, source, event, events);
            offset += (ssize_t)(sizeof *event + event->len);
        }
    }
    return sbx_fail(err, "events came faster than they could be read");
}
