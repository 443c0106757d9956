"""What a Windows launch makes before it plans its grants, on the fake machine."""

import pytest

from fake_machine import USER, windows_path
from windows_world import READ, WRITE, World, plant


def test_a_fence_above_the_state_folder_leaves_the_temp_folder_open(tmp_path):
    world = World(tmp_path, "unelevated")
    shared = plant(world.disk / "shared", "file")
    world.seed(shared, f"O:{USER}G:{USER}D:P(A;OICI;FA;;;WD)")
    workspace = plant(world.home / "w", "file")
    env = {"SBX_STATE_FOLDER": windows_path(shared / "state")}
    env["WINEPATH"] = windows_path(shared)
    with world.running(workspace, env=env) as temp:
        assert temp.is_relative_to(shared)
        assert world.allows((shared / "file", WRITE), (temp, WRITE)) == [False, True]


def test_a_protected_state_folder_leaves_the_temp_folder_open(tmp_path):
    world = World(tmp_path, "unelevated")
    workspace = plant(world.home / "w", "file", "state/file")
    state = workspace / "state"
    with world.running(workspace, env={"SBX_STATE_FOLDER": windows_path(state)}) as temp:
        assert temp.is_relative_to(state)
        assert world.allows((state / "file", WRITE), (temp, WRITE)) == [False, True]


@pytest.mark.parametrize("has_secret", [False, True])
def test_to_a_read_rule_a_placeholder_is_absent_until_it_holds_a_file(tmp_path, has_secret):
    world = World(tmp_path, "elevated")
    workspace = plant(world.home / "w", "file")
    with world.running(workspace):
        if has_secret:
            plant(workspace / ".codex", "secret")
        done = world.launch(workspace, "--deny-read", workspace / ".codex")
        assert ("does not exist" in done.stderr) != has_secret
        assert any(grant["kind"] == "deny-read" for grant in world.ledger()) == has_secret
        if has_secret:
            asked = [(workspace / "file", READ), (workspace / ".codex/secret", READ)]
            assert world.allows(*asked) == [True, False]
