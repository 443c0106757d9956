"""Where Windows may answer in two ways, set-up, a launch and removal work under the other answer
too. The other tests of set-up run under the fake's usual one."""

import json

import pytest

from setup_machine import AS_ADMINISTRATOR, SetupMachine, succeeded

HIDDEN = (
    "a standard user cannot read accounts",
    "a standard user cannot read firewall rules",
    "a standard user cannot read filters",
    "a standard user cannot open the filter engine",
    "a filter cannot have a descriptor of its own",
)
# The switch, and what the warning about it says.
OPTIONAL = {
    "the firewall refuses the rule": "cannot set up the firewall rule",
    "accounts cannot be hidden": "cannot set up the registry value",
    "a profile cannot be made": "cannot set up the profile",
}


@pytest.fixture
def machine(tmp_path):
    return SetupMachine(tmp_path)


@pytest.mark.parametrize("switch", HIDDEN)
@pytest.mark.sampled
def test_what_is_hidden_from_the_user_stops_nothing(machine, switch):
    before = machine.everything()
    with machine.switched(switch):
        assert succeeded(machine.setup()).stdout.endswith("is set up.\n")
        assert machine.faults() == {}
        succeeded(machine.launch())
        succeeded(machine.setup("--remove"))
    assert machine.everything() == before


@pytest.mark.parametrize("switch", OPTIONAL)
@pytest.mark.sampled
def test_an_optional_item_that_fails_is_a_warning(machine, switch):
    before = machine.everything()
    with machine.switched(switch):
        done = succeeded(machine.setup())
        assert OPTIONAL[switch] in done.stderr and "works without these" in done.stdout
        checked = json.loads(succeeded(machine.setup("--check", "--json")).stdout)
        assert checked["warnings"] and not checked["problems"]
        succeeded(machine.launch())
        succeeded(machine.setup("--remove"))
    assert machine.everything() == before


def test_a_firewall_rule_that_would_block_every_user_does_not_stay(machine):
    with machine.switched("the firewall drops a rule's user"):
        done = succeeded(machine.setup())
    assert "the read-back failed for the firewall rule" in done.stderr
    assert machine.load("firewall") == {}
    succeeded(machine.launch())


def test_filters_that_are_hidden_and_gone_still_stop_a_launch(machine):
    succeeded(machine.setup())
    machine.save("filters", {})
    with machine.switched("a standard user cannot open the filter engine"):
        done = machine.launch(action=("mark",))
    assert done.returncode == 125 and "live network check" in done.stderr
    assert not (machine.workspace / "started").exists()


def test_with_nothing_set_up_removal_asks_for_no_administrator(machine):
    with machine.switched(HIDDEN[1], HIDDEN[3]):
        succeeded(machine.setup("--remove"))
    assert ("sbx.exe", "ShellExecuteExW") not in machine.calls()


def test_where_nobody_can_answer_there_is_no_prompt(machine):
    succeeded(machine.setup())
    machine.reset()
    with machine.switched("the session has no screen"):
        done = machine.setup("--remove")
        assert done.returncode == 1 and "no screen" in done.stderr
        succeeded(machine.setup("--remove", env=AS_ADMINISTRATOR))
    assert ("sbx.exe", "ShellExecuteExW") not in machine.calls()
