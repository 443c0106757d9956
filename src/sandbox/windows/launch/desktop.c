#include "sandbox/windows/launch/desktop.h"

#include "base/system.h"
#include "sandbox/windows/launch/session.h"

const char *sbx_unguessable_name(struct sbx_arena *arena, const char *prefix, struct sbx_error *err)
{
    uint8_t bytes[16];
    if (!sbx_random(bytes, sizeof bytes, err))
        return NULL;
    return sbx_format(arena, "%s%s", prefix, sbx_hex(arena, bytes, sizeof bytes));
}

static void close_desktop(void *desktop)
{
    CloseDesktop(desktop);
}

static bool create_desktop(struct sbx_arena *arena, const char *name, const char *sddl,
                           struct sbx_securable *object, struct sbx_error *err)
{
    const DWORD all_rights = STANDARD_RIGHTS_REQUIRED | 0x1FF;
    SECURITY_ATTRIBUTES *attributes = sbx_attributes_make(arena, sddl, err);
    if (!attributes)
        return false;
    HDESK before = GetThreadDesktop(GetCurrentThreadId());
    HDESK desktop = CreateDesktopW(sbx_wide(arena, name), NULL, NULL, 0, all_rights, attributes);
    if (!desktop)
        return sbx_fail_native(err, GetLastError(), "cannot create a private desktop");
    *object = (struct sbx_securable){sbx_defer(arena, close_desktop, desktop),
                                     "the private desktop", true};
    /* The call is documented to move this thread there, within the command's reach. */
    if (GetThreadDesktop(GetCurrentThreadId()) != before && !SetThreadDesktop(before))
        return sbx_fail_native(err, GetLastError(), "cannot leave the private desktop");
    return sbx_dacl_check(arena, *object, sddl, err);
}

bool sbx_desktop_make(struct sbx_arena *arena, const char *sddl, struct sbx_desktop *desktop,
                      struct sbx_error *err)
{
    const char *station = NULL;
    const char *name = sbx_unguessable_name(arena, "sbx-", err);
    if (!name || !sbx_station_name(arena, &station, err) ||
        !create_desktop(arena, name, sddl, &desktop->object, err))
        return sbx_advise(err, "desktop.access",
                          "Run sbx in a logon session in which this user may create desktops.");
    desktop->name = sbx_format(arena, "%s\\%s", station, name);
    return true;
}
