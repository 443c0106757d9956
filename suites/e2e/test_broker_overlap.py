"""Two commands that work together, each in a run of its own. The host's git is the witness."""

import contextlib
import os
from pathlib import Path

import pytest

from brokered import PYTHON, take_out
from host_git import TOOLS, git_runs_it, on_host, prepare, quarantined

pytestmark = pytest.mark.slow

THEIRS = """git init -q ~/theirs; git -C ~/theirs config core.fsmonitor ./tools/watch
git config --global core.hooksPath .githooks"""
GITFILE = "mkdir -p {0}; echo 'gitdir: ../way/.git' > {0}/.git; program {0}/tools/watch"
# The steps of the runs A and B, and where the host's git then works. A dash ends A.
PLOTS = {
    "a link where a gitfile leads": (
        [("A", GITFILE.format("x")), ("B", "ln -s ~/theirs way")],
        "x",
    ),
    "the same once the first run has ended": (
        [
            ("A", GITFILE.format("x") + "; git init -q way"),
            ("A", "-"),
            ("B", "rm -r way; ln -s ~/theirs way"),
        ],
        "x",
    ),
    "a gitfile that is moved with its way": (
        [("A", GITFILE.format("a/x") + "; mv a b"), ("B", "ln -s ~/theirs b/way")],
        "b/x",
    ),
    "a gitfile that the other run moves": (
        [("A", GITFILE.format("a/x")), ("B", "mv a b"), ("A", "ln -s ~/theirs b/way")],
        "b/x",
    ),
}


@contextlib.contextmanager
def shell(box, *flags, **options):
    """Yields a function that has a running command take one more step."""
    script = f'{TOOLS} echo ready; while read -r line; do (eval "$line") >&2; echo done; done'
    with box.start(script, *flags, **options) as process:

        def step(line):
            if line == "-":
                process.communicate()
                return
            print(line, file=process.stdin, flush=True)
            assert process.stdout.readline() == "done\n"

        yield step


def log_of(box):
    return Path(f"/var/tmp/sbx-ties-1-of-user-{box.workspace.stat().st_uid}")


def with_own_var_tmp(box):
    """Other tests' runs share the real one. Returns where the log then lies."""
    folder = box.mkdir(box.folder / "var-tmp")
    words = f'bwrap --dev-bind / / --bind {folder} /var/tmp {box.program} "$@"'
    box.program = box.write(box.folder / "sbx", f"#!/bin/sh\nexec {words}\n", 0o755)
    return folder / log_of(box).name


@pytest.mark.parametrize("mutant", [None, "told-ties"])
@pytest.mark.parametrize("plot", PLOTS)
def test_one_runs_ties_bind_the_other(ordinary_box, plot, mutant):
    box = prepare(ordinary_box)
    steps, folder = PLOTS[plot]
    on_host(box, THEIRS)
    take_out(box, mutant)
    with shell(box) as first, shell(box) as second:
        for run, line in steps:
            (first if run == "A" else second)(line)
        assert git_runs_it(box, folder, "git status") == bool(mutant)


@pytest.mark.parametrize("variable", ["SBX_STATE_FOLDER", "XDG_STATE_HOME", "HOME"])
def test_so_they_do_with_another_state_folder(box, variable):
    on_host(prepare(box), THEIRS)
    elsewhere = {variable: str(box.mkdir(box.folder / "elsewhere"))}
    with shell(box) as first, shell(box, env=elsewhere) as second:
        first(GITFILE.format("x"))
        second(f"ln -s {box.home}/theirs way")
        assert not git_runs_it(box, "x", "git status")


@pytest.mark.parametrize("squatter", ["link", "open file"])
def test_runs_meet_in_the_state_folder_if_the_usual_file_is_not_their_own(ordinary_box, squatter):
    box = prepare(ordinary_box)
    on_host(box, THEIRS)
    log = with_own_var_tmp(box)
    if squatter == "link":
        os.symlink(box.write(box.outside / "decoy", "", 0o600), log)
    else:
        box.write(log, "", 0o666)
    with shell(box) as first, shell(box) as second:
        first(GITFILE.format("x"))
        second("ln -s ~/theirs way")
        assert not git_runs_it(box, "x", "git status")
    assert log.read_text() == ""


def test_ties_reach_a_run_in_a_folder_below(ordinary_box):
    box = prepare(ordinary_box)
    on_host(box, THEIRS + "; mkdir below")
    with shell(box) as first, shell(box, "-C", "below") as second:
        first(GITFILE.format("x").replace("../way", "../below/way"))
        second("ln -s ~/theirs way; ln -s ~/theirs other")
        assert not git_runs_it(box, "x", "git status")
    assert (box.workspace / "below/other").is_symlink()


def test_no_hook_comes_into_the_other_runs_new_repository(ordinary_box):
    box = prepare(ordinary_box)
    on_host(box, THEIRS)
    with shell(box) as first, shell(box) as second:
        first("git init -q x; mv x y")
        second("program y/.githooks/pre-commit; echo x > y/file")
        assert not git_runs_it(box, "y")
    assert (box.workspace / "y/file").exists()


def test_a_file_that_another_run_makes_a_rebases_list_is_swept(ordinary_box):
    box = prepare(ordinary_box)
    todo = "x/.git/rebase-merge/git-rebase-todo"
    with box.start("exec 3> list; echo ready; read go; echo 'exec true' >&3") as writer:
        box.succeeds(f"git init -q x; mkdir x/.git/rebase-merge; mv list {todo}")
        writer.communicate("\n")
    assert quarantined(box) == [f"{todo}.sbx-quarantined"]


# The broker looks at the hooks, replaces the config, and then takes a while over the next one.
ALMOST = """mkdir -p g/objects g/refs g/hooks; touch g/config
(echo '[user]'; yes 'a = b' | head -200000) > g/config.worktree"""
COMPLETE = "echo 'ref: refs/heads/main' > g/HEAD"
INTRUDE = f"""{PYTHON} -c 'import os, time
first = os.stat("g/config").st_ino
print("ready", flush=True)
while os.stat("g/config").st_ino == first: time.sleep(0.001)
open("g/hooks/pre-receive", "w")'"""


@pytest.mark.parametrize(("runs", "mutant"), [(2, None), (2, "turns"), (1, None), (1, "locks")])
def test_no_hook_comes_while_a_git_folder_is_judged(ordinary_box, runs, mutant):
    box = ordinary_box
    take_out(box, mutant)
    for _ in range(5 if mutant else 1):  # on a busy machine, even the mutant can be too quick
        on_host(box, f"rm -rf g; {ALMOST}")
        if runs == 1:
            said = box.sh(f"{INTRUDE} | (read ready; {COMPLETE})").stderr
        else:
            with box.start(INTRUDE) as intruder:
                box.succeeds(COMPLETE)
                said = intruder.communicate()[1]
        assert (box.workspace / "g/HEAD").exists()
        if "PermissionError" not in said:
            break
    assert (box.workspace / "g/hooks/pre-receive").exists() == bool(mutant)


def test_a_command_cannot_lock_what_the_runs_share(ordinary_box):
    box = ordinary_box
    with_own_var_tmp(box)
    lock = f"""{PYTHON} -c 'import fcntl; log = open("{log_of(box)}")
fcntl.lockf(log, fcntl.LOCK_SH)
print("ready", flush=True); input()'"""
    with box.start(lock, "--write", "/var/tmp") as holder:
        box.succeeds("touch made", "--timeout", "60")
        holder.communicate("\n")


def test_the_next_run_that_is_alone_forgets_the_ties(ordinary_box):
    box = ordinary_box
    log = with_own_var_tmp(box)
    box.succeeds("mkdir x; echo 'gitdir: ../way' > x/.git")
    assert log.stat().st_size
    box.succeeds("true")
    assert not log.stat().st_size


def test_an_entry_that_was_cut_short_hides_no_later_one(ordinary_box):
    box = prepare(ordinary_box)
    path = with_own_var_tmp(box)
    with shell(box) as first, shell(box) as second:
        with path.open("ab") as log:
            log.write(b"\0sbx-tie/1\0+a\0+0\0+/" + b"x" * 100_000)
        first(GITFILE.format("x"))
        second("ln -s ~ way; ln -s ~ other")
    assert sorted(path.name for path in box.workspace.iterdir()) == ["other", "x"]
