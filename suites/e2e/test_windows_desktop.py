"""The user's own desktop, under Wine with suites/fake_win32."""

import pytest

from windows_launch import Launcher, new_machine

# Windows, menus, hooks, recording and sending input; deleting it, and changing its DACL or owner.
WRITING = 0xD00BE


@pytest.mark.parametrize("mode", ["unelevated", "elevated"])
def test_a_command_cannot_write_to_the_users_desktop(tmp_path, mode):
    launcher = Launcher(new_machine(tmp_path, mode), mode)
    assert launcher.run("mark").returncode == 0
    [command] = launcher.log()
    assert command["users_desktop"] & WRITING == 0
    assert command["own_reach"]["desktop"] & WRITING == WRITING


def test_the_entry_is_written_once_and_removal_takes_it_out(tmp_path):
    launcher = Launcher(new_machine(tmp_path, "unelevated"), "unelevated")
    for _ in range(2):
        assert launcher.run("mark").returncode == 0
    assert [call for _, call in launcher.machine.changes()].count("SetUserObjectSecurity") == 1
    assert list(launcher.machine.load("session")) == ["Desktop"]
    done = launcher.machine.sbx("setup", "--remove")
    assert done.returncode == 0, done.stdout + done.stderr
    assert not launcher.machine.load("session")
