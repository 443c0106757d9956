/* Volumes, ACLs and the ledger. Commands are for PowerShell. */
#include "doctor/check_rows.h"

#define START_AFRESH "Take sbx's entries out, and set it up again:\nsbx setup --remove; sbx setup"

const struct sbx_check sbx_windows_file_checks[] = {
    {.id = "workspace.acls",
     .title = "The roots' volumes store ACLs, and the ACLs have room",
     .os = "windows",
     .fine = "ACLs are stored",
     .codes = "ERROR_INVALID_FUNCTION (1), ERROR_INVALID_PARAMETER (87), "
              "ERROR_BAD_INHERITANCE_ACL (1340)",
     .rules =
         {
             {FAIL("roots", "!stores_acls !remote"),
              .says = "{path} is on {filesystem}, which stores no ACLs",
              .fix = "Move it to a local NTFS or ReFS volume.",
              .covers = "volume-without-acls fat-volume"},
             {WARN("security", "acl_bytes>49152"),
              .says = "the ACL of {path} fills {acl_bytes} of 65,532 bytes",
              .fix = "Remove the entries that nobody needs. To list them:\nicacls {quoted path}",
              .covers = "orphan-aces"},
             {WARN("security", "orphans"),
              .says = "{path} has entries of sbx's that its ledger does not know: {orphans}",
              .fix = "They grant nothing to other runs. Remove them in the folder's Security tab.",
              .covers = "orphan-aces"},
         }},
    {.id = "workspace.owner",
     .title = "You may change the ACLs of the roots and protected paths",
     .os = "windows",
     .fine = "you control the ACLs",
     .codes = "ERROR_ACCESS_DENIED (5), \"detected dubious ownership\"",
     .rules =
         {
             {FAIL("security", "!user_may_change_acl"),
              .says = "{path} belongs to {owner}, and you may not change its ACL",
              .fix = "As an administrator, give it to the user:\n"
                     "icacls {quoted path} /setowner {quoted user} /t /l /c",
              .covers = "root-not-owned"},
             {WARN("security", "owned_by_sandbox"),
              .says =
                  "{path} belongs to a sandbox account, so git outside the sandbox distrusts it",
              .fix = "Take it over, in your own terminal and not an administrator's:\ntakeown /f "
                     "{quoted path}",
              .covers = "sandbox-owned-files"},
         }},
    {.id = "workspace.entries",
     .title = "The ACLs below the roots give what the policy says",
     .os = "windows",
     .fine = "the ACLs match the policy",
     .codes = "ERROR_ACCESS_DENIED (5), \"Unable to create index.lock\"",
     .rules =
         {
             {FAIL("tree.exposed", ""),
              .says = "the sandbox could change the protected {path}: {because}",
              .fix = "Have it inherit its ACL again:\nicacls {quoted path} /reset /l"},
             {WARN("tree.refused", "kind=git"),
              .says = "the policy lets git write {path}, but {because}",
              .fix = "Have it inherit its ACL again:\nicacls {quoted path} /reset /l",
              .covers = "git-dir-readonly"},
             {WARN("tree.refused", "kind=file"),
              .says = "the sandbox cannot write {path}, inside a root: {because}",
              .fix = "Have it inherit its ACL again:\nicacls {quoted path} /reset /l",
              .covers = "descendants-lack-ace"},
             {WARN("tree.refused", "kind=linked"),
              .says = "the sandbox cannot write {path}, which has another name outside the root",
              .fix = "Replace the hard link by a copy. For pnpm:\n"
                     "pnpm install --force --package-import-method copy"},
             {WARN("tree.closed", ""),
              .says = "you may not read the ACL of {.}, so sbx cannot either",
              .fix =
                  "A program made it private. As an administrator:\nicacls {quoted .} /reset /t /l",
              .covers = "python-private-tempdir sandbox-owned-files"},
             {WARN("tree", "!complete first_launch_pending"),
              .says = "a root has over {entries} entries, and its first launch must visit each one",
              .fix = "Let one launch finish; later ones skip the walk:\nsbx run -- cmd /c exit",
              .covers = "slow-acl-propagation"},
             {SKIP("tree", "!complete"),
              .says = "the first {entries} entries match the policy; the rest were not read"},
         }},
    {.id = "workspace.ancestors",
     .title = "The sandbox can list the folders above the workspace",
     .os = "windows",
     .fine = "the ancestors can be listed",
     .codes = "\"EPERM: operation not permitted, lstat\"",
     .rules =
         {
             {WARN("ancestors", "refusal"),
              .says = "the sandbox cannot list {path}, which Node and esbuild need: {refusal}",
              .fix = "As an administrator, open that one folder to the sandbox group:\n"
                     "icacls {quoted path} /grant {quoted grant}",
              .covers = "ancestor-unreadable"},
         }},
    {.id = "reads.denied",
     .title = "Credentials are unreadable, and nothing else is",
     .os = "windows",
     .fine = "the read rules hold",
     .rules =
         {
             {FAIL("reads.exposed", "/policy.mode=elevated"),
              .says = "the sandbox could read {path}: {because}",
              .fix = "Remove the entry that opens it. To list them:\nicacls {quoted path}",
              .covers = "deny-read-unreliable"},
             {WARN("reads", "exposed /policy.mode=unelevated"),
              .says = "the unelevated mode can read your credentials",
              .fix = "Use the elevated mode:\nsbx setup"},
         }},
    {.id = "reads.leases",
     .title = "No running command needs other read rules",
     .os = "windows",
     .fine = "no conflict with a running command",
     .rules =
         {
             {FAIL("ledger.conflicts", ""),
              .says = "a running command has the opposite read rule for {.}",
              .fix = "Wait for it to end, or give both the same --deny-read and --allow-read."},
         }},
    {.id = "reads.profile",
     .title = "No entry of sbx's reaches too far",
     .os = "windows",
     .fine = "no entry reaches too far",
     .codes = "\"UNPROTECTED PRIVATE KEY FILE\", \"Bad owner or permissions\"",
     .rules =
         {
             {FAIL("overreach", "kind=ssh"),
              .says = "{path} has the sandbox's entry {entry}, so ssh rejects it",
              .fix = START_AFRESH, .covers = "ssh-key-acl"},
             {FAIL("overreach", "kind!=ssh"), .says = "{path} has the sandbox's entry {entry}",
              .fix = START_AFRESH, .covers = "overbroad-grant"},
         }},
    {.id = "outside.writable",
     .title = "No folder outside the roots is open to the sandbox",
     .os = "windows",
     .fine = "none of {outside.folders} likely folders is open",
     .rules =
         {
             {WARN("outside.writable", "stores_acls"),
              .says = "the sandbox could write to {path}: {because}",
              .fix = "If not everyone needs to write there, as its owner:\n"
                     "icacls {quoted path} /remove:g '*S-1-1-0'",
              .covers = "write-outside-root"},
             {WARN("outside.writable", "!stores_acls"),
              .says = "the sandbox could write to {path}, which stores no ACLs",
              .fix = "Eject the volume while commands run, or format it as NTFS.",
              .covers = "write-outside-root fat-volume"},
         }},
    {.id = "state.ledger",
     .title = "The ledger of changes is whole",
     .os = "windows",
     .fine = "the ledger is whole",
     .rules =
         {
             {FAIL("ledger", "damage"), .says = "the ledger is damaged: {damage}",
              .fix = RUN_REPAIR, .covers = "state-file-corrupt"},
             {WARN("ledger", "dead_runs>0"), .says = "{dead_runs} runs ended without tidying up",
              .fix = RUN_REPAIR},
             {WARN("ledger.unfinished", ""), .says = "the walk of {.} was interrupted",
              .fix = "The next launch there finishes it:\nsbx run -C {quoted .} -- cmd /c exit",
              .covers = "descendants-lack-ace"},
         }},
    {0},
};
