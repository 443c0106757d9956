"""--git's Windows side, under Wine with suites/fake_win32. Wine confines nothing, so these tests
ask the access model about the DACLs that sbx sets, and the host's git stands in for the command."""

import subprocess

import pytest

from fake_machine import windows_path
from windows_launch import Launcher, new_machine
from windows_world import DELETE, MODES, WRITE, World, plant

IDENTITY = ("-c", "user.name=sbx", "-c", "user.email=sbx@example.invalid")
OWN_CODE = ord("g")  # the waiting command exits with the first byte that it reads


def git(folder, *words):
    return subprocess.check_output(["git", *IDENTITY, *words], cwd=folder, text=True)


def commit(top, *names):
    plant(top, *names)
    git(top, "add", "-A")
    git(top, "commit", "-qm", "commit")


def add_worktree(top, tree):
    """With the paths that git writes on Windows."""
    git(top, "worktree", "add", "-q", tree)
    folder = top / ".git/worktrees" / tree.name
    (tree / ".git").write_text(f"gitdir: {windows_path(folder)}\n".replace("\\", "/"))
    (folder / "gitdir").write_text(f"{windows_path(tree)}/.git\n".replace("\\", "/"))


@pytest.mark.sampled
@pytest.mark.parametrize("start", ["main/sub", "tree/sub"])
@pytest.mark.parametrize("mode", MODES)
def test_the_repository_is_open_but_for_its_steering_parts(tmp_path, mode, start):
    world = World(tmp_path, mode)
    home = world.home
    git(home, "init", "-q", "main")
    commit(home / "main", "sub/file", "file", ".vscode/tasks.json")
    add_worktree(home / "main", home / "tree")
    own, other = ("main", "tree") if start == "main/sub" else ("tree", "main")
    opened = [f"{own}/file", "main/.git", "main/.git/objects", "main/.git/refs/heads"]
    opened.append("main/.git/index" if own == "main" else "main/.git/worktrees/tree/index")
    closed = [f"{other}/file", f"{own}/.vscode/tasks.json", "main/.git/config", "main/.git/hooks"]
    closed += ["tree/.git", "main/.git/worktrees/tree/commondir"]
    closed += ["main/.git/worktrees/tree/HEAD"] if own == "main" else []

    def allowed(access, names, *flags):
        with world.running(home / start, *flags):
            answers = world.allows(*((home / name, access) for name in names))
        return [name for name, answer in zip(names, answers, strict=True) if answer]

    assert allowed(WRITE, opened + closed) == []
    assert allowed(WRITE, opened + closed, "--git") == opened
    parts = [opened[-1], "main/.git", "main/.git/config", "main/.git/hooks"]
    # The unelevated mode's declared gap: deleting through a parent that is outside the roots.
    gap = ["main/.git"] if (mode, own) == ("unelevated", "tree") else []
    assert allowed(DELETE, parts, "--git") == [opened[-1], *gap]
    assert allowed(WRITE, opened + closed) == []


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    return new_machine(tmp_path_factory.mktemp("git"), "unelevated")


def test_a_checkout_that_leaves_a_guarded_file_behind_fails_the_run(machine):
    launcher = Launcher(machine, "unelevated")
    top = launcher.workspace
    git(top, "init", "-q")
    commit(top, "file", ".vscode/tasks.json")
    (top / ".vscode/tasks.json").write_text("other")
    commit(top, "more")
    with launcher.running("wait", flags=["--git"]) as process:
        git(top, "read-tree", "-m", "HEAD~")  # the index, as such a checkout leaves it
        errors = process.communicate("go\n")[1]
    assert process.returncode == 125
    assert f"could not update {windows_path(top / '.vscode/tasks.json')}," in errors
    assert launcher.status()["exit"] == OWN_CODE


def test_an_empty_folder_stays_empty_for_a_clone(machine):
    launcher = Launcher(machine, "unelevated")
    top, source = launcher.workspace, machine.folder / "source"
    git(top, "init", "-q", source)
    commit(source, "file")
    with launcher.running("wait", flags=["--git"]) as process:
        git(top, "clone", "-q", source, ".")
        (top / ".git/hooks/pre-commit").write_text("x")
        process.communicate("go\n")
    assert process.returncode == OWN_CODE
    assert git(top, "status", "-s", "--ignored") == ""
    assert (top / ".git/hooks/pre-commit.sbx-quarantined").exists()
