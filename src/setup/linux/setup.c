/* The Linux backend changes nothing on a machine. */
#include "setup/setup.h"

bool sbx_setup_look(struct sbx_arena *arena, const struct sbx_setup_order *order,
                    struct sbx_setup_view *view, struct sbx_error *err)
{
    (void)arena, (void)order, (void)err;
    *view = (struct sbx_setup_view){.applies = false};
    return true;
}

bool sbx_setup_apply(struct sbx_arena *arena, const struct sbx_setup_order *order,
                     const struct sbx_setup_view *view, struct sbx_error *err)
{
    (void)arena, (void)order, (void)view, (void)err;
    return true;
}
