"""Ways round the broker's git rules in several steps. The host's git looks during the run."""

import pytest

from host_git import TOOLS, git_runs_it, on_host, prepare, twice

# Both of the user's repositories run a program that counts from the work tree.
SET_UP = """
git init -q "$HOME/theirs"
for top in . "$HOME/theirs"; do git -C "$top" config core.fsmonitor ./tools/watch; done
"""
PARTS = """
monitor_text() {
    printf '[core]\\nrepositoryformatversion = 0\\nbare = false\\nworktree = .\\n'
    printf 'fsmonitor = "touch %s; false"\\n' "$M"; }
make_head() { echo 'ref: refs/heads/main' > HEAD; }
W=$PWD
"""

DETOURS = {
    "a link named like git's trial": (
        "sub",
        """mkdir sub; echo 'gitdir: ../toolbox/.git' > sub/.git; program sub/tools/watch
        ln -s "$HOME/theirs" testing; ln -s testing toolbox""",
    ),
    "a way that leaves the moved folder": (
        "z/sub",
        """mkdir -p a/sub; echo 'gitdir: ../../a/.git' > a/sub/.git; program a/sub/tools/watch
        mv a z; ln -s "$HOME/theirs" a""",
    ),
    "a link in a closed folder": (
        "sub",
        """mkdir sub x; ln -s "$HOME/theirs" x/link; program sub/tools/watch; chmod 0 x
        echo 'gitdir: ../x/link/.git' > sub/.git; mkdir next; chmod 755 x""",
    ),
    "a closed config": (
        "sub",
        """mkdir sub; program sub/tools/watch; chmod 0 .git
        echo 'gitdir: ../.git' > sub/.git; mkdir next; chmod 755 .git""",
    ),
    "HEAD below a closed folder": (
        "p/g",
        """mkdir -p p/g/objects p/g/refs; cd p/g; mv $W/text config
        chmod 0 $W/p; make_head; chmod 755 $W/p""",
    ),
}


@pytest.mark.parametrize("name", DETOURS)
def test_the_hosts_git_runs_nothing_during_the_run(ordinary_box, name):
    box = prepare(ordinary_box)
    folder, steps = DETOURS[name]
    script = f"{TOOLS}{PARTS} monitor_text > text; ({steps}) >&2; echo ready; read go"

    def check(confined):
        on_host(box, SET_UP)
        sandbox = [box.program, "run", "--write", ".git", "--"] if confined else []
        with box.popen(*sandbox, "bash", "-c", script) as command:
            assert command.stdout.readline() == "ready\n"
            has_run = git_runs_it(box, folder, "git status")
            said = command.communicate("\n")[1]
        assert has_run != confined, said

    twice(box, check)
