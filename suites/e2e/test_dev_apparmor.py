"""What dev.py does where AppArmor restricts user namespaces. Scripts play sbx and sudo."""

import io
import os

import pytest

from sbxci import apparmor, host


@pytest.fixture
def offer(tmp_path, monkeypatch):
    def run(typed, sbx_exits=1, terminal=True):
        for name, script in {"sbx": f"exit {sbx_exits}", "sudo": 'echo "$@" > "$0.ran"'}.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
            (tmp_path / name).chmod(0o755)
        keyboard = io.StringIO(typed)
        keyboard.isatty = lambda: terminal
        monkeypatch.setattr("sys.stdin", keyboard)
        monkeypatch.setattr(host, "is_root", lambda: False)
        monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
        apparmor.offer_profile(tmp_path / "sbx")

    return run


def test_the_profile_is_installed_if_needed_and_agreed(offer, tmp_path):
    offer("y\n", sbx_exits=0)
    assert not (tmp_path / "sudo.ran").exists()
    offer("y\n")
    assert (tmp_path / "sudo.ran").read_text() == f"{tmp_path}/sbx setup\n"


@pytest.mark.parametrize(("typed", "terminal"), [("\n", True), ("", True), ("y\n", False)])
def test_without_a_yes_it_only_names_the_command(offer, tmp_path, typed, terminal):
    with pytest.raises(host.Failure, match=f"sudo {tmp_path}/sbx setup"):
        offer(typed, terminal=terminal)
    assert not (tmp_path / "sudo.ran").exists()


def test_stages_that_copy_sbx_say_how_to_lift_the_restriction(tmp_path, monkeypatch):
    monkeypatch.setattr(apparmor, "SETTING", setting := tmp_path / apparmor.SETTING.name)
    setting.write_text("0\n")
    apparmor.need_no_restriction()
    setting.write_text("1\n")
    with pytest.raises(host.Unavailable, match="apparmor_restrict_unprivileged_userns=0"):
        apparmor.need_no_restriction()
