/* What CreateRestrictedToken makes, and what can be read back from it. */
#include "contracts/windows/decoys.h"
#include "contracts/windows/tokens.h"

#include <string.h>

static void restricting_sids(struct trial *trial)
{
    HANDLE token = trial_restrict(trial, "{root} " EVERYONE " {marker}");
    trial_expect_text(trial, CLAIM, "the restricting SIDs",
                      trial_token_groups(trial, token, TokenRestrictedSids, 0),
                      EVERYONE " {root} {marker}");
    trial_expect_text(
        trial, CONTROL, "those of a token that was given none",
        trial_token_groups(trial, trial_restrict(trial, NULL), TokenRestrictedSids, 0), "none");
}

static void many_sids(struct trial *trial)
{
    enum {
        MOST = 900
    };
    struct sbx_strings sids = {0};
    for (int i = 1; i < MOST; i++)
        sbx_strings_add(&trial->arena, &sids,
                        sbx_format(&trial->arena, "S-1-4-7561849-1-2-3-4-6-%d", i));
    sbx_strings_add(&trial->arena, &sids, "{root}");
    HANDLE token = trial_restrict(trial, sbx_join(&trial->arena, sids, " "));
    trial_make_file(trial, "granted", "D:P" USER_FULL "(A;;0x1301bf;;;{root})");
    trial_make_file(trial, "other", "D:P" USER_FULL "(A;;0x1301bf;;;{other})");
    trial_expect_open(trial, CLAIM, "its last SID", token, "granted", FILE_WRITE_DATA, true);
    trial_expect_open(trial, CONTROL, "the token", token, "other", FILE_WRITE_DATA, false);
}

static bool says_write_restricted(struct trial *trial, HANDLE token)
{
    const TOKEN_ACCESS_INFORMATION *access =
        sbx_token_query(&trial->arena, token, TokenAccessInformation, &trial->err);
    trial_note(trial, "the flags",
               access ? sbx_format(&trial->arena, "0x%lx", access->Flags) : trial->err.message);
    return access && (access->Flags & WRITE_RESTRICTED);
}

static void write_restricted_flag(struct trial *trial)
{
    HANDLE whole = trial_token(trial, (struct trial_token){COMMAND_SIDS, .restricts_reads = true});
    trial_expect_answer(trial, CLAIM, "a write-restricted token has flag 8",
                        says_write_restricted(trial, trial_restrict(trial, COMMAND_SIDS)), true);
    trial_expect_answer(trial, CONTROL, "a wholly restricted token has it",
                        says_write_restricted(trial, whole), false);
}

static const char *privileges_of(struct trial *trial, HANDLE token)
{
    const TOKEN_PRIVILEGES *privileges = trial_token_query(trial, token, TokenPrivileges);
    const LUID_AND_ATTRIBUTES *held = privileges->Privileges;
    struct sbx_strings numbers = {0};
    for (DWORD i = 0; i < privileges->PrivilegeCount; i++, held++)
        sbx_strings_add(&trial->arena, &numbers,
                        sbx_format(&trial->arena, "%lu", held->Luid.LowPart));
    return sbx_join(&trial->arena, numbers, " ");
}

static void privileges(struct trial *trial)
{
    const char *change_notify = sbx_format(&trial->arena, "%d", CHANGE_NOTIFY_PRIVILEGE);
    const char *before = privileges_of(trial, trial_own_token(trial));
    trial_note(trial, "this process's privileges, by LUID", before);
    trial_expect_answer(trial, CONTROL, "it has several", strchr(before, ' ') != NULL, true);
    trial_expect_text(trial, CLAIM, "the restricted token's",
                      privileges_of(trial, trial_restrict(trial, COMMAND_SIDS)), change_notify);
}

static bool is_listed(struct trial *trial, const char *what, const char *sids, const char *sid)
{
    trial_note(trial, what, sids);
    return sbx_strings_contain(sbx_split(&trial->arena, sids, ' '), trial_expand(trial, sid));
}

static bool denies_only(struct trial *trial, HANDLE token, const char *sid)
{
    return is_listed(trial, "deny-only",
                     trial_token_groups(trial, token, TokenGroups, SE_GROUP_USE_FOR_DENY_ONLY),
                     sid);
}

static void deny_only_logon(struct trial *trial)
{
    HANDLE token = trial_token(trial, (struct trial_token){COMMAND_SIDS, "{logon}"});
    const char *restricting = trial_token_groups(trial, token, TokenRestrictedSids, 0);
    trial_note(trial, "the logon SID", trial_expand(trial, "{logon}"));
    trial_expect_answer(trial, CLAIM, "it is deny-only", denies_only(trial, token, "{logon}"),
                        true);
    trial_expect_answer(trial, CLAIM, "it restricts",
                        is_listed(trial, "restricting", restricting, "{logon}"), true);
    trial_expect_answer(trial, CONTROL, "it is deny-only unasked",
                        denies_only(trial, trial_restrict(trial, COMMAND_SIDS), "{logon}"), false);
}

static void owner(struct trial *trial)
{
    HANDLE token = trial_restrict(trial, COMMAND_SIDS);
    trial_note(trial, "the owner before", trial_token_sid(trial, token, TokenOwner));
    trial_expect_code(trial, CLAIM, "making the user the owner",
                      trial_set_owner(trial, token, "{user}"), 0);
    trial_expect_code(trial, CONTROL, "making a stranger the owner",
                      trial_set_owner(trial, token, "{other}"), ERROR_INVALID_OWNER);
    trial_expect_text(trial, CLAIM, "the owner", trial_token_sid(trial, token, TokenOwner),
                      "{user}");
}

static void integrity(struct trial *trial)
{
    HANDLE token = trial_restrict(trial, COMMAND_SIDS);
    trial_note(trial, "this process's level",
               trial_token_sid(trial, trial_own_token(trial), TokenIntegrityLevel));
    trial_expect_text(trial, CLAIM, "the restricted token's",
                      trial_token_sid(trial, token, TokenIntegrityLevel), "S-1-16-8192");
    trial_expect_failure(trial, CONTROL, "raising it to System",
                         trial_set_integrity(token, SECURITY_MANDATORY_SYSTEM_RID));
}

static void default_dacl(struct trial *trial)
{
    const char *wanted =
        "(A;;0x10000000;;;S-1-5-18)(A;;0x10000000;;;{user})(A;;0x10000000;;;{root})";
    HANDLE token = trial_restrict(trial, COMMAND_SIDS);
    const char *before = trial_default_dacl(trial, token);
    trial_note(trial, "the default DACL before", before);
    trial_expect_answer(trial, CONTROL, "it names the synthetic SID already",
                        strstr(before, trial_expand(trial, "{root}")) != NULL, false);
    trial_expect_code(trial, CLAIM, "setting it",
                      trial_set_default_dacl(trial, token, COMMAND_DACL), 0);
    trial_expect_text(trial, CLAIM, "afterwards", trial_default_dacl(trial, token), wanted);
}

static void no_widening(struct trial *trial)
{
    HANDLE first = trial_restrict(trial, COMMAND_SIDS);
    HANDLE second =
        trial_token(trial, (struct trial_token){COMMAND_SIDS " {other}", .source = first});
    trial_note(trial, "the second token's restricting SIDs",
               trial_token_groups(trial, second, TokenRestrictedSids, 0));
    trial_make_file(trial, "own", "D:P" USER_FULL "(A;;0x1301bf;;;{root})");
    trial_make_file(trial, "other", "D:P" USER_FULL "(A;;0x1301bf;;;{other})");
    trial_expect_open(trial, CLAIM, "the second token", second, "other", FILE_WRITE_DATA, false);
    trial_expect_open(trial, CONTROL, "the second token", second, "own", FILE_WRITE_DATA, true);
}

const struct sbx_contract sbx_token_contracts[] = {
    {"token.restricting-sids",
     "Synthetic SIDs, under S-1-4 too, are accepted as restricting SIDs and read back",
     "Every command's token", STOPS_BOTH | AS_OTHERS, restricting_sids},
    {"token.many-sids", "A token works with 900 restricting SIDs",
     "The limit on roots and protected paths", STOPS_NONE, many_sids},
    {"token.write-restricted-flag", "TokenAccessInformation reports WRITE_RESTRICTED as flag 8",
     "The token's read-back", STOPS_BOTH | AS_OTHERS, write_restricted_flag},
    {"token.privileges",
     "The privileges that are named in PrivilegesToDelete are gone from the token",
     "The token's read-back; no command can restore or take over a file", STOPS_BOTH | AS_OTHERS,
     privileges},
    {"token.deny-only-logon", "The logon SID can be deny-only and restricting at once",
     "The elevated mode's token", STOPS_ELEVATED | DOCUMENTED, deny_only_logon},
    {"token.owner", "The user can be made the owner of a restricted token's new objects",
     "The token's read-back", STOPS_BOTH | DOCUMENTED, owner},
    {"token.integrity", "A restricted token can be brought to Medium integrity",
     "The token's read-back, in an administrator's terminal", STOPS_BOTH | AS_OTHERS, integrity},
    {"token.default-dacl", "A token's default DACL can be set, and reads back as given",
     "A command's own pipes and children", STOPS_BOTH | AS_OTHERS, default_dacl},
    {"token.no-widening", "Restricting a restricted token again adds no SID",
     "A command cannot give itself another root", STOPS_NONE, no_widening},
    {0},
};
