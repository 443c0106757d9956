"""Prints the share of the lines in src/**/windows that the tests execute under Wine (gcov)."""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from sbxci import build, host, packages, wine
from sbxci.host import Failure

PRESET = "windows-coverage"
MINIMUM_PERCENT = 85

# For each file and line number, whether it ran.
Lines = dict[Path, dict[int, bool]]


def windows_lines(documents: Iterable[dict[str, Any]]) -> Lines:
    """Merges gcov's JSON documents: a line counts once, however many programs hold it."""
    lines: Lines = defaultdict(dict)
    for document in documents:
        for file in document["files"]:
            path = Path(document["current_working_directory"], file["file"]).resolve()
            if not path.is_relative_to(host.ROOT / "src"):
                continue
            name = path.relative_to(host.ROOT)
            if "windows" not in name.parts:
                continue
            for line in file["lines"]:
                number = line["line_number"]
                lines[name][number] = lines[name].get(number, False) or line["count"] > 0
    return lines


def read_counters(folder: Path) -> Lines:
    # Starting from the notes files also counts the sources that never ran.
    notes = sorted(folder.rglob("*.gcno"))
    text = host.output(["x86_64-w64-mingw32-gcov", "--json-format", "--stdout", *notes])
    return windows_lines(json.loads(line) for line in text.splitlines() if line)


def run_tests(folder: Path) -> None:
    for counters in folder.rglob("*.gcda"):
        counters.unlink()
    # The counters' paths have no drive letter, and a test may change its drive.
    env = {"GCOV_PREFIX": "Z:"}
    env |= {"SBX_WINDOWS_BUILD": str(folder), "SBX_FAKE_PROGRAMS": str(folder / "fake")}
    wine.prepare()
    host.run(["ctest", "--preset", PRESET, "--parallel", str(host.JOBS)], env=env)
    quick_ones = ["-k", "windows", "-m", "not slow"]
    host.run([packages.DEBIAN_PYTHON, "-m", "pytest", "-q", *quick_ones], env=env)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--no-run", action="store_true", help="report on the last run's counters")


def main(args: argparse.Namespace) -> int:
    folder = host.BUILD / PRESET
    if not args.no_run:
        packages.install(packages.END_TO_END)
        build.build("native")
        run_tests(build.build(PRESET))
    lines = read_counters(folder)
    for name, ran in sorted(lines.items()):
        print(f"{sum(ran.values()):5} of {len(ran):4}  {name}")
    executed = sum(sum(ran.values()) for ran in lines.values())
    total = sum(map(len, lines.values()))
    percent = 100 * executed / max(total, 1)
    print(f"Windows-only lines executed under Wine: {percent:.1f}% ({executed} of {total})")
    if percent < MINIMUM_PERCENT:
        raise Failure(f"that is below {MINIMUM_PERCENT}%")
    return 0
