"""`sbx run` on a terminal, under an interactive shell."""

import fcntl
import os
import pty
import select
import subprocess
import termios

import pytest

from box import PATIENCE, wait_until

INNER_TERMINAL = """
import os, pty
child, master = pty.fork()
if child == 0:
    try:
        os.tcsetpgrp(0, 0)
        os._exit(0)
    except ProcessLookupError:
        os._exit(1)
print("inner:", ["no error", "ProcessLookupError"][bool(os.wait()[1])])
"""


class Terminal:
    def __init__(self, box):
        self.master, slave = pty.openpty()
        box.own(os.ttyname(slave))
        self.seen = ""
        self.shell = box.popen(
            *("bash", "--norc", "-i"),
            env={"PS1": "outer> ", "TERM": "dumb", "SBX": str(box.program)},
            **dict.fromkeys(("stdin", "stdout", "stderr"), slave),
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(slave)
        self.type("", "outer> ")

    def type(self, keys, awaited):
        """Returns what appeared up to the awaited text."""
        os.write(self.master, keys.encode())
        while awaited not in self.seen:
            assert select.select([self.master], [], [], PATIENCE)[0], self.seen
            self.seen += os.read(self.master, 4096).decode(errors="replace")
        before, _, self.seen = self.seen.partition(awaited)
        return before

    def suspend_sh(self, prompt):
        """The prompt can come before `sh` has stopped, and its `read` would take the next key."""
        assert "Stopped" in self.type("\x1a", prompt)
        listing = ["ps", "--sid", str(self.shell.pid), "-o", "state=,comm="]
        wait_until(lambda: "T sh" in subprocess.check_output(listing, text=True).splitlines())


@pytest.fixture
def terminal(box):
    opened = Terminal(box)
    yield opened
    os.close(opened.master)
    opened.shell.kill()
    opened.shell.wait()


def test_an_inner_shell_has_job_control(terminal):
    assert "no job control" not in terminal.type(
        "$SBX run -- env PS1='in''ner> ' bash --norc -i\n", "inner> "
    )
    terminal.type("sh -c 'echo $((6*7)); read a; echo got=$a; exec sleep 600'\n", "42")
    terminal.suspend_sh("inner> ")
    terminal.type("fg\n", "sleep 600'")
    terminal.type("word\n", "got=word")
    terminal.type("\x03", "inner> ")
    terminal.type("exit 5\n", "outer> ")
    terminal.type("echo code=$?\n", "code=5")


def test_the_terminal_has_a_name_and_can_be_opened(terminal):
    terminal.type("$SBX run -- sh -c 'echo $((6*7)) > $(tty); echo $((5*5)) > /dev/tty'\n", "42")
    terminal.type("", "25")


def test_the_terminal_returns_to_a_caller_without_job_control(terminal):
    inner = '$SBX run -- bash --norc -ic "/bin/true; :"'
    terminal.type(f"sh -c '{inner}; echo $((6*7)); read a; echo got=$a'\n", "42")
    terminal.type("word\n", "got=word")


def test_a_shell_gives_the_terminal_back_to_a_group_that_it_cannot_name(terminal):
    inner = 'dash -ic "/bin/true; exit 4"; echo code=$?; read a; echo got=$a'
    assert "Cannot set" not in terminal.type(f"$SBX run -- sh -c '{inner}'\n", "code=4")
    terminal.type("word\n", "got=word")


def test_an_inner_terminal_keeps_the_kernels_own_answer(terminal, box):
    box.write("inner.py", INNER_TERMINAL)
    terminal.type("$SBX run -- python3 -IS inner.py\n", "inner: ProcessLookupError")


def test_a_command_that_handles_ctrl_c_survives_it(terminal):
    script = 'trap "echo $((6*7))" INT; echo $((5*5)); read a; read a; exit 3'
    terminal.type(f"$SBX run -- sh -c '{script}'\n", "25")
    terminal.type("\x03", "42")
    assert "42" not in terminal.type("\n\n", "outer> ")
    terminal.type("echo code=$?\n", "code=3")


def test_ctrl_c_ends_any_other_command_and_ctrl_z_suspends_it(terminal):
    terminal.type("$SBX run -- sh -c 'echo $((5*5)); read a; echo got=$a; exec sleep 600'\n", "25")
    terminal.suspend_sh("outer> ")
    terminal.type("fg\n", "sleep 600'")
    terminal.type("word\n", "got=word")
    terminal.type("\x03", "outer> ")
    terminal.type("echo code=$?\n", "code=130")
