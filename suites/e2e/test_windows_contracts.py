"""sbx-contracts.exe: against the fake, where all must hold, and under plain Wine, where none of
those about enforcement may. Neither says anything about Windows."""

import functools
import json
import os
import re
import shutil
import signal
import time
from fnmatch import fnmatchcase

import jsonschema
import pytest

import windows_contracts
from box import ROOT
from fake_machine import PROGRAMS, USER, FakeMachine, run_wine, windows_path
from windows_launch import Launcher, new_machine

SHIPPED = PROGRAMS.parent / "bin/sbx-contracts.exe"
SCHEMA = json.loads((ROOT / "reports/contracts.schema.json").read_text())

# Wine may get these right: it has jobs, sharing, and DACLs on processes. The rest must differ.
WITHIN_WINES_POWER = [
    "token.privileges",
    "token.default-dacl",
    "file.held-folder",
    "file.lock-unshared",
    "process.long-path",
    "process.pseudoconsole",
    "process.handle-list",
    "process.born-token",
    "process.deny-only-logon",
    "process.no-system-root",
    "process.planted-dll",
    "job.born-inside",
    "job.kill-on-close",
    "job.no-breakaway",
    "job.ui-limits-nest",
    "job.global-name",
    "socket.*",
]
# Wine turns a DACL into Unix permissions, which refuse some things to anyone but root.
if os.geteuid() != 0:
    WITHIN_WINES_POWER += ["access.both-checks", "access.private-folder", "access.deny-read"]
    WITHIN_WINES_POWER += ["file.lock-rights"]


def results_of(done):
    document = json.loads(done.stdout)
    jsonschema.validate(document, SCHEMA)
    results = {contract["id"]: contract for contract in document["contracts"]}
    bad = any(contract["status"] in ("differs", "error") for contract in results.values())
    assert done.returncode == bad, done.stderr
    return results


def run(machine, *words, **options):
    words = ["--json", "--scratch", machine.home, *words]
    return results_of(machine.run("sbx-contracts", *words, **options))


def statuses(results):
    return {name: contract["status"] for name, contract in results.items()}


def other_than(status, results):
    return {name: result["seen"] for name, result in results.items() if result["status"] != status}


def lasting(machine):
    """All but the fake's own log."""
    return {part: state for part, state in machine.snapshot().items() if part != "launches"}


@pytest.fixture(scope="module")
def listing():
    return run_wine(SHIPPED, "--list", "--json").stdout


@pytest.fixture(scope="module")
def needs_setup(listing):
    return {entry["id"] for entry in json.loads(listing)["contracts"] if entry["needs_setup"]}


@pytest.fixture(scope="module")
def shared_machine(tmp_path_factory):
    return new_machine(tmp_path_factory.mktemp("set up é"), "elevated")


@pytest.fixture
def machine(shared_machine):
    """Set up, and shared by the tests that leave it so."""
    yield shared_machine
    shared_machine.save("quirks", {})
    shared_machine.reset()


@pytest.mark.slow
def test_before_set_up_all_hold_or_wait_for_it(tmp_path, needs_setup):
    machine = FakeMachine(tmp_path)
    before = lasting(machine)
    results = run(machine)
    waiting = other_than("holds", results)
    assert waiting == dict.fromkeys(needs_setup, "skip: it needs sbx's accounts: run `sbx setup`")
    assert {results[name]["status"] for name in waiting} == {"skip"}
    assert set(results) > set(waiting)
    assert lasting(machine) == before


def test_after_set_up_all_hold_and_nothing_is_left(machine):
    before = lasting(machine)
    results = run(machine)
    assert other_than("holds", results) == {}
    assert lasting(machine) == before
    for user in machine.load("users").values():
        assert user["password"] not in str(results)
    assert f"(A;;0x1f01ff;;;{USER})" in results["access.write"]["seen"]
    assert "ERROR_ACCESS_DENIED (5)" in results["access.write"]["seen"]


def test_they_hold_for_an_administrator(machine):
    names = ["token.*", "access.owner*", "account.*", "process.starts"]
    results = run(machine, *names, env={"SBX_FAKE_ELEVATED": USER})
    assert other_than("holds", results) == {}
    assert "S-1-16-12288" in results["token.integrity"]["seen"]


def test_with_loopback_allowed_the_filters_hold(tmp_path):
    machine = FakeMachine(tmp_path)
    assert machine.sbx("setup", "--allow-loopback").returncode == 0
    results = run(machine, "filter.tcp-ipv4", "filter.inbound", "filter.loopback-setting")
    assert list(statuses(results).values()) == ["holds", "skip", "holds"]


@pytest.mark.slow
def test_under_plain_wine_enforcement_differs(tmp_path, needs_setup):
    done = run_wine(SHIPPED, "--json", "--scratch", windows_path(tmp_path))
    assert json.loads(done.stdout)["host"]["wine"]
    results = results_of(done)
    enforcing = {
        name: result
        for name, result in results.items()
        if name not in {*needs_setup, "acl.junction"}
        and not any(fnmatchcase(name, pattern) for pattern in WITHIN_WINES_POWER)
    }
    assert len(enforcing) > len(results) / 3
    assert other_than("differs", enforcing) == {}
    assert re.search(
        r"^DIFFERS: claim: .* for 0x2: success, not ERROR_ACCESS_DENIED \(5\)$",
        results["access.write"]["seen"],
        re.MULTILINE,
    )
    left = [name for name, result in results.items() if "cannot remove" in result["seen"]]
    assert len(list(tmp_path.iterdir())) == len(left)
    assert set(left) <= set(WITHIN_WINES_POWER)


@pytest.mark.parametrize(
    ("ignored", "names"),
    [
        ("filters", ["filter.tcp-ipv4", "filter.tcp-mapped", "filter.udp-ipv4", "filter.inbound"]),
        ("filters", ["filter.own-token", "filter.loopback-setting"]),
        ("IPv6 filters", ["filter.tcp-ipv6", "filter.udp-ipv6"]),
        ("listeners", ["account.listeners"]),
        ("error code", ["filter.tcp-ipv4"]),
        ("Process", ["logon.runner-closed", "logon.console"]),
        ("token", ["logon.command-starts"]),
        ("default_dacl", ["token.default-dacl"]),
        ("tree_limits", ["job.numbers-read-back", "job.process-limit", "job.memory-limit"]),
    ],
)
@pytest.mark.sampled
def test_what_the_machine_ignores_differs(machine, ignored, names):
    machine.save("quirks", {"ignores": ignored})
    assert statuses(run(machine, *names)) == dict.fromkeys(names, "differs")


@pytest.mark.parametrize(
    ("quirk", "name"),
    [
        ({"runner_child": "creator's token"}, "logon.offspring"),
        ({"runner_child": "stays in the job"}, "logon.offspring"),
        ({"runner_child": "stays in the job"}, "logon.offspring-outlives"),
        ({"runner_child": "token open to all"}, "logon.offspring-closed"),
        ({"runner_child": "open default DACL"}, "logon.offspring-closed"),
        ({"runner_child": "open process"}, "logon.offspring-closed"),
        ({"caller": "in a job with UI limits"}, "job.ui-limits-nest"),
    ],
)
@pytest.mark.sampled
def test_a_machine_that_misbehaves_differs(machine, quirk, name):
    machine.save("quirks", quirk)
    assert statuses(run(machine, name)) == {name: "differs"}


def set_later(users):
    return {
        name: user | {"password_set": user["password_set"] + 60} for name, user in users.items()
    }


@pytest.mark.parametrize(
    ("part", "change", "name"),
    [
        ("users", set_later, "account.password-age"),
        ("host", lambda host: host | {"deny_local_logon": True}, "account.logon-types"),
        ("rights", lambda rights: {}, "account.logon-types"),
        ("filters", lambda filters: {}, "account.filters-readable"),
    ],
)
@pytest.mark.sampled
def test_a_set_up_that_has_changed_differs(machine, part, change, name):
    before = machine.load(part)
    machine.save(part, change(before))
    try:
        assert statuses(run(machine, name)) == {name: "differs"}
    finally:
        machine.save(part, before)


SWITCHES = {
    "a logon has its own logon SID": "logon.shared-sid",
    "a logon has its own logon SID and the caller's": "logon.shared-sid-on-desktop",
    "the logon service's job allows no breakaway": "logon.breakaway",
    "a runner cannot join a second job": "logon.job-nests",
    "a runner cannot create a pseudoconsole": "logon.pseudoconsole",
    "a console admits by its creator's default DACL": "logon.console",
    "a restricted thread cannot make a socket": "socket.restricted",
    "Windows adds to a DACL and reorders it": "process.dacl-read-back",
    "a child's token gets its creator's default DACL": "process.born-token",
    "the session is another user's": "session.named-objects",
    "the window station cannot be changed": "session.window-station",
    "the user's desktop is closed to the user": "session.desktop",
    "inherited entries are always merged and marked": "acl.inherited-marks",
    "a DACL is stored in another order": "acl.stored-as-given",
    "OWNER RIGHTS does not bind a creator": "acl.creator-bound",
    "a standard user cannot read accounts": "account.readable",
    "a standard user cannot open the filter engine": "account.filters-readable",
    "a standard user cannot read filters": "account.filters-readable",
    "a standard user cannot read firewall rules": "account.firewall-readable",
}


@pytest.mark.parametrize(("switch", "name"), SWITCHES.items())
@pytest.mark.sampled
def test_the_fakes_other_answer_makes_its_contract_differ(machine, switch, name):
    with machine.switched(switch):
        results = run(machine, name, "token.owner")
    assert statuses(results) == {name: "differs", "token.owner": "holds"}


@pytest.mark.parametrize(
    ("trouble", "said"),
    [("crash", "its process ended with .*0xC0000005"), ("hang", "it did not end within 8 s")],
)
@pytest.mark.slow
def test_a_crash_or_a_hang_keeps_what_was_seen_and_stops_nothing(machine, trouble, said):
    before = lasting(machine)
    machine.save("quirks", {"OpenProcess": trouble})
    limit = ["--timeout", "8"] * (trouble == "hang")
    results = run(machine, *limit, "process.marker", "job.read-back")
    assert statuses(results) == {"process.marker": "error", "job.read-back": "holds"}
    assert re.match(f"saw: the decoy's DACL: .*\nerror: {said}", results["process.marker"]["seen"])
    assert lasting(machine)["files"] == before["files"]


def test_ctrl_c_stops_it_once_it_has_tidied_up(machine):
    before = lasting(machine)["files"]
    machine.save("quirks", {"OpenProcess": "hang"})
    words = ["--scratch", machine.home, "--timeout", "5", "process.marker", "job.read-back"]
    listening = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with machine.start("sbx-contracts", *words, preexec_fn=listening) as process:
        while process.poll() is None and not any(machine.home.glob("sbx-contract-*")):
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 0x3A  # the end of STATUS_CONTROL_C_EXIT
        assert "job.read-back" not in process.stdout.read()
    assert lasting(machine)["files"] == before


def test_a_call_that_fails_is_an_error_that_names_it(machine):
    machine.reset()
    run(machine, "access.write")
    number = [call for _, call in machine.calls()].index("CreateRestrictedToken") + 1
    machine.reset(f"fail {number}")
    [result] = run(machine, "access.write").values()
    assert result["status"] == "error"
    assert re.fullmatch(r"error: CreateRestrictedToken failed: .*1450\)", result["seen"])


def test_the_accounts_are_left_alone_while_a_command_runs(tmp_path):
    machine = new_machine(tmp_path, "elevated")
    with Launcher(machine, "elevated").running("wait"):
        results = run(machine, "logon.pipe", "account.logon-types", "token.owner")
    assert list(statuses(results).values()) == ["holds", "skip", "skip"]
    assert "a sandboxed command is running" in results["logon.pipe"]["seen"]


def test_a_wrong_password_is_tried_once(tmp_path):
    machine = new_machine(tmp_path, "elevated")
    users = machine.load("users")
    machine.save("users", {name: user | {"password": "other"} for name, user in users.items()})
    results = run(machine, "logon.*")
    assert set(statuses(results).values()) == {"error"}
    assert sum(user["bad_passwords"] for user in machine.load("users").values()) == 1


def test_plain_output_shows_what_was_seen(machine):
    done = machine.run("sbx-contracts", "token.owner", "job.read-back")
    assert done.returncode == 0
    assert done.stdout.startswith("Wine ")
    assert re.search(r"^holds +token\.owner: The user", done.stdout, re.MULTILINE)
    assert f"claim: the owner: {USER}\n" in done.stdout
    assert done.stdout.endswith("\nholds: 2, differs: 0, skip: 0, error: 0\n")


def test_the_list_runs_nothing(machine):
    machine.reset()
    lines = machine.run("sbx-contracts", "--list", "job.*").stdout.splitlines()
    assert {line.split(".")[0] for line in lines} == {"job"}
    assert machine.calls() == []
    assert "--scratch" in run_wine(SHIPPED, "--help").stdout


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["token.owner", "nope"], "no contract is called 'nope'"),
        (["\x1b[2J"], "'\\x1b[2J'"),
        (["--jsno"], "unknown option '--jsno'"),
        (["--scratch"], "--scratch needs a value"),
        (["--scratch", "Z:\\absent folder"], "Z:\\absent folder is not a folder"),
        (["--timeout", "0"], "1 to 3600 seconds, not '0'"),
        (["--timeout", "5s"], "not '5s'"),
    ],
)
def test_bad_usage_is_named(words, said):
    done = run_wine(SHIPPED, *words)
    assert (done.returncode, done.stdout) == (2, "")
    assert said.lower() in done.stderr.lower()


def test_it_needs_no_file_beside_it(tmp_path):
    alone = shutil.copy(SHIPPED, tmp_path / "re named é.exe")
    done = run_wine(alone, "--json", "process.handle-list")
    assert statuses(results_of(done)) == {"process.handle-list": "holds"}


def test_the_page_is_current(listing):
    page = windows_contracts.PAGE.read_text(encoding="utf-8")
    assert page == windows_contracts.render(listing), "run `python3 ci/windows_contracts.py`"


def test_the_page_names_only_contracts_and_cases_that_exist(listing):
    contracts = [entry["id"] for entry in json.loads(listing)["contracts"]]
    assert len(set(contracts)) == len(contracts)
    manual = (ROOT / "docs/reference/cases.md").read_text(encoding="utf-8")
    known = [*contracts, *re.findall(r"`([a-z]+\.[a-z0-9.-]+)`", manual)]
    by_hand = (ROOT / "docs/windows-contracts.md").read_text(encoding="utf-8")
    by_hand = by_hand.split("## What a launch settles")[1]
    named = set(re.findall(r"`([a-z]+\.[a-z0-9.*-]+)`", by_hand)) - {"sbx.exe"}
    assert named
    assert [name for name in named if not any(fnmatchcase(k, name) for k in known)] == []
