"""Wine, and the prefix that all tests share."""

import os
import subprocess
from pathlib import Path

from sbxci import host, packages
from sbxci.host import Failure

# Debian's Wine has no preloader. Once in thousands of starts, a randomly placed heap takes the
# address that Windows fixes for its shared data, and the process ends without a word.
WINE = ["setarch", "--addr-no-randomize", "wine"]
PREFIX = host.CACHE / "wine"
ENVIRONMENT = {
    "WINEPREFIX": str(PREFIX),
    "WINEDEBUG": "-all",
    "WINEDLLOVERRIDES": "mscoree,mshtml=",
    "LC_ALL": "C.UTF-8",
    # Each process searches the registry for its time zone, which for UTC is a fifth of all its
    # system calls. This zone is the first there.
    "TZ": "<+0430>-4:30",
}


def run_detached(prefix: Path, *command: str) -> int:
    """Wine's services keep the streams of the program that started them, so it gets none."""
    null = subprocess.DEVNULL
    env = {**os.environ, **ENVIRONMENT, "WINEPREFIX": str(prefix)}
    return subprocess.run(command, env=env, stdin=null, stdout=null, stderr=null).returncode


def prepare(prefix: Path = PREFIX) -> None:
    """Makes the prefix if need be, and keeps its server up between tests."""
    packages.install(packages.WINE)
    if not prefix.exists():
        host.say(f"Making a Wine prefix (700 MB) in {prefix}")
        prefix.mkdir(parents=True)
    run_detached(prefix, "wineserver", "-p60")  # fails if it is already up
    if code := run_detached(prefix, *WINE, "cmd", "/c", "exit"):
        raise Failure(f"Wine exited {code} in {prefix}. Remove that folder to have it made anew.")
