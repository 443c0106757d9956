/* The Windows token of a command, and the DACLs of the objects around it, as pure data.
 * SIDs are text ("S-1-5-..."), never SDDL aliases. */
#ifndef SBX_WINDOWS_LAUNCH_TOKEN_PLAN_H
#define SBX_WINDOWS_LAUNCH_TOKEN_PLAN_H

#include "base/error.h"

/* The values of LUA_TOKEN and WRITE_RESTRICTED. */
enum {
    SBX_TOKEN_LIMITED_USER = 0x4,
    SBX_TOKEN_WRITE_RESTRICTED = 0x8,
};

enum {
    SBX_MEDIUM_INTEGRITY = 0x2000
};

/* Restricts every command's token. It is granted nothing anywhere: a deny ACE for it keeps the
 * commands of both modes away from the runner. */
#define SBX_CONFINED_SID "S-1-5-21-1935833088-1668247142-1768842596-1"

struct sbx_token_inputs {
    bool own_account;               /* elevated mode: `user` is a sandbox account */
    const char *user;               /* the user of the token that is restricted */
    const char *logon;              /* its logon SID */
    const char *run;                /* this run's synthetic SID */
    struct sbx_strings file_sids;   /* those of the roots and protected paths; may include `run` */
    struct sbx_strings more_logons; /* further logon SIDs, which get the same treatment */
};

/* Every group of the source token that is not in deny_only stays as it was. Every privilege
 * but SeChangeNotifyPrivilege is deleted. */
struct sbx_token_plan {
    uint32_t flags;
    uint32_t integrity; /* the highest RID that the label may have */
    const char *user;   /* also the owner of new objects */
    struct sbx_strings deny_only;
    struct sbx_strings restricting; /* no SID stands twice */
    /* SDDL, of a fixed size. Also the DACL of the command's token, process and desktop. */
    const char *default_dacl;
};

struct sbx_token_plan sbx_token_plan_make(struct sbx_arena *arena,
                                          const struct sbx_token_inputs *inputs);

/* What was read back from a token. */
struct sbx_token_facts {
    const char *user;
    const char *owner;
    uint32_t integrity;
    struct sbx_strings enabled_groups; /* all that are not deny-only */
    struct sbx_strings restricting;
    size_t privileges; /* held, enabled or not, apart from SeChangeNotifyPrivilege */
    bool write_restricted;
};

/* The error names the first difference. */
bool sbx_token_plan_check(const struct sbx_token_plan *plan, const struct sbx_token_facts *facts,
                          struct sbx_error *err);

/* SDDL for the runner's process, threads, token, desktop and pipe: open to the real user and,
 * through its own logon SID, to the runner; closed to commands and to the account as owner. */
const char *sbx_runner_dacl(struct sbx_arena *arena, const char *real_user, const char *logon);

/* SDDL for a job whose name shows that a command is alive. A handle would keep that name, and the
 * job's processes, after sbx has gone. So the owner gets one write right, which the marker SID
 * denies to commands, and no read right, which an unelevated command would share. */
#define SBX_COMMAND_JOB_DACL "D:(D;;GA;;;" SBX_CONFINED_SID ")(A;;GA;;;SY)(A;;0x2;;;S-1-3-4)"

#endif
