"""The sweep's Windows calls, under Wine with suites/fake_win32. Wine confines nothing, so the test
itself stands in for the command. What the sweep takes is the subject of test_sweep.py."""

import os
import subprocess
import time

import pytest

from box import wait_until
from fake_machine import host_path
from windows_launch import Launcher, new_machine

HARMFUL = "[user]\nname = a\n[core]\nfsmonitor = x\n"


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    return new_machine(tmp_path_factory.mktemp("sweep"), "elevated")


@pytest.fixture(params=["unelevated", "elevated"])
def launcher(request, machine):
    return Launcher(machine, request.param)


def git(folder, *words):
    return subprocess.check_output(["git", *words], cwd=folder, text=True)


def quarantined(launcher):
    found = launcher.workspace.rglob("*.sbx-quarantined")
    return sorted(str(path.relative_to(launcher.workspace)) for path in found)


def test_what_appears_is_taken_during_the_run_and_reported_at_its_end(launcher):
    top, made = launcher.workspace, launcher.machine.folder / launcher.mode
    git(top, "init", "-q", made)
    (made / ".git/config").write_text(HARMFUL)
    with launcher.running("wait") as process:
        (top / ".envrc").write_text("x")
        wait_until(lambda: quarantined(launcher) == [".envrc.sbx-quarantined"])
        made.rename(top / "sub")
        (top / "empty").touch()
        os.link(top / "empty", top / ".mcp.json")
        (top / ".exrc").touch()
        errors = process.communicate("go\n")[1]
    taken = [".envrc", ".mcp.json", "sub/.git/config"]
    assert quarantined(launcher) == [f"{name}.sbx-quarantined" for name in taken]
    assert {host_path(path) for path in launcher.status()["quarantined"]} == {
        top / name for name in quarantined(launcher)
    }
    assert "it sets core.fsmonitor" in errors
    assert git(top, "config", "-l", "-f", "sub/.git/config") == "user.name=a\n"


def test_a_rebase_keeps_its_exec_lines_until_the_run_ends(launcher):
    top, made = launcher.workspace, launcher.machine.folder / f"rebase-{launcher.mode}"
    steps = ".git/rebase-merge/git-rebase-todo"
    git(top, "init", "-q", made)
    (made / steps).parent.mkdir()
    (made / steps).write_text("exec make test\n")
    with launcher.running("wait") as process:
        made.rename(top / "sub")
        (top / ".envrc").write_text("x")
        wait_until(lambda: ".envrc.sbx-quarantined" in quarantined(launcher))
        during = (top / "sub" / steps).read_text()
        process.communicate("go\n")
    assert (during, (top / "sub" / steps).read_text()) == ("exec make test\n", "\n")


def test_the_next_launch_sweeps_a_killed_run_but_spares_what_came_later(launcher):
    top = launcher.workspace
    with launcher.running("wait") as process:
        process.kill()
        process.wait()
        (top / ".envrc").write_text("x")
    time.sleep(2.2)  # the lease of the killed run
    (top / ".mcp.json").write_text("x")
    assert launcher.run("exit", "0").returncode == 0
    assert quarantined(launcher) == [".envrc.sbx-quarantined"]


def test_an_absent_include_is_a_comment_for_the_run(launcher):
    top = launcher.workspace
    git(top, "init", "-q")
    git(top, "config", "include.path", "../more")
    for _ in range(2):
        with launcher.running("wait") as process:
            git(top, "status")
            assert ":(D;" in launcher.machine.descriptors(top)[top / "more"].replace("AI(", "(")
            process.communicate("go\n")
        assert os.listdir(top) == [".git"]
