"""A Windows account with no administrator rights, for the length of a CI leg."""

import secrets
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from sbxci import host
from sbxci.steps import STANDARD_USER

SCRIPT = Path(__file__).with_suffix(".ps1")


@dataclass(frozen=True)
class StandardUser:
    password: str

    def act(self, action: str, **settings: str) -> int:
        """The settings travel in the environment, where they need no quoting."""
        settings |= {"name": STANDARD_USER, "password": self.password}
        env = {f"LEG_{name.upper()}": value for name, value in settings.items()}
        shell = shutil.which("pwsh") or "powershell"
        flags = ["-NoProfile", "-NonInteractive", "-ExecutionPolicy", "Bypass"]
        return host.status([shell, *flags, "-File", SCRIPT, action], env=env)

    def run(self, program: Path, arguments: list[str], folder: Path, stdout: Path | None) -> int:
        return self.act(
            "run",
            program=str(program),
            arguments=subprocess.list2cmdline(arguments),
            folder=str(folder),
            stdout=str(stdout or ""),
        )


@contextmanager
def created() -> Iterator[StandardUser]:
    # The prefix meets any complexity rule.
    user = StandardUser("aA1-" + secrets.token_urlsafe(24))
    if user.act("create"):
        raise host.Failure(f"cannot create the account {STANDARD_USER}")
    try:
        yield user
    finally:
        user.act("delete")
