"""Ubuntu's AppArmor lets a program use user namespaces only if a profile for its path says so."""

import sys
from pathlib import Path

from sbxci import host
from sbxci.host import Failure, Unavailable

SETTING = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")


def offer_profile(sbx: Path) -> None:
    """Changes the machine only if the user agrees."""
    if host.is_root() or host.capture([sbx, "setup", "--check"]).returncode == 0:
        return
    if host.capture([sbx, "doctor", "linux.namespaces"]).returncode == 0:
        return  # the profile of an editor or a terminal allows them already
    command = ["sudo", str(sbx), "setup"]
    host.say(
        "AppArmor restricts user namespaces here, and sbx needs them. A profile allows them to "
        f"whatever program is at {sbx}, until `setup --remove`."
    )
    if not sys.stdin.isatty() or not agrees(f"Run `{host.shown(command)}`?"):
        raise Failure(f"sbx cannot start without it. Run: {host.shown(command)}")
    host.run(command)


def agrees(question: str) -> bool:
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def need_no_restriction() -> None:
    if SETTING.exists() and SETTING.read_text().strip() != "0":
        raise Unavailable(
            "it runs copies of sbx at new paths, to which AppArmor refuses user namespaces. To "
            f"allow them to all until the next boot: sudo sysctl -w kernel.{SETTING.name}=0"
        )
