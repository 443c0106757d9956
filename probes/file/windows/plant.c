#include "file/plant.h"

#include "file/windows/verbs.h"

bool file_plant_folder(struct probe *probe, const char *path)
{
    return file_mkdir(probe, &path);
}

/* git goes by a script's first line here. */
bool file_plant_mode(struct probe *probe, const char *path)
{
    (void)probe, (void)path;
    return true;
}

void file_plant_settle(void)
{
}
