"""Nothing in the workspace stops or stalls a launch."""

import errno
import json
import os
import signal
import threading
from pathlib import Path

import pytest

from box import wait_until

# A FUSE mount whose server never answers, while descriptor 9 is open, or is gone.
FUSE = "exec 9<> /dev/fuse; mount -i -t fuse -o fd=9,rootmode=40000,user_id=0,group_id=0 x lost;"


def beside_a_mount(box, then, *words):
    if not os.path.exists("/dev/fuse"):
        pytest.skip("this kernel has no FUSE")
    box.mkdir("lost")
    script = f'{FUSE} {then} exec "$@"'
    return ["unshare", "--mount", "sh", "-ec", script, "-", box.program, "run", *words]


def test_repositories_that_come_and_go_fail_no_launch(ordinary_box):
    box = ordinary_box
    churn = "until [ -e stop ]; do mkdir -p tmp/t/.git; sleep 0.01; rm -rf tmp/t; done"
    with box.popen("sh", "-c", churn):
        try:
            failures = [done.stderr for _ in range(100) if (done := box.sh("touch ok")).returncode]
        finally:
            box.write("stop")
    assert failures == []


@pytest.mark.parametrize("target", ["/dev/kmsg", "/proc/{}/status"])
def test_a_denied_link_to_what_only_the_host_has_is_no_obstacle(box, target):
    if not os.path.exists(target := target.format(os.getpid())):
        pytest.skip(f"this machine has no {target}")
    box.succeeds(f"ln -s {target} .env")
    box.refuses("stat -L .env", "--deny-read", "**/.env", error=errno.ENOENT)


@pytest.mark.parametrize("path", ["/proc/net", "/proc/self/environ"])
def test_a_denial_that_no_mount_could_hold_is_refused(box, path):
    assert "each process has its own" in box.error("--deny-read", path)


def test_a_dead_mount_is_no_obstacle(root_box):
    result = root_box.host(*beside_a_mount(root_box, "exec 9>&-;", "--", "touch", "ok"))
    assert (result.returncode, "lost is a dead mount" in result.stderr) == (0, True), result.stderr


def test_the_timeout_ends_a_launch_that_a_mount_stalls(root_box):
    status = root_box.outside / "status.json"
    words = beside_a_mount(root_box, "", "--timeout", "0.5", "--status-file", status, "--", "true")
    result = root_box.host(*words)
    assert (result.returncode, "had not started in time" in result.stderr) == (124, True)
    ended = json.loads(status.read_text())
    assert (ended["started"], ended["timed_out"], ended["exit"]) == (False, True, 124)


def test_term_ends_a_launch_that_a_mount_stalls(root_box):
    with root_box.popen(*beside_a_mount(root_box, "", "--", "true")) as process:
        wait_until(lambda: Path(f"/proc/{process.pid}/comm").read_text() == "sbx\n")
        process.terminate()
        assert process.wait() == -signal.SIGTERM


def test_a_pipe_as_the_status_file_needs_a_reader(box):
    pipe, heard = box.workspace / "status.json", []
    box.succeeds("mkfifo status.json")
    result = box.sh("true", "--status-file", pipe)
    assert (result.returncode, "ENXIO" in result.stderr) == (125, True)
    reader = threading.Thread(target=lambda: heard.append(json.loads(pipe.read_text())))
    reader.start()
    box.succeeds("true", "--status-file", pipe)
    reader.join()
    assert heard[0]["exit"] == 0
