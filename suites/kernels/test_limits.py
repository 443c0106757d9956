"""--max-memory and --max-processes on control groups of version 2, laid out as systemd does."""

import contextlib
import os
import subprocess
import time
from pathlib import Path

import pytest
from machine import AS_USER, WORKSPACE, must, run

TOP = Path("/sys/fs/cgroup")
USER = 1000
OUT_OF_MEMORY = "for lack of memory, under --max-memory"
# Each dd holds 16 MiB, since its reader takes one byte and then starts the next.
HOARD = """hoard() {
    [ $1 = 0 ] || dd if=/dev/zero bs=16M count=1 | { head -c 1 >/dev/null; hoard $(($1 - 1)); }
}; hoard """
# The shell is the first process. It ends when it cannot fork.
COUNT = "for n in 2 3 4 5 6 7 8 9; do sleep 600 & echo $n; done"


@pytest.fixture(scope="module", autouse=True)
def hierarchy():
    must("mount", "-t", "cgroup2", "-o", "nsdelegate,memory_recursiveprot", "cgroup2", TOP)
    yield
    must("umount", TOP)


def hand_out(group):
    (group / "cgroup.subtree_control").write_text("+memory +pids")


def counter(group, file, key):
    return int(dict(line.split() for line in (group / file).read_text().splitlines())[key])


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def wait_until_empty(group):
    wait_until(lambda: not counter(group, "cgroup.events", "populated"))


def entering(group):
    return ["sh", "-c", 'echo 0 > "$0"/cgroup.procs && exec "$@"', group]


class Account:
    """Its `tree` is delegated to it, and it starts sbx in the group `own`."""

    def __init__(self, name):
        self.is_root = name == "root"
        self.tree = TOP / "delegated"
        self.own = self.tree / "shell"
        hand_out(TOP)
        self.own.mkdir(parents=True)
        hand_out(self.tree)
        for name in ("", "cgroup.procs", "cgroup.subtree_control", "cgroup.threads"):
            os.chown(self.tree / name, *[0 if self.is_root else USER] * 2)

    def words(self, script, *flags):
        user = [] if self.is_root else AS_USER
        return [*entering(self.own), *user, "sbx", "run", *flags, "--", "sh", "-c", script]

    def run(self, script, *flags):
        return run(*self.words(script, *flags))

    @contextlib.contextmanager
    def running(self, *flags):
        """Gives sbx's process and the command's group."""
        words = self.words("echo ready; read end", *flags)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(words, cwd=WORKSPACE, **pipes) as process:
            assert process.stdout.readline() == b"ready\n"
            (group,) = TOP.glob(f"**/sbx-run-{process.pid}-*")
            yield process, group

    def kills(self):
        return counter(self.tree, "memory.events", "oom_kill")


@pytest.fixture(params=["root", "user"])
def account(request):
    made = Account(request.param)
    yield made
    left = list(TOP.glob("**/sbx-run-*"))
    for folder, _, _ in os.walk(TOP, topdown=False):
        if folder != str(TOP):
            wait_until_empty(Path(folder))
            os.rmdir(folder)
    assert left == []


only_user = pytest.mark.parametrize("account", ["user"], indirect=True)
only_root = pytest.mark.parametrize("account", ["root"], indirect=True)


@pytest.fixture
def swap():
    must("sh", "-c", "umask 77; fallocate -l 128M /swap; busybox mkswap /swap")
    must("busybox", "swapon", "/swap")
    yield
    must("sh", "-c", "busybox swapoff /swap; rm /swap")


def test_memory_is_counted_for_the_whole_tree_with_no_swap(account, swap):
    flags = ["--max-memory", "48M", "--max-processes", "50"]
    within = account.run(HOARD + "2", *flags)
    assert (within.returncode, account.kills()) == (0, 0), within.stderr
    assert OUT_OF_MEMORY not in within.stderr
    assert OUT_OF_MEMORY in account.run(HOARD + "4", *flags).stderr
    assert account.kills()


def test_files_in_memory_count_and_those_on_the_disk_do_not(account):
    fill = "dd if=/dev/zero bs=1M count=48 of="
    on_disk = account.run(f"{fill}big && rm big", "--max-memory", "24M")
    assert (on_disk.returncode, account.kills()) == (0, 0), on_disk.stderr
    assert OUT_OF_MEMORY in account.run(f"{fill}/dev/shm/big", "--max-memory", "24M").stderr


@pytest.mark.parametrize("more", [[], ["--max-memory", "1G"]], ids=["alone", "with_memory"])
def test_the_tree_has_exactly_so_many_processes(account, more):
    done = account.run(COUNT, "--max-processes", "5", *more)
    assert done.stdout.split() == ["2", "3", "4", "5"], done.stderr


def test_the_command_can_neither_raise_its_limit_nor_leave(account):
    script = f"""for group in {account.tree}/sbx-run-*; do cat $group/memory.max
        echo max > $group/memory.max; done; echo 0 > {account.own}/cgroup.procs; {HOARD} 3"""
    done = account.run(script, "--max-memory", "32M")
    assert (done.stdout, done.stderr.count("Read-only file system")) == (f"{32 << 20}\n", 2)
    assert account.kills()


def test_the_limits_of_sbxs_own_group_stay(account):
    limits = {"memory.max": 64 << 20, "memory.high": 60 << 20, "pids.max": 40}
    for file, limit in limits.items():
        (account.own / file).write_text(str(limit))
    with account.running("--max-memory", "1G") as (_, group):
        assert group.parent == account.tree
        assert {file: int((group / file).read_text()) for file in limits} == limits


def test_the_next_run_removes_the_group_of_a_killed_one(account):
    with account.running("--max-memory", "1G") as (process, group):
        process.kill()
    wait_until_empty(group)
    assert account.run("true", "--max-memory", "1G").returncode == 0
    assert not group.exists()


def test_a_delegated_tree_whose_controllers_are_still_off(account):
    """That is how systemd hands one over."""
    (account.tree / "cgroup.subtree_control").write_text("-memory -pids")
    with account.running("--max-memory", "1G", "--max-processes", "9") as (_, group):
        assert (group.parent, (group / "memory.max").read_text()) == (account.tree, f"{1 << 30}\n")


@only_root
def test_a_machine_with_no_manager_of_groups(account):
    for group in (account.tree, TOP):
        (group / "cgroup.subtree_control").write_text("-memory -pids")
    account.own = TOP
    assert account.run(COUNT, "--max-processes", "3").stdout.split() == ["2", "3"]
    assert OUT_OF_MEMORY in account.run(HOARD + "2", "--max-memory", "24M").stderr


@only_root
def test_a_group_with_processes_is_not_changed(account):
    """The kernel would let it hand out `pids`, and then take no process below it."""
    assert account.run(COUNT, "--max-processes", "3").stdout.split() == ["2", "3"]
    assert (account.own / "cgroup.subtree_control").read_text().split() == []


@only_user
def test_a_login_session_is_refused_with_the_way_out(account):
    account.own = TOP / "session.scope"
    account.own.mkdir()
    done = account.run("echo started", "--max-memory", "1G")
    assert (done.returncode, done.stdout) == (125, "")
    assert "systemd-run --user --scope" in done.stderr


@pytest.fixture
def systemd(account):
    """The user's own manager, in the delegated tree. Gives the variable that leads to it."""
    runtime = f"/run/user/{USER}"
    must("sh", "-c", f"mkdir -p /run/systemd/system {runtime} && chown {USER} {runtime}")
    Path("/etc/machine-id").write_text("1" * 32 + "\n")
    account.own.rmdir()
    (account.tree / "cgroup.subtree_control").write_text("-memory -pids")
    variable = f"XDG_RUNTIME_DIR={runtime}"
    start = [*entering(account.tree), *AS_USER, variable, "/usr/lib/systemd/systemd", "--user"]
    with subprocess.Popen(start) as manager:
        wait_until(Path(runtime, "bus").exists)
        yield variable
        manager.terminate()
    must("rm", "-r", "/run/systemd", "/run/user", "/etc/machine-id")


@only_user
def test_that_way_out_works_with_systemd_itself(account, systemd):
    scope = [*entering(account.tree / "init.scope"), *AS_USER, systemd, "systemd-run", "--user"]
    words = [*scope, "--scope", "sbx", "run", "--max-memory", "48M", "--", "sh", "-c"]
    must(*words, HOARD + "2")
    assert not account.kills()
    assert OUT_OF_MEMORY in run(*words, HOARD + "4").stderr
    assert account.kills()


@only_user
def test_the_top_of_a_delegated_tree_is_refused_with_the_way_out(account):
    (account.tree / "cgroup.subtree_control").write_text("-memory -pids")
    account.own = account.tree
    done = account.run("echo started", "--max-memory", "1G")
    assert (done.returncode, done.stdout) == (125, "")
    assert f"to a new group below {account.tree}" in done.stderr
