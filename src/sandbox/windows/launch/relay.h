/* Gets a run's streams to a command in another account. A file or pipe is handed over as it
 * is. A console cannot be, so threads copy between it and pipes. */
#ifndef SBX_SANDBOX_WINDOWS_LAUNCH_RELAY_H
#define SBX_SANDBOX_WINDOWS_LAUNCH_RELAY_H

#include "sandbox/windows/launch/runner_process.h"

struct sbx_relay;

/* Fills in the streams, terminal and size of a START message. With a console as both input and
 * output, the command gets a pseudoconsole, if it may. The arena stops the threads and restores the
 * console. */
struct sbx_relay *sbx_relay_start(struct sbx_arena *arena, const struct sbx_runner *runner,
                                  const intptr_t streams[3], bool may_use_pseudoconsole,
                                  struct sbx_message *request, struct sbx_error *err);

/* Call it once the command exists, so that a launch which fails takes none of the user's keys. */
bool sbx_relay_read_keys(struct sbx_relay *relay, struct sbx_error *err);

/* True, once, each time that the window behind a pseudoconsole has a new size. */
bool sbx_relay_resized(struct sbx_relay *relay, struct sbx_terminal_size *size);

/* Types Ctrl+C, which is the only way to interrupt a command in a pseudoconsole. False if the
 * command has none. */
bool sbx_relay_interrupt(const struct sbx_relay *relay);

/* Waits for the rest of the output, once its writers have ended. */
void sbx_relay_drain(const struct sbx_relay *relay);

#endif
