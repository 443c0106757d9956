"""sbx on a console: Wine's own, on a pseudo-terminal that the test holds."""

import contextlib
import fcntl
import os
import pty
import re
import select
import signal
import struct
import subprocess
import termios

import pytest

from fake_machine import PROGRAMS, windows_path
from windows_launch import PATIENCE, Launcher, new_machine


class Terminal:
    def __init__(self, launcher):
        self.launcher = launcher
        self.ours, self.theirs = pty.openpty()
        fcntl.ioctl(self.ours, termios.TIOCSWINSZ, struct.pack("HHHH", 30, 97, 0, 0))
        self.raw = b""
        self.sbx = None

    def start(self, *action, **redirected):
        self.start_program("sbx", *self.launcher.words(*action), **redirected)

    def start_program(self, program, *words, **redirected):
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self.theirs)
        options = {"cwd": self.launcher.workspace, "start_new_session": True, **streams}
        self.sbx = self.launcher.machine.start(program, *words, **{**options, **redirected})

    def expect(self, text, raw=False):
        sequences = "" if raw else r"\x1b\[[0-9;?]*[a-zA-Z]"
        while text not in re.sub(sequences, "", self.raw.decode(errors="replace")):
            assert select.select([self.ours], [], [], PATIENCE)[0], self.raw
            self.raw += os.read(self.ours, 4096)

    def type(self, keys):
        os.write(self.ours, keys.encode())

    def close(self):
        if self.sbx:
            with self.sbx:
                self.sbx.kill()
        os.close(self.ours)
        os.close(self.theirs)


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    return new_machine(tmp_path_factory.mktemp("console"), "elevated")


@pytest.fixture
def terminal(machine):
    terminal = Terminal(Launcher(machine, "elevated"))
    yield terminal
    terminal.close()


def test_the_command_gets_a_console_of_the_same_size(terminal):
    terminal.start("converse")
    terminal.expect("consoles=111,columns=97")
    terminal.expect("ready")
    terminal.type("hello\r")
    terminal.expect("heard<hello>")
    assert terminal.sbx.wait(PATIENCE) == 7


def test_redirected_errors_stay_apart(terminal):
    terminal.start("converse", stderr=subprocess.PIPE)
    terminal.expect("ready")
    terminal.type("hello\r")
    assert terminal.sbx.communicate(timeout=PATIENCE)[1] == "heard<hello>\n"


def test_typed_lines_reach_a_command_whose_output_is_redirected(terminal):
    terminal.start("converse", stdout=subprocess.PIPE)
    assert terminal.sbx.stdout.readline().startswith("consoles=000")
    terminal.type("héllo\r")
    terminal.expect("heard<héllo>")
    assert terminal.sbx.wait(PATIENCE) == 7


def test_piped_input_is_answered_on_the_console(terminal):
    terminal.start("converse", stdin=subprocess.PIPE)
    terminal.sbx.communicate("hello\n", timeout=PATIENCE)
    terminal.expect("heard<hello>")
    assert terminal.sbx.returncode == 7


def test_an_interrupt_reaches_the_pseudoconsole_as_a_key(terminal):
    terminal.start("key")
    terminal.expect("ready")
    terminal.sbx.send_signal(signal.SIGINT)
    # Wine 8 takes that key for a hang-up, which ends the command's read with no key.
    assert terminal.sbx.wait(PATIENCE) in (0, 3)
    assert terminal.launcher.status()["started"]


def test_without_pseudoconsoles_the_command_gets_pipes(terminal):
    terminal.launcher.quirks(console="before 1809")
    terminal.start("converse")
    terminal.expect("consoles=000")
    terminal.type("hello\r")
    terminal.expect("heard<hello>")
    assert terminal.sbx.wait(PATIENCE) == 7


def test_sbx_tells_a_pseudoconsole_where_the_cursor_is(terminal):
    with terminal.launcher.machine.switched("a pseudoconsole waits for the cursor's position"):
        terminal.start("exit", "7")
        assert terminal.sbx.wait(PATIENCE) == 7
    assert terminal.launcher.log("cursors") == ["\x1b[1;1R"]
    # Wine's console shows a sequence as text.
    terminal.expect("[?9001l", raw=True)
    terminal.expect("[?1004l", raw=True)
    assert b"[6n" not in terminal.raw


def test_a_pseudoconsole_that_fails_gives_way_to_pipes(terminal):
    with terminal.launcher.machine.switched("a runner cannot create a pseudoconsole"):
        terminal.start("converse", stderr=subprocess.PIPE)
        terminal.expect("consoles=000")
        terminal.type("hello\r")
        errors = terminal.sbx.communicate(timeout=PATIENCE)[1]
    assert "E_ACCESSDENIED" in errors and "plain pipes" in errors and "heard<hello>" in errors
    assert len(terminal.launcher.log()) == 1


def test_a_console_that_refuses_the_command_gives_way_to_pipes(terminal):
    with terminal.launcher.machine.switched("a console admits by its creator's default DACL"):
        terminal.start("exit", "7", stderr=subprocess.PIPE)
        errors = terminal.sbx.communicate(timeout=PATIENCE)[1]
    assert terminal.sbx.returncode == 7 and "plain pipes" in errors, errors


def test_the_user_can_choose_pipes(terminal):
    terminal.start("converse", env={"SBX_NO_PSEUDOCONSOLE": "1"})
    terminal.expect("consoles=000")
    terminal.type("hello\r")
    assert terminal.sbx.wait(PATIENCE) == 7


def test_keys_that_an_unelevated_command_queues_do_not_reach_the_shell(tmp_path):
    launcher = Launcher(new_machine(tmp_path, "unelevated"), "unelevated")
    queue = f'"{windows_path(PROGRAMS / "command.exe")}" queue'
    confined = f'"{windows_path(PROGRAMS / "sbx.exe")}" run --mode unelevated -- {queue}'
    for line, keys_left in ((queue, 1), (confined, 0)):
        with contextlib.closing(Terminal(launcher)) as terminal:
            terminal.start_program("command", "keys-after", line)
            assert terminal.sbx.wait(PATIENCE) == keys_left
