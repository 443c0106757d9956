#include "base/child.h"

#include "base/environment.h"
#include "base/path.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_program(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

const char *sbx_program_find(struct sbx_arena *arena, const char *name, struct sbx_strings env,
                             const char *folder)
{
    const char *search_path = strchr(name, '/') ? "." : sbx_environment_get(env, "PATH");
    struct sbx_strings places = sbx_split(arena, search_path ? search_path : "/bin:/usr/bin", ':');
    for (size_t i = 0; i < places.count; i++) {
        const char *place = sbx_path_join(arena, folder ? folder : ".", places.items[i]);
        const char *path = sbx_path_join(arena, place, name);
        if (is_program(path))
            return path;
    }
    return NULL;
}
