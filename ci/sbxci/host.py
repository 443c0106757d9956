"""The checkout, the machine, and running programs on it."""

import io
import os
import shlex
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
WINDOWS = os.name == "nt"
JOBS = os.cpu_count() or 1
# What every checkout shares. cmake/cross.cmake finds the same folder.
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "sbx-dev"

Command = Sequence[str | Path]


class Failure(Exception):
    """Ends dev.py with a message and no traceback."""

    exit_code = 1


class BadInput(Failure):
    exit_code = 2


class Unavailable(Failure):
    """Something that dev.py cannot install on this machine."""


def print_any_text() -> None:
    """On Windows a redirected stream has a code page, which lacks most characters."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def give_children_default_signals() -> None:
    """`&` and nohup ignore signals, and children inherit that. They do not inherit a handler."""
    for name in ("SIGINT", "SIGQUIT", "SIGHUP", "SIGTERM"):
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


def say(message: str) -> None:
    print(f"==> {message}", file=sys.stderr, flush=True)


def is_root() -> bool:
    return not WINDOWS and os.geteuid() == 0


def shown(command: Command) -> str:
    return shlex.join(map(str, command))


def status(command: Command, cwd: Path = ROOT, env: Mapping[str, str] | None = None) -> int:
    """Runs a command on our own streams, with `env` added, and returns its exit code."""
    try:
        return subprocess.run(command, cwd=cwd, env={**os.environ, **(env or {})}).returncode
    except OSError as error:
        raise Failure(f"cannot run {command[0]}: {error.strerror}") from error


def run(command: Command, cwd: Path = ROOT, env: Mapping[str, str] | None = None) -> None:
    if code := status(command, cwd, env):
        raise Failure(f"`{shown(command)}` exited {code}")


def capture(
    command: Command, cwd: Path = ROOT, env: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command,
            cwd=cwd,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
    except OSError as error:
        raise Failure(f"cannot run {command[0]}: {error.strerror}") from error


def output(command: Command, cwd: Path = ROOT, env: Mapping[str, str] | None = None) -> str:
    """Returns a command's stdout. All that it printed is shown only if it fails."""
    result = capture(command, cwd, env)
    if result.returncode:
        printed = result.stdout + result.stderr
        raise Failure(f"`{shown(command)}` exited {result.returncode}:\n{printed}")
    return result.stdout
