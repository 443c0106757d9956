/* sbx-setup.exe: the part of `sbx setup` that runs as an administrator. */
#include "base/system.h"
#include "setup/windows/elevation.h"

enum {
    EXIT_FAILED = 1,
    EXIT_BAD_REQUEST = 2,
};

static int serve(struct sbx_arena *arena, struct sbx_strings words)
{
    struct sbx_setup_request request;
    struct sbx_error err = {0};
    bool understood = sbx_setup_request_parse(arena, words, &request, &err);
    struct sbx_strings warnings = {0};
    bool served = understood && sbx_helper_serve(arena, &request, &warnings, &err);
    if (served && warnings.count == 0)
        return 0;
    if (served)
        sbx_fail(&err, "%s", sbx_join(arena, warnings, "; "));
    if (!understood || !sbx_helper_reply(arena, request.nonce, &err))
        fprintf(stderr, "sbx-setup: %s\n%s\n", sbx_printable(arena, err.message), err.fix);
    if (served)
        return 0;
    return understood ? EXIT_FAILED : EXIT_BAD_REQUEST;
}

int main(int argc, char **argv)
{
    struct sbx_arena arena = {0};
    struct sbx_strings args = sbx_program_start(&arena, argc, argv);
    struct sbx_strings words = {args.items + 1, args.count > 0 ? args.count - 1 : 0};
    int exit_code = serve(&arena, words);
    sbx_arena_free(&arena);
    return exit_code;
}
