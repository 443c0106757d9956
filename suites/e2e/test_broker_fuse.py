"""The broker on ntfs-3g, which ignores case, and whose server a test can stop or kill."""

import contextlib
import os
import signal
from pathlib import Path

import pytest

from box import PATIENCE, wait_until
from brokered import take_out

IMAGE_SIZE = 4 << 20


@contextlib.contextmanager
def mounted(box, point):
    """From now on the box starts its programs in a mount namespace that has it."""
    if not os.access("/dev/fuse", os.R_OK | os.W_OK):
        pytest.skip("needs FUSE")
    image = box.write(box.outside / "image", bytes(IMAGE_SIZE))
    assert box.host("/sbin/mkntfs", "--force", "--fast", image).returncode == 0
    words = ["lowntfs-3g", "-o", "no_detach,ignore_case", image, box.mkdir(point)]
    with contextlib.ExitStack() as stack:
        holder = stack.enter_context(box.popen("unshare", "-m", "sh", "-c", "echo; read end"))
        holder.stdout.readline()
        enter, popen = ["nsenter", f"--mount=/proc/{holder.pid}/ns/mnt"], box.popen
        server = stack.enter_context(popen(*enter, *words))
        stack.callback(server.kill)
        wait_until(
            lambda: (
                " fuse" in Path(f"/proc/{holder.pid}/mounts").read_text().partition(str(point))[2]
            )
        )
        box.popen = lambda *words, **options: popen(
            *enter, "env", "-C", box.workspace, *words, **options
        )
        yield server


def test_a_mount_that_hangs_or_dies_stalls_only_its_own_callers(root_box):
    box = root_box
    script = """
        echo ready; read stopped
        for n in 1 2 3; do mkdir mount/$n & done
        sleep 0.2; mkdir meanwhile; echo made
        wait; ls mount; read killed
        mkdir mount/4; mkdir afterwards
    """
    with mounted(box, box.workspace / "mount") as server, box.start(script, "--timeout=60") as run:
        server.send_signal(signal.SIGSTOP)
        print(file=run.stdin, flush=True)
        assert run.stdout.readline() == "made\n"
        server.send_signal(signal.SIGCONT)
        assert [run.stdout.readline() for _ in range(3)] == ["1\n", "2\n", "3\n"]
        server.kill()
        server.wait()
        _, errors = run.communicate("\n", timeout=PATIENCE)
    assert "Transport endpoint is not connected" in errors
    assert sorted(os.listdir(box.workspace)) == ["afterwards", "meanwhile", "mount"]


def test_no_spelling_makes_a_guarded_name(root_box):
    box = root_box
    attempts = {
        "mkdir .VSCode": ".vscode",
        "echo {} > .MCP.json": ".mcp.json",
        "mkdir new; mv new .GIT": ".git",
        "git init -q sub; echo x > sub/.GIT/Hooks/PRE-COMMIT": "sub/.git/hooks/pre-commit",
        "git init -q two; printf '[core]\\npager=x' > two/x; mv two/x two/.git/Config.Worktree": (
            "two/.git/config.worktree"
        ),
    }
    with mounted(box, box.workspace):
        box.succeeds("echo one > Plain; echo two >> PLAIN")
        assert box.host("cat", "plain").stdout == "one\ntwo\n"
        for script, path in attempts.items():
            result = box.sh(f"{script}; test -e {path} || echo absent")
            assert result.stdout == "absent\n", script
            assert "Permission denied" in result.stderr, script
            assert box.host("sh", "-c", f"{script}; rm -r {path}").returncode == 0, script
        take_out(box, "folded-names")
        box.succeeds("mkdir .VSCode; test -e .vscode")
