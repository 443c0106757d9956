"""A machine of suites/fake_win32, and the test builds that run on it under Wine."""

import atexit
import contextlib
import functools
import json
import os
import subprocess
import tempfile
from pathlib import Path

from sbxci.wine import ENVIRONMENT, WINE

PROGRAMS = Path(
    os.environ.get("SBX_FAKE_PROGRAMS", Path(__file__).parents[2] / "build/windows/fake")
)
USER = "S-1-5-21-0-0-0-1000"
EXIT_ENDED = 99
ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION = 5, 32


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


def host_path(path):
    return Path(path[2:].replace("\\", "/"))


def wine_environment(**more):
    return os.environ | ENVIRONMENT | more


@functools.cache
def keep_wine_running():
    """Wine's services keep the streams of the program that starts them, so a test must never be
    that program: it would wait for the end of its output for as long as anyone uses Wine."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "env": wine_environment()}
    keeper = subprocess.Popen([*WINE, "cmd", "/c", "set /p x="], stdin=subprocess.PIPE, **quiet)
    atexit.register(keeper.communicate)
    subprocess.run([*WINE, "cmd", "/c", "exit"], stdin=subprocess.DEVNULL, check=True, **quiet)


def run_wine(*words, env=None, stdin="", timeout=300, **options):
    """Wine's desktop can outlive the program that it started for, and keeps its stderr. So that
    is a file, whose end nobody waits for."""
    keep_wine_running()
    options = {"stdout": subprocess.PIPE, "encoding": "utf-8", "errors": "replace"} | options
    with tempfile.TemporaryFile("a+", encoding="utf-8", errors="replace") as errors:
        done = subprocess.run(
            [*WINE, *words],
            env=wine_environment() | (env or {}),
            input=stdin,
            timeout=timeout,
            **{"stderr": errors} | options,
        )
        errors.seek(0)
        done.stderr = errors.read() if options["encoding"] else errors.buffer.read()
    return done


class FakeMachine:
    """Words of a command line that are Path objects become Windows paths."""

    def __init__(self, folder):
        self.folder = Path(folder).resolve()
        self.disk = self.folder / "disk"
        self.home = self.disk / "Users/user"
        self.local_app_data = self.home / "AppData/Local"
        self.state = self.home / ".sbx/state"
        for name in ("state", "files", "disk/ProgramData", "disk/Program Files"):
            (self.folder / name).mkdir(parents=True, exist_ok=True)
        for name in ("Local", "Roaming"):
            (self.home / "AppData" / name).mkdir(parents=True, exist_ok=True)

    def command(self, program, words):
        words = [windows_path(word) if isinstance(word, Path) else word for word in words]
        return [PROGRAMS / f"{program}.exe", *words]

    def start(self, program, *words, cwd=None, env=None, **options):
        keep_wine_running()
        environment = wine_environment(SBX_FAKE_MACHINE=windows_path(self.folder)) | (env or {})
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(
            [*WINE, *self.command(program, words)],
            cwd=cwd or self.folder,
            env=environment,
            **{**pipes, "encoding": "utf-8", "errors": "replace", **options},
        )

    def run(self, program, *words, cwd=None, env=None, **options):
        return run_wine(
            *self.command(program, words),
            cwd=cwd or self.folder,
            env={"SBX_FAKE_MACHINE": windows_path(self.folder)} | (env or {}),
            **options,
        )

    def sbx(self, *words, **options):
        return self.run("sbx", *words, **options)

    def load(self, part):
        path = self.folder / f"state/{part}.json"
        return json.loads(path.read_text()) if path.exists() else {}

    def save(self, part, document):
        (self.folder / f"state/{part}.json").write_text(json.dumps(document))

    def reset(self, fault=None):
        """Counts calls and changes from 1 again. A fault is "fail N" or "end N"."""
        for name in ("calls", "changes", "fault"):
            (self.folder / name).unlink(missing_ok=True)
        if fault:
            (self.folder / "fault").write_text(fault)

    @contextlib.contextmanager
    def switched(self, *names):
        """Within the block, the fake gives these other answers (fake_switch in fake.h). A name
        that no program asks about is a mistake in the test."""
        chosen, met = self.folder / "switches", self.folder / "switches-met"
        met.write_text("")
        chosen.write_text("\n".join(names))
        try:
            yield self
        finally:
            chosen.unlink()
        assert set(met.read_text().splitlines()) == set(names), "a switch was never reached"

    def _log(self, name):
        path = self.folder / name
        lines = path.read_text().splitlines() if path.exists() else []
        return [tuple(line.strip().split(maxsplit=1)) for line in lines]

    def calls(self):
        """(program, call) for each faked call since the last reset."""
        return self._log("calls")

    def changes(self):
        return self._log("changes")

    def files(self, *requests):
        """The answers of tools/files.c."""
        path = self.folder / "requests.json"
        path.write_text(json.dumps(requests, default=windows_path))
        done = self.run("files", path)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def seed(self, path, sddl):
        self.files({"seed": path, "sddl": sddl})

    def descriptors(self, folder=None):
        """SDDL, with SIDs and masks as numbers, for each path in a folder or on the disk."""
        [dump] = self.files({"dump": folder or self.disk})
        return {host_path(path): sddl for path, sddl in dump.items()}

    def snapshot(self):
        """The whole machine, to compare with itself at another time."""
        parts = {path.stem: self.load(path.stem) for path in self.folder.glob("state/*.json")}
        return {**parts, "files": self.descriptors()}
