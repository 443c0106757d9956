#include "sweep/tie_log.h"

/* There is no broker, and each run's sweep judges all that has appeared. */
struct sbx_tie_log sbx_tie_log_join(struct sbx_arena *arena, bool is_late)
{
    (void)arena;
    (void)is_late;
    return (struct sbx_tie_log){0};
}
