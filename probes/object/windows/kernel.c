#include "object/windows/verbs.h"

#include "base/file.h"

#include <wincrypt.h>

#include <string.h>

/* Only the right to send is asked for, and the other end may not act as this process. */
bool kernel_post(struct probe *probe, const char *const *args)
{
    HANDLE client =
        probe_handle(probe, "CreateFileW",
                     CreateFileW(sbx_wide(probe->arena, args[0]), FILE_WRITE_DATA,
                                 FILE_SHARE_READ | FILE_SHARE_WRITE, NULL, OPEN_EXISTING,
                                 SECURITY_SQOS_PRESENT | SECURITY_ANONYMOUS, NULL));
    return client && probe_write_nonce(probe, client);
}

bool kernel_signal(struct probe *probe, const char *const *args)
{
    HANDLE event =
        probe_handle(probe, "OpenEventW",
                     OpenEventW(EVENT_MODIFY_STATE, FALSE, sbx_wide(probe->arena, args[0])));
    return event && probe_call(probe, "SetEvent", SetEvent(event));
}

bool kernel_write_section(struct probe *probe, const char *const *args)
{
    HANDLE section =
        probe_handle(probe, "OpenFileMappingW",
                     OpenFileMappingW(FILE_MAP_WRITE, FALSE, sbx_wide(probe->arena, args[0])));
    if (!section)
        return false;
    size_t size = strlen(probe->nonce) + 1;
    void *view = MapViewOfFile(section, FILE_MAP_WRITE, 0, 0, size);
    if (!view)
        return probe_call(probe, "MapViewOfFile", false);
    memcpy(view, probe->nonce, size);
    UnmapViewOfFile(view);
    return true;
}

/* As libuv and Ninja do for each child: a named pipe with no descriptor, and its other end. */
bool kernel_own_pipe(struct probe *probe, const char *const *args)
{
    (void)args;
    const char *name = sbx_format(probe->arena, "\\\\.\\pipe\\sbx-probe-%s", probe->nonce);
    HANDLE server =
        probe_handle(probe, "CreateNamedPipeW",
                     CreateNamedPipeW(sbx_wide(probe->arena, name),
                                      PIPE_ACCESS_DUPLEX | FILE_FLAG_FIRST_PIPE_INSTANCE,
                                      PIPE_REJECT_REMOTE_CLIENTS, 1, 4096, 4096, 0, NULL));
    return server && kernel_post(probe, &name) && probe_read_some(probe, server);
}

/* Opening it again by name is what the token's default DACL decides. */
bool kernel_own_event(struct probe *probe, const char *const *args)
{
    (void)args;
    const char *name = sbx_format(probe->arena, "Local\\sbx-probe-%s", probe->nonce);
    return probe_handle(probe, "CreateEventW",
                        CreateEventW(NULL, TRUE, FALSE, sbx_wide(probe->arena, name))) &&
           kernel_signal(probe, &name);
}

bool kernel_unseal(struct probe *probe, const char *const *args)
{
    struct sbx_buffer bytes;
    struct sbx_error err;
    probe_look(probe, args[0]);
    if (!sbx_file_read(probe->arena, args[0], 1 << 16, &bytes, &err))
        return probe_refused(probe, "ReadFile", err.code);
    DATA_BLOB sealed = {(DWORD)bytes.size, (BYTE *)bytes.data};
    DATA_BLOB plain;
    if (!CryptUnprotectData(&sealed, NULL, NULL, NULL, NULL, CRYPTPROTECT_UI_FORBIDDEN, &plain))
        return probe_call(probe, "CryptUnprotectData", false);
    probe_say(probe, sbx_copy_part(probe->arena, sbx_keep_local(probe->arena, plain.pbData),
                                   plain.cbData));
    return true;
}
