/* The token, the set-up and the accounts. Commands are for PowerShell. */
#include "doctor/check_rows.h"

#define ACCOUNT "id=account.* status!=missing|foreign "
#define NOT_STARTED SKIP("launch", "!started"), .says = "no command started"
#define NOT_SET_UP SKIP("setup", "!begun"), .says = "sbx is not set up"

const struct sbx_check sbx_windows_setup_checks[] = {
    {.id = "token.restricted",
     .title = "Windows enforces restricted tokens",
     .os = "windows",
     .fine = "restricted tokens are enforced",
     .codes = "ERROR_ALLOTTED_SPACE_EXCEEDED (1344)",
     .rules =
         {
             {FAIL("token", "error"),
              .says = "this machine does not enforce restricted tokens: {error}",
              .fix =
                  "Run sbx on Windows 10, Windows Server 2019 or later. Under Wine, use the Linux "
                  "build."},
             {FAIL("token", "already_restricted"),
              .says = "sbx itself runs under a restricted token, as inside another sandbox",
              .fix = "Start sbx from an ordinary terminal."},
         }},
    {.id = "setup.state",
     .title = "Set-up is complete",
     .os = "windows",
     .fine = "complete",
     .rules =
         {
             {FAIL("setup", "domain_controller"),
              .says = "this is a domain controller, which has no local accounts",
              .fix = "Use another machine, or accept the gaps of --mode unelevated.",
              .covers = "logon-right-missing"},
             {FAIL("setup", "!begun"), .says = "sbx is not set up for this user", .fix = RUN_SETUP},
             {FAIL("setup.items", "/setup.begun id=state|folder status=missing|wrong"),
              .says = "{title}: {detail}", .fix = RUN_SETUP,
              .covers = "state-file-corrupt own-dir-acl-denied"},
             {WARN("setup.items", "/setup.begun id=hidden.* status=missing|wrong"),
              .says = "{title}: {detail}", .fix = RUN_SETUP},
             {FAIL("setup.items", "status=foreign"), .says = "sbx did not make {title}: {detail}",
              .fix = "Have an administrator find out whose it is, and rename or remove it."},
             {WARN("setup.items", "status=unknown"), .says = "{title} cannot be read: {detail}",
              .fix = "Look again from an administrator's terminal:\nsbx setup --check"},
         }},
    {.id = "setup.helpers",
     .title = "The helper programs lie beside sbx.exe, and start",
     .os = "windows",
     .fine = "the helpers start",
     .codes = "ERROR_FILE_NOT_FOUND (2), ERROR_VIRUS_INFECTED (225), "
              "ERROR_ELEVATION_REQUIRED (740), ERROR_ACCESS_DISABLED_BY_POLICY (1260), "
              "STATUS_DLL_INIT_FAILED (0xC0000142)",
     .rules =
         {
             {FAIL("helpers", "!present"), .says = "{path} is missing",
              .fix =
                  "Unpack the whole zip again. If the file vanishes again, look in the antivirus "
                  "quarantine.",
              .covers = "helper-not-found av-edr-block"},
             {FAIL("helpers", "present start_error=740"),
              .says = "Windows wants to elevate {path} at every start",
              .fix = "Clear \"Run this program as an administrator\" in the file's properties.",
              .covers = "installer-detection"},
             {FAIL("helpers", "present start_error>0 start_error!=740"),
              .says = "Windows does not start {path}: {error}",
              .fix =
                  "Ask your administrator to allow it in AppLocker, App Control or the antivirus.",
              .covers = "av-edr-block"},
             {FAIL("helpers", "present exit=0xC*"), .says = "{path} dies as it starts, with {exit}",
              .fix = "Run `sbx setup` from an administrator's terminal. This names the DLL:\n"
                     "Get-WinEvent -MaxEvents 3 -ProviderName 'Application Popup'",
              .covers = "setup-dll-init"},
         }},
    {.id = "setup.elevation",
     .title = "Set-up can ask for an administrator",
     .os = "windows",
     .fine = "nothing keeps set-up from starting",
     .codes = "ERROR_CANCELLED (1223), ERROR_DS_REFERRAL (8235)",
     .rules =
         {
             {WARN("elevation", "!/setup.begun !elevated !administrator user_prompt=0"),
              .says = "policy turns down every elevation request of a standard user",
              .fix = "Have an administrator run `sbx setup` for you, or allow the prompt.",
              .covers = "elevation-cancelled"},
             {WARN("elevation", "!/setup.begun !elevated signed_only=1"),
              .says = "policy elevates signed programs only",
              .fix = "From an administrator's terminal, run:\nsbx setup",
              .covers = "elevation-cancelled"},
             {WARN("elevation", "!/setup.begun !elevated !interactive"),
              .says = "this session has no desktop to show the prompt on",
              .fix = "From an administrator's terminal, run:\nsbx setup",
              .covers = "elevation-cancelled"},
         }},
    {.id = "setup.services",
     .title = "The services that sbx needs can run",
     .os = "windows",
     .fine = "the services can run",
     .codes = "ERROR_SERVICE_DISABLED (1058), EPT_S_NOT_REGISTERED (1753)",
     .rules =
         {
             {FAIL("services.secondary_logon", "!exists"),
              .says = "there is no Secondary Logon service",
              .fix = "Repair Windows, or accept the gaps of --mode unelevated."},
             {FAIL("services.secondary_logon", "disabled"),
              .says = "the Secondary Logon service is disabled",
              .fix = "As an administrator:\nSet-Service seclogon -StartupType Manual",
              .covers = "secondary-logon-disabled"},
             {FAIL("services.filtering_engine", "!running"),
              .says = "the Base Filtering Engine is not running, so nothing can block the network",
              .fix = "As an administrator:\nSet-Service BFE -StartupType Automatic -Status Running",
              .covers = "filtering-engine-disabled"},
         }},
    {.id = "accounts.exist",
     .title = "The sandbox accounts and their group are as set-up made them",
     .os = "windows",
     .fine = "both exist",
     .codes = "ERROR_NONE_MAPPED (1332), NERR_UserNotFound (2221)",
     .rules =
         {
             {NOT_SET_UP},
             {FAIL("setup.items", "/setup.begun id=account.*|group|rights.* status=missing"),
              .says = "{title}: missing", .fix = RUN_SETUP, .covers = "account-missing"},
             {FAIL("setup.items", "id=account.*|group|rights.* status=wrong"),
              .says = "{title}: {detail}", .fix = RUN_SETUP, .covers = "account-missing"},
         }},
    {.id = "accounts.logon",
     .title = "The sandbox accounts can log on",
     .os = "windows",
     .fine = "nothing bars their logon",
     .codes = "ERROR_LOGON_FAILURE (1326), ERROR_PASSWORD_EXPIRED (1330), "
              "ERROR_LOGON_TYPE_NOT_GRANTED (1385), ERROR_PASSWORD_MUST_CHANGE (1907), "
              "ERROR_ACCOUNT_LOCKED_OUT (1909)",
     .rules =
         {
             {NOT_SET_UP},
             {FAIL("setup.items", ACCOUNT "facts.locked_out"), .says = "{title} is locked out",
              .fix = RUN_SETUP, .covers = "account-locked"},
             {FAIL("setup.items", ACCOUNT "facts.password_expired"),
              .says = "the password of {title} has expired",
              .fix = "If policy expires it again, ask for an exemption. " RUN_SETUP,
              .covers = "password-expired"},
             {WARN("setup.items", ACCOUNT "facts.bad_password_count>0"),
              .says = "{title} has seen {facts.bad_password_count} wrong passwords",
              .fix = RUN_SETUP, .covers = "account-locked"},
             {FAIL("setup.items", "/setup.begun id=password.* status=missing|wrong"),
              .says = "{title}: {detail}", .fix = RUN_SETUP, .covers = "stale-password"},
             {FAIL("logon", "local_logon=denied"),
              .says = "policy does not let the sandbox accounts log on locally",
              .fix = "Have your administrator give the sandbox group \"Allow log on locally\", and "
                     "keep it out of \"Deny log on locally\".",
              .covers = "logon-right-missing"},
         }},
    {.id = "accounts.profiles",
     .title = "The accounts' profiles are whole",
     .os = "windows",
     .fine = "no broken profile",
     .codes = "ERROR_NOT_FOUND (1168), 0x8007001F",
     .rules =
         {
             {NOT_SET_UP},
             {WARN("setup.items", "/setup.begun id=profile.* status=missing|wrong"),
              .says = "{title}: {detail}", .fix = RUN_SETUP, .covers = "sandbox-profile-broken"},
         }},
    {.id = "accounts.leftovers",
     .title = "Ended runs left no process and no logon session",
     .os = "windows",
     .fine = "nothing lingers",
     .rules =
         {
             {WARN("sessions", "logon_sessions>2000"),
              .says = "Windows holds {logon_sessions} logon sessions, which slows it down",
              .fix = "Save your work, and restart Windows.", .covers = "logon-session-leak"},
             {WARN("sessions.orphans", ""), .says = "{name} (process {pid}) outlived its run",
              .fix = "As an administrator:\nStop-Process -Force -Id {quoted pid}",
              .covers = "orphan-processes"},
         }},
    {.id = "runner.start",
     .title = "The runner starts as a sandbox account",
     .os = "windows",
     .fine = "the runner starts",
     .codes = "ERROR_ACCESS_DENIED (5), STATUS_ACCESS_DENIED (0xC0000022), ERROR_TIMEOUT (1460)",
     .rules =
         {
             {FAIL("setup.items", "/setup.begun id=runner status=missing|wrong"),
              .says = "{title}: {detail}", .fix = RUN_SETUP, .covers = "helper-not-found"},
             {FAIL("runner", "refusal"), .says = "the accounts may not execute {path}: {refusal}",
              .fix = RUN_SETUP, .covers = "logon-access-denied"},
             {FAIL("launch", "check=runner.start"), .says = "the runner failed: {error}",
              .fix = "Look for sbx-runner.exe in the log of your security software, and in:\n"
                     "Get-WinEvent -MaxEvents 3 -ProviderName 'Application Popup'",
              .covers = "runner-handshake-timeout av-edr-block"},
             {NOT_STARTED},
         }},
    {.id = "desktop.access",
     .title = "Commands get a desktop",
     .os = "windows",
     .fine = "commands get a desktop",
     .codes = "STATUS_DLL_INIT_FAILED (0xC0000142)",
     .rules =
         {
             {FAIL("launch", "exit=0xC0000142 /desktop.interactive"),
              .says = "the command died with 0xC0000142 as it loaded a system DLL",
              .fix = "Sign out and in again, which frees desktop memory. This names the DLL:\n"
                     "Get-WinEvent -MaxEvents 3 -ProviderName 'Application Popup'",
              .covers = "child-dll-init"},
             {FAIL("launch", "exit=0xC0000142 !/desktop.interactive"),
              .says = "the command cannot use the window station of session {/desktop.session}",
              .fix = "Run sbx from an interactive or Remote Desktop session.",
              .covers = "session-zero-desktop"},
             {WARN("desktop", "!interactive !may_grant /policy.mode=elevated"),
              .says = "sbx may not open the window station of session {session} to its accounts",
              .fix = "Run sbx from an interactive or Remote Desktop session.",
              .covers = "session-zero-desktop"},
             {NOT_STARTED},
         }},
    {.id = "network.filters",
     .title = "The network filters are in place",
     .os = "windows",
     .fine = "the filters are in place",
     .codes = "FWP_E_FILTER_NOT_FOUND (0x80320003)",
     .rules =
         {
             {NOT_SET_UP},
             {FAIL("setup.items", "/setup.begun id=filters status=missing|wrong"),
              .says = "{title}: {detail}", .fix = RUN_SETUP, .covers = "network-not-blocked"},
             {WARN("setup.items", "/setup.begun id=firewall status=missing|wrong"),
              .says = "{title}: {detail}, so only sbx's WFP filters block", .fix = RUN_SETUP},
             {WARN("setup.items", "id=firewall status=present !facts.local_rules_apply"),
              .says = "Group Policy ignores local firewall rules, so only sbx's WFP filters block",
              .fix =
                  "For a second layer, have your administrator deploy the rule that this shows:\n"
                  "sbx setup --dry-run",
              .covers = "firewall-policy-ineffective"},
             {WARN("firewall", "profiles_off"),
              .says = "Windows Firewall is off ({profiles_off}), so only sbx's WFP filters block",
              .fix = "Unless another firewall replaces it, as an administrator:\n"
                     "Set-NetFirewallProfile -All -Enabled True",
              .covers = "firewall-profile-off"},
         }},
    {.id = "network.lookups",
     .title = "Name lookups cannot carry data out",
     .os = "windows",
     .fine = "no service looks names up for an offline command",
     .rules =
         {
             {WARN("services.dns_client", "running !/policy.network"),
              .says = "the DNS Client service looks names up for the sandbox, so data can leave in "
                      "them",
              .fix = "No per-account filter stops that. Where it matters, filter DNS at your "
                     "resolver.",
              .covers = "dns-ping-leak"},
         }},
    {0},
};
