"""The shipped sbx.exe, with no fake, under Wine, which accepts restrictions and enforces none."""

import json

from fake_machine import PROGRAMS, run_wine, windows_path


def refused(folder, *flags):
    workspace = folder / "work"
    workspace.mkdir()
    status = folder / "status.json"
    words = ["run", *flags, "--status-file", windows_path(status), "--", "cmd", "/c", "mkdir mark"]
    done = run_wine(PROGRAMS.parent / "bin/sbx.exe", *words, cwd=workspace)
    assert done.returncode == 125, done.stderr
    assert not json.loads(status.read_text())["started"]
    assert not list(workspace.iterdir())
    return done.stderr


def test_the_unelevated_mode_names_the_read_back_that_failed(tmp_path):
    errors = refused(tmp_path, "--mode", "unelevated")
    assert "the read-back of the restricted token failed" in errors
    assert "restricting SID" in errors and "token.restricted" in errors


def test_with_no_set_up_both_ways_forward_are_named(tmp_path):
    errors = refused(tmp_path)
    assert "sbx setup" in errors and "--mode unelevated" in errors
