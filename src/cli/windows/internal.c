#include "cli/commands.h"
#include "sandbox/exit_codes.h"
#include "sandbox/windows/files/grants.h"

static int run_stage(struct sbx_arena *arena, struct sbx_strings args)
{
    if (args.count == 0 || !sbx_equal(args.items[0], SBX_GRANTS_STAGE))
        return SBX_EXIT_REFUSED;
    return sbx_grants_background(arena, (struct sbx_strings){args.items + 1, args.count - 1});
}

int (*const sbx_command_internal)(struct sbx_arena *arena, struct sbx_strings args) = run_stage;
