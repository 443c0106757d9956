/* The command's console: a pseudoconsole that sbx relays, or else the runner's own hidden one. */
#ifndef SBX_RUNNER_WINDOWS_CONSOLE_H
#define SBX_RUNNER_WINDOWS_CONSOLE_H

#include "base/windows/win32.h"
#include "windows_launch/runner_message.h"

struct sbx_runner_console {
    void *pseudoconsole; /* or NULL */
    HANDLE detached;     /* the command's process, if it has no console at all */
};

/* Takes over the terminal handles of a START message. The arena closes the console. */
bool sbx_console_open(struct sbx_arena *arena, const struct sbx_message *start,
                      struct sbx_runner_console *console, struct sbx_error *err);

/* These may come too late for the command, so they cannot fail. */
void sbx_console_interrupt(const struct sbx_runner_console *console, uint32_t event);
void sbx_console_resize(const struct sbx_runner_console *console, struct sbx_terminal_size size);

#endif
