"""--max-processes and --max-memory on Linux."""

from pathlib import Path

import pytest

from box import at_both_levels, wait_until

# Each child forks in turn, so the limit must count the tree. The last prints its place.
CHAIN = """
import os, sys
for count in range(1, 40):
    open(f"file{count}", "w").close()
    try:
        if os.fork():
            sys.exit(os.wait()[1] != 0)
    except BlockingIOError:
        break
print(count)
"""
# Each process holds 40 MiB until its child has ended.
HOARD = """
import subprocess, sys
held, left = b"x" * (40 << 20), int(sys.argv[1]) - 1
sys.exit(left and subprocess.call([sys.executable, sys.argv[0], str(left)]) != 0)
"""


def groups_of(process):
    return list(Path("/sys/fs/cgroup").glob(f"**/sbx-run-{process.pid}-*"))


@pytest.fixture
def grouped_box(root_box):
    if "Read-only" in root_box.sh("true", "--max-memory", "1G").stderr:
        pytest.skip("the control groups are read-only, as in a container")
    return root_box


@pytest.fixture(params=["grouped", "ordinary"])
def box(request, has_broker):
    return request.getfixturevalue(f"{request.param}_box")


@at_both_levels
def test_the_tree_has_exactly_so_many_processes(box):
    box.write("chain.py", CHAIN)
    assert box.succeeds("exec python3 chain.py", "--max-processes", "7") == "7\n"
    assert box.succeeds("exec python3 chain.py") == "39\n"


def test_the_command_cannot_raise_its_limit(box):
    box.write("chain.py", CHAIN)
    script = """
        prlimit --pid $$ --nproc=100:100
        for file in $(find /sys/fs/cgroup -path '*/sbx-run-*/pids.max'); do echo max > $file; done
        exec python3 chain.py
    """
    assert box.succeeds(script, "--max-processes", "7") == "7\n"


def test_the_users_other_processes_do_not_count(box):
    with box.start("sleep 600 & sleep 600 & echo ready; read end") as other:
        assert box.succeeds("env echo a; echo b", "--max-processes", "2") == "a\nb\n"
        other.communicate("\n")


def test_memory_is_counted_for_the_whole_tree(grouped_box):
    grouped_box.write("hoard.py", HOARD)
    flags = ["--max-memory", "128M", "--max-processes", "50"]
    grouped_box.succeeds("python3 hoard.py 2", *flags)
    result = grouped_box.sh("python3 hoard.py 4", *flags)
    assert result.returncode
    assert "for lack of memory, under --max-memory" in result.stderr


def test_no_control_group_is_left_even_by_a_killed_run(grouped_box):
    with grouped_box.start("echo ready; read end", "--max-memory", "1G") as killed:
        (group,) = groups_of(killed)
        killed.kill()
    wait_until(lambda: not group.exists() or not (group / "cgroup.procs").read_text())
    with grouped_box.start("echo ready; read end", "--max-memory", "1G") as later:
        later.communicate("\n")
    assert groups_of(killed) + groups_of(later) == []


def test_a_limit_that_cannot_be_enforced_is_refused(ordinary_box):
    hidden = ["bwrap", "--dev-bind", "/", "/", "--tmpfs", "/sys/fs/cgroup", ordinary_box.program]
    result = ordinary_box.host(*hidden, "run", "--max-memory", "1G", "--", "echo", "started")
    assert (result.returncode, result.stdout) == (125, "")
    assert "--max-memory cannot be enforced" in result.stderr


def test_the_config_has_them_and_a_flag_lifts_them(ordinary_box):
    box = ordinary_box
    box.write(box.home / ".config/sbx/config.toml", "[sbx]\nmax_processes = 9\nmax_memory = '1.5g'")
    policy = box.policy()
    assert (policy["max_processes"], policy["max_memory"]) == (9, 3 << 29)
    policy = box.policy("--max-processes", "none", "--max-memory", "64MiB")
    assert (policy["max_processes"], policy["max_memory"]) == (None, 64 << 20)


@pytest.mark.parametrize(
    ("flag", "value"),
    [("--max-processes", value) for value in ("0", "-1", "1.5", "9" * 30)]
    + [("--max-memory", value) for value in ("512", "G", "4X", "1e9", "4 G", "9999T")],
)
def test_a_bad_limit_is_named(ordinary_box, flag, value):
    assert f"{flag}: {value} is no " in ordinary_box.error(flag, value)


def test_a_user_is_not_sent_to_systemd_where_memory_has_version_1(ordinary_box):
    if ":memory:" not in Path("/proc/self/cgroup").read_text():
        pytest.skip("needs control groups of version 1")
    said = ordinary_box.error("--max-memory", "1G")
    assert "version 1" in said and "systemd-run" not in said
