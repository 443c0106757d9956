/* sbx's process group has no number in the sandbox. A shell that notes the foreground group, to
 * give the terminal back to it later, gets 0, and the kernel would refuse that. So init hears of
 * each such call, and has sbx make it. No protection rests on this. */
#ifndef SBX_SANDBOX_LINUX_TERMINAL_H
#define SBX_SANDBOX_LINUX_TERMINAL_H

#include <stdbool.h>
#include <stdint.h>

/* In the process that becomes the command. Returns the seccomp listener, or -1 if there is no
 * terminal, or another program has the one listener that a process tree can have. */
int sbx_terminal_listen(void);

/* Takes one call. False if the kernel can make it, and was left to. True if it is for sbx: then the
 * caller waits until sbx_terminal_answer. */
bool sbx_terminal_is_returned(int listener, uint64_t *call);
void sbx_terminal_answer(int listener, uint64_t call);

#endif
