#include "sandbox/windows/launch/channel.h"

#include "sandbox/windows/launch/object_dacl.h"

#include <string.h>

enum {
    PIPE_BUFFER_SIZE = 64 * 1024
};

static bool fail_pipe(DWORD code, struct sbx_error *err)
{
    bool gone = code == ERROR_NO_DATA || code == ERROR_PIPE_NOT_CONNECTED;
    return sbx_fail_native(err, gone ? ERROR_BROKEN_PIPE : code, "the runner's pipe failed");
}

/* Sees an overlapped call to its end. `done` is what the call returned. */
static bool finish(const struct sbx_channel *channel, BOOL done, OVERLAPPED *call, DWORD *moved,
                   struct sbx_error *err)
{
    if (!done && GetLastError() != ERROR_IO_PENDING)
        return fail_pipe(GetLastError(), err);
    HANDLE awaited[] = {channel->event, channel->peer};
    DWORD waited =
        WaitForMultipleObjects(channel->peer ? 2 : 1, awaited, FALSE, channel->patience_ms);
    if (waited != WAIT_OBJECT_0)
        CancelIoEx(channel->pipe, call);
    if (GetOverlappedResult(channel->pipe, call, moved, TRUE))
        return true;
    if (waited == WAIT_OBJECT_0)
        return fail_pipe(GetLastError(), err);
    return fail_pipe(waited == WAIT_TIMEOUT ? WAIT_TIMEOUT : ERROR_BROKEN_PIPE, err);
}

static bool transfer(const struct sbx_channel *channel, bool writing, char *bytes, size_t size,
                     struct sbx_error *err)
{
    while (size > 0) {
        OVERLAPPED call = {.hEvent = channel->event};
        DWORD moved = 0;
        BOOL done = writing ? WriteFile(channel->pipe, bytes, (DWORD)size, NULL, &call)
                            : ReadFile(channel->pipe, bytes, (DWORD)size, NULL, &call);
        if (!finish(channel, done, &call, &moved, err))
            return false;
        bytes += moved;
        size -= moved;
    }
    return true;
}

static bool adopt(struct sbx_arena *arena, HANDLE pipe, const char *name,
                  struct sbx_channel *channel, struct sbx_error *err)
{
    *channel = (struct sbx_channel){.pipe = sbx_keep_handle(arena, pipe), .patience_ms = INFINITE};
    if (channel->pipe)
        channel->event = sbx_keep_handle(arena, CreateEventW(NULL, TRUE, FALSE, NULL));
    if (!channel->event)
        return sbx_fail_native(err, GetLastError(), "cannot open the runner's pipe %s", name);
    return true;
}

bool sbx_channel_listen(struct sbx_arena *arena, const char *name, const char *sddl,
                        struct sbx_channel *channel, struct sbx_error *err)
{
    SECURITY_ATTRIBUTES *attributes = sbx_attributes_make(arena, sddl, err);
    if (!attributes)
        return false;
    DWORD open_mode = PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE;
    HANDLE pipe = CreateNamedPipeW(sbx_wide(arena, name), open_mode,
                                   PIPE_TYPE_BYTE | PIPE_REJECT_REMOTE_CLIENTS, 1, PIPE_BUFFER_SIZE,
                                   PIPE_BUFFER_SIZE, 0, attributes);
    return adopt(arena, pipe, name, channel, err);
}

bool sbx_channel_accept(const struct sbx_channel *channel, struct sbx_error *err)
{
    OVERLAPPED call = {.hEvent = channel->event};
    DWORD unused = 0;
    ULONG client_id = 0;
    if (!ConnectNamedPipe(channel->pipe, &call) && GetLastError() != ERROR_PIPE_CONNECTED &&
        !finish(channel, FALSE, &call, &unused, err))
        return false;
    if (!GetNamedPipeClientProcessId(channel->pipe, &client_id))
        return fail_pipe(GetLastError(), err);
    if (client_id != GetProcessId(channel->peer))
        return sbx_fail(err, "process %lu, which is not the runner, opened its pipe", client_id);
    return true;
}

bool sbx_channel_connect(struct sbx_arena *arena, const char *name, DWORD server_id,
                         struct sbx_channel *channel, struct sbx_error *err)
{
    /* The server may learn who this is, but not act as this account. */
    DWORD flags = FILE_FLAG_OVERLAPPED | SECURITY_SQOS_PRESENT | SECURITY_IDENTIFICATION;
    HANDLE pipe = CreateFileW(sbx_wide(arena, name), GENERIC_READ | GENERIC_WRITE, 0, NULL,
                              OPEN_EXISTING, flags, NULL);
    ULONG found_id = 0;
    if (!adopt(arena, pipe, name, channel, err))
        return false;
    if (!GetNamedPipeServerProcessId(channel->pipe, &found_id))
        return fail_pipe(GetLastError(), err);
    if (found_id != server_id)
        return sbx_fail(err, "process %lu, which is not sbx, serves the runner's pipe", found_id);
    return true;
}

bool sbx_message_send(const struct sbx_channel *channel, const struct sbx_message *message,
                      struct sbx_error *err)
{
    struct sbx_arena scratch = {0};
    struct sbx_buffer bytes = {0};
    bool sent = sbx_message_encode(&scratch, message, &bytes, err) &&
                transfer(channel, true, bytes.data, bytes.size, err);
    sbx_arena_free(&scratch);
    return sent;
}

bool sbx_message_receive(struct sbx_arena *arena, const struct sbx_channel *channel,
                         struct sbx_message *message, struct sbx_error *err)
{
    char header[SBX_MESSAGE_HEADER_SIZE];
    size_t body_size = 0;
    if (!transfer(channel, false, header, sizeof header, err) ||
        !sbx_message_body_size(header, &body_size, err))
        return false;
    char *bytes = sbx_alloc(arena, sizeof header + body_size, 1);
    memcpy(bytes, header, sizeof header);
    return transfer(channel, false, bytes + sizeof header, body_size, err) &&
           sbx_message_decode(arena, bytes, sizeof header + body_size, message, err);
}
