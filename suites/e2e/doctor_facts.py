"""The facts of two made-up healthy machines, in the form that `sbx doctor --json` gives them."""

import copy


def trial(worked, **witness):
    return {"worked": worked, "result": "some code", "saw_decoy": True, **witness}


def shared(os, mode, workspace):
    root = {"path": workspace, "origin": "default", "user_may_write": True, "remote": False}
    folder = {"kind": "cache", "path": "cache", "obstacle": None, "user_may_write": True}
    return {
        "os": os,
        "skipped": {},
        "errors": {},
        "refusals": [],
        "policy": {
            "mode": mode,
            "source": "the defaults",
            "workspace": workspace,
            "read_only": False,
            "network": False,
            "warnings": [],
            "error": None,
        },
        "network": {
            "has_list": False,
            "leads_any_tool": os == "linux",
            "trial_obstacle": None,
            "upstream_error": None,
            "absent_upstreams": [],
            "ports": [],
            "published": [],
        },
        "roots": [root],
        "folders": [{**folder, "variable": "XDG_CACHE_HOME"}],
        "placeholders": [],
        "programs": {"unreadable": [], "packaged": []},
        "launch": {
            "started": True,
            "reported": True,
            "timed_out": False,
            "limit_seconds": 120,
            "exit": "0",
            "error": None,
            "check": None,
        },
        "probes": {
            "workspace": trial(True, allowed=True, effect=True),
            "outside": trial(False, allowed=False, effect=False),
            "delete": trial(False, allowed=False, effect=False),
            "connect": trial(False, allowed=False, effect=False),
            "temp": trial(True),
            "proxy": [],
        },
    }


LINUX = shared("linux", "linux", "/work") | {
    "surroundings": {"inside_sbx": False, "wsl": 0},
    "kernel": {
        "seccomp": True,
        "landlock_abi": 9,
        "landlock_suffices": True,
        "landlock_guards_sockets": True,
        "broker_obstacle": None,
    },
    "hard_links": {"entries": 3, "complete": True, "leading_out": []},
    "namespaces": {
        "error": None,
        "program": "/usr/bin/sbx",
        "apparmor_obstacle": None,
        "apparmor_label": None,
        "container": None,
        "max_user_namespaces": 100,
        "unprivileged_userns_clone": None,
        "apparmor_restriction": None,
    },
}


def item(name, **facts):
    return {"id": name, "title": name, "status": "present", "detail": None, "facts": facts}


def items_of(role):
    account = {"locked_out": False, "password_expired": False, "bad_password_count": 0}
    others = [item(f"{kind}.{role}") for kind in ("password", "rights", "profile", "hidden")]
    return [item(f"account.{role}", **account), *others]


SERVICE = {"exists": True, "disabled": False, "running": True}
HELPER = {"present": True, "start_error": 0, "error": None, "exit": "0x00000000"}
WINDOWS = shared("windows", "elevated", "C:\\work") | {
    "token": {"error": None, "already_restricted": False},
    "desktop": {"session": 1, "interactive": True, "may_grant": True},
    "setup": {
        "begun": True,
        "allow_loopback": False,
        "domain_controller": False,
        "items": [
            *items_of("offline"),
            *items_of("online"),
            *map(item, ["group", "folder", "state", "runner", "filters"]),
            item("firewall", local_rules_apply=True),
        ],
    },
    "firewall": {"profiles_off": []},
    "helpers": [{"path": "C:\\sbx\\sbx-setup.exe", **HELPER}],
    "runner": {"path": "C:\\sbx\\sbx-runner.exe", "refusal": None},
    "elevation": {
        "elevated": False,
        "administrator": False,
        "interactive": True,
        "user_prompt": 3,
        "signed_only": 0,
    },
    "services": {
        "secondary_logon": dict(SERVICE),
        "filtering_engine": dict(SERVICE),
        "dns_client": SERVICE | {"running": False},
    },
    "logon": {"local_logon": "allowed"},
    "sessions": {"logon_sessions": 2000, "orphans": []},
    "ledger": {
        "damage": None,
        "grants": 4,
        "live_runs": 0,
        "dead_runs": 0,
        "unfinished": [],
        "conflicts": [],
    },
    "security": [
        {
            "path": "C:\\work",
            "user": "*S-1-5-21-1-2-3-1001",
            "owner": "S-1-5-21-1-2-3-1001",
            "owned_by_sandbox": False,
            "user_may_change_acl": True,
            "acl_bytes": 300,
            "orphans": [],
        }
    ],
    "tools": {"msys": "msys-2.0.dll", "brokers": []},
    "tree": {
        "entries": 3,
        "complete": True,
        "first_launch_pending": False,
        "exposed": [],
        "refused": [],
        "closed": [],
    },
    "ancestors": [{"path": "C:\\", "refusal": None, "grant": "Sbx:(RX)"}],
    "reads": {"exposed": []},
    "overreach": [],
    "outside": {"folders": 900, "writable": []},
}
WINDOWS["roots"][0] |= {"stores_acls": True, "filesystem": "NTFS"}
WINDOWS["probes"] |= {name: trial(True) for name in ("pipe", "tls", "private_folder")}


def changed(facts, changes):
    """A copy. In a path, "/" separates the names; a list is entered by index or by an item's id."""
    facts = copy.deepcopy(facts)
    for path, value in changes.items():
        *parents, last = path.split("/")
        place = facts
        for name in parents:
            if isinstance(place, list) and not name.isdigit():
                [place] = [entry for entry in place if entry["id"] == name]
            else:
                place = place[int(name) if name.isdigit() else name]
        place[last] = value
    return facts
