"""--git with real git: everyday commands give what they give with no sandbox."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

from box import at_both_levels, remove, without_broker
from host_git import on_host, prepare, quarantined

# The remote lies in the work tree, where a push can write it.
SET_UP = """
git config --global init.defaultBranch main
git init -q; mkdir sub; echo one > file.txt; echo one > sub/f
printf '/remotes\\n/trees\\n' > .gitignore
{layout}
git add -A; git commit -qm first
git init -q "$HOME/lib"; (cd "$HOME/lib"; echo lib > l; git add l; git commit -qm lib)
git clone -q --bare . remotes/origin.git; git remote add origin "$PWD/remotes/origin.git"
git fetch -q
"""
HOOK = "hook() { mkdir -p $(dirname $1); printf '#!/bin/sh\\n%s\\n' \"$2\" > $1; chmod +x $1; }\n"
LAYOUTS = {
    "plain": "",
    "pre-commit": HOOK
    + "hook .git/hooks/pre-commit true; echo 'repos: []' > .pre-commit-config.yaml",
    "husky": HOOK
    + """hook .husky/_/pre-commit 'sh .husky/pre-commit'; echo '*' > .husky/_/.gitignore
    echo true > .husky/pre-commit; git config core.hooksPath .husky/_""",
    "tracked hooks": HOOK + "hook .githooks/pre-commit true; git config core.hooksPath .githooks",
}
SUBMODULE = 'git submodule -q add "$HOME/lib" ../lib; git commit -qm lib'
COMMIT = "echo more >> f; git commit -qam more"
# Each step is a run of its own, in the subfolder. Those that begin with "host:" have no sandbox.
WITHOUT_CONFIG = {
    "commit": ["echo two > f; echo new > ../new; git add -A ..; git commit -qm two; git mv f .."],
    "stash": ["echo two > ../file.txt; git stash -q", "git stash pop -q"],
    "rebase and merge": [
        f"git switch -qc topic; {COMMIT}; git switch -q main; echo x > g; git add g",
        "git commit -qm g; git rebase -q main topic; git switch -q main",
        "git merge -q --no-ff -m merged topic",
    ],
    "gc": ["host: git worktree add -q $HOME/tree", "git gc -q --prune=now; git fsck"],
    "automatic gc": [
        f"git repack -q; {COMMIT}; git repack -q",
        "git -c gc.autoPackLimit=1 gc -q --auto",
        "test $(ls ../.git/objects/pack/*.pack | wc -l) = 1",
    ],
    "a file beside a guarded one": [
        "host: mkdir .vscode; echo x > .vscode/tasks.json; git add -A; git commit -qm settings",
        "git switch -qc topic; git rm -q f; git commit -qm gone; git switch -q main",
        "cd ..; git switch -q topic",
    ],
    "clone": ["git clone -q $HOME/lib copy; git init -q fresh; git -C copy config user.name a"],
    "a worktree in one run": [
        "git worktree add -q ../trees/a; git -C ../trees/a commit -q --allow-empty -m a;"
        "git worktree move ../trees/a b; git -C b status -s; git worktree remove b"
    ],
    "a worktree that stays": ["git worktree add -q ../trees/a"],
}
WITH_CONFIG = {
    "tracking": ["git switch -qc topic --track origin/main", "git branch -m topic other"],
    "push and fetch": [
        f"git switch -qc topic; {COMMIT}; git push -qu origin topic",
        "git remote add lib $HOME/lib; git fetch -q --all; git pull -q",
    ],
    "work in a worktree": [
        "git worktree add -q ../trees/a",
        f"cd ../trees/a/sub; {COMMIT}",
    ],
    "a nested clone": [
        "git clone -q $HOME/lib copy",
        "cd copy; git switch -qc topic --track origin/main; git commit -q --allow-empty -m a",
        "rm -rf copy; git clone -q $HOME/lib copy",
    ],
}
# These need a work tree with nothing guarded in it.
REMOVING = {
    "a worktree in several runs": [
        "git worktree add -q ../trees/a",
        "git worktree move ../trees/a b",
        "git worktree remove b",
    ],
    "a stale worktree": ["host: git worktree add -q a; rm -r a", "git worktree prune"],
    "a submodule in one run": [
        f"{SUBMODULE}; git mv ../lib lib; git commit -qm moved; git submodule -q deinit lib;"
        "git submodule -q update --init",
        "git rm -q lib",
    ],
    "a submodule in several runs": [
        SUBMODULE,
        "git -C ../lib commit -q --allow-empty -m more; git commit -qam more",
        "git mv ../lib lib; git commit -qm moved",
        "git submodule -q deinit lib",
        "git submodule -q update --init",
    ],
    "lfs": [
        "host: git lfs install >/dev/null; git lfs track '*.bin'; git add -A; git commit -qm lfs",
        "echo big > a.bin; git add a.bin; git commit -qm big; git push -q origin main",
        "rm a.bin; git checkout a.bin; git worktree add -q ../trees/a",
        "git clone -q ../remotes/origin.git copy; grep big copy/sub/a.bin ../trees/a/sub/a.bin",
    ],
}
STATE = """
for top in $(find . -name .git -prune | sort); do (cd $top/..; pwd
    git status --porcelain --ignored; git for-each-ref --format='%(refname) %(tree) %(upstream)'
    git config -l --local; git worktree list --porcelain | grep -v ^HEAD; git ls-files) done
find . -name .git -prune -o -name remotes -prune -o -type f -exec cksum {} + | sort
ls .git/worktrees .git/modules 2>&1 || true
"""
IN_FOREGROUND = {"GIT_CONFIG_PARAMETERS": "'gc.autoDetach=false'"}
# So that both sides make the same commits.
DATES = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2020-01-01T00:00:00Z")


def state_after(box, steps, layout, flags):
    """With None as the flags there is no sandbox."""
    for folder in (box.workspace, box.home):
        remove(folder)
        box.mkdir(folder)
    prepare(box).env |= DATES
    on_host(box, SET_UP.format(layout=LAYOUTS[layout]))
    for step in steps:
        sandbox = [] if flags is None or "host:" in step else [box.program, "run", *flags, "--"]
        script = step.removeprefix("host:")
        env = {} if sandbox else IN_FOREGROUND
        done = box.host(*sandbox, "sh", "-ec", script, cwd=box.workspace / "sub", env=env)
        assert done.returncode == 0, f"{step}\n{done.stderr}"
        said = [line for line in done.stderr.splitlines() if line.startswith("sbx:")]
        assert said == [], step
    state = box.host("sh", "-ec", STATE)
    assert state.returncode == 0, state.stderr
    return state.stdout


def assert_same_as_outside(box, steps, layout="plain", flags=("--git",)):
    assert state_after(box, steps, layout, flags) == state_after(box, steps, layout, None)
    assert quarantined(box) == []


@pytest.mark.sampled
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", WITHOUT_CONFIG | WITH_CONFIG)
def test_everyday_git(ordinary_box, name, layout):
    assert_same_as_outside(ordinary_box, (WITHOUT_CONFIG | WITH_CONFIG)[name], layout)


@pytest.mark.sampled
@pytest.mark.parametrize("name", REMOVING)
def test_worktrees_submodules_and_lfs(ordinary_box, name):
    assert_same_as_outside(ordinary_box, REMOVING[name])


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["push and fetch", "a worktree in several runs", "a submodule in one run", "lfs"]
)
def test_as_root_too(root_box, name):
    assert_same_as_outside(root_box, (WITHOUT_CONFIG | WITH_CONFIG | REMOVING)[name])


@pytest.mark.slow
@without_broker
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", WITHOUT_CONFIG)
def test_without_a_broker_all_works_that_leaves_the_config_alone(ordinary_box, name, layout):
    assert_same_as_outside(ordinary_box, WITHOUT_CONFIG[name], layout)


@pytest.mark.slow
@pytest.mark.parametrize("name", WITH_CONFIG | REMOVING)
def test_a_workspace_in_the_temp_folder(ordinary_box, name):
    box = ordinary_box
    folder = box.own(Path(tempfile.mkdtemp(dir="/tmp")))
    box.workspace = folder / "workspace"
    box.mkdir(box.workspace)
    try:
        assert_same_as_outside(box, (WITH_CONFIG | REMOVING)[name])
    finally:
        remove(folder)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", sorted({*WITHOUT_CONFIG, *WITH_CONFIG, *REMOVING} - {"automatic gc"})
)
def test_a_repository_that_the_command_makes_needs_no_flag(ordinary_box, name):
    steps = (WITHOUT_CONFIG | WITH_CONFIG | REMOVING)[name]
    script = "\n".join(f"({step.removeprefix('host:')})" for step in steps)
    script = (
        script.replace("$HOME/tree", "tree").replace("install", "version").replace("(git rm", "(:")
    )
    made = """git clone -q .. made; cd made; git clone -q --bare . remotes/origin.git
    git remote remove origin; git remote add origin "$PWD/remotes/origin.git"; git fetch -q"""
    steps = ["host: git lfs install --skip-repo", f"{made}; cd sub\n{script}"]
    assert_same_as_outside(ordinary_box, steps, flags=())


@at_both_levels
@pytest.mark.parametrize("start", ["git init -q", "git clone -q $HOME/lib ."])
def test_a_folder_that_is_no_repository_becomes_one(ordinary_box, start):
    box = prepare(ordinary_box)
    box.repository(box.home / "lib")
    box.succeeds(f"{start} && echo x > new && git add new && git commit -qm new", "--git")
    assert box.git("log", "-1", "--format=%s") == "new\n"
    assert box.git("status", "--porcelain", "--ignored") == ""


@at_both_levels
@pytest.mark.parametrize(
    "make", ["git worktree add -q ../tree", "git submodule -q add $HOME/lib lib"]
)
def test_the_workspace_is_a_linked_worktree_or_a_submodule(ordinary_box, make):
    box = prepare(ordinary_box)
    box.repository(box.home / "lib")
    main = box.repository()
    on_host(box, make)
    top = (main / make.split()[-1]).resolve()
    script = "echo two > ../file.txt; git commit -qam two"
    box.succeeds(script, "--git", cwd=box.mkdir(top / "sub"))
    assert box.git("log", "--format=%s", cwd=top) == "two\nfirst\n"
    box.refuses(f"touch {main}/file.txt", "--git", cwd=top)


@at_both_levels
def test_reading_commands_work_in_an_lfs_repository_with_no_flag(ordinary_box):
    box = prepare(ordinary_box)
    assert shutil.which("git-lfs")
    box.workspace = box.mkdir("it's $here")
    on_host(
        box,
        """git init -q; git lfs install; git lfs track '*.bin'; echo one > a.bin; echo same > b.bin
        git add -A; git commit -qm first; echo two > a.bin; touch -d 2020-01-01 b.bin""",
    )
    script = "git status -s; git diff; git log -p; git archive HEAD b.bin | tar xO"
    done = box.sh(f"set -e; {script}")
    assert (done.stdout, done.stderr) == (box.host("sh", "-c", script).stdout, "")
    assert " M a.bin\n" in done.stdout
    assert done.stdout.endswith("same\n")

    box.succeeds("git init -q new; cp .gitattributes a.bin new; git -C new add -A")
    assert any(files for _, _, files in os.walk(box.workspace / "new/.git/lfs/objects"))


@pytest.mark.slow
@at_both_levels
@pytest.mark.parametrize("hooks", [None, ".githooks", "tools/hooks"])
def test_a_push_from_a_new_clone_sends_its_lfs_objects(ordinary_box, hooks):
    box = prepare(ordinary_box)
    box.repository()
    on_host(box, "git lfs install --skip-repo")
    if hooks:
        box.git("config", "--global", "core.hooksPath", hooks)
    script = """git clone -q --bare . remote.git; git clone -q remote.git copy; cd copy
        git lfs track '*.bin'; echo big > a.bin; git add -A; git commit -qm big; git push -q"""
    done = box.sh(f"set -e; {script}")
    assert (done.returncode, "sbx:" in done.stderr) == (0, False), done.stderr
    box.git("clone", "-q", "remote.git", box.outside / "again")
    assert (box.outside / "again/a.bin").read_text() == "big\n"
    if box.has_broker and not hooks:
        box.succeeds("rm -r copy", "--git")
