/* The kernel refuses the command every change to a name or file in the roots. A seccomp listener
 * hands each such call to the broker, which judges it and makes it itself. The broker is a few
 * threads of init. */
#ifndef SBX_SANDBOX_LINUX_BROKER_BROKER_H
#define SBX_SANDBOX_LINUX_BROKER_BROKER_H

#include "sandbox/linux/launch.h"

struct sbx_broker;

/* How many it has from the start under --max-processes, which must leave them out. */
#define SBX_BROKER_THREADS 2

/* In init, before the command exists. Does all that can fail; then it returns NULL. The id of each
 * call that gives the terminal back is written to `terminal_calls`, for sbx_broker_answer. */
struct sbx_broker *sbx_broker_make(const struct sbx_launch *launch, int terminal_calls,
                                   struct sbx_error *err);

/* In the process that becomes the command. */
bool sbx_broker_listen(struct sbx_arena *arena, const struct sbx_launch *launch, int *listener,
                       struct sbx_error *err);

/* In init, once the command has started. */
void sbx_broker_start(struct sbx_broker *broker, int listener);
void sbx_broker_answer(struct sbx_broker *broker, uint64_t call);

/* Once no process of the command is left. */
void sbx_broker_finish(struct sbx_broker *broker);

#endif
