#include "doctor/check_rows.h"

#define CONTAINER_FLAGS                                                                            \
    "--security-opt seccomp=unconfined --security-opt apparmor=unconfined "                        \
    "--security-opt systempaths=unconfined"

#define REPLACE_BY_COPY                                                                            \
    "Replace it by a copy of itself:\n"                                                            \
    "copy=$(mktemp {quoted .}.XXXXXX) && cp -p {quoted .} \"$copy\" && mv \"$copy\" {quoted .}"

const struct sbx_check sbx_linux_checks[] = {
    {.id = "linux.nested",
     .title = "sbx is not already inside sbx",
     .os = "linux",
     .fine = "not inside sbx",
     .codes = "exit code 125",
     .rules =
         {
             {FAIL("surroundings", "inside_sbx"),
              .says = "this is already inside sbx, and a sandbox cannot make another",
              .fix = "Run the command directly: it is confined already. Run sbx doctor outside."},
         }},
    {.id = "linux.wsl",
     .title = "WSL, if this is WSL, runs a kernel that sbx can use",
     .os = "linux",
     .fine = "no WSL in the way",
     .rules =
         {
             {FAIL("surroundings", "wsl=1"), .says = "this is WSL 1, which has no Linux kernel",
              .fix = "Convert the distribution. In Windows, with its name from wsl --list:\n"
                     "wsl --set-version NAME 2"},
             {FAIL("surroundings", "wsl=2 !/kernel.landlock_suffices"),
              .says = "this WSL kernel is too old for sbx",
              .fix = "In Windows:\nwsl --update\nwsl --shutdown"},
         }},
    {.id = "linux.namespaces",
     .title = "This user may create namespaces",
     .os = "linux",
     .fine = "namespaces",
     .codes = "EPERM (1), EACCES (13), ENOSPC (28)",
     .rules =
         {
             {FAIL("namespaces", "error max_user_namespaces=0"),
              .says = "user namespaces are switched off (user.max_user_namespaces is 0)",
              .fix = "Switch them on:\nsudo sysctl -w user.max_user_namespaces=16384"},
             {FAIL("namespaces", "error unprivileged_userns_clone=0"),
              .says =
                  "only root may create user namespaces (kernel.unprivileged_userns_clone is 0)",
              .fix = "Allow them:\nsudo sysctl -w kernel.unprivileged_userns_clone=1"},
             {FAIL("namespaces", "error apparmor_obstacle=restriction"),
              .says = "AppArmor restricts user namespaces: {error}",
              .fix =
                  "Give sbx the AppArmor profile that allows them:\nsudo {quoted program} setup"},
             {FAIL("namespaces", "error apparmor_obstacle=profile"),
              .says = "sbx runs under the AppArmor profile {apparmor_label}: {error}",
              .fix = "Start sbx from a program that this profile does not confine. Or have the "
                     "profile allow capability, mount, umount and, from AppArmor 4.0, userns."},
             {FAIL("namespaces", "error max_user_namespaces!=0 unprivileged_userns_clone!=0 "
                                 "!apparmor_obstacle"),
              .says = "sbx cannot build a sandbox: {error}",
              .fix = "Leave any chroot or outer sandbox, or have it allow user namespaces."},
         }},
    {.id = "linux.container",
     .title = "No container is in the way",
     .os = "linux",
     .fine = "no container in the way",
     .codes = "EPERM (1), \"cannot mount the sandbox's own /proc\"",
     .rules =
         {
             {FAIL("namespaces", "error container apparmor_restriction!=1"),
              .says = "this {container} container does not allow a sandbox inside it",
              .fix =
                  "Run sbx outside it, or start it with these flags, which loosen the container's "
                  "own confinement:\n" CONTAINER_FLAGS},
             {FAIL("namespaces", "error container apparmor_restriction=1"),
              .says = "this {container} container does not allow a sandbox inside it, and its "
                      "host's AppArmor restricts user namespaces",
              .fix = "Run sbx outside it. Or start it with " CONTAINER_FLAGS ", and lift the "
                     "restriction on the host, for every program there:\n"
                     "sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0"},
         }},
    {.id = "linux.seccomp",
     .title = "The kernel has seccomp filters",
     .os = "linux",
     .fine = "seccomp",
     .codes = "EINVAL (22), ENOSYS (38)",
     .rules =
         {
             {FAIL("kernel", "!seccomp"), .says = "the kernel does not offer seccomp filters",
              .fix = "Use a kernel built with CONFIG_SECCOMP_FILTER."},
         }},
    {.id = "linux.landlock",
     .title = "The kernel has Landlock",
     .os = "linux",
     .fine = "Landlock ABI {kernel.landlock_abi}",
     .codes = "ENOSYS (38), EOPNOTSUPP (95), EAFNOSUPPORT (97)",
     .rules =
         {
             {FAIL("kernel", "!landlock_suffices"),
              .says = "the kernel's Landlock ABI is {landlock_abi}, which is too low",
              .fix = "Use a newer kernel, with landlock in its lsm= boot parameter."},
             {WARN("kernel", "landlock_suffices !landlock_guards_sockets broker_obstacle"),
              .says = "Landlock ABI {landlock_abi} cannot tell the host's Unix sockets from the "
                      "command's own, so without a broker sbx refuses both",
              .fix = "If a tool needs a Unix socket of its own, use a newer kernel, or see "
                     "linux.broker."},
         }},
    {.id = "linux.broker",
     .title = "A broker can guard names during a run",
     .os = "linux",
     .fine = "broker",
     .codes = "EBUSY (16)",
     .rules =
         {
             {WARN("kernel", "seccomp broker_obstacle"),
              .says = "there is no broker, so sbx uses placeholders, and sweeps after each run: "
                      "{broker_obstacle}",
              .fix = "Run sbx where that is not so. Until then, keep git and editors out of the "
                     "workspace while a command runs."},
         }},
    {.id = "workspace.hardlinks",
     .title = "No hard link leads out of the writable roots",
     .os = "linux",
     .fine = "no hard link leads out",
     .rules =
         {
             {WARN("hard_links.leading_out", "/kernel.broker_obstacle"),
              .says = "{.} has another name that should be read-only, and a write changes both",
              .fix = REPLACE_BY_COPY},
             {WARN("hard_links.leading_out", "!/kernel.broker_obstacle"),
              .says = "{.} has another name that should be read-only; the broker keeps writes "
                      "from it, but not a change of mode or times",
              .fix = REPLACE_BY_COPY},
             {SKIP("hard_links", "!complete"),
              .says =
                  "no hard link leads out of the first {entries} entries; the rest were not read"},
         }},
    {0},
};
