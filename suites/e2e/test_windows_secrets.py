"""Secrets, credentials and patterns in sbx.exe, under Wine with the fake machine."""

import json

import pytest

from fake_machine import windows_path
from windows_world import MODES, READ, World, plant


@pytest.mark.parametrize("mode", MODES)
def test_the_command_gets_no_secret(tmp_path, mode):
    world = World(tmp_path, mode)
    workspace = plant(world.home / "w", ".git/")
    env = {"Gone_Token": "hush", "Kept_Token": "kept", "INDEX": "https://a:hush@b.invalid"}
    flags = ["--keep-env", "KEPT_*", "--set-env", "MODE=on"]
    done = world.sbx(*world.words(workspace, flags, "set"), env=env)
    assert {"Kept_Token=kept", "INDEX=https://a@b.invalid", "MODE=on"} <= set(done.stdout.split())
    assert "hush" not in done.stdout + done.stderr


def test_listed_moved_and_matched_files_are_unreadable(tmp_path):
    world = World(tmp_path, "elevated")
    hidden = (".m2/settings.xml", "keys/one", "keys/two", "w/a/b/.ENV", "w/a/k.PEM")
    shown = (".m2/repository/a", "keys/other", "w/a/b/c")
    workspace = plant(world.home, *hidden, *shown, "w/.git/") / "w"
    env = {"KUBECONFIG": f"{windows_path(world.home / 'keys/one')};..\\keys\\two"}
    flags = ["--deny-read", "**\\.env", "--deny-read", "{workspace}/a/*.pem"]
    world.launch(workspace, *flags, env=env)
    answers = world.allows(*((world.home / name, READ) for name in hidden + shown))
    assert answers == [False] * len(hidden) + [True] * len(shown)
    policy = json.loads(world.sbx("run", "--dry-run", "-C", workspace).stdout)
    assert any(path.endswith("\\PowerShell\\PSReadLine") for path in policy["deny_read"])
