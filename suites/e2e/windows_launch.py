"""Launches on a machine of suites/fake_win32, for the tests of the Windows process side."""

import contextlib
import json
import tempfile
from pathlib import Path

from fake_machine import PROGRAMS, FakeMachine

COMMAND = PROGRAMS / "command.exe"
LOGON = "S-1-5-5-0-4711"
EVERYONE = "S-1-1-0"
ADMINISTRATORS = "S-1-5-32-544"
PATIENCE = 120
# The switch under which a command can make a folder in a root that is closed to the user.
PRIVATE_FOLDERS = "OWNER RIGHTS does not bind a creator"


def new_machine(folder, mode):
    machine = FakeMachine(folder)
    if mode == "elevated":
        done = machine.sbx("setup")
        assert done.returncode == 0, done.stderr
    return machine


class Launcher:
    """A new workspace, with empty logs and no quirks, on a machine that tests may share."""

    def __init__(self, machine, mode):
        self.machine = machine
        self.mode = mode
        self.workspace = Path(tempfile.mkdtemp(prefix="work é ", dir=machine.home))
        self.status_file = machine.folder / "status.json"
        machine.reset()
        machine.save("launches", {})
        self.quirks()

    def quirks(self, **quirks):
        self.machine.save("quirks", quirks)

    def words(self, *command, flags=(), program=COMMAND):
        options = ["--mode", self.mode, "--status-file", self.status_file, *flags]
        return ["run", *options, "--", program, *command]

    def run(self, *command, flags=(), program=COMMAND, **options):
        words = self.words(*command, flags=flags, program=program)
        return self.machine.sbx(*words, cwd=self.workspace, **options)

    @contextlib.contextmanager
    def running(self, *command, flags=()):
        """sbx, once the command has said that it is ready."""
        words = self.words(*command, flags=flags)
        with self.machine.start("sbx", *words, cwd=self.workspace) as process:
            try:
                assert process.stdout.readline() == "ready\n", process.stderr.read()
                yield process
            finally:
                process.kill()

    def describe(self, *words, **options):
        done = self.run("describe", *words, **options)
        assert done.returncode == 0, done.stderr
        seen = json.loads(done.stdout)
        pairs = (entry.split("=", 1) for entry in seen["env"])
        return {**seen, "entries": seen["env"], "env": {k.upper(): v for k, v in pairs}}

    def log(self, name="launches"):
        return self.machine.load("launches").get(name, [])

    def status(self):
        return json.loads(self.status_file.read_text())

    def act_on(self, action, process_id, *words):
        assert self.machine.run("command", action, str(process_id), *words).returncode == 0

    def assert_refused(self, cause, *phrases, **options):
        """The command, which would leave a mark, does not start."""
        done = self.run("mark", **options)
        assert done.returncode == 125, done.stderr
        for phrase in (cause, *phrases):
            assert phrase in done.stderr, done.stderr
        assert not (self.workspace / "started").exists()
        assert not self.status()["started"]
