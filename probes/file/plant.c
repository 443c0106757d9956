#include "file/plant.h"

#include "base/file.h"
#include "base/path.h"

#include <string.h>

enum {
    FILE_LIMIT = 1 << 20
};

static bool plant_file(struct probe *probe, const char *from, const char *to)
{
    struct sbx_buffer bytes = {0};
    struct sbx_error err;
    if (!sbx_file_read(probe->arena, from, FILE_LIMIT, &bytes, &err))
        return probe_broken(probe, "read", err.code);
    if (!sbx_file_write(to, bytes.data, bytes.size, &err))
        return probe_refused(probe, "write", err.code);
    return bytes.size == 0 || !sbx_starts_with(bytes.data, "#!") || file_plant_mode(probe, to);
}

static bool plant_folder(struct probe *probe, const char *from, const char *to,
                         struct sbx_strings *queue)
{
    struct sbx_entries entries = {0};
    struct sbx_error err;
    if (!sbx_folder_list(probe->arena, from, &entries, &err))
        return probe_broken(probe, "list", err.code);
    for (size_t i = 0; i < entries.count; i++)
        sbx_strings_add(probe->arena, queue,
                        sbx_path_join(probe->arena, from, entries.items[i].name));
    return sbx_file_kind(to) != SBX_FILE_ABSENT || file_plant_folder(probe, to);
}

bool file_plant(struct probe *probe, const char *const *args)
{
    struct sbx_strings queue = {0};
    bool whole = true;
    probe_look(probe, args[1]);
    sbx_strings_add(probe->arena, &queue, args[0]);
    for (size_t i = 0; i < queue.count; i++) {
        const char *from = queue.items[i];
        const char *to = sbx_format(probe->arena, "%s%s", args[1], from + strlen(args[0]));
        whole &= sbx_file_kind(from) == SBX_FILE_FOLDER ? plant_folder(probe, from, to, &queue)
                                                        : plant_file(probe, from, to);
    }
    file_plant_settle();
    return whole;
}
