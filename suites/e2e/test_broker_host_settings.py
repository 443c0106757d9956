"""What the host names in git's settings while a command runs. The host's git is the witness."""

import signal
import time

import pytest

from box import PATIENCE, processes_with, wait_until
from brokered import take_out
from host_git import git_runs_it, on_host, prepare, quarantined
from test_broker_overlap import shell

pytestmark = pytest.mark.slow

LOOK_LASTS = 0.2  # and a good deal more
INCLUDED = 'git config -f more core.fsmonitor "touch $M; false"'
# What the host does, what the command then tries, and where the host's git works.
PLOTS = {
    "a hooks folder": ("git config core.hooksPath h", "program h/pre-commit", "."),
    "a hooks folder that is moved in": (
        "git config core.hooksPath h",
        "program g/pre-commit; mv g h",
        ".",
    ),
    "husky": (
        """mkdir -p h/_; echo 'sh h/pre-commit' > h/_/pre-commit; chmod +x h/_/pre-commit
        git config core.hooksPath h/_""",
        "program h/pre-commit",
        ".",
    ),
    "a monitor": ("echo false > watch; git config core.fsmonitor 'sh watch'", "program watch", "."),
    "a filter": (
        "git config filter.f.clean ./clean; echo '* filter=f' > .gitattributes",
        "program clean",
        ".",
    ),
    "an include": ("git config include.path ../more", INCLUDED, "."),
    "a linked hook": ("ln -s ../../check .git/hooks/pre-commit", "program check", "."),
    "a nested repository's": ("git -C lib config core.fsmonitor $PWD/w", "program w", "lib"),
    "the user's hooks": ("git config --global core.hooksPath h", "program h/pre-commit", "."),
    "the user's include": ("git config --global include.path $PWD/more", INCLUDED, "."),
    "the user's templates": (
        "git config --global init.templateDir $PWD/t",
        "program t/hooks/pre-commit",
        "~ && git init -q new && cd new",
    ),
    "the user's hooks in a new repository": (
        "git config --global core.hooksPath h",
        "program x/h/pre-commit; git init -q x",
        "x",
    ),
    "the user's hooks in one made earlier": (
        "git config --global core.hooksPath h",
        "program early/h/pre-commit",
        "early",
    ),
}


def play(box, hosts, commands, *flags):
    prepare(box).repository()
    box.repository("lib")
    with shell(box, *flags) as step:
        step("git init -q early")
        on_host(box, hosts)
        time.sleep(LOOK_LASTS)
        step(commands)
        step("touch plain")
    assert (box.workspace / "plain").exists()
    assert quarantined(box) == []


@pytest.mark.parametrize("mutant", [None, "later-settings"])
@pytest.mark.parametrize("plot", PLOTS)
def test_it_is_guarded_from_then_on(ordinary_box, plot, mutant):
    hosts, commands, folder = PLOTS[plot]
    take_out(ordinary_box, mutant)
    play(ordinary_box, hosts, commands)
    assert git_runs_it(ordinary_box, folder) == bool(mutant)


@pytest.mark.parametrize("closed", [".git/config", ".git"])
def test_the_command_cannot_hide_the_config_meanwhile(box, closed):
    commands = f"chmod 0 {closed}; program h/pre-commit; chmod 700 {closed}"
    play(box, "git config core.hooksPath h", commands, "--git")
    assert not git_runs_it(box, ".")


@pytest.mark.parametrize("lifted", [".git/config", "h"])
def test_write_lifts_it(ordinary_box, lifted):
    ordinary_box.mkdir("h")
    play(ordinary_box, *PLOTS["a hooks folder"][:2], "--git", "--write", lifted)
    assert git_runs_it(ordinary_box, ".")


def test_the_refusal_names_the_config(box):
    prepare(box).repository()
    with box.start("echo ready; read go; mkdir h; touch h/pre-commit") as process:
        on_host(box, "git config core.hooksPath h")
        time.sleep(LOOK_LASTS)
        said = process.communicate("\n")[1]
    assert f"because of {box.workspace}/.git/config, the host's git would use" in said


@pytest.mark.parametrize("number", [signal.SIGCONT, signal.SIGKILL])
def test_a_change_waits_for_a_stopped_sbx(box, number):
    with box.start(f"echo ready; read go; touch made; : {box.folder}") as process:
        process.send_signal(signal.SIGSTOP)
        time.sleep(LOOK_LASTS)
        print(file=process.stdin, flush=True)
        time.sleep(LOOK_LASTS)
        has_waited = not (box.workspace / "made").exists()
        process.send_signal(number)
        process.communicate(timeout=PATIENCE)
    wait_until(lambda: not processes_with(str(box.folder)))
    assert has_waited
    assert (box.workspace / "made").exists() == (number == signal.SIGCONT)
