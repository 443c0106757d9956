/* Tools that a restricted token is known to trouble. */
#include "doctor/check_rows.h"

const struct sbx_check sbx_windows_tool_checks[] = {
    {.id = "tools.pipes",
     .title = "Named pipes work inside the sandbox",
     .os = "windows",
     .fine = "named pipes",
     .codes = "\"spawn EPERM\", ERROR_ACCESS_DENIED (5)",
     .rules =
         {
             {WARN("probes.pipe", "!worked"),
              .says =
                  "a command cannot open its own named pipe ({result}), which Node and Ninja need",
              .fix = "Use the elevated mode, or have Node start children with stdio: 'inherit'.",
              .covers = "named-pipe-eperm"},
         }},
    {.id = "tools.tls",
     .title = "Windows' TLS works inside the sandbox",
     .os = "windows",
     .fine = "Schannel, if the network is allowed",
     .codes = "SEC_E_NO_CREDENTIALS (0x8009030E)",
     .rules =
         {
             {WARN("probes.tls", "!worked /policy.network"),
              .says = "Schannel gives no credentials ({result}), so HTTPS fails in curl.exe, "
                      "PowerShell and git",
              .fix = "Use clients with a TLS of their own, such as Node or Python. For git:\n"
                     "git config --global http.sslBackend openssl",
              .covers = "schannel-no-credentials"},
         }},
    {.id = "tools.tempdir",
     .title = "A command can use a private folder that it made",
     .os = "windows",
     .fine = "private temp folders",
     .codes = "\"PermissionError: [WinError 5]\"",
     .rules =
         {
             {WARN("probes.private_folder", "!worked"),
              .says = "a command cannot write to an owner-only folder of its own ({result}), as "
                      "Python's mkdtemp makes them",
              .fix =
                  "Use the elevated mode, or make the folder with os.mkdir and its default mode.",
              .covers = "python-private-tempdir"},
         }},
    {.id = "tools.msys",
     .title = "Git Bash and Cygwin can start",
     .os = "windows",
     .fine = "nothing bars Git Bash",
     .codes = "\"couldn't create signal pipe, Win32 error 5\"",
     .rules =
         {
             {WARN("tools", "msys /policy.mode=unelevated"),
              .says = "programs that use {msys} cannot start in the unelevated mode",
              .fix = "Use PowerShell, or the elevated mode:\nsbx setup", .covers = "msys-cygwin"},
         }},
    {.id = "tools.services",
     .title = "No tool on PATH needs a service of yours",
     .os = "windows",
     .fine = "no Docker or WSL",
     .codes = "E_ACCESSDENIED (0x80070005), \"open //./pipe/docker_engine: Access is denied\"",
     .rules =
         {
             {WARN("tools", "brokers"),
              .says = "these work through a service that acts outside the sandbox: {brokers}",
              .fix = "Run them outside sbx. The elevated mode refuses them, since they would "
                     "defeat it.",
              .covers = "docker-wsl-denied"},
         }},
    {0},
};
