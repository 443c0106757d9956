"""Damage to a set-up: --check finds it, no command starts on it, and `sbx setup` repairs it."""

import json
import shutil

import pytest

from fake_machine import USER
from setup_machine import (
    AS_ADMINISTRATOR,
    GROUP,
    OFFLINE,
    OTHER_USER,
    USER_LIST,
    SetupMachine,
    succeeded,
)

DISABLED, LOCKED, NO_PASSWORD, CANNOT_CHANGE = 0x2, 0x10, 0x20, 0x40
NEVER_EXPIRES, EXPIRED = 0x10000, 0x800000


@pytest.fixture
def machine(tmp_path):
    machine = SetupMachine(tmp_path)
    succeeded(machine.setup())
    return machine


def account(**fields):
    return lambda machine: machine.edit("users", lambda users: users[OFFLINE].update(fields))


def flip(flag):
    return lambda machine: account(flags=machine.load("users")[OFFLINE]["flags"] ^ flag)(machine)


def record(change):
    return lambda machine: machine.record.write_bytes(change(machine.record.read_bytes()))


def offline_record(**fields):
    def change(content):
        document = json.loads(content)
        document["offline"].update(fields)
        return json.dumps(document).encode()

    return record(change)


def last_filter(**fields):
    return lambda machine: machine.edit("filters", lambda all_: [*all_.values()][-1].update(fields))


def rule(**fields):
    return lambda machine: machine.edit(
        "firewall", lambda rules: [*rules.values()][0][0].update(fields)
    )


def member(group, sid):
    return lambda machine: machine.edit(
        "members", lambda all_: all_.update({f"{group(machine)} {sid(machine)}": True})
    )


def drop(part, key):
    return lambda machine: machine.edit(part, lambda document: document.pop(key(machine)))


def offline(machine):
    return machine.sid(OFFLINE)


def delete_account(machine):
    machine.save(
        "members", {key: True for key in machine.load("members") if offline(machine) not in key}
    )
    drop("users", lambda _: OFFLINE)(machine)


def open_to_all(path):
    return lambda machine: machine.seed(path(machine), "O:BAD:P(A;OICI;FA;;;WD)")


def set_profile_aside(machine):
    key = f"ProfileList\\{offline(machine)}"
    machine.edit("registry", lambda keys: keys.update({f"{key}.bak": keys[key]}))


# The damage, the item that shows it, and what a run says about it.
STOPS_A_RUN = {
    "disabled": (flip(DISABLED), "account.offline", "is disabled"),
    "locked": (flip(LOCKED), "account.offline", "is locked out"),
    "no password needed": (flip(NO_PASSWORD), "account.offline", "empty password"),
    "may change password": (flip(CANNOT_CHANGE), "account.offline", "change its own"),
    "password will expire": (flip(NEVER_EXPIRES), "account.offline", "expires"),
    "account will expire": (account(expires=1), "account.offline", "expiry date"),
    "password expired": (flip(EXPIRED), "password.offline", "has expired"),
    "password garbled": (offline_record(sealed_password="00ff"), "password.offline", "decrypt"),
    "account deleted": (delete_account, "account.offline", "no account"),
    "administrator": (
        member(lambda _: "S-1-5-32-544", offline),
        "account.offline",
        "in the group Administrators",
    ),
    "not in Users": (
        drop("members", lambda m: f"S-1-5-32-545 {offline(m)}"),
        "account.offline",
        "not in the group Users",
    ),
    "stranger in group": (
        member(lambda m: m.load("groups")[GROUP]["sid"], lambda _: OTHER_USER),
        "group",
        OTHER_USER,
    ),
    "group deleted": (drop("groups", lambda _: GROUP), "group", "no group"),
    "filters gone": (lambda machine: machine.save("filters", {}), "filters", "not installed"),
    "one filter gone": (
        lambda machine: machine.edit("filters", dict.popitem),
        "filters",
        "is missing",
    ),
    "filter permits": (last_filter(action=0x1002), "filters", "does not block"),
    "filter disabled": (last_filter(flags=0x21), "filters", "does not block"),
    "filter for another": (last_filter(user=OTHER_USER), "filters", "does not block"),
    "filter misses packages": (last_filter(packages=[]), "filters", "does not block"),
    "filter narrowed": (last_filter(no_flags=1), "filters", "does not block"),
    "record of NULs": (record(lambda content: bytes(len(content))), "state", "setup.json"),
    "record truncated": (record(lambda content: content[:200]), "state", "setup.json"),
    "record too large": (record(lambda content: content + b" " * 70000), "state", "setup.json"),
    "record from the future": (
        record(lambda c: c.replace(b"setup/1", b"setup/2")),
        "state",
        "format",
    ),
    "record of another": (
        record(lambda c: c.replace(USER.encode(), OTHER_USER.encode())),
        "state",
        "another user's",
    ),
    "record exposed": (open_to_all(lambda m: m.record), "password.offline", "permissions"),
    "folder open": (open_to_all(lambda m: m.installed), "folder", "permissions"),
    "runner open": (open_to_all(lambda m: m.installed / "sbx-runner.exe"), "runner", "permissions"),
    "runner gone": (
        lambda m: (m.installed / "sbx-runner.exe").unlink(),
        "runner",
        "does not exist",
    ),
}

ONLY_UNTIDY = {
    "rule allows": (rule(Action=1), "firewall"),
    "rule for one program": (rule(ApplicationName="x.exe"), "firewall"),
    "rule for another": (rule(LocalUserAuthorizedList=f"O:LSD:(A;;CC;;;{OTHER_USER})"), "firewall"),
    "shown at logon": (
        lambda m: m.edit("registry", lambda keys: keys[USER_LIST].update({OFFLINE: 1})),
        "hidden.offline",
    ),
    "profile set aside": (set_profile_aside, "profile.offline"),
    "profile folder gone": (lambda m: shutil.rmtree(m.disk / "Users" / OFFLINE), "profile.offline"),
    "right taken": (
        lambda m: m.edit("rights", lambda rights: rights[offline(m)].popitem()),
        "rights.offline",
    ),
    "old runner": (lambda m: (m.installed / "sbx-runner.exe").write_bytes(b"MZ"), "runner"),
}


def repair(machine, item):
    """Set-up exits 0 only if it finds nothing amiss when it looks again."""
    assert item in machine.faults(env=AS_ADMINISTRATOR)
    succeeded(machine.setup())
    sids = {user["sid"] for user in machine.load("users").values()}
    profiles = {key.split("\\")[1] for key in machine.load("registry") if "ProfileList" in key}
    assert set(machine.load("rights")) == profiles == sids


@pytest.mark.parametrize("name", STOPS_A_RUN)
@pytest.mark.sampled
def test_damage_that_stops_a_run(machine, name):
    damage, item, words = STOPS_A_RUN[name]
    damage(machine)
    done = machine.launch()
    assert (done.returncode, machine.launches()) == (125, [])
    assert words in done.stderr and "sbx setup" in done.stderr
    repair(machine, item)
    succeeded(machine.launch())


@pytest.mark.parametrize("name", ONLY_UNTIDY)
@pytest.mark.sampled
def test_other_damage_is_repaired_and_the_passwords_are_kept(machine, name):
    damage, item = ONLY_UNTIDY[name]
    before = machine.parts()
    damage(machine)
    repair(machine, item)
    assert machine.parts() == before


def test_passwords_that_others_could_read_are_replaced(machine):
    old = {user["password"] for user in machine.load("users").values()}
    open_to_all(lambda m: m.record)(machine)
    succeeded(machine.setup())
    assert not old & {user["password"] for user in machine.load("users").values()}


def test_a_refused_password_is_tried_once(machine):
    account(password="Changed1")(machine)
    for done in (machine.launch(), machine.launch()):
        assert (done.returncode, "password" in done.stderr) == (125, True), done.stderr
    assert machine.faults() == {"password.offline": "wrong"}
    succeeded(machine.setup())
    assert machine.load("users")[OFFLINE]["bad_passwords"] == 1
    succeeded(machine.launch())


def test_a_password_that_only_seems_changed_is_kept(machine):
    """As after a change of the clock."""
    offline_record(password_set=1)(machine)
    users = machine.load("users")
    assert "by its age" in machine.items()["password.offline"]["detail"]
    succeeded(machine.launch())
    succeeded(machine.setup())
    assert machine.load("users") == users


def test_set_up_finds_a_changed_password_by_its_age(machine):
    offline_record(password_set=1)(machine)
    account(password="Changed1")(machine)
    succeeded(machine.setup(env=AS_ADMINISTRATOR))
    succeeded(machine.launch())


def test_set_up_lifts_a_lockout_that_its_own_try_causes(machine):
    account(password="Changed1", bad_passwords=2)(machine)
    succeeded(machine.setup())
    succeeded(machine.launch())
