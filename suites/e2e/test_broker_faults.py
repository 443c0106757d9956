"""Corners of the kernel and of git where the broker's picture could differ from theirs."""

import errno
import os
import socket
import tempfile
from pathlib import Path

import pytest

from box import wait_until
from brokered import take_out
from host_git import IDENTITY, TOOLS, git_runs_it, on_host, prepare, twice

PYTHON = "/usr/bin/python3"
PRELUDE = """
import ctypes, os, signal, socket, sys
libc = ctypes.CDLL(None, use_errno=True)
def attempt(step):
    try:
        step()
        return "done"
    except OSError as error:
        return error.strerror
def in_own_mounts(folder):
    '''A descriptor from a mount namespace of its own, and the process that keeps that alive.'''
    ours, theirs = socket.socketpair()
    child = os.fork()
    if not child:
        assert libc.unshare(0x10020000) == 0
        socket.send_fds(theirs, [b"x"], [os.open(folder, os.O_RDONLY)])
        signal.pause()
    theirs.close()
    return socket.recv_fds(ours, 1, 1)[1][0], child
"""
EXCHANGE = f"""
exchange() {{ {PYTHON} -c 'import ctypes, os, sys
a, b = map(os.fsencode, sys.argv[1:])
sys.exit(ctypes.CDLL(None).renameat2(-100, a, -100, b, 2))' "$@"; }}
"""


def python(box, code, *flags):
    result = box.sbx("run", *flags, "--", PYTHON, "-c", PRELUDE + code)
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


def runs_during_the_run(box, confined, steps, folder, host_steps):
    sandbox = [box.program, "run", "--"] if confined else []
    script = f"{TOOLS}{EXCHANGE} ({steps}) >&2; echo ready; read go"
    with box.popen(*sandbox, "bash", "-c", script) as command:
        assert command.stdout.readline() == "ready\n"
        has_run = git_runs_it(box, folder, host_steps)
        command.communicate("\n")
    return has_run


@pytest.mark.parametrize(
    ("injection", "cause"),
    [
        ("landlock_restrict_self:retval=0", "open to the command when read back"),
        ("ioctl:error=ENOTTY", "listener was none when read back"),
        ("pipe2:error=EMFILE:delay_enter=100000", "cannot start the broker"),
    ],
)
def test_the_command_starts_only_under_a_broker_that_is_ready(box, injection, cause):
    """With --network, no ioctl that the launch needs comes before the listener's."""
    assert cause in box.error_under(injection, "--network")


def test_a_folder_of_a_dead_mount_namespace_does_not_pass_for_another(ordinary_box):
    """Its path then counts from the top of its mount, so the command chooses what it says."""
    box = prepare(ordinary_box)
    steps = """
twin = os.getcwd()[1:] + "/g"
os.makedirs("g"); os.makedirs(twin)
os.system(f"git init -q --bare {twin}")
folder, child = in_own_mounts(twin)
os.kill(child, 9); os.wait()
assert os.readlink(f"/proc/self/fd/{folder}") == os.path.abspath("g")
print(attempt(lambda: os.open("hooks/pre-receive", os.O_CREAT | os.O_WRONLY, dir_fd=folder)))
"""
    assert python(box, steps) == "Permission denied"


def test_a_folder_of_a_living_mount_namespace_is_served(ordinary_box):
    steps = """
folder, child = in_own_mounts(".")
print([attempt(lambda: os.mkdir(name, dir_fd=folder)) for name in ("plain", ".vscode")])
"""
    assert python(ordinary_box, steps) == "['done', 'Permission denied']"


def test_a_tie_follows_an_exchange_of_names_that_differ_in_case(ordinary_box):
    box = prepare(ordinary_box)
    steps = """mkdir a A; echo 'gitdir: ../way/.git' > A/.git; exchange a A
        program a/tools/watch; ln -s "$HOME/theirs" way"""

    def check(confined):
        on_host(box, "cd; git init -q theirs; git -C theirs config core.fsmonitor ./tools/watch")
        assert runs_during_the_run(box, confined, steps, "a", "git status") != confined

    twice(box, check)


@pytest.mark.parametrize("place", ["x/.git", "x/moved"])
def test_a_push_runs_no_hook_from_a_new_git_folder(ordinary_box, place):
    """The serving side counts a relative core.hooksPath from the git folder."""
    box = prepare(ordinary_box)
    steps = f"git init -q x; mv -T x/.git {place}; program {place}/.githooks/pre-receive"

    def check(confined):
        on_host(box, "git config --global core.hooksPath .githooks")
        push = f"git push ./{place} HEAD:other"
        assert runs_during_the_run(box, confined, steps, ".", push) != confined

    twice(box, check)


def test_git_init_works_where_the_hooks_path_names_the_git_folders_own(ordinary_box):
    on_host(ordinary_box, "git config --global core.hooksPath hooks")
    ordinary_box.succeeds("git init -q x")
    ordinary_box.refuses("git init -q y && touch y/.git/hooks/update", error=errno.EACCES)


def test_the_users_hooks_are_found_whatever_home_the_command_has(ordinary_box):
    box = prepare(ordinary_box)
    box.write(box.home / "hooks/pre-commit", "#!/bin/sh\n", 0o755)
    box.write(box.home / ".gitconfig", f"{IDENTITY}[core]\nhooksPath = ~/hooks\n")
    box.refuses(
        "mkdir -p x/.git && touch x/lefthook.yml", "--set-env", "HOME=/nowhere", error=errno.EACCES
    )


@pytest.mark.slow
def test_deep_folders_among_hooks_do_not_end_the_run(ordinary_box):
    deep = "g/hooks" + "/d" * 1500
    ordinary_box.succeeds(f"mkdir -p g/objects g/refs {deep} && touch g/HEAD && rm -r g")


def test_a_private_copy_keeps_extended_attributes(ordinary_box):
    box = ordinary_box
    inside = box.write("file")
    os.link(inside, box.outside / "file")
    os.setxattr(inside, "user.note", b"kept")
    box.succeeds("echo more >> file")
    assert (box.outside / "file").read_text() == "decoy"
    assert os.getxattr(inside, "user.note") == b"kept"


@pytest.mark.slow
def test_a_private_copy_that_the_end_cuts_short_leaves_nothing(ordinary_box):
    """strace slows each step of the copy."""
    box = ordinary_box
    os.link(box.write("file", bytes(200 << 20)), box.outside / "file")
    trace = box.write(box.outside / "trace", "")
    strace = [
        "strace",
        "-f",
        "-o",
        trace,
        "-e",
        "sendfile",
        "-e",
        "inject=sendfile:delay_enter=20000",
    ]
    script = "echo more >> file & read go"
    with box.popen(*strace, box.program, "run", "--", "sh", "-c", script) as process:
        wait_until(lambda: "sendfile" in trace.read_text())
        during = os.listdir(box.workspace)
        process.communicate("\n")
    assert during == os.listdir(box.workspace) == ["file"]


@pytest.mark.parametrize("mutant", [None, "subvolume-calls"])
def test_the_calls_that_make_a_subvolume_never_reach_the_file_system(ordinary_box, mutant):
    """With no argument, a file system that knows them answers EFAULT, and any other ENOTTY."""
    take_out(ordinary_box, mutant)
    steps = """
import fcntl
folder = os.open(".", os.O_RDONLY)
for request in (0x50009401, 0x5000940E, 0x50009417, 0x50009418, 0x4020BC10):
    print(attempt(lambda: fcntl.ioctl(folder, request, 0)))
"""
    refused = [line == os.strerror(errno.EPERM) for line in python(ordinary_box, steps).split("\n")]
    assert refused == [not mutant] * 5


def test_a_draft_does_not_undo_a_later_change(ordinary_box):
    steps = """git init -q x; cd x; exec 3>> .git/config; git config user.name later
        exec 3>&-; mkdir next; git config user.name"""
    assert ordinary_box.succeeds(steps) == "later\n"


def test_a_draft_that_is_lost_to_a_closed_folder_is_reported(ordinary_box):
    steps = "git init -q x; exec 3>> x/.git/config; chmod 0 x/.git; exec 3>&-"
    assert "config: its folder was closed" in ordinary_box.sh(steps).stderr


def test_an_open_with_no_descriptor_to_spare_changes_nothing(ordinary_box):
    box = ordinary_box
    kept = box.write("file")
    steps = """
while attempt(lambda: os.dup(0)) == "done": pass
print(attempt(lambda: os.open("file", os.O_WRONLY | os.O_TRUNC)))
"""
    limit = "import resource; resource.setrlimit(resource.RLIMIT_NOFILE, (20, 20))"
    assert python(box, limit + steps) == "Too many open files"
    assert kept.read_text() == "decoy"


def test_the_broker_opens_nothing_of_a_process_that_is_closed_to_the_caller(box):
    steps = """
os.mkdir("closed"); os.chdir("closed")
libc.prctl(4, 0)  # not dumpable
print(attempt(lambda: os.mkdir("/proc/self/cwd/own")), flush=True)
if not os.fork():
    path = f"/proc/{os.getppid()}/cwd"
    print(attempt(lambda: os.listdir(path)), attempt(lambda: os.mkdir(path + "/other")), sep="\\n")
else:
    os.wait()
"""
    assert python(box, steps).splitlines() == ["done", "Permission denied", "Permission denied"]


def test_a_hosts_socket_does_not_become_the_commands_by_a_move_in_the_temp_folder(ordinary_box):
    """strace makes sbx take the kernel for one whose Landlock has no rule for sockets."""
    box = ordinary_box
    older = ["strace", "-o", "/dev/null", "-e", "inject=landlock_create_ruleset:retval=8:when=1"]
    with tempfile.TemporaryDirectory(dir="/tmp") as top, socket.socket(socket.AF_UNIX) as decoy:
        shown = box.mkdir(box.own(Path(top)) / "shown")
        decoy.bind(str(shown / "decoy"))
        box.own(shown / "decoy")
        decoy.listen()
        steps = f"""
os.rename("{top}", "/tmp/moved")
own = socket.socket(socket.AF_UNIX); own.bind("/tmp/moved/own"); own.listen()
for name in ("own", "shown/decoy"):
    print(attempt(lambda: socket.socket(socket.AF_UNIX).connect("/tmp/moved/" + name)))
"""
        run = [box.program, "run", "--allow-read", shown, "--", PYTHON, "-c", PRELUDE + steps]
        result = box.host(*older, *run)
    assert result.stdout.splitlines() == ["done", "Permission denied"], result.stderr


def test_no_link_comes_between_on_another_file_system(ordinary_box):
    """A long config slows the vetting of the gitfile, so that a second thread starts to serve."""
    box = prepare(ordinary_box)
    on_host(box, "cd; git init -q theirs; git -C theirs config core.fsmonitor ./tools/watch")
    on_host(box, "program sub/tools/watch")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as other:
        box.own(other)
        for number in range(8):
            text = f"[include]\npath = config{number + 1}\n[a]\n" + "b=c\n" * 5000
            box.write(f"{other}/way/config{number or ''}", text)
        box.write("sub/lock", f"gitdir: {other}/way\n")
        script = f"""mv sub/lock sub/.git & sleep 0.02
            mv {other}/way {other}/away; ln -s "$HOME/theirs/.git" {other}/way
            wait; echo ready; read go"""
        with box.start(script, "--write", other) as command:
            has_run = git_runs_it(box, "sub", "git status")
            command.communicate("\n")
    assert not has_run


@pytest.mark.parametrize(("flags", "top"), [("--write .git", "."), ("--git", "nested")])
def test_a_push_runs_no_hook_from_an_opened_git_folder(ordinary_box, flags, top):
    box = prepare(ordinary_box)
    steps = f"{TOOLS} program {top}/.git/.githooks/pre-receive; echo ready; read go"

    def check(confined):
        on_host(box, "git init -q nested; git config --global core.hooksPath .githooks")
        sandbox = [box.program, "run", *flags.split(), "--"] if confined else []
        with box.popen(*sandbox, "sh", "-c", steps) as command:
            assert command.stdout.readline() == "ready\n"
            assert git_runs_it(box, ".", f"git push ./{top} HEAD:other") != confined
            command.communicate("\n")

    twice(box, check)


NEST = """import os, sys
for _ in range(int(sys.argv[1])): os.mkdir("n" * 200); os.chdir("n" * 200)
for _ in range(int(sys.argv[1])): os.chdir(".."); os.rmdir("n" * 200)"""


@pytest.mark.slow
def test_a_deeper_folder_costs_no_listing_of_those_above(ordinary_box):
    box, depth = ordinary_box, 200
    trace = ["strace", "-f", "-o", box.outside / "trace", "-e", "getdents64"]
    done = box.host(*trace, box.program, "run", "--", PYTHON, "-ISc", NEST, str(depth))
    assert done.returncode == 0, done.stderr
    assert (box.outside / "trace").read_text().count("getdents64(") < 5 * depth


@pytest.mark.slow
def test_a_deep_folder_is_judged_where_the_host_has_moved_it(ordinary_box):
    box = ordinary_box
    steps = """import os
for name in ["a"] + ["n" * 200] * 30: os.mkdir(name); os.chdir(name)
open("first", "w"); print("ready", flush=True); input(); open("second", "w")"""
    with box.start(f"exec {PYTHON} -ISc '{steps}'") as process:
        (box.workspace / "a").rename(box.workspace / ".vscode")
        assert "PermissionError" in process.communicate("\n")[1]
    found = box.host("find", ".vscode", "-type", "f", "-printf", "%f\n")
    assert found.stdout == "first\n"
