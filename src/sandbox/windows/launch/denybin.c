#include "sandbox/windows/launch/denybin.h"

#include "base/file.h"
#include "base/path.h"

#include <string.h>

#define REFUSAL "sbx: the network is off in this sandbox. Use --network to allow it."
#define BATCH_STUB "@echo " REFUSAL " 1>&2\r\n@exit /b 1\r\n"
/* Git Bash knows nothing of PATHEXT. */
#define SHELL_STUB "#!/bin/sh\necho '" REFUSAL "' >&2\nexit 1\n"

static const struct {
    const char *name;
    const char *text;
} stubs[] = {
    {"ssh.cmd", BATCH_STUB},
    {"scp.cmd", BATCH_STUB},
    {"ssh", SHELL_STUB},
    {"scp", SHELL_STUB},
};

const char *sbx_denybin_folder(struct sbx_arena *arena, const char *state)
{
    return sbx_path_join(arena, state, "denybin");
}

static bool holds(struct sbx_arena *arena, const char *path, const char *text)
{
    struct sbx_buffer content = {0};
    struct sbx_error unread;
    return sbx_file_read(arena, path, strlen(text), &content, &unread) &&
           sbx_equal(content.data, text);
}

bool sbx_denybin_make(struct sbx_arena *arena, const char *state, struct sbx_error *err)
{
    const char *folder = sbx_denybin_folder(arena, state);
    for (size_t i = 0; i < SBX_COUNT(stubs); i++) {
        const char *path = sbx_path_join(arena, folder, stubs[i].name);
        const char *text = stubs[i].text;
        if (holds(arena, path, text))
            continue;
        bool written =
            sbx_folder_make(folder, err) && sbx_file_replace(path, text, strlen(text), err);
        /* A run beside this one may have got there first. */
        if (!written && !holds(arena, path, text))
            return sbx_advise(err, "state.files", "Make %s writable for this user.", state);
    }
    return true;
}
