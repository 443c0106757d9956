"""`sbx setup --remove` on the fake machine."""

import pytest

from fake_machine import ERROR_ACCESS_DENIED, USER
from setup_machine import OFFLINE, USER_LIST, SetupMachine, succeeded


@pytest.fixture
def machine(tmp_path):
    return SetupMachine(tmp_path)


def test_after_unelevated_runs_it_needs_no_administrator(machine):
    machine.host(uac="decline")
    before = machine.everything()
    succeeded(machine.launch("--mode", "unelevated"))
    assert machine.everything() != before
    assert "remove sbx's permissions on " in succeeded(machine.setup("--remove")).stdout
    assert machine.everything() == before
    succeeded(machine.setup("--remove"))


def test_it_lists_what_is_left_and_keeps_the_filters_while_an_account_exists(machine):
    before = machine.everything()
    succeeded(machine.setup())
    filters = machine.load("filters")
    machine.host(ignored="NetUserDel")
    done = machine.setup("--remove")
    assert done.returncode == 1
    assert f"read-back failed for the account {OFFLINE}" in done.stderr
    assert f"the account {OFFLINE}" in done.stdout.split("Still there:")[1]
    assert machine.load("filters") == filters
    machine.host()
    succeeded(machine.setup("--remove"))
    assert machine.everything() == before


def test_a_profile_in_use_keeps_nothing_else_but_the_record(machine):
    before = machine.everything()
    succeeded(machine.setup())
    machine.host(profiles_in_use=True)
    done = machine.setup("--remove")
    assert done.returncode == 1 and "restart Windows" in done.stderr
    assert f"the profile of {OFFLINE}" in done.stdout.split("Still there:")[1]
    assert machine.load("users") == machine.load("filters") == {}
    machine.host()
    succeeded(machine.setup("--remove"))
    assert machine.everything() == before


def test_a_profile_that_stays_does_not_stop_a_new_set_up(machine):
    succeeded(machine.setup())
    machine.host(profiles_in_use=True)
    assert "restart Windows" in machine.setup("--remove").stderr
    assert "the profile of the former" in succeeded(machine.setup()).stderr
    succeeded(machine.launch())


def test_it_keeps_what_others_put_beside_its_own(machine):
    machine.save("registry", {"Winlogon\\SpecialAccounts": {}, USER_LIST: {"kiosk": 0}})
    before = machine.everything()
    succeeded(machine.setup())
    machine.edit("firewall", lambda rules: [*rules.values()][0].extend([*rules.values()][0]))
    succeeded(machine.setup("--remove"))
    assert machine.everything() == before


def test_it_needs_no_record(machine):
    before = machine.everything()
    succeeded(machine.setup())
    machine.record.write_bytes(bytes(100))
    succeeded(machine.setup("--remove"))
    assert machine.everything() == before


def test_it_clears_up_after_an_account_that_someone_deleted(machine):
    before = machine.everything()
    succeeded(machine.setup())
    succeeded(machine.launch())
    sid = machine.sid(OFFLINE)
    machine.save("members", {key: True for key in machine.load("members") if sid not in key})
    machine.edit("users", lambda users: users.pop(OFFLINE))
    succeeded(machine.setup("--remove"))
    assert machine.everything() == before


def test_a_policy_against_the_accounts_does_not_keep_them_on_the_machine(machine):
    before = machine.everything()
    succeeded(machine.setup())
    succeeded(machine.launch())
    machine.host(deny_local_logon=True)
    succeeded(machine.setup("--remove"))
    assert machine.everything() == before


def test_the_user_gets_what_the_sandbox_made_private(machine):
    succeeded(machine.setup())
    assert machine.launch(action=("private", machine.workspace)).returncode == ERROR_ACCESS_DENIED
    with machine.switched("OWNER RIGHTS does not bind a creator"):
        succeeded(machine.launch(action=("private", machine.workspace)))
    private = machine.workspace / "private"
    assert USER not in machine.descriptors(machine.workspace)[private]

    # An account that cannot log on cannot hand its files over, so it must not be deleted yet.
    machine.edit("users", lambda users: users[OFFLINE].update(flags=users[OFFLINE]["flags"] | 0x10))
    refused = machine.setup("--remove")
    assert refused.returncode == 1
    assert "hand their files over" in refused.stderr and "private" in refused.stderr
    assert OFFLINE in machine.load("users")

    succeeded(machine.setup())
    succeeded(machine.setup("--remove"))
    assert f"0x1f01ff;;;{USER})" in machine.descriptors(machine.workspace)[private]
