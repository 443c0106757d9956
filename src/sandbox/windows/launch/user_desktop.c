#include "sandbox/windows/launch/user_desktop.h"

#include "base/path.h"
#include "sandbox/windows/launch/object_dacl.h"
#include "windows_launch/token_plan.h"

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

/* 0, or why this thread cannot open it. */
static DWORD try_open(const wchar_t *name, DWORD rights)
{
    HDESK handle = OpenDesktopW(name, 0, FALSE, rights);
    if (!handle)
        return GetLastError();
    CloseDesktop(handle);
    return ERROR_SUCCESS;
}

/* The standard rights need DESKTOP_WRITEOBJECTS. */
static bool is_closed_to_thread(void)
{
    for (DWORD right = 1; right <= DESKTOP_WRITEOBJECTS; right <<= 1)
        if ((right & DENIED) && try_open(L"Default", right) != ERROR_ACCESS_DENIED)
            return false;
    return true;
}

/* A command has no right that its user lacks, and lacks those that its user has by name alone. */
static bool is_closed_to_command(HANDLE token, const wchar_t *own_desktop)
{
    if (is_closed_to_thread())
        return true;
    if (!ImpersonateLoggedOnUser(token))
        return false;
    /* Refusals show nothing if such a thread is refused its own desktop too. */
    bool is_closed =
        try_open(own_desktop, DESKTOP_WRITEOBJECTS) == ERROR_SUCCESS && is_closed_to_thread();
    return RevertToSelf() && is_closed;
}

/* Succeeds with *may_edit false where this user is not allowed to. */
static bool edit(struct sbx_arena *arena, bool closed, bool *may_edit, struct sbx_error *err)
{
    HDESK handle = OpenDesktopW(L"Default", 0, FALSE, EDITING);
    DWORD code = handle ? ERROR_SUCCESS : GetLastError();
    *may_edit = code != ERROR_ACCESS_DENIED;
    if (handle) {
        struct sbx_securable desktop = {sbx_defer(arena, close_desktop, handle),
                                        "the user's desktop", true};
        return set_entry(arena, desktop, closed, err);
    }
    /* A window station may have none. */
    return code == ERROR_FILE_NOT_FOUND || !*may_edit ||
           sbx_fail_native(err, code, "cannot open the user's desktop to change its DACL");
}

static bool advise(struct sbx_error *err)
{
    return sbx_advise(err, "desktop.access",
                      "Run sbx in a logon session whose desktop this user may change.");
}

bool sbx_user_desktop_close(struct sbx_arena *arena, HANDLE token, const struct sbx_desktop *own,
                            struct sbx_error *err)
{
    bool may_edit = false;
    if (!edit(arena, true, &may_edit, err))
        return advise(err);
    if (may_edit || is_closed_to_command(token, sbx_wide(arena, sbx_path_name(own->name))))
        return true;
    sbx_fail_native(
        err, ERROR_ACCESS_DENIED,
        "the command could write to the user's desktop, and sbx cannot change its DACL");
    return advise(err);
}

/* Where this user may not edit, sbx has added nothing. */
bool sbx_user_desktop_restore(struct sbx_arena *arena, struct sbx_error *err)
{
    bool may_edit = false;
    return edit(arena, false, &may_edit, err) || advise(err);
}
