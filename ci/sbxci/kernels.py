"""Boots Debian's kernels under qemu's software emulation, and tests sbx on them.

What each part printed, and so each report, goes to build/kernels/SERIES/PART.out.
"""

import argparse
import json
import platform
import shutil
import tempfile
from collections import Counter
from pathlib import Path

from sbxci import build, debian_kernels, guest, host, packages
from sbxci.host import Failure, Unavailable

PACKAGES = ["busybox-static", "e2fsprogs", "qemu-system-x86", "git", "python3-pytest"]
PACKAGES += ["systemd", "dbus-user-session"]  # only the guest runs them
# Each is a module of suites/kernels.
TEST_PARTS = ("apparmor", "limits")
PARTS = (*TEST_PARTS, "root", "user", "no-broker")
# What depends on the kernel where placeholders and the sweep stand in for the broker.
WITHOUT_BROKER = ["write", "socket", "git.absent.*", "usable.loopback.*", "usable.own-socket.*"]
RESULTS = host.BUILD / "kernels"
MINUTES_FOR_A_PART = 90


def job(part: str, only: list[str]) -> list[str]:
    if part in TEST_PARTS:
        module = f"/opt/tests/test_{part}.py"
        return ["as_root", str(packages.DEBIAN_PYTHON), "-m", "pytest", "--tb=short", module]
    start = [f"as_{part}"]
    if part == "no-broker":
        start, only = ["as_user", "/opt/without-broker"], only or WITHOUT_BROKER
    return [*start, "sbx", "verify", "--json", *(f"--only={glob}" for glob in only)]


def describe_report(report: str) -> str:
    results = json.loads(report)["results"]
    counts = Counter(result["status"] for result in results)
    lines = [", ".join(f"{count} {status}" for status, count in counts.most_common())]
    lines += [f"{r['status']}: {r['id']}" for r in results if r["status"] in ("fail", "error")]
    return "\n".join(lines)


def has_passed(series: str, part: str, out: Path) -> bool:
    """Also says what happened."""
    if not (out / f"{part}.exit").exists():
        host.say(f"Linux {series}, {part}: the machine stopped before this ended")
        return False
    printed = (out / f"{part}.out").read_text(errors="replace")
    code = int((out / f"{part}.exit").read_text())
    if printed.startswith("{"):
        printed = describe_report(printed)
    host.say(f"Linux {series}, {part}: {printed.strip()}")
    return code == 0


def test(all_series: list[str], parts: list[str], only: list[str]) -> None:
    if platform.machine() != "x86_64" or not shutil.which("apt-get"):
        raise Unavailable("it needs Debian on x86-64")
    packages.install(PACKAGES + packages.PACKAGE)
    built = build.build("native", "programs", "without-broker")
    failed = []
    with tempfile.TemporaryDirectory(dir=built) as staging:
        files = {"sbx/bin": build.SBX.parent, "without-broker": built / "tests/without-broker"}
        files["tests"] = host.ROOT / "suites" / "kernels"
        if "apparmor" in parts:
            host.output(["cpack", "-G", "DEB", "-B", staging], cwd=built)
            files["sbx.deb"] = next(Path(staging).glob("*.deb"))
        for series in all_series:
            kernel, out = debian_kernels.fetch(series), RESULTS / series
            shutil.rmtree(out, ignore_errors=True)
            out.mkdir(parents=True)
            jobs = {part: job(part, only) for part in parts}
            guest.run(kernel, files, jobs, out, MINUTES_FOR_A_PART * len(parts))
            failed += [f"{series} {part}" for part in parts if not has_passed(series, part, out)]
    if failed:
        raise Failure(f"failed: {', '.join(failed)}. See {RESULTS}")


def test_all() -> None:
    test(list(debian_kernels.RELEASES), list(PARTS), [])


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--kernel", action="append", choices=debian_kernels.RELEASES, help="default: each"
    )
    parser.add_argument(
        "--part",
        action="append",
        choices=PARTS,
        help="the tests of AppArmor or of the limits, or `sbx verify` as root, a user or with no "
        "broker; default: each",
    )
    parser.add_argument(
        "--only", action="append", default=[], metavar="GLOB", help="verify only matching cases"
    )


def main(args: argparse.Namespace) -> int:
    parts = [part for part in PARTS if part in (args.part or PARTS)]
    test(args.kernel or list(debian_kernels.RELEASES), parts, args.only)
    return 0
