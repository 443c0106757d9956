"""The ledger under crashes, damage and contention, and removal, on the fake machine."""

import json
import os
import shutil

import pytest

from fake_machine import ERROR_SHARING_VIOLATION, EXIT_ENDED, USER, windows_path
from windows_world import MODES, MODIFY, REAL_USER, WRITE, WRITE_DAC, World, plant

OWN = f"O:{USER}G:{USER}D:"


@pytest.fixture
def world(tmp_path):
    return World(tmp_path, "unelevated")


@pytest.fixture
def workspace(world):
    return plant(world.home / "w", "src/file", ".git/hooks/hook")


def assert_confined(world, workspace):
    questions = (workspace / "src/file", WRITE), (workspace / ".git/hooks/hook", WRITE)
    assert world.allows(*questions) == [True, False]


@pytest.mark.parametrize("mode", MODES)
def test_removal_restores_every_descriptor(tmp_path, mode):
    world = World(tmp_path, mode)
    plant(world.home, "Documents/file", ".ssh/key", "temp/file")
    first = plant(world.home / "a", "src/file", ".git/hooks/hook", "sub/.git/x", "odd", "own/file")
    second = plant(world.place("server drive") / "b", "file", ".git/config")
    unusual = f"{OWN}AI(A;;FA;;;WD)(D;;0x2;;;BG)(A;ID;FA;;;{USER})"
    world.files(
        {"seed": first / "odd", "sddl": unusual},
        {"seed": first / ".git/hooks/hook", "sddl": unusual},
        {"seed": first / "own", "sddl": f"{OWN}PAI(A;OICI;FA;;;{USER})"},
        {"seed": second, "sddl": f"{OWN}P(A;OICI;FA;;;{USER})(A;OICI;RC;;;S-1-3-4)"},
    )
    before = world.descriptors(world.home) | world.descriptors(second.parent)
    reads = ["--deny-read", first / "src", "--allow-read", world.home / ".ssh"]
    world.launch(first / "sub")
    world.launch(first, "--write", second, "--temp", world.home / "temp")
    world.launch(first, *(reads if mode == "elevated" else []))
    assert world.descriptors(first)[first / "odd"] != before[first / "odd"]
    before[plant(second, "new") / "new"] = before[second / "file"]
    world.remove()
    assert world.descriptors(world.home) | world.descriptors(second.parent) == before


def test_removal_hands_the_accounts_files_to_the_user(tmp_path):
    world = World(tmp_path, "elevated")
    workspace = plant(world.place("server drive") / "w", ".git/")
    world.launch(workspace)
    account = world.token()["user"]
    plant(workspace, "made/file", "private/file")
    private = f"O:{account}G:{USER}D:P(D;OICI;FA;;;{USER})(A;OICI;FA;;;{account})"
    world.files(
        *({"created": workspace / name, "by": account} for name in ("made", "made/file")),
        {"seed": workspace / "private", "sddl": private},
        {"created": workspace / "private/file", "by": account},
    )
    assert world.allows((workspace / "private/file", WRITE), token=REAL_USER) == [False]
    world.remove()
    found = world.descriptors(workspace)
    assert all(sddl.startswith(f"O:{USER}G") for sddl in found.values())
    assert not any(account in sddl.partition("D:")[2] for sddl in found.values())
    assert all(world.allows(*((path, MODIFY | WRITE_DAC) for path in found), token=REAL_USER))


def test_removal_follows_a_moved_workspace_and_forgets_a_deleted_one(world, workspace):
    before = sorted(world.descriptors(workspace).values())
    gone = plant(world.home / "gone", "file")
    world.launch(workspace, "--write", gone)
    moved = workspace.rename(world.home / "moved")
    shutil.rmtree(gone)
    world.remove()
    assert sorted(world.descriptors(moved).values()) == before
    assert not world.state.exists()


def test_removal_lists_what_it_could_not_change_and_tries_again(world, workspace):
    before = world.descriptors(workspace)
    world.launch(workspace)
    file = workspace / "src/file"
    granted = world.descriptors(file)[file]
    stuck = granted.replace(f"O:{USER}", "O:BA").replace(f"0x1f01ff;;;{USER}", f"FR;;;{USER}")
    world.seed(file, stuck)
    done = world.sbx("setup", "--remove")
    assert done.returncode == 1
    assert windows_path(file) in done.stdout + done.stderr
    world.seed(file, granted)
    world.remove()
    assert world.descriptors(workspace) == before


@pytest.mark.slow
def test_a_launch_that_ends_midway_is_finished_by_the_next(tmp_path):
    def prepared(name):
        world = World(tmp_path / name, "unelevated")
        return world, plant(world.home / "w", "src/file", ".git/hooks/hook")

    world, workspace = prepared("whole")
    world.launch(workspace)
    changes = [call for _, call in world.changes()]
    writes = changes.count("set a file's descriptor")
    for number in range(len(changes), 0, -4):
        world, workspace = prepared(str(number))
        world.reset(f"end {number}")
        assert world.attempt(workspace).returncode == EXIT_ENDED
        made = [call for _, call in world.changes()].count("set a file's descriptor")
        world.reset()
        world.launch(workspace)
        # Two placeholders and their markers are made anew, and need no edit if they can inherit.
        assert 0 <= writes - made - world.count("NtSetSecurityObject") <= 4
        assert_confined(world, workspace)
        assert sorted(os.listdir(workspace)) == [".git", "src"]
        assert os.listdir(world.state / "notes") == os.listdir(world.state / "temp") == []


def test_launches_side_by_side_keep_the_ledger_whole(world):
    spaces = [plant(world.home / f"w{n}", "src/file", ".git/hooks/hook") for n in range(4)]
    before = world.descriptors(world.home)
    runs = [world.start("sbx", *world.words(space, (), "echo started")) for space in spaces * 2]
    for run in runs:
        assert run.communicate(timeout=300) == ("started\n", "")
    recorded = [(grant["kind"], grant["path"]) for grant in world.ledger() if grant["done"]]
    for space in spaces:
        for kind, path in (("root", space), ("pin", space), ("protect", space / ".git")):
            assert recorded.count((kind, windows_path(path))) == 1
        assert sorted(os.listdir(space)) == [".git", "src"]
    world.remove()
    assert world.descriptors(world.home) == before


@pytest.mark.parametrize(
    "spoil", [lambda text: bytes(len(text)), lambda text: text[:90]], ids=["nul", "truncated"]
)
@pytest.mark.sampled
def test_a_damaged_ledger_is_restored_or_named(world, workspace, spoil):
    before = world.descriptors(world.home)
    world.launch(workspace)
    ledger, copy = world.state / "ledger.json", world.state / "ledger.copy.json"
    whole = ledger.read_bytes()
    ledger.write_bytes(spoil(whole))
    world.launch(workspace)
    assert ledger.read_bytes() == whole

    for path in (ledger, copy):
        path.write_bytes(spoil(whole))
    message = world.refusal(workspace)
    assert "the ledger is damaged" in message
    assert "sbx doctor --fix" in message
    world.sbx("doctor", "--fix", "--mode", "unelevated", "-C", workspace, "state.files")
    assert (world.state / "ledger.json.damaged").read_bytes() == spoil(whole)
    world.launch(workspace)
    assert_confined(world, workspace)
    world.remove()
    assert world.descriptors(world.home) == before


def test_a_newer_ledger_is_left_alone(world, workspace):
    newer = json.dumps({"version": 2})
    ledger = plant(world.state, "./") / "ledger.json"
    ledger.write_text(newer)
    assert "has version 2" in world.refusal(workspace)
    removal = world.sbx("setup", "--remove")
    assert (removal.returncode, "has version 2" in removal.stderr) == (1, True), removal.stderr
    assert ledger.read_text() == newer


def test_no_reader_can_open_the_lock_file_during_a_run(world, workspace):
    def read_error():
        return world.run("command", "read-error", world.state / "ledger.lock").returncode

    with world.running(workspace):
        assert read_error() == ERROR_SHARING_VIOLATION
    assert read_error() == 0


def test_removal_takes_the_records_of_runs(world, workspace):
    world.launch(workspace)
    plant(world.state, "runs/record")
    world.remove()
    assert not world.state.parent.exists()
