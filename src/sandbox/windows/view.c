#include "sandbox/windows/view.h"

#include "access/inherit.h"
#include "base/environment.h"
#include "base/file.h"
#include "base/path.h"
#include "sandbox/windows/files/file_security.h"
#include "sandbox/windows/setup/state.h"
#include "windows_launch/token_plan.h"

/* No ACL on disk names these. */
#define STAND_IN_ACCOUNT "S-1-5-21-0-0-0-1001"
#define STAND_IN_GROUP "S-1-5-21-0-0-0-1002"
#define STAND_IN_RUN "S-1-5-21-0-0-0-1003"
#define STAND_IN_LOGON "S-1-5-5-0-0"

static void add_sid(struct sbx_arena *arena, struct sbx_sids *sids, const char *text)
{
    struct sbx_sid sid;
    if (sbx_sid_from_text(text, &sid))
        SBX_APPEND(arena, sids, sid);
}

struct sbx_sids sbx_account_groups(struct sbx_arena *arena, struct sbx_sid account,
                                   struct sbx_sid group)
{
    static const char *const stock[] = {
        "S-1-1-0",      /* Everyone */
        "S-1-2-0",      /* LOCAL */
        "S-1-5-4",      /* INTERACTIVE */
        "S-1-5-11",     /* Authenticated Users */
        "S-1-5-15",     /* This Organization */
        "S-1-5-113",    /* Local account */
        "S-1-5-32-545", /* Users */
        "S-1-5-64-10",  /* NTLM Authentication */
    };
    struct sbx_sids sids = {0};
    SBX_APPEND(arena, &sids, account);
    SBX_APPEND(arena, &sids, group);
    for (size_t i = 0; i < SBX_COUNT(stock); i++)
        add_sid(arena, &sids, stock[i]);
    return sids;
}

static void take_account(struct sbx_arena *arena, struct sbx_view *view)
{
    struct sbx_setup_state state = {0};
    struct sbx_error ignored;
    bool is_set_up = sbx_setup_state_load(arena, &state, &ignored);
    for (size_t role = 0; role < SBX_ACCOUNT_ROLES; role++)
        add_sid(arena, &view->accounts, is_set_up ? state.accounts[role].sid : STAND_IN_ACCOUNT);
    sbx_sid_from_text(is_set_up ? state.group_sid : STAND_IN_GROUP, &view->identity.group);
    view->group_name = state.group_name;
    size_t role = view->policy->network ? SBX_ACCOUNT_ONLINE : SBX_ACCOUNT_OFFLINE;
    view->token.enabled =
        sbx_account_groups(arena, view->accounts.items[role], view->identity.group);
}

static bool take_own_groups(struct sbx_arena *arena, struct sbx_view *view, struct sbx_error *err)
{
    const TOKEN_GROUPS *groups = sbx_token_query(arena, GetCurrentProcessToken(), TokenGroups, err);
    if (!groups)
        return false;
    SBX_APPEND(arena, &view->token.enabled, view->identity.user);
    const SID_AND_ATTRIBUTES *entries = groups->Groups;
    for (DWORD i = 0; i < groups->GroupCount; i++) {
        struct sbx_sid sid;
        if (!sbx_sid_read(entries[i].Sid, sizeof sid, &sid))
            continue;
        if (entries[i].Attributes & SE_GROUP_USE_FOR_DENY_ONLY)
            SBX_APPEND(arena, &view->token.deny_only, sid);
        else if (entries[i].Attributes & SE_GROUP_ENABLED)
            SBX_APPEND(arena, &view->token.enabled, sid);
    }
    return true;
}

static void restrict_token(struct sbx_arena *arena, struct sbx_view *view,
                           struct sbx_sids file_sids)
{
    struct sbx_token_inputs inputs = {
        .own_account = view->accounts.count > 0,
        .user = sbx_sid_to_text(arena, &view->token.enabled.items[0]),
        .logon = STAND_IN_LOGON,
        .run = STAND_IN_RUN,
    };
    for (size_t i = 0; i < file_sids.count; i++)
        sbx_strings_add(arena, &inputs.file_sids, sbx_sid_to_text(arena, &file_sids.items[i]));
    struct sbx_token_plan plan = sbx_token_plan_make(arena, &inputs);
    for (size_t i = 0; i < plan.deny_only.count; i++)
        add_sid(arena, &view->token.deny_only, plan.deny_only.items[i]);
    for (size_t i = 0; i < plan.restricting.count; i++)
        add_sid(arena, &view->token.restricting, plan.restricting.items[i]);
    view->token.write_restricted = (plan.flags & SBX_TOKEN_WRITE_RESTRICTED) != 0;
}

bool sbx_view_identify(struct sbx_arena *arena, const struct sbx_policy *policy,
                       struct sbx_view *view, struct sbx_error *err)
{
    *view = (struct sbx_view){.policy = policy};
    PSID user = NULL;
    if (!sbx_current_user_sid(arena, &user, err))
        return false;
    sbx_sid_read(user, sizeof view->identity.user, &view->identity.user);
    if (policy->mode != SBX_MODE_ELEVATED)
        return take_own_groups(arena, view, err);
    take_account(arena, view);
    return true;
}

bool sbx_user_may_change_acl(const char *path)
{
    struct sbx_arena scratch = {0};
    bool opened =
        sbx_open_path(&scratch, path, READ_CONTROL | WRITE_DAC, FILE_FLAG_OPEN_REPARSE_POINT);
    sbx_arena_free(&scratch);
    return opened;
}

/* A launch goes on without these kinds where it may not add them. */
static bool will_be_applied(const struct sbx_grant *grant)
{
    bool is_optional = grant->kind == SBX_GRANT_READ || grant->kind == SBX_GRANT_LIST ||
                       grant->kind == SBX_GRANT_FENCE;
    return !grant->done && (!is_optional || sbx_user_may_change_acl(grant->path));
}

bool sbx_view_make(struct sbx_arena *arena, const struct sbx_policy *policy, struct sbx_view *view,
                   struct sbx_error *err)
{
    if (!sbx_view_identify(arena, policy, view, err))
        return false;
    const struct sbx_grants_request request = {
        .policy = policy,
        .identity = view->identity,
        .search_path = sbx_environment_get(sbx_policy_environment(arena, policy), "PATH"),
    };
    struct sbx_grants_preview preview;
    if (!sbx_grants_preview(arena, &request, &preview, err))
        return false;
    for (size_t i = 0; i < preview.plan.count; i++)
        if (will_be_applied(&preview.plan.items[i]))
            SBX_APPEND(arena, &view->pending, preview.plan.items[i]);
    restrict_token(arena, view, preview.restricting);
    return true;
}

static bool find_descriptor(struct sbx_arena *arena, const struct sbx_view *view, const char *path,
                            bool is_folder, struct sbx_descriptor *descriptor,
                            struct sbx_error *err)
{
    if (sbx_file_kind(path) != SBX_FILE_ABSENT || sbx_path_is_root(path)) {
        struct sbx_object object;
        if (!sbx_path_read_security(arena, path, &object, descriptor, err))
            return false;
        is_folder = object.is_folder;
    } else {
        if (!find_descriptor(arena, view, sbx_path_parent(arena, path), true, descriptor, err))
            return false;
        descriptor->owner = view->token.enabled.items[0];
        descriptor->control &= (uint16_t)~SBX_SE_DACL_PROTECTED;
        descriptor->dacl = sbx_acl_inherit(arena, &descriptor->dacl, is_folder, &descriptor->owner,
                                           &descriptor->group);
    }
    sbx_descriptor_after_grants(arena, &view->pending, &view->identity.user, path, is_folder,
                                descriptor);
    return true;
}

bool sbx_view_descriptor(struct sbx_arena *arena, const struct sbx_view *view, const char *path,
                         struct sbx_descriptor *descriptor, struct sbx_error *err)
{
    return find_descriptor(arena, view, path, false, descriptor, err);
}

bool sbx_view_check(struct sbx_arena *arena, const struct sbx_view *view, const char *path,
                    uint32_t desired, struct sbx_access *access, struct sbx_error *err)
{
    struct sbx_descriptor descriptor;
    if (!sbx_view_descriptor(arena, view, path, &descriptor, err))
        return false;
    *access = sbx_access_check(&descriptor, &view->token, desired, &sbx_file_mapping);
    return true;
}

bool sbx_volume_inspect(struct sbx_arena *arena, const char *path, struct sbx_volume *volume,
                        struct sbx_error *err)
{
    const char *drive = sbx_copy_part(arena, path, sbx_path_root_length(path));
    bool remote =
        sbx_starts_with(path, "\\\\") || GetDriveTypeW(sbx_wide(arena, drive)) == DRIVE_REMOTE;
    HANDLE handle = sbx_open_path(arena, path, FILE_READ_ATTRIBUTES, 0);
    wchar_t name[MAX_PATH + 1];
    DWORD flags = 0;
    bool known = handle && GetVolumeInformationByHandleW(handle, NULL, 0, NULL, NULL, &flags, name,
                                                         SBX_COUNT(name));
    /* A file server need not answer this call. */
    if (!known && !remote)
        return sbx_fail_native(err, GetLastError(), "cannot examine the volume of %s", path);
    *volume = (struct sbx_volume){
        .filesystem = known ? sbx_narrow(arena, name) : "unknown",
        .remote = remote,
        .stores_acls = known && (flags & FILE_PERSISTENT_ACLS),
    };
    return true;
}
