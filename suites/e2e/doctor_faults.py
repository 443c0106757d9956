"""For each rule of each check: changes to healthy facts that trip it, and words it must say."""

from doctor_facts import trial

UNELEVATED = {"policy/mode": "unelevated"}
NO_BROKER = {"kernel/broker_obstacle": "it is taken"}
NO_NAMESPACE = {"namespaces/error": "no uid map"}
RESTRICTED = NO_NAMESPACE | {"namespaces/apparmor_obstacle": "restriction"}
CONFINED = NO_NAMESPACE | {"namespaces/apparmor_obstacle": "profile"}
IN_DOCKER = NO_NAMESPACE | {"namespaces/container": "Docker"}
NOT_SET_UP = ({"setup/begun": False}, "skip", "not set up")
NOT_STARTED = ({"launch/started": False}, "skip", "no command started")
DLL_FAILURE = {"launch/exit": "0xC0000142"}


def item(name, status):
    return {f"setup/items/{name}/status": status, f"setup/items/{name}/detail": "the detail"}


def account(fact, value):
    return {f"setup/items/account.online/facts/{fact}": value}


def port(**more):
    return [{"port": 81, "origin": "c.toml:3", **more}]


def place(**more):
    return [{"path": "D:\\x", "because": "an entry", **more}]


# {check: [(changes, status, words), ...]}, in the order of the check's rules.
ON_LINUX = {
    "config.valid": [
        ({"policy/error": "c.toml:3: bad", "policy/fix": "Mend it."}, "fail", "c.toml:3"),
        ({"policy/warnings": ["/gone is skipped"]}, "warn", "/gone"),
    ],
    "linux.nested": [({"surroundings/inside_sbx": True}, "fail", "already inside sbx")],
    "linux.wsl": [
        ({"surroundings/wsl": 1}, "fail", "--set-version"),
        ({"surroundings/wsl": 2, "kernel/landlock_suffices": False}, "fail", "wsl --update"),
    ],
    "linux.namespaces": [
        (NO_NAMESPACE | {"namespaces/max_user_namespaces": 0}, "fail", "max_user_namespaces=1"),
        (NO_NAMESPACE | {"namespaces/unprivileged_userns_clone": 0}, "fail", "userns_clone=1"),
        (RESTRICTED | {"namespaces/program": "~/a b/sbx"}, "fail", "sudo ~/'a b/sbx' setup"),
        (CONFINED | {"namespaces/apparmor_label": "editor (enforce)"}, "fail", "profile editor"),
        (NO_NAMESPACE, "fail", "no uid map"),
    ],
    "linux.container": [
        (IN_DOCKER, "fail", "Docker"),
        (IN_DOCKER | {"namespaces/apparmor_restriction": 1}, "fail", "on the host"),
    ],
    "linux.seccomp": [({"kernel/seccomp": False}, "fail", "CONFIG_SECCOMP_FILTER")],
    "linux.landlock": [
        ({"kernel/landlock_suffices": False}, "fail", "lsm="),
        ({"kernel/landlock_guards_sockets": False} | NO_BROKER, "warn", "Unix sockets"),
    ],
    "linux.broker": [(NO_BROKER, "warn", "after each run: it is taken")],
    "workspace.placeholders": [({"placeholders": ["/work/.git"]}, "warn", "sbx doctor --fix")],
    "workspace.hardlinks": [
        ({"hard_links/leading_out": ["/work/a b"]} | NO_BROKER, "warn", "cp -p '/work/a b'"),
        ({"hard_links/leading_out": ["/work/a"]}, "warn", "mode or times"),
        ({"hard_links/complete": False}, "skip", "first 3 entries"),
    ],
    "state.files": [
        ({"folders/0/obstacle": "/h/.cache"}, "warn", "/h/.cache is not a folder"),
        ({"folders/0/user_may_write": False}, "warn", "XDG_CACHE_HOME"),
    ],
    "launch.start": [
        ({"launch/started": False, "launch/error": "why not"}, "fail", "why not"),
        ({"launch/timed_out": True}, "fail", "120 seconds"),
        ({"launch/reported": False, "launch/exit": "139", "launch/error": "x"}, "fail", "139"),
    ],
    "launch.write": [
        ({"probes/workspace/effect": False}, "fail", "sbx explain /work"),
        ({"probes/temp/worked": False}, "fail", "--temp"),
    ],
    "launch.confined": [
        ({"probes/outside/effect": True}, "fail", "changed a file"),
        ({"probes/workspace/allowed": False}, "fail", "read-only"),
        ({"probes/delete/effect": True}, "fail", "deleted a file"),
        ({"probes/delete/effect": True} | UNELEVATED, "warn", "parent folder"),
        ({"probes/outside/saw_decoy": False}, "skip", "proves nothing"),
    ],
    "network.block": [
        ({"probes/connect/effect": True}, "fail", "reached a listener"),
        ({"probes/connect/effect": True} | UNELEVATED, "warn", "proxy variables"),
        ({"probes/connect/allowed": True}, "fail", "some code"),
    ],
    "network.upstream": [
        ({"network/upstream_error": "bad all_proxy"}, "fail", "bad all_proxy"),
        ({"network/absent_upstreams": [{"variable": "v", "port": 81}]}, "warn", "v names a proxy"),
    ],
    "network.ports": [
        ({"network/published": port(has_listener=True)}, "fail", "81 (c.toml:3) cannot be"),
        ({"network/ports": port(has_listener=False)}, "warn", "host's port 81"),
    ],
    "network.proxy": [
        ({"probes/proxy": [trial(True, allowed=False, effect=True)]}, "fail", "does not allow"),
        ({"probes/proxy": [trial(False, allowed=True, effect=False)]}, "fail", "some code"),
        ({"network/has_list": True, "network/leads_any_tool": False}, "warn", "no broker"),
        ({"network/has_list": True, "network/trial_obstacle": "why"}, "skip", "since why"),
    ],
}

ON_WINDOWS = {
    "token.restricted": [
        ({"token/error": "no SIDs"}, "fail", "does not enforce restricted tokens"),
        ({"token/already_restricted": True}, "fail", "another sandbox"),
    ],
    "setup.state": [
        ({"setup/domain_controller": True}, "fail", "domain controller"),
        ({"setup/begun": False}, "fail", "not set up"),
        (item("folder", "wrong"), "fail", "the detail"),
        (item("hidden.online", "wrong"), "warn", "the detail"),
        (item("group", "foreign"), "fail", "did not make group"),
        (item("filters", "unknown"), "warn", "sbx setup --check"),
    ],
    "setup.helpers": [
        ({"helpers/0/present": False}, "fail", "sbx-setup.exe is missing"),
        ({"helpers/0/start_error": 740}, "fail", "elevate"),
        ({"helpers/0/start_error": 225, "helpers/0/error": "a virus"}, "fail", "a virus"),
        ({"helpers/0/exit": "0xC0000142"}, "fail", "0xC0000142"),
    ],
    "setup.elevation": [
        ({"setup/begun": False, "elevation/user_prompt": 0}, "warn", "standard user"),
        ({"setup/begun": False, "elevation/signed_only": 1}, "warn", "signed"),
        ({"setup/begun": False, "elevation/interactive": False}, "warn", "no desktop"),
    ],
    "setup.services": [
        ({"services/secondary_logon/exists": False}, "fail", "no Secondary Logon"),
        ({"services/secondary_logon/disabled": True}, "fail", "Set-Service seclogon"),
        ({"services/filtering_engine/running": False}, "fail", "Set-Service BFE"),
    ],
    "accounts.exist": [
        NOT_SET_UP,
        (item("account.online", "missing"), "fail", "account.online: missing"),
        (item("rights.offline", "wrong"), "fail", "the detail"),
    ],
    "accounts.logon": [
        NOT_SET_UP,
        (account("locked_out", True), "fail", "locked out"),
        (account("password_expired", True), "fail", "expired"),
        (account("bad_password_count", 2), "warn", "2 wrong"),
        (item("password.offline", "wrong"), "fail", "the detail"),
        ({"logon/local_logon": "denied"}, "fail", "Allow log on locally"),
    ],
    "accounts.profiles": [NOT_SET_UP, (item("profile.online", "wrong"), "warn", "the detail")],
    "accounts.leftovers": [
        ({"sessions/logon_sessions": 2001}, "warn", "2001"),
        ({"sessions/orphans": [{"pid": 44, "name": "node.exe"}]}, "warn", "-Id 44"),
    ],
    "runner.start": [
        (item("runner", "wrong"), "fail", "sbx setup"),
        ({"runner/refusal": "no entry"}, "fail", "no entry"),
        ({"launch/check": "runner.start", "launch/error": "0xC0000022"}, "fail", "0xC0000022"),
        NOT_STARTED,
    ],
    "desktop.access": [
        (DLL_FAILURE, "fail", "system DLL"),
        (DLL_FAILURE | {"desktop/interactive": False}, "fail", "session 1"),
        ({"desktop/interactive": False, "desktop/may_grant": False}, "warn", "window station"),
        NOT_STARTED,
    ],
    "workspace.roots": [
        ({"roots/0/remote": True}, "fail", "network drive"),
        ({"roots/0/user_may_write": False}, "warn", "may not write to C:\\work"),
    ],
    "workspace.acls": [
        ({"roots/0/stores_acls": False, "roots/0/filesystem": "exFAT"}, "fail", "exFAT"),
        ({"security/0/acl_bytes": 60000}, "warn", "60000"),
        ({"security/0/orphans": ["(A;;1)", "(D;;2)"]}, "warn", "(A;;1), (D;;2)"),
    ],
    "workspace.owner": [
        ({"security/0/user_may_change_acl": False}, "fail", "icacls C:\\work /setowner"),
        ({"security/0/owned_by_sandbox": True}, "warn", "takeown /f C:\\work"),
    ],
    "workspace.entries": [
        ({"tree/exposed": place()}, "fail", "protected D:\\x: an entry"),
        ({"tree/refused": place(kind="git")}, "warn", "lets git write"),
        ({"tree/refused": place(kind="file")}, "warn", "icacls D:\\x /reset"),
        ({"tree/refused": place(kind="linked")}, "warn", "hard link"),
        ({"tree/closed": ["D:\\tmp"]}, "warn", "D:\\tmp"),
        ({"tree/complete": False, "tree/first_launch_pending": True}, "warn", "first launch"),
        ({"tree/complete": False}, "skip", "not read"),
    ],
    "workspace.ancestors": [({"ancestors/0/refusal": "no entry"}, "warn", "/grant 'Sbx:(RX)'")],
    "reads.denied": [
        ({"reads/exposed": place()}, "fail", "could read D:\\x"),
        ({"reads/exposed": place()} | UNELEVATED, "warn", "credentials"),
    ],
    "reads.leases": [({"ledger/conflicts": ["D:\\x"]}, "fail", "D:\\x")],
    "reads.profile": [
        ({"overreach": place(kind="ssh", entry="(A;;1)")}, "fail", "ssh rejects"),
        ({"overreach": place(kind="hive", entry="(A;;1)")}, "fail", "(A;;1)"),
    ],
    "outside.writable": [
        ({"outside/writable": place(stores_acls=True)}, "warn", "/remove:g"),
        ({"outside/writable": place(stores_acls=False)}, "warn", "stores no ACLs"),
    ],
    "state.ledger": [
        ({"ledger/damage": "all NUL"}, "fail", "all NUL"),
        ({"ledger/dead_runs": 2}, "warn", "2 runs"),
        ({"ledger/unfinished": ["D:\\x"]}, "warn", "sbx run -C D:\\x"),
    ],
    "network.filters": [
        NOT_SET_UP,
        (item("filters", "missing"), "fail", "filters: the detail"),
        (item("firewall", "missing"), "warn", "only sbx's WFP filters"),
        ({"setup/items/firewall/facts/local_rules_apply": False}, "warn", "Group Policy"),
        ({"firewall/profiles_off": ["public"]}, "warn", "off (public)"),
    ],
    "network.lookups": [({"services/dns_client/running": True}, "warn", "DNS Client")],
    "program.runnable": [
        ({"programs/unreadable": place(grant="D:\\x")}, "warn", "--allow-read D:\\x"),
        ({"programs/packaged": ["pwsh.exe"]}, "warn", "Store package"),
    ],
    "tools.pipes": [({"probes/pipe/worked": False}, "warn", "Ninja")],
    "tools.tls": [({"probes/tls/worked": False, "policy/network": True}, "warn", "Schannel")],
    "tools.tempdir": [({"probes/private_folder/worked": False}, "warn", "mkdtemp")],
    "tools.msys": [(UNELEVATED, "warn", "msys-2.0.dll")],
    "tools.services": [({"tools/brokers": ["docker", "wsl"]}, "warn", "docker, wsl")],
}
