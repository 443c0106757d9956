"""`sbx setup` on the fake machine, through the real code of all three executables."""

import json

import pytest

from fake_machine import USER
from setup_machine import (
    AS_ADMINISTRATOR,
    GROUP,
    OFFLINE,
    ONLINE,
    OTHER_USER,
    USER_LIST,
    SetupMachine,
    succeeded,
    tag_of,
)

NONCE = "0" * 32


@pytest.fixture
def machine(tmp_path):
    return SetupMachine(tmp_path)


def test_set_up_run_and_remove_leave_the_machine_as_it_was(tmp_path):
    machine = SetupMachine(tmp_path / "사용자 é")
    before = machine.everything()
    assert f"create the account {OFFLINE}" in succeeded(machine.setup()).stdout
    assert succeeded(machine.setup("--check")).stdout.endswith("is set up.\n")

    machine.reset()
    assert machine.launch(action=("exit", "7")).returncode == 7
    succeeded(machine.launch("--network"))
    users = [launch["user"] for launch in machine.launches()]
    assert users == [machine.sid(OFFLINE), machine.sid(ONLINE)]
    assert "ShellExecuteExW" not in [call for _, call in machine.calls()]

    machine.reset()
    assert succeeded(machine.setup("--remove")).stdout.endswith("Nothing of sbx's is left.\n")
    # The filters outlast the accounts. The folder goes last, and then the helper's lock file.
    changed = machine.changed()
    assert "NetUserDel" not in changed[changed.index("FwpmTransactionCommit0") :]
    assert changed[-2:] == ["RemoveDirectoryW", "DeleteFileW"]
    assert machine.everything() == before


def test_what_set_up_makes(machine):
    succeeded(machine.setup())
    parts, files = machine.parts(), machine.descriptors(machine.installed)
    offline, online = machine.sid(OFFLINE), machine.sid(ONLINE)
    group = parts["groups"][GROUP]["sid"]

    assert set(parts["members"]) == {
        f"{g} {a}" for g in (group, "S-1-5-32-545") for a in (offline, online)
    }
    denied = {
        f"SeDeny{kind}LogonRight" for kind in ("Network", "RemoteInteractive", "Batch", "Service")
    }
    assert (
        set(parts["rights"][offline])
        == set(parts["rights"][online])
        == denied | {"SeInteractiveLogonRight"}
    )
    assert parts["registry"][USER_LIST] == {OFFLINE: 0, ONLINE: 0}

    permit, *filters = [entry for entry in parts["filters"].values() if "layer" in entry]
    assert (permit["user"], permit["action"], permit["protocol"]) == (offline, 0x1002, 6)
    assert (permit["address"], permit["ports"]) == (0x7F000001, {"first": 47328, "last": 47455})
    assert len({entry["layer"] for entry in filters}) == len(filters) == 4
    assert {(f["user"], f["action"], f["flags"], f.get("no_flags")) for f in filters} == {
        (offline, 0x1001, 1, None)
    }
    assert all(entry["packages"] == ["S-1-15-2-1", "S-1-15-2-2"] for entry in filters)
    [[rule]] = parts["firewall"].values()
    assert (rule["Action"], rule["Direction"], rule["Protocol"], rule["Enabled"]) == (0, 2, 256, -1)
    assert rule["LocalUserAuthorizedList"] == f"O:LSD:(A;;CC;;;{offline})"

    passwords = {user["password"] for user in parts["users"].values()}
    assert len(passwords) == 2
    record = machine.record.read_text()
    assert not any(p in record or p.encode("utf-16-le").hex() in record for p in passwords)

    # Another user answered the prompt, and owns nothing.
    administrators = "(A;;0x1f01ff;;;S-1-5-18)(A;;0x1f01ff;;;S-1-5-32-544)"
    assert files[machine.record].endswith(f"D:P{administrators}(A;;0x120089;;;{USER})")
    runner = files[machine.installed / "sbx-runner.exe"]
    assert runner.endswith(f"D:P{administrators}(A;;0x1200a9;;;S-1-5-32-545)")
    assert all(sddl.startswith("O:S-1-5-32-544") for sddl in files.values())


def test_a_second_set_up_changes_nothing(machine):
    succeeded(machine.setup())
    before = machine.everything()
    machine.reset()
    succeeded(machine.setup())
    assert machine.changed() == ["CreateFileW", "DeleteFileW"]  # the helper's lock file
    assert machine.everything() == before

    # An administrator can read everything, and so knows that the helper has no work.
    machine.reset()
    succeeded(machine.setup(env=AS_ADMINISTRATOR))
    assert {program for program, _ in machine.calls()} == {"sbx.exe"}


def test_an_elevated_shell_gets_no_prompt(machine):
    machine.host(uac="decline")
    declined = machine.setup()
    assert declined.returncode == 1
    assert "1223" in declined.stderr and "--mode unelevated" in declined.stderr
    assert machine.changes() == []
    succeeded(machine.setup(env=AS_ADMINISTRATOR))


def test_dry_run_and_check_change_nothing(machine):
    planned = json.loads(succeeded(machine.setup("--dry-run", "--json")).stdout)
    assert len(planned["changes"]) == len(planned["items"]) > 0
    checked = machine.setup("--check")
    assert checked.returncode == 1
    assert checked.stdout.count("missing ") == len(planned["items"])
    assert machine.changes() == []

    succeeded(machine.setup())
    machine.reset()
    assert (
        f"remove the account {ONLINE}" in succeeded(machine.setup("--remove", "--dry-run")).stdout
    )
    assert machine.changes() == []


def test_without_set_up_a_run_names_both_ways_on(machine):
    done = machine.launch()
    assert done.returncode == 125
    assert all(
        words in done.stderr for words in ("sbx setup", "--mode unelevated", "direct sockets")
    )
    assert machine.launches() == []


def test_loopback_opens_but_for_the_reserved_ports_and_closes_again(machine):
    succeeded(machine.setup("--allow-loopback"))
    filters = [entry for entry in machine.load("filters").values() if "layer" in entry]
    assert [entry.get("no_flags") for entry in filters if "ports" not in entry] == [1] * 4
    assert [entry["ports"] for entry in filters if "ports" in entry] == [
        {"first": 47200, "last": 47327}
    ] * 2
    assert "can reach loopback" in succeeded(machine.setup("--check")).stdout
    succeeded(machine.launch())

    users = machine.load("users")
    assert "(loopback blocked)" in succeeded(machine.setup()).stdout
    blocks = [entry for entry in machine.load("filters").values() if entry.get("action") == 0x1001]
    assert blocks and not any("no_flags" in entry or "ports" in entry for entry in blocks)
    assert machine.load("users") == users
    assert machine.faults("--allow-loopback") == {"filters": "wrong", "state": "wrong"}


def test_a_localized_machine_with_a_strict_password_policy(machine):
    machine.host(users_group="Пользователи", min_password_length=100)
    succeeded(machine.setup())
    assert f"S-1-5-32-545 {machine.sid(OFFLINE)}" in machine.load("members")
    assert len(machine.load("users")[OFFLINE]["password"]) >= 100


def test_several_users_share_a_machine(machine):
    machine.save("users", {"anna": {"sid": OTHER_USER}})
    succeeded(machine.setup())
    mine = machine.everything()
    assert "as an administrator" in machine.setup("--user", "anna").stderr
    succeeded(machine.setup("--user", "anna", env=AS_ADMINISTRATOR))
    assert f"SbxOffline-{tag_of(OTHER_USER)}" in machine.load("users")
    record = machine.disk / f"Program Files/sbx-{tag_of(OTHER_USER)}/setup.json"
    assert USER not in machine.descriptors(record.parent)[record].split("D:")[1]

    succeeded(machine.setup("--remove", "--user", OTHER_USER, env=AS_ADMINISTRATOR))
    assert machine.everything() == mine


@pytest.mark.parametrize(
    ("host", "words"),
    [
        ({"domain_controller": True}, "domain controller"),
        ({"min_password_length": 200}, "password policy"),
        ({"deny_local_logon": True}, f"allow the group {GROUP} to log on locally"),
        ({"filtering_engine": "stopped"}, "Base Filtering Engine"),
        ({"ignored": "NetUserAdd"}, "read-back failed: there is no account"),
        ({"ignored": "NetLocalGroupSetMembers"}, "read-back failed for the group"),
        ({"ignored": "LsaAddAccountRights"}, "read-back failed for the logon rights"),
        ({"ignored": "FwpmTransactionCommit0"}, "read-back failed for the network filters"),
        ({"ignored": "NetUserSetInfo"}, "read-back failed for the password"),
    ],
)
@pytest.mark.sampled
def test_a_machine_that_cannot_be_set_up(machine, host, words):
    machine.host(**host)
    done = machine.setup()
    assert done.returncode == 1
    assert words in done.stderr
    assert not machine.record.exists()


@pytest.mark.parametrize(
    ("firewall", "status", "facts"),
    [
        ("stopped", "skipped", {}),
        ("off", "present", {"enabled_public": False}),
        ("overridden", "present", {"local_rules_apply": False}),
    ],
)
@pytest.mark.sampled
def test_the_block_does_not_rest_on_windows_firewall(machine, firewall, status, facts):
    machine.host(firewall=firewall)
    succeeded(machine.setup())
    item = machine.items()["firewall"]
    assert item["status"] == status
    assert facts.items() <= item["facts"].items()
    succeeded(machine.launch())


def test_a_firewall_that_group_policy_turns_off_is_seen(machine):
    machine.host(firewall_policy=0)
    assert machine.items()["firewall"]["facts"]["enabled_domain"] is False
    machine.host(firewall="off", firewall_policy=1)
    assert machine.items()["firewall"]["facts"]["enabled_domain"] is True


def plant_account(machine):
    machine.save("users", {ONLINE: {"sid": OTHER_USER, "comment": "someone's"}})


def plant_group(machine):
    machine.save("groups", {GROUP: {"sid": OTHER_USER}})


def plant_folder(machine):
    machine.installed.mkdir()
    machine.record.write_text("not sbx's")
    machine.seed(machine.installed, f"O:{OTHER_USER}D:P(A;OICI;FA;;;WD)")


def plant_file(machine):
    machine.installed.write_text("not a folder")


@pytest.mark.parametrize("plant", [plant_account, plant_group, plant_folder, plant_file])
@pytest.mark.sampled
def test_what_sbx_did_not_make_is_never_touched(machine, plant):
    plant(machine)
    before = machine.everything()
    done = machine.setup()
    assert done.returncode == 1
    assert "will not touch it" in done.stderr

    # The helper makes its own judgement.
    for action, exit_code in (("install", 1), ("remove", 0)):
        helper = machine.run("sbx-setup", "sbx-setup/1", action, USER, NONCE, env=AS_ADMINISTRATOR)
        assert helper.returncode == exit_code, helper.stderr
    assert machine.everything() == before


@pytest.mark.parametrize(
    ("request_words", "env", "exit_code", "words"),
    [
        ([], AS_ADMINISTRATOR, 2, "sbx setup"),
        (["install", "S-1-1-0", NONCE], AS_ADMINISTRATOR, 2, "SID of a user"),
        (["remove", USER, "..\\..\\x"], AS_ADMINISTRATOR, 2, "nonce"),
        (["install", OTHER_USER, NONCE], AS_ADMINISTRATOR, 1, "not a person's account"),
        (["install", USER, NONCE], {}, 1, "without an administrator"),
    ],
)
def test_the_helper_refuses_a_bad_request(machine, request_words, env, exit_code, words):
    machine.save("groups", {"Staff": {"sid": OTHER_USER}})
    done = machine.run("sbx-setup", "sbx-setup/1", *request_words, env=env)
    assert (done.returncode, machine.changes()) == (exit_code, [])
    assert words in done.stderr


@pytest.mark.parametrize(
    ("name", "words"), [("nobody", "cannot find"), ("Users", "not the name of a user")]
)
def test_an_unusable_user_is_named(machine, name, words):
    done = machine.setup("--user", name)
    assert done.returncode == 1
    assert words in done.stderr and name in done.stderr


def test_two_set_ups_at_once_agree_on_the_passwords(machine):
    processes = [machine.start("sbx", "setup") for _ in range(2)]
    errors = [process.communicate(timeout=300)[1] for process in processes]
    assert [process.returncode for process in processes] == [0, 0], errors
    succeeded(machine.launch())
