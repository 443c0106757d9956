#include "file/plant.h"

#include "common/linux/calls.h"

#include <sys/stat.h>

bool file_plant_folder(struct probe *probe, const char *path)
{
    return probe_call(probe, "mkdir", mkdir(path, 0755));
}

bool file_plant_mode(struct probe *probe, const char *path)
{
    return probe_call(probe, "chmod", chmod(path, 0755));
}

/* It changes nothing, but a broker finishes its earlier work before it answers. */
void file_plant_settle(void)
{
    (void)mkdir(".", 0755);
}
