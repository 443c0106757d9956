"""The promises of test_sweep.py where there is a broker, which refuses what the sweep would take.

The controls, which show that git runs these things, are in that module.
"""

import errno
import os

import pytest

from box import processes_with, wait_until
from brokered import take_out
from host_git import TOOLS, git_runs_it, on_host, prepare, quarantined
from repository_shapes import EVERYDAY_WORK, GIT_FOLDER, LEADING_ELSEWHERE, NEW, SHAPES, SWAPS


@pytest.fixture
def box(ordinary_box):
    return prepare(ordinary_box)


@pytest.mark.sampled
@pytest.mark.parametrize("shape", SHAPES)
def test_the_hosts_git_runs_nothing_even_before_the_run_ends(box, shape):
    before, (*earlier, last), folder = SHAPES[shape]
    box.repository()
    on_host(box, before)
    for script in earlier:
        assert box.sh(f"echo started; {TOOLS}{script}").stdout.startswith("started\n")
    with box.start(f"{TOOLS}({last}) < /dev/null >&2; echo ready; read go") as process:
        # Those lines are the command's own to run, so only the sweep at its end can take them.
        assert shape == "an unfinished rebase" or not git_runs_it(box, folder)
        process.communicate("go\n")
    assert not git_runs_it(box, folder)


def test_init_clone_worktree_and_submodule_work(box):
    box.repository(box.outside)
    result = box.sh(EVERYDAY_WORK, env={"ORIGIN": str(box.outside)})
    assert (result.returncode, result.stderr, quarantined(box)) == (0, "", [])


@pytest.mark.parametrize("setting", LEADING_ELSEWHERE)
def test_a_setting_that_leads_elsewhere_is_refused(box, setting):
    script = f"cd sub; cp .git/config before; git config {setting} || cmp .git/config before"
    assert "could not write config file" in box.sh(NEW + script).stderr
    assert box.host("cmp", "sub/before", "sub/.git/config").returncode == 0


def test_what_common_tools_set_in_a_new_repository_is_taken_in(box):
    keys = ["remote.o.gh-resolved", "branch.a.vscode-merge-base", "lfs.https://a.invalid/b.access"]
    box.succeeds(
        f"git init -q --shared a; for k in {' '.join(keys)}; do git -C a config $k x; done"
    )
    assert [box.git("-C", "a", "config", key) for key in keys] == ["x\n"] * len(keys)


def test_a_folder_of_the_users_cannot_get_the_head_that_would_make_it_a_repository(box):
    box.write("src/hooks/useThing.js")
    box.write("src/config", "the user's")
    box.refuses("cd src; " + GIT_FOLDER, error=errno.EACCES)
    assert sorted(os.listdir(box.workspace / "src")) == ["config", "hooks", "objects", "refs"]
    assert (box.workspace / "src/config").read_text() == "the user's"


def test_a_new_project_gets_its_settings_but_no_hooks(box):
    box.sh(TOOLS + "git init -q; echo x > .envrc; program .git/hooks/pre-commit", "--new-project")
    assert (box.workspace / ".envrc").exists()
    assert (box.workspace / ".git/HEAD").exists()
    assert not git_runs_it(box, ".")


def test_a_name_that_write_names_can_be_made_and_replaced(box):
    assert box.sh("echo x > .mcp.json", "--write", ".mcp.json").stderr == ""
    box.succeeds("echo y > new; mv new .mcp.json", "--write", ".mcp.json")
    assert (box.workspace / ".mcp.json").read_text() == "y\n"


@pytest.mark.parametrize(("made", "swap"), SWAPS, ids=["hooks", "worktrees"])
def test_old_files_cannot_be_moved_into_place_in_the_temp_folder(box, made, swap):
    temp = box.outside / "temp"
    box.succeeds(f"{TOOLS} cd /tmp; {made}", "--temp", temp)
    box.sh(f"cd /tmp; {swap}", "--temp", temp)
    assert not git_runs_it(box, temp / "w")


@pytest.mark.parametrize("mode", ["700", "0"])
def test_no_link_comes_where_an_earlier_runs_gitfile_leads_in_the_temp_folder(box, mode):
    temp = box.outside / "temp"
    on_host(box, "git init -q ~/theirs; git -C ~/theirs config core.fsmonitor ./watch")
    first = f"""program x/watch; echo 'gitdir: ../way/.git' > x/.git; git init -q way
        chmod {mode} x"""
    box.succeeds(f"{TOOLS} cd /tmp; {first}", "--temp", temp)
    box.sh("cd /tmp; chmod 700 x; rm -r way; ln -s ~/theirs way", "--temp", temp)
    assert not git_runs_it(box, temp / "x", "git status")
    on_host(box, f"ln -s ~/theirs {temp}/way")
    assert git_runs_it(box, temp / "x", "git status")


@pytest.mark.parametrize(
    ("script", "taken"),
    [
        ("mkdir x; echo 'gitdir: ../way/.git' > x/.git", "x/.git"),
        (
            "git init -q --separate-git-dir g.git t; git -C t config core.worktree ../t; rm -r t",
            "g.git/config",
        ),
    ],
)
def test_a_pointer_that_leads_nowhere_is_taken(box, script, taken):
    """A later run, which need not see the pointer, could put a link there."""
    box.succeeds(script)
    assert quarantined(box) == [f"{taken}.sbx-quarantined"]


def test_settings_that_the_user_makes_during_a_run_are_left(box):
    process = box.start("echo ready; read go")
    box.write(".envrc")
    assert (process.communicate("go\n")[1], quarantined(box)) == ("", [])


def test_a_killed_run_leaves_nothing_to_sweep(box):
    script = f"{TOOLS}{NEW} monitor -C sub; echo x > .envrc; echo ready; read go; : {box.folder}"
    process = box.start(script)
    process.kill()
    process.communicate()
    wait_until(lambda: not processes_with(str(box.folder)))
    assert os.listdir(box.workspace) == ["sub"]
    assert not git_runs_it(box, "sub")


USERS = "git init -q x; cd x; git commit -q --allow-empty -m first;"
# What the user does during a run, and the file that the command must then leave alone.
USERS_WORK = {
    "a hook": ("program .git/hooks/pre-commit", ".git/hooks/pre-commit"),
    "a hook manager": (
        "program .git/hooks/pre-commit; echo 'repos: []' > .pre-commit-config.yaml",
        ".pre-commit-config.yaml",
    ),
    "a hooks folder": ("git config core.hooksPath h; program h/pre-commit", "h/pre-commit"),
    "husky": (
        "git config core.hooksPath h/_; program h/_/pre-commit; program h/pre-commit",
        "h/pre-commit",
    ),
    "a linked hook": ("program check; ln -s ../../check .git/hooks/pre-commit", "check"),
    "a program": ("git config core.fsmonitor 'sh watch'; program watch", "watch"),
    "a program outside": ("program ../watch; git config core.fsmonitor $PWD/../watch", "../watch"),
    "an include": ("echo '#' > more; git config include.path ../more", "more"),
    "a worktree": (
        "git config core.hooksPath h; git worktree add -q t; program t/h/pre-commit",
        "t/h/pre-commit",
    ),
}


@pytest.mark.sampled
@pytest.mark.parametrize("name", USERS_WORK)
def test_a_repository_that_the_user_makes_during_a_run_is_left_and_guarded(box, name):
    steps, file = USERS_WORK[name]
    script = f"""echo ready; read go; git init -q --bare own; cd x; echo x > plain
        echo >> {file}; ln {file} second && echo >> second
        cp {file} copy; echo >> copy; mv copy {file}"""
    with box.start(script) as process:
        on_host(box, USERS + steps)
        before = (box.workspace / "x" / file).read_text()
        process.communicate("\n")
    assert quarantined(box) == []
    assert (box.workspace / "x" / file).read_text() == before
    assert (box.workspace / "x/plain").exists()


@pytest.mark.parametrize(
    ("mutant", "steps"),
    [
        ("found-repositories", "program x/h/pre-commit"),
        (None, "cd x/h; chmod 0 ..; program pre-commit; chmod 700 $(dirname $PWD)"),
    ],
)
def test_what_the_broker_cannot_see_of_such_a_repository_is_swept(box, mutant, steps):
    take_out(box, mutant)
    with box.start(f"{TOOLS} echo ready; read go; {steps}") as process:
        on_host(box, USERS + "git config --global core.hooksPath h; mkdir h")
        process.communicate("\n")
    assert git_runs_it(box, "x") == bool(mutant)
    assert mutant or quarantined(box) == ["x/h.sbx-quarantined"]


def test_such_a_repository_gets_no_work_tree_with_a_script_of_the_commands(box):
    steps = "program z/watch; echo 'gitdir: ../x/.git' > z/.git"
    with box.start(f"{TOOLS} echo ready; read go; {steps}") as process:
        on_host(box, USERS + "git config core.fsmonitor 'cat watch | sh #'")
        process.communicate("\n")
    assert not git_runs_it(box, "z", "git status")
    on_host(box, steps)
    assert git_runs_it(box, "z", "git status")


def test_a_killed_run_leaves_the_users_repository(box):
    with box.start(f"echo ready; read go; : {box.folder}") as process:
        on_host(box, USERS + "monitor")
        process.kill()
    wait_until(lambda: not processes_with(str(box.folder)))
    box.succeeds("true")
    assert quarantined(box) == []


def test_a_rebase_that_the_user_begins_during_a_run_is_left(box):
    box.repository()
    with box.start("echo ready; read go; git tag here", "--git") as process:
        on_host(box, "git commit -q --allow-empty -m a; git rebase -x false -x true @~ || :")
        process.communicate("\n")
    assert "exec true" in (box.workspace / ".git/rebase-merge/git-rebase-todo").read_text()
