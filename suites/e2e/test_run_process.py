"""Streams, arguments, exit codes, signals and the end of `sbx run` on Linux."""

import errno
import json
import os
import signal
import socket
from pathlib import Path

import pytest

from box import PATIENCE, at_both_levels, processes_with, wait_until

COUNT_SIGNALS = """
import os, signal
watched = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGWINCH}
reader, writer = os.pipe()
os.set_blocking(writer, False)
signal.set_wakeup_fd(writer)
for number in watched:
    signal.signal(number, lambda *_: None)
print("ready", flush=True)
while True:
    number = os.read(reader, 1)[0]
    print(number, flush=True)
    if number == signal.SIGWINCH:
        break
"""


def status_of(box, *words):
    path = box.outside / "status.json"
    result = box.sbx("run", "--status-file", path, *words)
    status = json.loads(path.read_text())
    assert status.pop("schema") == "sbx-status/1"
    assert status["exit"] == result.returncode
    return status


@at_both_levels
def test_the_timeout_holds_even_if_init_is_stalled(box):
    with box.start("echo ready; exec sleep 600", "--timeout", "3") as sbx:
        (init,) = Path(f"/proc/{sbx.pid}/task/{sbx.pid}/children").read_text().split()
        os.kill(int(init), signal.SIGSTOP)
        try:
            # The broker is part of init, and a run that has lost it has failed.
            assert sbx.wait(PATIENCE) == (125 if box.has_broker else 124)
        finally:
            sbx.kill()
        assert not Path("/proc", init).exists()


def test_a_working_folder_that_the_user_sets_stands(box):
    assert box.sbx("run", "--set-env", "PWD=/y", "--", "printenv", "PWD").stdout == "/y\n"


def test_arguments_streams_and_environment_pass_unchanged(box):
    words = ["a b", "", "'\"", "--network", "$HOME", "é\n", "\udcff", "x" * 100_000]
    assert box.sbx("run", "--", "printf", "%s|", *words).stdout == "|".join(words) + "|"
    data = bytes(range(256)) * 4096
    result = box.sh("cat; echo oops >&2", input=data, encoding=None, errors=None)
    assert (result.stdout, result.stderr) == (data, b"oops\n")
    env = {"ODD NAME": "a=b\nc", "LD_PRELOAD": ""}
    inside = dict(
        line.split("=", 1)
        for line in box.sbx("run", "--", "env", "-0", env=env).stdout.split("\0")[:-1]
    )
    assert inside == box.env | env | box.policy()["env"]


def test_the_command_starts_in_the_workspace(box):
    result = box.sbx(
        "run", "-C", box.outside, "--", "printenv", "PWD", env={"PWD": str(box.workspace)}
    )
    assert result.stdout == box.succeeds("pwd -P", "-C", box.outside) == f"{box.outside}\n"


def test_no_other_descriptor_is_inherited(box):
    with box.write(box.outside / "decoy").open("a") as decoy:
        assert box.succeeds("ls /proc/$$/fd", pass_fds=[decoy.fileno()]) == "0\n1\n2\n"


def test_the_status_file_tells_the_commands_codes_from_sbxs(box):
    ran = {"started": True, "signal": None, "timed_out": False, "quarantined": []} | dict.fromkeys(
        ("error", "fix", "check")
    )
    ran |= {"denials": [], "denials_observed": ["write", "network", "socket"], "denials_dropped": 0}
    for code in (0, 1, 124, 125, 127):
        assert status_of(box, "--", "sh", "-c", f"exit {code}") == ran | {"exit": code}
    assert status_of(box, "--", "sh", "-c", "kill -9 $$") == ran | {"exit": 137, "signal": 9}
    timed_out = ran | {"exit": 124, "signal": 15, "timed_out": True}
    assert status_of(box, "--timeout", "1", "--", "sleep", "600") == timed_out


def test_a_command_that_does_not_start(box):
    box.write("plain")
    box.write("crlf", "#!/bin/sh\r\n", 0o755)
    box.env["PATH"] += f":{box.mkdir(box.outside / 'closed')}"
    (box.outside / "closed").chmod(0)
    for words, code, cause in [
        (["--", "no-such-program"], 127, "command not found"),
        (["--", "./plain"], 126, "cannot execute"),
        (["--", "./crlf"], 126, "cannot execute"),
        (["--write", "/", "--", "true"], 125, "cannot be a writable root"),
        (["--nonsense"], 125, "unknown option"),
        ([], 125, "no command"),
    ]:
        status = status_of(box, *words)
        assert (status["started"], status["exit"]) == (False, code)
        assert cause in status["error"]


def test_the_command_cannot_forge_or_redirect_the_status_file(box):
    box.mkdir("out")
    script = "echo forged > out/status; mv out gone; ln -s ../outside out; exit 3"
    assert box.sh(script, "--status-file", "out/status").returncode == 3
    assert json.loads((box.workspace / "out/status").read_text())["exit"] == 3
    assert os.listdir(box.outside) == []


def test_a_planted_link_does_not_lead_the_status_outside(box):
    decoy = box.write(box.outside / "decoy")
    box.link("status", decoy)
    box.succeeds("true", "--status-file", "status")
    assert decoy.read_text() == "decoy"
    assert json.loads((box.workspace / "status").read_text())["exit"] == 0


def test_the_status_can_go_to_a_stream(box):
    script = f"{box.program} run --status-file /dev/fd/3 -- sh -c 'exit 3' 3>&1 | cat"
    assert json.loads(box.host("sh", "-c", script).stdout)["exit"] == 3


def test_a_status_file_that_cannot_be_written_stops_the_run(box):
    assert "cannot write" in box.error("--status-file", "absent/status")


def test_a_closed_or_full_stdout_is_an_error(box):
    for redirection in (">&-", ">/dev/full"):
        result = box.host("sh", "-c", f"{box.program} run --dry-run {redirection}")
        assert result.returncode == 125
        assert "standard output" in result.stderr


def test_a_timeout_sends_term_and_then_kill(box):
    result = box.sh("trap 'echo term' TERM; while :; do sleep 600; done", "--timeout", "1")
    assert (result.returncode, result.stdout) == (124, "term\n")


@pytest.mark.parametrize("send", [os.kill, os.killpg], ids=["sbx", "group"])
@pytest.mark.parametrize("prefix", ["", "setsid"])
def test_a_signal_arrives_once(box, send, prefix):
    box.write("count.py", COUNT_SIGNALS)
    process = box.start(f"exec {prefix} python3 count.py", start_new_session=True)

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP) * 50:
        send(process.pid, number)
        assert process.stdout.readline() == f"{number.value}\n"

    process.send_signal(signal.SIGWINCH)
    assert process.communicate()[0] == f"{signal.SIGWINCH.value}\n"
    assert process.returncode == 0


def test_signal_settings_are_those_that_sbx_was_given(box):
    show = ["grep", "-E", "Sig(Blk|Ign)", "/proc/self/status"]
    assert box.sbx("run", "--", *show).stdout == box.host(*show).stdout
    assert (
        box.host("nohup", box.program, "run", "--", *show).stdout == box.host("nohup", *show).stdout
    )


def test_a_signal_to_the_group_stays_inside(box):
    result = box.host(
        "sh", "-c", f"{box.program} run -- sh -c 'kill -9 0'; echo alive", start_new_session=True
    )
    assert result.stdout == "alive\n"


@pytest.mark.parametrize("ending", ["exit", "kill", "kill group"])
def test_no_process_outlives_the_run(box, ending):
    word = str(box.folder)
    script = f"setsid sh -c 'trap \"\" TERM; echo ready; sleep 600; : {word}' & read go"
    process = box.start(script, start_new_session=True)
    if ending == "exit":
        process.communicate("go\n")
        assert processes_with(word) == []
    else:
        (os.kill if ending == "kill" else os.killpg)(process.pid, signal.SIGKILL)
        process.wait()
        wait_until(lambda: not processes_with(word))
        process.communicate()


def test_the_network_is_closed_unless_asked_and_unix_sockets_always(box):
    connect = 'python3 -c "import socket; socket.socket({}).connect({!r})"'
    path = f"{box.folder}.socket"  # the control's copy of the box would have no listener
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(socket.AF_UNIX) as unix:
        box.refuses(connect.format("", tcp.getsockname()), error=errno.ECONNREFUSED)
        box.succeeds(connect.format("", tcp.getsockname()), "--network")
        unix.bind(path)
        unix.listen()
        os.chmod(path, 0o777)
        box.refuses(connect.format(1, path), "--network", error=errno.EACCES)


@pytest.mark.parametrize("count", [1, 2, None])
def test_the_command_may_use_the_processors_that_sbx_may(box, count):
    allowed = ",".join(map(str, sorted(os.sched_getaffinity(0))[:count]))
    look = ["grep", "Cpus_allowed_list", "/proc/self/status"]
    outside = box.host("taskset", "-c", allowed, *look).stdout
    inside = box.host("taskset", "-c", allowed, box.program, "run", "--", *look).stdout
    assert inside == outside != ""


def test_each_thread_of_init_is_filtered_before_it_serves(box):
    shown = box.succeeds("touch a; grep -h Seccomp_filters /proc/1/task/*/status /proc/self/status")
    own = box.host("grep", "Seccomp_filters", "/proc/self/status").stdout
    counts = [int(line.split()[1]) for line in shown.splitlines()]
    assert len(counts) > 2
    assert set(counts) == {int(own.split()[1]) + 1}
