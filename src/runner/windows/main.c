/* sbx-runner.exe PIPE SBX_PROCESS_ID REAL_USER_SID, which sbx starts as a sandbox account. */
#include "base/system.h"
#include "runner/windows/serve.h"
#include "sandbox/run.h"

#include <stdlib.h>

int main(int argc, char **argv)
{
    struct sbx_arena arena = {0};
    struct sbx_error err = {0};
    struct sbx_strings args = sbx_program_start(&arena, argc, argv);
    bool served = args.count == 4
                      ? sbx_runner_serve(&arena, args.items[1], strtoul(args.items[2], NULL, 10),
                                         args.items[3], &err)
                      : sbx_fail(&err, "this program is for sbx to start. Use `sbx run`.");
    if (!served)
        fprintf(stderr, "sbx-runner " SBX_VERSION ": %s\n", err.message);
    sbx_arena_free(&arena);
    /* Before the pipe is open, the exit code is the only way to tell sbx the cause. */
    return served ? 0 : err.code ? (int)err.code : SBX_EXIT_REFUSED;
}
