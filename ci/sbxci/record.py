"""Verifies sbx and its peers in isolation, and rewrites reports/peers, the tables and the picture.

It needs root. codex, srt and landstrip must be on PATH, where any user can run them.
"""

import argparse
import json
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from sbxci import build, cases, host, isolation, matrix, packages, peers, reports
from sbxci.host import BadInput, Failure
from sbxci.table import lay_out

PARTIAL_REPORTS = host.BUILD / "record"
PICTURE = host.ROOT / "docs/images/matrix.png"
PICTURE_SIZE = "1500,860"
MOST_JOBS = 64
# What cases need, and the browser for the picture.
TOOLS = ["chromium", "curl", "git", "iproute2", "make", "nodejs"]
PACKAGES = {
    "codex": ["bubblewrap"],
    "srt": ["bubblewrap", "ripgrep", "socat"],
    "firejail": ["firejail"],
    "bubblewrap": ["bubblewrap"],
}

Report = dict[str, Any]


def only_flags(globs: list[str]) -> list[str]:
    return [f"--only={glob}" for glob in globs]


def verify_share(name: str, ids: list[str], user_id: int) -> Report:
    """The home is under /home, since firejail treats no other folder as one."""
    with tempfile.TemporaryDirectory(prefix="sbx-record-", dir="/home") as folder:
        home = Path(folder)
        shutil.copytree(build.SBX.parent, home / "bin")
        command = [str(home / "bin/sbx"), "verify", "--json", *only_flags(ids)]
        if name != "sbx":
            command += ["--launcher", shutil.copy(peers.LAUNCHERS / f"{name}.json", folder)]
        done = subprocess.run(
            isolation.wrap(home, user_id, command),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
    with (PARTIAL_REPORTS / f"{name}.log").open("a", encoding="utf-8") as log:
        log.write(done.stderr)
    if not done.stdout or "the first launch failed" in done.stderr:
        raise Failure(f"{name} could not be verified:\n{done.stderr[:2000]}")
    report: Report = json.loads(done.stdout)
    return report


def merge(shares: list[Report], ids: list[str], only: list[str]) -> Report:
    """The report that one run would have given. Its duration is that of all shares together."""
    first = shares[0]
    for key in ("tool", "host", "subject"):
        if any(share[key] != first[key] for share in shares):
            raise Failure(f"the shares of one recording differ in their {key}")
    results = {result["id"]: result for share in shares for result in share["results"]}
    return first | {
        "only": only,
        "duration_ms": sum(share["duration_ms"] for share in shares),
        "summary": {
            key: sum(share["summary"][key] for share in shares) for key in first["summary"]
        },
        "results": [results[case] for case in ids],
    }


def compact(report: Report) -> str:
    """A line for each result, so that a diff of two recordings can be read."""
    head = json.dumps({key: value for key, value in report.items() if key != "results"})
    lines = ",\n".join(json.dumps(result, separators=(",", ":")) for result in report["results"])
    return f'{head[:-1]}, "results": [\n{lines}\n]}}\n'


def record(names: list[str], only: list[str], jobs: int) -> Iterator[tuple[str, Report]]:
    """Much of a run is waiting, so its cases are dealt out to runs that share nothing."""
    listing = host.output([build.SBX, "verify", "--list", "--json", *only_flags(only)])
    ids = [case["id"] for case in json.loads(listing)["cases"]]
    shares = [ids[first::jobs] for first in range(min(jobs, len(ids)))]
    users = iter(isolation.free_user_ids())
    PARTIAL_REPORTS.mkdir(exist_ok=True)
    for name in names:
        (PARTIAL_REPORTS / f"{name}.log").write_text("")
    pool = ThreadPoolExecutor(jobs)
    try:
        started = {
            name: [pool.submit(verify_share, name, share, next(users)) for share in shares]
            for name in names
        }
        for name, runs in started.items():
            yield name, merge([run.result() for run in runs], ids, only)
    finally:
        pool.shutdown(cancel_futures=True)


def photograph() -> None:
    """The top of the matrix. The browser is isolated as the peers are."""
    table = lay_out([reports.load(peers.report_path(name)) for name in peers.SUBJECTS])
    page = matrix.render_page(table) + "<style>#families ~ * { display: none }</style>"
    with tempfile.TemporaryDirectory(prefix="sbx-record-", dir="/home") as folder:
        home = Path(folder)
        (home / "page.html").write_text(page, encoding="utf-8")
        flags = ["--headless", "--no-sandbox", "--hide-scrollbars", f"--window-size={PICTURE_SIZE}"]
        command = ["chromium", *flags, "--screenshot=page.png", (home / "page.html").as_uri()]
        host.output(isolation.wrap(home, isolation.free_user_ids()[0], command))
        shutil.copyfile(home / "page.png", PICTURE)


def check_peers(names: list[str]) -> None:
    """Before the first of them has taken its minutes."""
    for name in set(names) - {"sbx"}:
        launcher = json.loads((peers.LAUNCHERS / f"{name}.json").read_text(encoding="utf-8"))
        if not shutil.which(launcher["command"][0]):
            raise Failure(f"{launcher['command'][0]} is not on PATH; see docs/peers.md")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    known = ", ".join(peers.SUBJECTS)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: all of {known}")
    parser.add_argument(
        "--only",
        action="append",
        default=[],
        metavar="GLOB",
        help="try matching cases, and write only to build/record",
    )
    parser.add_argument(
        "--jobs", type=int, default=min(3 * host.JOBS, MOST_JOBS), help="runs side by side"
    )


def main(args: argparse.Namespace) -> int:
    if unknown := set(args.names) - set(peers.SUBJECTS):
        known = ", ".join(peers.SUBJECTS)
        raise BadInput(f"no launcher {', '.join(sorted(unknown))}; there are {known}")
    if not 1 <= args.jobs <= MOST_JOBS:
        raise BadInput(f"--jobs takes 1 to {MOST_JOBS}, not {args.jobs}")
    if not host.is_root():
        raise Failure("record needs root on Linux, to make its namespaces and its users")
    names = [name for name in peers.SUBJECTS if name in (args.names or peers.SUBJECTS)]
    packages.need_python_modules("jinja2")
    packages.install([*TOOLS, *(package for name in names for package in PACKAGES.get(name, []))])
    check_peers(names)
    build.build("native", "programs")
    start = time.monotonic()
    for name, report in record(names, args.only, args.jobs):
        path = PARTIAL_REPORTS / f"{name}.json" if args.only else peers.report_path(name)
        path.write_text(compact(report), encoding="utf-8")
        counts = ", ".join(f"{count} {status}" for status, count in report["summary"].items())
        host.say(f"{path.relative_to(host.ROOT)}: {counts}, after {time.monotonic() - start:.0f} s")
    if not args.only:
        cases.rewrite()
        photograph()
    return 0
