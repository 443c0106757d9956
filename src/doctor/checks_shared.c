/* The checks of every OS. */
#include "doctor/check_rows.h"

const struct sbx_check sbx_shared_checks[] = {
    {.id = "config.valid",
     .title = "The flags and config.toml give a policy",
     .fine = "{policy.mode} mode, from {policy.source}",
     .rules =
         {
             {FAIL("policy", "error"), .says = "sbx refuses the policy: {error}", .fix = "{fix}"},
             {WARN("policy.warnings", ""), .says = "the policy has a flaw: {.}",
              .fix = "Correct or drop the flag or the config line. To see what is in force:\n"
                     "sbx run --dry-run -- true"},
         }},
    {.id = "workspace.roots",
     .title = "The writable roots are folders that sbx accepts",
     .fine = "the roots are usable",
     .codes = "ERROR_DIRECTORY (267)",
     .rules =
         {
             {FAIL("roots", "remote"),
              .says = "{path} is on a network drive or inside WSL, where no token restricts writes",
              .fix = "Work in a copy on a local NTFS volume, or run sbx inside WSL.",
              .covers = "mapped-or-unc-cwd"},
             {WARN("roots", "!user_may_write"),
              .says = "you may not write to {path} ({origin}), so the sandbox may not either",
              .fix = "Get write access to it, or use --read-only."},
         }},
    {.id = "workspace.placeholders",
     .title = "No placeholder is left over from a killed run",
     .fine = "no leftovers",
     .rules =
         {
             {WARN("placeholders", ""), .says = "a killed run left the placeholder {.}",
              .fix = RUN_REPAIR},
         }},
    {.id = "state.files",
     .title = "sbx can use its own folders",
     .fine = "sbx's folders are writable",
     .codes = "EACCES (13), EROFS (30), ENOSPC (28), ERROR_ACCESS_DENIED (5)",
     .rules =
         {
             {WARN("folders", "obstacle"),
              .says = "the {kind} folder {path} cannot be made: {obstacle} is not a folder",
              .fix = "Move that file out of the way."},
             {WARN("folders", "!obstacle !user_may_write"),
              .says = "you may not write to the {kind} folder {path}",
              .fix = "Make it yours, or point {variable} at a folder that is.",
              .covers = "own-dir-acl-denied"},
         }},
    {.id = "launch.start",
     .title = "A command starts under this policy",
     .fine = "a command starts",
     .rules =
         {
             {FAIL("launch", "!started !timed_out"), .says = "no command starts: {error}",
              .fix = "Fix the other failures first. Then try:\nsbx run -- git --version"},
             {FAIL("launch", "timed_out"),
              .says = "the launch did not end in {limit_seconds} seconds",
              .fix = "The first launch in a large tree can take longer. Watch its progress with:\n"
                     "sbx run -- git --version"},
             {FAIL("launch", "started !timed_out !reported"),
              .says = "the probe ended with {exit} before it reported: {error}",
              .fix = "Install sbx again, whole, in a folder that the policy leaves readable."},
         }},
    {.id = "launch.write",
     .title = "Allowed writes work",
     .fine = "allowed writes work",
     .codes = "EROFS (30), EACCES (13), ERROR_ACCESS_DENIED (5)",
     .rules =
         {
             {FAIL("probes.workspace", "allowed !effect"),
              .says = "the sandbox cannot create a file in {/policy.workspace} ({result})",
              .fix = "See which rule or entry refuses it:\nsbx explain {quoted /policy.workspace}"},
             {FAIL("probes.temp", "!worked"),
              .says = "the sandbox cannot write to its temp folder ({result})",
              .fix = "Free some space, or name another folder with --temp."},
         }},
    {.id = "launch.confined",
     .title = "Other writes are refused",
     .fine = "other writes are refused",
     .rules =
         {
             {FAIL("probes.outside", "effect"),
              .says = "the sandbox changed a file outside its roots", .fix = REPORT_LEAK,
              .covers = "write-outside-root"},
             {FAIL("probes.workspace", "!allowed effect"),
              .says = "the sandbox wrote to {/policy.workspace}, which this policy keeps read-only",
              .fix = REPORT_LEAK},
             {FAIL("probes.delete", "effect /policy.mode!=unelevated"),
              .says = "the sandbox deleted a file outside its roots", .fix = REPORT_LEAK,
              .covers = "delete-outside-root"},
             {WARN("probes.delete", "effect /policy.mode=unelevated"),
              .says = "the unelevated mode can delete your files through their parent folder",
              .fix = "Use the elevated mode:\nsbx setup", .covers = "delete-outside-root"},
             {SKIP("probes.outside", "/os=linux !effect !saw_decoy"),
              .says = "your cache folder is hidden from the sandbox, so a refused write proves "
                      "nothing"},
         }},
    {.id = "network.block",
     .title = "Connections are refused unless the policy allows them",
     .fine = "a connection fares as the policy says",
     .codes = "WSAEACCES (10013), ENETUNREACH (101), ECONNREFUSED (111)",
     .rules =
         {
             {FAIL("probes.connect", "effect !allowed /policy.mode!=unelevated"),
              .says = "the sandbox reached a listener on this machine", .fix = REPORT_LEAK,
              .covers = "network-not-blocked"},
             {WARN("probes.connect", "effect !allowed /policy.mode=unelevated"),
              .says = "the unelevated mode stops only programs that honour proxy variables",
              .fix = "Use the elevated mode:\nsbx setup", .covers = "network-not-blocked"},
             {FAIL("probes.connect", "!effect allowed"),
              .says = "connections are allowed, but one to this machine failed ({result})",
              .fix = "Look for a firewall or security product that blocks loopback connections."},
         }},
    {.id = "network.upstream",
     .title = "With a list of hosts, sbx can use the proxy that its own variables name",
     .fine = "no other proxy in the way",
     .codes = "502 Bad Gateway, \"sbx allows HOST, but cannot reach it\"",
     .rules =
         {
             {FAIL("network", "upstream_error"), .says = "no command starts: {upstream_error}",
              .fix = "Correct that variable, or unset it for sbx."},
             {WARN("network.absent_upstreams", ""),
              .says = "{variable} names a proxy on port {port} of this machine, where nothing "
                      "listens",
              .fix = "Start that proxy, or unset the variable for sbx."},
         }},
    {.id = "network.ports",
     .title = "Allowed ports have a server, and ports to publish are free",
     .fine = "no port in the way",
     .codes = "EADDRINUSE (98), ECONNRESET (104), EACCES (13)",
     .rules =
         {
             {FAIL("network.published", "has_listener"),
              .says = "port {port} ({origin}) cannot be published, since it is taken on the host",
              .fix = "Choose another port, or stop what listens on this one."},
             {WARN("network.ports", "!has_listener"),
              .says = "nothing listens on the host's port {port} ({origin}), so a connection to it "
                      "is reset",
              .fix = "Start that server, on 127.0.0.1 or ::1. For a server of the command's own, "
                     "drop the rule."},
         }},
    {.id = "network.proxy",
     .title = "With a list of hosts, the proxy lets through what is listed, and nothing else",
     .fine = "no fault in the proxy, or no list",
     .codes = "403 Forbidden, \"CONNECT tunnel failed\", \"Could not resolve host\"",
     .rules =
         {
             {FAIL("probes.proxy", "effect !allowed"),
              .says = "the proxy reached a listener that the list does not allow",
              .fix = REPORT_LEAK},
             {FAIL("probes.proxy", "!effect allowed"),
              .says = "the proxy did not reach an allowed listener on this machine ({result})",
              .fix = "Look for a firewall or security product that blocks loopback connections."},
             {WARN("network", "has_list !leads_any_tool /os=linux"),
              .says = "there is no broker, so only tools that honour the proxy variables reach the "
                      "allowed hosts",
              .fix = "See linux.broker, or give the other tools the proxy in HTTPS_PROXY."},
             {SKIP("network", "has_list trial_obstacle"),
              .says = "the proxy was not tried, since {trial_obstacle}"},
         }},
    {.id = "program.runnable",
     .title = "The sandbox can run the tools on PATH",
     .fine = "the folders on PATH are readable",
     .codes = "ENOENT (2), ERROR_ACCESS_DENIED (5), ERROR_NO_SUCH_LOGON_SESSION (1312), "
              "ERROR_CANT_ACCESS_FILE (1920), exit codes 126 and 127",
     .rules =
         {
             {WARN("programs.unreadable", ""),
              .says = "the sandbox cannot run the tools in {path}: {because}",
              .fix = "If it should, add this flag, or the path to allow_read in config.toml:\n"
                     "--allow-read {quoted grant}",
              .covers = "per-user-tool-unreadable"},
             {WARN("programs.packaged", ""),
              .says = "{.} is a Store package, and those do not start under a restricted token",
              .fix = "Install the tool from its MSI or zip, and put it earlier on PATH.",
              .covers = "msix-shell"},
         }},
    {0},
};
