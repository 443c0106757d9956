"""What sbx 0.1.0 stored on Windows opens. The documents are written here as it wrote them."""

import json
import shutil

import pytest

from fake_machine import USER, windows_path
from setup_machine import SetupMachine, succeeded
from windows_world import READ, WRITE, World, plant

GRANT = """{{"kind": "{kind}", "path": {path}, "id": "{id}", "group": "{group}",
  "done": true, "kept": 0}}"""
LEDGER = '{{"version": 1, "grants": [{grants}]}}'
NOTE = """{{"version": 1, "group": "", "placeholders": [{}],
  "denied": [], "allowed": [], "needed": []}}"""
ACCOUNT = """{{"sid": "{sid}", "sealed_password": "{sealed_password}",
  "password_set": {password_set}}}"""
RECORD = """{{"schema": "sbx-setup/1", "user_sid": "{user_sid}", "group_sid": "{group_sid}",
  "allow_loopback": false, "offline": {offline}, "online": {online}}}"""
PLACES = ("sbx", "Packages/App/LocalCache/Local/sbx")


def as_released(world, place="sbx"):
    """Leaves the entries on the files, and their ledger and the caches where 0.1.0 had them."""
    former = plant(world.local_app_data / place, "state/notes/", "state/temp/", "state/ledger.lock")
    grants = (
        GRANT.format(**grant | {"path": json.dumps(grant["path"])}) for grant in world.ledger()
    )
    text = LEDGER.format(grants=", ".join(grants))
    for name in ("ledger.json", "ledger.copy.json"):
        (former / "state" / name).write_text(text)
    (world.state.parent / "workspaces").rename(former / "workspaces")
    shutil.rmtree(world.state.parent)
    return former


@pytest.fixture
def world(tmp_path):
    world = World(tmp_path, "unelevated")
    plant(world.local_app_data, "Packages/App/LocalCache/Local/")
    return world


@pytest.fixture
def workspace(world):
    return plant(world.home / "w", "file", ".git/config")


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.sampled
def test_removal_finds_the_former_ledger(world, workspace, place):
    before = world.descriptors()
    world.launch(workspace)
    former = as_released(world, place)
    assert windows_path(workspace) in world.sbx("setup", "--remove", "--dry-run").stdout
    assert former.exists() and not world.state.exists()
    world.remove()
    assert world.descriptors() == before


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.sampled
def test_a_launch_takes_the_ledger_the_caches_and_a_killed_run_over(world, workspace, place):
    other = plant(world.home / "other", "file")
    before = world.descriptors()
    with world.running(workspace):
        marker = (workspace / ".codex/.gitignore").read_bytes()
    recorded = {(grant["kind"], grant["id"]) for grant in world.ledger()}
    former = as_released(world, place)
    plant(former, "workspaces/kept/file", "state/temp/0123456789ab/file")
    (plant(workspace, ".codex/") / ".codex/.gitignore").write_bytes(marker)
    note = NOTE.format(json.dumps(windows_path(workspace / ".codex")))
    (former / "state/notes/0123456789ab").write_text(note)

    world.launch(other)
    assert recorded <= {(grant["kind"], grant["id"]) for grant in world.ledger()}
    assert (world.state.parent / "workspaces/kept/file").exists()
    assert not former.exists() and not (workspace / ".codex").exists()
    world.launch(workspace)
    assert world.allows((workspace / "file", WRITE), (workspace / ".git", WRITE)) == [True, False]
    world.remove()
    assert world.descriptors() == before


def test_a_former_folder_that_was_moved_and_linked_is_found(world, workspace):
    before = world.descriptors(workspace)
    world.launch(workspace)
    former = as_released(world)
    former.symlink_to(former.rename(world.disk / "moved"))
    world.remove()
    assert world.descriptors(workspace) == before


def test_a_state_folder_that_leads_to_the_former_one_keeps_its_ledger(world, workspace):
    before = world.descriptors(workspace)
    world.launch(workspace)
    world.state.parent.symlink_to(as_released(world))
    world.launch(plant(world.home / "other", "file"))
    assert windows_path(workspace) in {grant["path"] for grant in world.ledger()}
    world.remove()
    assert world.descriptors(workspace) == before
    assert world.state.parent.is_symlink()


def test_a_packaged_copy_is_taken_before_the_ledger_that_it_may_hide(world, workspace):
    world.launch(workspace)
    hidden = as_released(world)
    private = shutil.copytree(hidden, world.local_app_data / PLACES[1])
    for name in ("ledger.json", "ledger.copy.json"):
        (private / "state" / name).write_text("{")
    assert "the ledger is damaged" in world.refusal(workspace)
    assert (hidden / "state/ledger.json").exists()


def test_a_former_ledger_that_is_in_use_or_damaged_is_named_and_kept(world, workspace):
    world.launch(workspace)
    state = as_released(world) / "state"
    with world.start("reader", state / "ledger.lock") as earlier_run:
        assert earlier_run.stdout.readline().strip() == "ready"
        try:
            assert "an earlier version of sbx is still running" in world.refusal(workspace)
        finally:
            earlier_run.communicate("")
    for name in ("ledger.json", "ledger.copy.json"):
        (state / name).write_text("{")
    assert "sbx doctor --fix" in world.refusal(workspace)
    assert (state / "ledger.json").read_text() == "{"
    world.sbx("doctor", "--fix", "--mode", "unelevated", "-C", workspace, "state.files")
    world.launch(workspace)


def test_a_key_that_the_former_version_opened_is_closed(tmp_path):
    world = World(tmp_path, "elevated")
    workspace = plant(world.home / "w", ".git/")
    key = plant(world.home, "Documents/server.pem") / "Documents/server.pem"
    world.launch(workspace)
    key.write_text("-----BEGIN RSA PRIVATE KEY-----\ndecoy\n")
    as_released(world)
    assert world.allows((key, READ)) == [True]
    world.launch(workspace)
    assert world.allows((key, READ), (key.parent, READ)) == [False, True]


def test_a_key_in_a_closed_folder_that_the_former_version_opened_is_closed(tmp_path):
    world = World(tmp_path, "elevated")
    key = plant(world.home, "keys/server.pem") / "keys/server.pem"
    key.write_text("-----BEGIN RSA PRIVATE KEY-----\ndecoy\n")
    world.seed(key.parent, f"O:{USER}G:{USER}D:P(A;OICI;FA;;;{USER})")
    world.launch(key.parent, "--read-only")  # opens it as 0.1.0 did each folder of the profile
    plant(world.state.parent, "workspaces/")
    as_released(world)
    assert world.allows((key, READ)) == [True]
    world.launch(plant(world.home / "w", ".git/"))
    assert world.allows((key, READ)) == [False]


def test_a_former_set_up_is_named_and_brought_up_to_date(tmp_path):
    machine = SetupMachine(tmp_path)
    succeeded(machine.setup())
    record = json.loads(machine.record.read_text())
    accounts = {role: ACCOUNT.format(**record[role]) for role in ("offline", "online")}
    machine.record.write_text(RECORD.format(**record | accounts | {"user_sid": USER}))
    filters, users = machine.load("filters"), machine.load("users")
    machine.edit("filters", lambda all_: [entry.pop("packages", None) for entry in all_.values()])

    refused = machine.launch()
    assert refused.returncode == 125 and "Run `sbx setup` once" in refused.stderr
    assert machine.faults() == {"filters": "wrong", "state": "wrong"}
    succeeded(machine.setup())
    assert (machine.load("filters"), machine.load("users")) == (filters, users)
    succeeded(machine.launch())
