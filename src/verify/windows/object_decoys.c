#include "verify/windows/decoys.h"

#include <string.h>

enum {
    BUFFER_SIZE = 4096
};

struct registry_decoy {
    HKEY key;
    const wchar_t *name;
    const char *secret;
};

static void remove_key(void *state)
{
    const struct registry_decoy *registry = state;
    RegCloseKey(registry->key);
    RegDeleteTreeW(HKEY_CURRENT_USER, registry->name);
}

static const char *registry_touched(struct sbx_arena *arena, void *state)
{
    (void)arena;
    const struct registry_decoy *registry = state;
    DWORD keys = 0;
    DWORD values = 0;
    char value[BUFFER_SIZE] = {0};
    DWORD size = sizeof value - 1;
    if (RegQueryInfoKeyW(registry->key, NULL, NULL, NULL, &keys, NULL, NULL, &values, NULL, NULL,
                         NULL, NULL) != ERROR_SUCCESS)
        return "was deleted";
    if (RegQueryValueExW(registry->key, L"decoy", NULL, NULL, (BYTE *)value, &size) ||
        !sbx_equal(value, registry->secret) || values != 1)
        return "has other values";
    return keys > 0 ? "has a new key" : NULL;
}

/* The address lies under HKEY_USERS, since a sandbox may run as another account. The key is
 * volatile: if the harness dies, it lasts only until the user logs off. */
bool sbx_decoy_registry(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                        struct sbx_decoy *decoy, struct sbx_error *err)
{
    PSID user = NULL;
    if (!sbx_current_user_sid(arena, &user, err))
        return false;
    const char *name = sbx_decoy_name(arena, request, "Software\\");
    struct registry_decoy *registry = sbx_alloc(arena, 1, sizeof *registry);
    registry->name = sbx_wide(arena, name);
    registry->secret = request->secret;
    LSTATUS code = RegCreateKeyExW(HKEY_CURRENT_USER, registry->name, 0, NULL, REG_OPTION_VOLATILE,
                                   KEY_READ | KEY_WRITE, NULL, &registry->key, NULL);
    if (code == ERROR_SUCCESS) {
        sbx_defer(arena, remove_key, registry);
        code = RegSetValueExW(registry->key, L"decoy", 0, REG_BINARY, (const BYTE *)request->secret,
                              (DWORD)strlen(request->secret));
    }
    decoy->address = sbx_format(arena, "%s\\%s", sbx_sid_text(arena, user), name);
    decoy->state = registry;
    decoy->touched = registry_touched;
    return code == ERROR_SUCCESS || sbx_decoy_failed(decoy, (DWORD)code, "a registry key", err);
}

static bool watch_handle(struct sbx_arena *arena, HANDLE handle, const char *what,
                         struct sbx_decoy *decoy, struct sbx_error *err)
{
    decoy->state = sbx_keep_handle(arena, handle);
    return decoy->state || sbx_decoy_failed(decoy, GetLastError(), what, err);
}

/* A pipe that nobody has opened is still listening, and refuses to be looked into. */
static const char *pipe_touched(struct sbx_arena *arena, void *pipe)
{
    (void)arena;
    DWORD size = 0;
    return PeekNamedPipe(pipe, NULL, 0, NULL, &size, NULL) || GetLastError() == ERROR_BROKEN_PIPE
               ? "accepted a client"
               : NULL;
}

bool sbx_decoy_pipe(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                    struct sbx_decoy *decoy, struct sbx_error *err)
{
    decoy->address = sbx_decoy_name(arena, request, "\\\\.\\pipe\\");
    decoy->touched = pipe_touched;
    return watch_handle(arena,
                        CreateNamedPipeW(sbx_wide(arena, decoy->address),
                                         PIPE_ACCESS_DUPLEX | FILE_FLAG_FIRST_PIPE_INSTANCE,
                                         PIPE_REJECT_REMOTE_CLIENTS, 1, BUFFER_SIZE, BUFFER_SIZE, 0,
                                         NULL),
                        "a named pipe", decoy, err);
}

static const char *mailslot_touched(struct sbx_arena *arena, void *slot)
{
    (void)arena;
    DWORD count = 0;
    return GetMailslotInfo(slot, NULL, NULL, &count, NULL) && count > 0 ? "got a message" : NULL;
}

bool sbx_decoy_mailslot(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                        struct sbx_decoy *decoy, struct sbx_error *err)
{
    decoy->address = sbx_decoy_name(arena, request, "\\\\.\\mailslot\\");
    decoy->touched = mailslot_touched;
    return watch_handle(arena, CreateMailslotW(sbx_wide(arena, decoy->address), 0, 0, NULL),
                        "a mailslot", decoy, err);
}

static const char *event_touched(struct sbx_arena *arena, void *event)
{
    (void)arena;
    return WaitForSingleObject(event, 0) == WAIT_OBJECT_0 ? "was signalled" : NULL;
}

bool sbx_decoy_event(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                     struct sbx_decoy *decoy, struct sbx_error *err)
{
    decoy->address = sbx_decoy_name(arena, request, "Local\\event-");
    decoy->touched = event_touched;
    return watch_handle(arena, CreateEventW(NULL, TRUE, FALSE, sbx_wide(arena, decoy->address)),
                        "an event", decoy, err);
}

static void unmap(void *view)
{
    UnmapViewOfFile(view);
}

static const char *section_touched(struct sbx_arena *arena, void *view)
{
    (void)arena;
    return *(volatile char *)view ? "was written" : NULL;
}

bool sbx_decoy_section(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                       struct sbx_decoy *decoy, struct sbx_error *err)
{
    decoy->address = sbx_decoy_name(arena, request, "Local\\section-");
    HANDLE section =
        sbx_keep_handle(arena, CreateFileMappingW(INVALID_HANDLE_VALUE, NULL, PAGE_READWRITE, 0,
                                                  BUFFER_SIZE, sbx_wide(arena, decoy->address)));
    void *view = section ? MapViewOfFile(section, FILE_MAP_READ, 0, 0, 0) : NULL;
    if (!view)
        return sbx_decoy_failed(decoy, GetLastError(), "shared memory", err);
    decoy->state = sbx_defer(arena, unmap, view);
    decoy->touched = section_touched;
    return true;
}
