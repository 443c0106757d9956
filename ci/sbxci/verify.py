"""Builds sbx and runs `sbx verify`. The report goes to build/report.json."""

import argparse
from pathlib import Path

from sbxci import apparmor, build, host

REPORT = host.BUILD / "report.json"


def mode_flags(sbx: Path) -> list[str]:
    """For Windows, where the default mode needs a set-up that only the user may start."""
    if host.capture([sbx, "setup", "--check"]).returncode == 0:
        return []
    host.say(
        "The elevated sandbox is not set up, so this verifies the unelevated mode, which does not "
        f"stop direct sockets or profile reads. To verify the default mode, first run: {sbx} setup"
    )
    return ["--mode", "unelevated"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--only", action="append", default=[], metavar="GLOB", help="run only matching cases"
    )
    parser.add_argument("--strict", action="store_true", help="fail on an undeclared skip too")


def main(args: argparse.Namespace) -> int:
    sbx = build.sbx_in(build.build(build.native_preset(), "programs"))
    if not host.WINDOWS:
        apparmor.offer_profile(sbx)
    flags = mode_flags(sbx) if host.WINDOWS else []
    flags += [word for glob in args.only for word in ("--only", glob)]
    flags += ["--strict"] if args.strict else []
    REPORT.unlink(missing_ok=True)
    flags += ["--output", str(REPORT.relative_to(host.ROOT))]
    host.say(host.shown(["sbx", "verify", *flags]))
    return host.status([sbx, "verify", *flags])
