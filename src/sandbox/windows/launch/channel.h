/* The pipe between sbx and its runner. Each end knows the other's process id, and checks it. */
#ifndef SBX_SANDBOX_WINDOWS_LAUNCH_CHANNEL_H
#define SBX_SANDBOX_WINDOWS_LAUNCH_CHANNEL_H

#include "base/windows/win32.h"
#include "windows_launch/runner_message.h"

/* A call that fails leaves WAIT_TIMEOUT in err->code if the other end took too long, and
 * ERROR_BROKEN_PIPE if it has gone. */
struct sbx_channel {
    HANDLE pipe;
    HANDLE event;
    HANDLE peer; /* a process whose end stops any wait, or NULL */
    DWORD patience_ms;
};

/* The arena closes the channel. */
bool sbx_channel_listen(struct sbx_arena *arena, const char *name, const char *sddl,
                        struct sbx_channel *channel, struct sbx_error *err);
/* Accepts channel->peer, and no other process. */
bool sbx_channel_accept(const struct sbx_channel *channel, struct sbx_error *err);
bool sbx_channel_connect(struct sbx_arena *arena, const char *name, DWORD server_id,
                         struct sbx_channel *channel, struct sbx_error *err);

bool sbx_message_send(const struct sbx_channel *channel, const struct sbx_message *message,
                      struct sbx_error *err);
bool sbx_message_receive(struct sbx_arena *arena, const struct sbx_channel *channel,
                         struct sbx_message *message, struct sbx_error *err);

#endif
