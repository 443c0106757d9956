"""What sbx.exe says of refusals, which it cannot observe, under Wine with the fake machine."""

import json

import pytest

from fake_machine import windows_path
from windows_launch import COMMAND, Launcher, new_machine


@pytest.fixture(params=["unelevated", pytest.param("elevated", marks=pytest.mark.slow)])
def launcher(request, tmp_path):
    return Launcher(new_machine(tmp_path, request.param), request.param)


def test_a_run_says_its_mode_and_that_it_observed_nothing(launcher):
    (launcher.workspace / "p.toml").write_text("[sbx]\nset_env = { FROM = 'profile' }")
    env = launcher.describe(flags=["--profile", "p.toml", "--learn", "learned.toml"])["env"]
    assert (env["SBX_SANDBOX"], env["FROM"]) == (launcher.mode, "profile")
    assert (launcher.status()["denials"], launcher.status()["denials_observed"]) == ([], [])
    assert "observed nothing" in (launcher.workspace / "learned.toml").read_text()


def test_a_background_process_that_ends_with_the_run_is_counted(launcher):
    script = launcher.workspace / "leave.bat"
    script.write_text(f"@start /b {windows_path(COMMAND)} survive\n")
    assert launcher.run(program=script).stderr == "sbx: ended 1 background process with the run\n"


def test_a_log_is_explained(launcher):
    folder = launcher.machine.home / "out put"
    folder.mkdir()
    target = windows_path(folder / "new")
    log = f"PermissionError: [Errno 13] Permission denied: {target!r}\r\n"
    (launcher.workspace / "log").write_text(log)
    words = ["explain", "--mode", launcher.mode, "--json", "--log", "log"]
    done = launcher.machine.sbx(*words, cwd=launcher.workspace)
    (denial,) = json.loads(done.stdout)["denials"]
    assert (denial["target"], denial["allow"]) == (target, ["--write", windows_path(folder)])
