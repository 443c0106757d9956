/* Local accounts. state/users.json: {name: {"sid", "comment", "password", "password_set", "flags",
 * "expires", "bad_passwords"}}. */
#include "fake_win32/machine_accounts.h"
#include "fake_win32/machine_call.h"

#include <lm.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum {
    LONGEST_NAME = 20,
    LOCKOUT_THRESHOLD = 3,
};

static NET_API_STATUS WINAPI fake_NetApiBufferFree(void *buffer)
{
    fake_result_free(buffer);
    return NERR_Success;
}
FAKE_IMPORT(NetApiBufferFree);

static void require_local(const wchar_t *server)
{
    if (server)
        fake_misuse("a call to another computer");
}

static bool is_acceptable(struct fake_call *call, const char *password)
{
    size_t length = strlen(password);
    return length >= (size_t)json_integer_value(fake_host(call, "min_password_length")) &&
           length <= PWLEN && strpbrk(password, "abcdefghijklmnopqrstuvwxyz") &&
           strpbrk(password, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") && strpbrk(password, "0123456789");
}

static DWORD set_password(struct fake_call *call, json_t *user, const wchar_t *password)
{
    const char *text = sbx_narrow(&call->arena, password);
    if (!is_acceptable(call, text))
        return NERR_PasswordTooShort;
    json_object_set_new(user, "password", json_string(text));
    fake_set_number(user, "password_set", time(NULL));
    fake_set_number(user, "flags", fake_number(user, "flags") & ~UF_PASSWORD_EXPIRED);
    return NERR_Success;
}

static DWORD add_user(struct fake_call *call, DWORD level, const USER_INFO_1 *info)
{
    if (level != 1)
        return ERROR_INVALID_LEVEL;
    const char *name = sbx_narrow(&call->arena, info->usri1_name);
    if (wcslen(info->usri1_name) > LONGEST_NAME || strpbrk(name, "\"/\\[]:|<>+=;,?*"))
        return NERR_BadUsername;
    if (info->usri1_priv != USER_PRIV_USER || !(info->usri1_flags & UF_SCRIPT))
        return ERROR_INVALID_PARAMETER;
    json_t *users = fake_load(&call->arena, "users");
    if (json_object_get(users, name))
        return NERR_UserExists;
    if (json_object_get(fake_all_groups(call), name))
        return NERR_GroupExists;
    json_t *user = json_pack("{s:s, s:s?, s:I, s:I, s:i}", "sid", fake_new_sid(call), "comment",
                             sbx_narrow(&call->arena, info->usri1_comment), "flags",
                             (json_int_t)info->usri1_flags, "expires", (json_int_t)TIMEQ_FOREVER,
                             "bad_passwords", 0);
    json_object_set_new(users, name, user);
    DWORD code = set_password(call, user, info->usri1_password);
    if (code == NERR_Success)
        fake_commit(call, "users", users);
    return code;
}

static NET_API_STATUS WINAPI fake_NetUserAdd(LPCWSTR server, DWORD level, BYTE *info, DWORD *field)
{
    (void)field;
    require_local(server);
    FAKE_CALL(fake_begin_as_administrator, "NetUserAdd", add_user(call, level, (void *)info));
    return code;
}
FAKE_IMPORT(NetUserAdd);

static DWORD get_user(struct fake_call *call, const wchar_t *name, DWORD level, BYTE **out)
{
    json_t *user =
        json_object_get(fake_load(&call->arena, "users"), sbx_narrow(&call->arena, name));
    if (!user)
        return NERR_UserNotFound;
    if (level != 4)
        return ERROR_INVALID_LEVEL;
    struct sbx_arena *arena = NULL;
    USER_INFO_4 *info = fake_result_new(1, sizeof *info, &arena);
    info->usri4_comment = sbx_wide(arena, sbx_json_get_text(user, "comment"));
    info->usri4_user_sid = fake_sid(arena, sbx_json_get_text(user, "sid"));
    info->usri4_flags = (DWORD)fake_number(user, "flags");
    info->usri4_password_age = (DWORD)(time(NULL) - fake_number(user, "password_set"));
    info->usri4_password_expired = (info->usri4_flags & UF_PASSWORD_EXPIRED) != 0;
    info->usri4_acct_expires = (DWORD)fake_number(user, "expires");
    info->usri4_bad_pw_count = (DWORD)fake_number(user, "bad_passwords");
    *out = (BYTE *)info;
    return NERR_Success;
}

static NET_API_STATUS WINAPI fake_NetUserGetInfo(LPCWSTR server, LPCWSTR name, DWORD level,
                                                 BYTE **out)
{
    require_local(server);
    FAKE_CALL(fake_begin_reading_accounts, "NetUserGetInfo", get_user(call, name, level, out));
    return code;
}
FAKE_IMPORT(NetUserGetInfo);

/* A lockout can be lifted and not set. Only a new password ends an expiry. */
static DWORD set_flags(json_t *user, DWORD flags)
{
    DWORD old = (DWORD)fake_number(user, "flags");
    if (!(flags & UF_SCRIPT) || (flags & ~old & UF_LOCKOUT))
        return ERROR_INVALID_PARAMETER;
    if (old & ~flags & UF_LOCKOUT)
        fake_set_number(user, "bad_passwords", 0);
    fake_set_number(user, "flags", flags | (old & UF_PASSWORD_EXPIRED));
    return NERR_Success;
}

static DWORD set_user(struct fake_call *call, const wchar_t *name, DWORD level, const void *info)
{
    json_t *users = fake_load(&call->arena, "users");
    json_t *user = json_object_get(users, sbx_narrow(&call->arena, name));
    if (!user)
        return NERR_UserNotFound;
    DWORD code = NERR_Success;
    if (level == 1003)
        code = set_password(call, user, ((const USER_INFO_1003 *)info)->usri1003_password);
    else if (level == 1008)
        code = set_flags(user, ((const USER_INFO_1008 *)info)->usri1008_flags);
    else if (level == 1017)
        fake_set_number(user, "expires", ((const USER_INFO_1017 *)info)->usri1017_acct_expires);
    else
        code = ERROR_INVALID_LEVEL;
    if (code == NERR_Success)
        fake_commit(call, "users", users);
    return code;
}

static NET_API_STATUS WINAPI fake_NetUserSetInfo(LPCWSTR server, LPCWSTR name, DWORD level,
                                                 BYTE *info, DWORD *field)
{
    (void)field;
    require_local(server);
    FAKE_CALL(fake_begin_as_administrator, "NetUserSetInfo", set_user(call, name, level, info));
    return code;
}
FAKE_IMPORT(NetUserSetInfo);

/* Its rights and its profile stay, as on Windows. */
static DWORD delete_user(struct fake_call *call, const wchar_t *wide_name)
{
    const char *name = sbx_narrow(&call->arena, wide_name);
    json_t *users = fake_load(&call->arena, "users");
    if (!json_object_get(users, name))
        return NERR_UserNotFound;
    fake_drop_memberships(call, sbx_json_get_text(json_object_get(users, name), "sid"));
    json_object_del(users, name);
    fake_commit(call, "users", users);
    return NERR_Success;
}

static NET_API_STATUS WINAPI fake_NetUserDel(LPCWSTR server, LPCWSTR name)
{
    require_local(server);
    FAKE_CALL(fake_begin_as_administrator, "NetUserDel", delete_user(call, name));
    return code;
}
FAKE_IMPORT(NetUserDel);

static DWORD judge_logon(struct fake_call *call, json_t *users, json_t *user, const char *password)
{
    json_int_t flags = fake_number(user, "flags");
    if (flags & UF_LOCKOUT)
        return ERROR_ACCOUNT_LOCKED_OUT;
    if (!sbx_equal(password, sbx_json_get_text(user, "password"))) {
        fake_set_number(user, "bad_passwords", fake_number(user, "bad_passwords") + 1);
        if (fake_number(user, "bad_passwords") >= LOCKOUT_THRESHOLD)
            fake_set_number(user, "flags", flags | UF_LOCKOUT);
        fake_save("users", users);
        return ERROR_LOGON_FAILURE;
    }
    if (flags & UF_ACCOUNTDISABLE)
        return ERROR_ACCOUNT_DISABLED;
    if (flags & UF_PASSWORD_EXPIRED)
        return ERROR_PASSWORD_MUST_CHANGE;
    return json_is_true(fake_host(call, "deny_local_logon")) ? ERROR_LOGON_TYPE_NOT_GRANTED : 0;
}

static DWORD log_on(struct fake_call *call, const wchar_t *name, const wchar_t *password,
                    struct fake_logon *logon)
{
    json_t *users = fake_load(&call->arena, "users");
    json_t *user = json_object_get(users, sbx_narrow(&call->arena, name));
    DWORD code = user ? judge_logon(call, users, user, sbx_narrow(&call->arena, password))
                      : ERROR_LOGON_FAILURE;
    if (code)
        return code;
    *logon = (struct fake_logon){0};
    snprintf(logon->sid, sizeof logon->sid, "%s", sbx_json_get_text(user, "sid"));
    struct sbx_strings names = fake_groups_of(call, logon->sid);
    for (size_t i = 0; i < names.count && i < FAKE_LOGON_GROUP_LIMIT; i++) {
        json_t *group = json_object_get(fake_all_groups(call), names.items[i]);
        snprintf(logon->groups[logon->group_count++], FAKE_SID_TEXT_SIZE, "%s",
                 sbx_json_get_text(group, "sid"));
    }
    return 0;
}

uint32_t fake_account_logon(const wchar_t *name, const wchar_t *password, struct fake_logon *logon)
{
    struct fake_call call = {0};
    fake_lock();
    return fake_end(&call, log_on(&call, name, password, logon));
}
