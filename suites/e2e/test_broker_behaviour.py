"""What is hard for a broker to do as the kernel does: waiting, signals, threads and odd callers."""

import json
import os
import platform
import re
import shutil
import signal
import socket
from pathlib import Path

import pytest

from box import PATIENCE, ROOT, remove, wait_until
from brokered import ABIS, PYTHON, abi_number, use_abi


def seen(box, inside, words, *launcher):
    result = box.host(*launcher, PYTHON, "-B", inside / "behaviours.py", *words.split())
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def seen_in_sbx(box, inside, words):
    return seen(box, inside, words, box.program, "run", "--")


def start_afresh(box):
    remove(box.workspace)
    box.mkdir(box.workspace)


EVERYDAY = {
    "folder/file": ["0o100640", 16],
    "folder/moved": ["0o100640", 4],
    "link": ["0o100640", 16],
    "second": ["0o100640", 4],
    "socket": ["0o140750", 0],
}
SAME_AS_OUTSIDE = {
    "write_then_run": {"0": 200},
    "lock_then_close": {"locked": 2000},
    "race_for_names": {"won": 60, "EEXIST": 63 * 60},
    "replace_while_others_open": ["fine"] * 4,
    "umask_for_each_thread": 0,
    "umask_under_a_timer": 0,
    "pipes_without_readers": True,
    "killed_writer_of_a_pipe": "EINTR",
    "signal_for_another_thread": "done",
    "calls_under_a_timer restarts": {"0": 1000, "made": 1000},
    "not_dumpable": EVERYDAY,
    "in_a_user_namespace": EVERYDAY,
    "under_another_root": EVERYDAY,
    "deeper_than_a_path": "deep",
    "without_free_descriptors": ["EMFILE", False],
    "longest_walk": [4, "ELOOP"],
    "own_streams": ["x" * 6, "in"],
    "links_made_in_the_run": ["two", True, "thre", "thre"],
}
SAME_AS_OUTSIDE |= {
    f"signal_while_waiting {what} {restarts} {target}": result
    for what in ("open", "connect")
    for restarts, result in (("restarts", "done"), ("interrupts", "EINTR"))
    for target in ("process", "thread", "process-but-first-thread")
}


def check(box, inside, words, abi):
    use_abi(box, abi)
    assert seen(box, inside, words) == SAME_AS_OUTSIDE[words], "with no sandbox"
    start_afresh(box)
    assert seen_in_sbx(box, inside, words) == SAME_AS_OUTSIDE[words]


@pytest.mark.sampled
@pytest.mark.parametrize("words", SAME_AS_OUTSIDE)
def test_a_program_sees_the_same_as_outside(ordinary_box, inside, words):
    check(ordinary_box, inside, words, "abi-6")


@pytest.mark.slow
@pytest.mark.parametrize("abi", ["newest", "abi-2"])
@pytest.mark.parametrize("words", SAME_AS_OUTSIDE)
def test_on_other_kernels_and_as_root_too(box, inside, words, abi):
    check(box, inside, words, abi)


def test_a_call_that_a_signal_interrupts_has_made_nothing(ordinary_box, inside):
    """The kernel lets a handler without SA_RESTART end a call that the broker has not yet taken."""
    found = seen_in_sbx(ordinary_box, inside, "calls_under_a_timer interrupts")
    assert found["0"] == found["made"] == 1000 - found.get("EINTR", 0)


def test_no_signal_interrupts_a_call_where_the_kernel_can_restart_it(ordinary_box, inside):
    """Linux 7.4 can. On an older one this shows only that sbx asks, and goes on without."""
    box, trace = ordinary_box, ordinary_box.outside / "trace"
    strace = ["strace", "-f", "-X", "raw", "-o", trace, "-e", "seccomp", "-e", "signal=none"]
    assert box.host(*strace, box.program, "run", "--", "true").returncode == 0
    asked = re.findall(r"seccomp\(0x1, (0x[26]8),", trace.read_text())
    assert asked in (["0x68"], ["0x68", "0x28"])
    if asked == ["0x68"]:
        assert "EINTR" not in seen_in_sbx(box, inside, "calls_under_a_timer interrupts")


def test_callers_share_the_brokers_processor_only_while_none_queue(ordinary_box):
    """Under strace the broker is slower than its callers, so a crowd queues on any machine."""
    box, trace = ordinary_box, ordinary_box.outside / "trace"
    strace = ["strace", "-f", "-X", "raw", "-o", trace, "-e", "ioctl", "-e", "signal=none"]

    def quick_wake_ups(script):
        assert box.host(*strace, box.program, "run", "--", "sh", "-c", script).returncode == 0
        return re.findall(r"ioctl\(\d+, 0x40082104, (?:0x)?(\d)", trace.read_text())

    alone = "touch $(seq 100)"
    crowd = "for writer in $(seq 16); do touch $(seq -f $writer-%g 100) & done; wait"
    assert quick_wake_ups(alone) == ["1"]
    settings = quick_wake_ups(f"{crowd}; {alone}")
    assert settings[:2] == ["1", "0"]
    assert settings[-1] == "1"


@pytest.mark.parametrize("abi", ABIS)
def test_it_differs_where_the_manual_says_so(ordinary_box, inside, abi):
    box = ordinary_box
    use_abi(box, abi)
    original = box.write(box.outside / "original")
    os.setxattr(original, "user.note", b"text")
    (box.workspace / "older").hardlink_to(original)
    expected = {"closed folder": "EXDEV", "own limit": None}
    expected |= {"peer": 1, "datagrams": "EACCES"} if abi_number(abi) < 9 else {}
    expected |= {"openat2": "ENOSYS"} if abi_number(abi) < 3 else {}
    sandboxed = seen_in_sbx(box, inside, "known_differences")
    start_afresh(box)
    (box.workspace / "older").hardlink_to(original)
    outside = seen(box, inside, "known_differences")
    assert {key: value for key, value in sandboxed.items() if value != outside[key]} == expected


@pytest.mark.parametrize("abi", ["newest", "abi-2"])
def test_the_broker_does_not_open_itself_for_a_caller(box, inside, abi):
    use_abi(box, abi)
    found = seen_in_sbx(box, inside, "reach_for_the_broker")
    assert found == {"has threads": True, "own": 0, "reached": []}


@pytest.mark.parametrize("abi", ABIS)
def test_a_socket_of_an_earlier_run_looks_stale_and_a_living_one_stays_closed(
    ordinary_box, inside, abi
):
    box = ordinary_box
    use_abi(box, abi)
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(box.workspace / "stale"))
        box.own(box.workspace / "stale")
        server.listen()
        server.setblocking(False)
        assert seen_in_sbx(box, inside, "stale_socket") == "EACCES"
        with pytest.raises(BlockingIOError):
            server.accept()
        assert seen(box, inside, "stale_socket") is None
    assert seen_in_sbx(box, inside, "stale_socket") == "ECONNREFUSED"


WRITES = {
    "echo -n er >> file": "older",
    "echo -n new > file": "new",
    "truncate -s 2 file": "ol",
    "perl -e 'truncate q(file), 1 or die'": "o",
    "exec 3< file; echo -n er >> /proc/self/fd/3": "older",
    "ln file third; echo -n er >> third; mv third file": "older",
}


def with_older_link(box):
    original = box.write(box.outside / "original", "old", 0o640)
    (box.workspace / "file").hardlink_to(original)
    return original


@pytest.mark.parametrize("script", WRITES)
def test_an_older_hard_link_gets_a_copy_of_its_own(ordinary_box, script):
    original, file = with_older_link(ordinary_box), ordinary_box.workspace / "file"
    ordinary_box.succeeds(script)
    assert (original.read_text(), file.read_text()) == ("old", WRITES[script])
    assert (file.stat().st_mode, file.stat().st_uid) == (0o100640, original.stat().st_uid)
    assert os.listdir(ordinary_box.workspace) == ["file"]


@pytest.mark.parametrize("abi", ["newest", "abi-2"])
@pytest.mark.parametrize(
    "attempt",
    [
        "echo new > /proc/self/fd/3",
        "perl -e 'truncate q(/proc/self/fd/3), 0 or die'",
        "ln -L /proc/self/fd/3 again && echo new > again",
    ],
)
def test_an_older_hard_link_cannot_be_written_once_it_is_removed(ordinary_box, attempt, abi):
    box = ordinary_box
    use_abi(box, abi)
    original, script = with_older_link(box), f"exec 3< file; rm file; echo removed; {attempt}"
    result = box.sh(script)
    assert (result.stdout, bool(result.returncode)) == ("removed\n", True)
    assert original.read_text() == "old"
    (box.workspace / "file").hardlink_to(original)
    assert box.host("sh", "-c", script).returncode == 0
    assert original.read_text() != "old"


def children_of(pid):
    return [int(n) for n in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def is_stopped(pid):
    states = [(task / "stat").read_text() for task in Path(f"/proc/{pid}/task").iterdir()]
    return all(state.rpartition(")")[2].split()[0] == "T" for state in states)


@pytest.mark.parametrize(
    "number", [signal.SIGKILL, pytest.param(signal.SIGSTOP, marks=pytest.mark.slow)]
)
def test_without_the_broker_nothing_is_made_and_the_run_fails(box, number):
    script = "touch before; echo ready; read go; echo > file & mkdir folder .vscode & wait"
    with box.start(script) as run:
        (init,) = children_of(run.pid)
        os.kill(init, number)
        if number == signal.SIGSTOP:
            wait_until(lambda: is_stopped(init))
        _, errors = run.communicate("go\n", timeout=PATIENCE)
    assert run.returncode == 125
    assert "from outside" in errors
    assert os.listdir(box.workspace) == ["before"]


@pytest.fixture(scope="module")
def calls_of_x86(scratch):
    if platform.machine() != "x86_64":
        pytest.skip("needs x86")
    return shutil.copy(ROOT / "build/native/tests/calls-of-x86", scratch)


@pytest.mark.parametrize("abi", ["newest", "abi-2"])
def test_32_bit_calls_are_served_and_judged(ordinary_box, calls_of_x86, abi):
    box = ordinary_box
    use_abi(box, abi)
    outside = box.host(calls_of_x86)
    if outside.returncode == -signal.SIGSEGV:
        pytest.skip("this kernel runs no 32-bit programs")
    *expected, guarded = outside.stdout.splitlines()
    assert {"socketcall connect 0", "b: 100750 6442450949"} < set(expected)
    assert guarded == "guarded 0"
    start_afresh(box)
    *results, guarded = box.sbx("run", "--", calls_of_x86).stdout.splitlines()
    assert results == expected
    assert guarded == "guarded -13"
    assert not (box.workspace / ".vscode").exists()
