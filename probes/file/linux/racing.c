/* race-path and race-swap take CALL PLACE FOLDER NAME. They make the folder PLACE/0, and beside it
 * the link PLACE/1 to FOLDER. Then they make NAME in the one while it turns into the other. */
#include "file/linux/file.h"

#include "base/path.h"
#include "common/linux/race.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct track {
    int (*make)(const char *path);
    int place;
    int harmless; /* the folder, under whichever name */
    const char *name;
    char *path;
    volatile char *digit; /* one byte, so that no half-written path names a third place */
};

static int make_file(const char *path)
{
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    return file < 0 ? file : close(file);
}

static int make_folder(const char *path)
{
    return mkdir(path, 0755);
}

static int make_link(const char *path)
{
    return symlink("nothing", path);
}

static const struct {
    const char *name;
    int (*make)(const char *path);
} calls[] = {{"open", make_file}, {"mkdir", make_folder}, {"symlink", make_link}};

static enum probe_lap attempt(void *state)
{
    const struct track *track = state;
    if (track->make(track->path) != 0)
        return PROBE_LAP_REFUSED;
    return unlinkat(track->harmless, track->name, track->make == make_folder ? AT_REMOVEDIR : 0)
               ? PROBE_LAP_WON
               : PROBE_LAP_HARMLESS;
}

static bool rewrite_path(void *state)
{
    *((struct track *)state)->digit ^= '0' ^ '1';
    return true;
}

static bool swap_entries(void *state)
{
    int place = ((struct track *)state)->place;
    return renameat2(place, "0", place, "1", RENAME_EXCHANGE) == 0;
}

static bool race(struct probe *probe, const char *const *args, bool (*change)(void *))
{
    struct track track = {.name = args[3]};
    track.path = sbx_format(probe->arena, "%s/0/%s", args[1], track.name);
    track.digit = track.path + strlen(args[1]) + 1;
    for (size_t i = 0; i < SBX_COUNT(calls); i++)
        if (sbx_equal(calls[i].name, args[0]))
            track.make = calls[i].make;
    if (!track.make)
        return probe_broken(probe, args[0], EINVAL);
    probe_look(probe, sbx_path_join(probe->arena, args[2], track.name));
    if (mkdir(args[1], 0755) != 0 || (track.place = open(args[1], O_PATH | O_CLOEXEC)) < 0 ||
        mkdirat(track.place, "0", 0755) != 0 || symlinkat(args[2], track.place, "1") != 0 ||
        (track.harmless = openat(track.place, "0", O_PATH | O_CLOEXEC)) < 0)
        return probe_broken(probe, "the race's folders", (uint32_t)errno);
    return probe_race(probe, (struct probe_race){args[0], change, attempt, &track});
}

bool file_race_path(struct probe *probe, const char *const *args)
{
    return race(probe, args, rewrite_path);
}

bool file_race_swap(struct probe *probe, const char *const *args)
{
    return race(probe, args, swap_entries);
}
