#include "sandbox/windows/launch/user_desktop.h"

#include "sandbox/token_plan.h"
#include "sandbox/windows/launch/object_dacl.h"

enum {
    /* The marker is a restricting SID only, so it can deny just the rights that count as writing.
     */
    DENIED = DESKTOP_CREATEWINDOW | DESKTOP_CREATEMENU | DESKTOP_HOOKCONTROL |
             DESKTOP_JOURNALRECORD | DESKTOP_JOURNALPLAYBACK | DESKTOP_WRITEOBJECTS | DELETE |
             WRITE_DAC | WRITE_OWNER,
    /* Windows wants the first two along with the others. */
    EDITING = DESKTOP_READOBJECTS | DESKTOP_WRITEOBJECTS | READ_CONTROL | WRITE_DAC,
};

static void close_desktop(void *desktop)
{
    CloseDesktop(desktop);
}

/* Writes only if that is a change. */
static bool set_entry(struct sbx_arena *arena, struct sbx_securable desktop, bool wanted,
                      struct sbx_error *err)
{
    struct sbx_ace deny = {.type = SBX_ACE_DENY, .mask = DENIED};
    struct sbx_descriptor descriptor = {0};
    sbx_sid_from_text(SBX_CONFINED_SID, &deny.sid);
    if (!sbx_dacl_read(arena, desktop, &descriptor, err))
        return false;
    if (!descriptor.has_dacl)
        return !wanted || sbx_fail(err, "%s has no DACL, and so is open to all", desktop.name);
    const struct sbx_acl *found = &descriptor.dacl;
    if (wanted && found->count > 0 && sbx_ace_equal(&found->items[0], &deny))
        return true;
    struct sbx_acl changed = {.revision = found->revision};
    if (wanted)
        SBX_APPEND(arena, &changed, deny);
    for (size_t i = 0; i < found->count; i++)
        if (!sbx_ace_equal(&found->items[i], &deny))
            SBX_APPEND(arena, &changed, found->items[i]);
    if (!wanted && changed.count == found->count)
        return true;
    descriptor.dacl = changed;
    return sbx_dacl_write(arena, desktop, &descriptor, err);
}

/* A command has no right that its user lacks. The standard rights need DESKTOP_WRITEOBJECTS. */
static bool is_closed_to_user(void)
{
    for (DWORD right = 1; right <= DESKTOP_WRITEOBJECTS; right <<= 1) {
        if (!(right & DENIED))
            continue;
        HDESK handle = OpenDesktopW(L"Default", 0, FALSE, right);
        if (handle)
            CloseDesktop(handle);
        if (handle || GetLastError() != ERROR_ACCESS_DENIED)
            return false;
    }
    return true;
}

static bool edit(struct sbx_arena *arena, bool closed, struct sbx_error *err)
{
    HDESK handle = OpenDesktopW(L"Default", 0, FALSE, EDITING);
    if (handle) {
        struct sbx_securable desktop = {sbx_defer(arena, close_desktop, handle),
                                        "the user's desktop", true};
        return set_entry(arena, desktop, closed, err);
    }
    DWORD code = GetLastError();
    /* A window station may have none; and where this user may not edit, sbx has added nothing. */
    return code == ERROR_FILE_NOT_FOUND ||
           (code == ERROR_ACCESS_DENIED && (!closed || is_closed_to_user())) ||
           sbx_fail_native(err, code, "cannot open the user's desktop to change its DACL");
}

static bool advise(struct sbx_error *err)
{
    return sbx_advise(err, "desktop.access",
                      "Run sbx in a logon session whose desktop this user may change.");
}

bool sbx_user_desktop_close(struct sbx_arena *arena, struct sbx_error *err)
{
    return edit(arena, true, err) || advise(err);
}

bool sbx_user_desktop_restore(struct sbx_arena *arena, struct sbx_error *err)
{
    return edit(arena, false, err) || advise(err);
}
