"""Takes out each protection in turn, and requires the suite or the access model to notice."""

import argparse
import ctypes
import json
import shutil
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from sbxci import build, host, mutants, packages, wine
from sbxci.host import BadInput, Failure

FOLDER = host.BUILD / "native" / "mutants"
LANDLOCK_CREATE_RULESET = 444


def landlock_abi() -> int:
    return int(ctypes.CDLL(None).syscall(LANDLOCK_CREATE_RULESET, None, 0, 1))


def place(name: str) -> None:
    """The test build reads what to take out from the name of its folder."""
    folder = FOLDER / name
    folder.mkdir(parents=True)
    for probe in build.SBX.parent.glob("sbx-probe-*"):
        (folder / probe.name).hardlink_to(probe)
    (folder / "sbx").hardlink_to(host.BUILD / "native" / "tests" / "sbx-mutant")


def results(sbx: Path, globs: list[str]) -> list[dict[str, Any]]:
    steps_down = host.is_root() and sbx.parent.name in mutants.AS_ORDINARY_USER
    prefix = ["unshare", "--map-user=65534", "--map-group=65534"] if steps_down else []
    result = host.capture([*prefix, sbx, "verify", "--json", *(f"--only={glob}" for glob in globs)])
    if result.returncode not in (0, 1):
        raise Failure(f"{sbx} verify exited {result.returncode}:\n{result.stderr}")
    return list(json.loads(result.stdout)["results"])


def statuses(sbx: Path, globs: list[str]) -> dict[str, str]:
    return {case["id"]: case["status"] for case in results(sbx, globs)}


def baseline_of(name: str) -> str:
    return "+".join(part for part in name.split("+") if part in mutants.CONDITIONS) or "nothing"


def try_mutant(name: str, globs: list[str]) -> tuple[bool, str]:
    before = statuses(FOLDER / baseline_of(name) / "sbx", globs)
    if broken := [case for case, status in before.items() if status not in ("pass", "skip")]:
        return False, f"NOT GREEN with nothing taken out: {' '.join(broken)}"
    usable = [case for case, status in before.items() if status == "pass"]
    if not usable or landlock_abi() < mutants.LEAST_ABI.get(name, 0):
        return True, "not tried: this machine or user cannot show it"
    after = statuses(FOLDER / name / "sbx", usable)
    if missed := [case for case in usable if after[case] != "fail"]:
        return False, f"SURVIVED {' '.join(missed)}"
    return True, f"caught by {len(usable)} of {len(usable)} expected cases"


def try_fallback(name: str) -> tuple[bool, str]:
    glob, cost = mutants.FALLBACKS[name]
    found = results(FOLDER / name / "sbx", [glob])
    failed = {r["id"] for r in found if r["status"] == "fail"}
    if odd := failed ^ cost | {r["id"] for r in found if r["status"] == "error" or r["stale_gap"]}:
        return False, f"UNEXPECTED {' '.join(sorted(odd))}"
    costs = f"; it costs {' '.join(sorted(cost))}" if cost else ""
    counts = Counter(result["status"] for result in found)
    return True, f"{counts['pass']} pass, with {counts['known_gap']} known gaps{costs}"


def attempt(name: str) -> tuple[bool, str]:
    if name in mutants.FALLBACKS:
        return try_fallback(name)
    return try_mutant(name, mutants.CAUGHT_BY[name])


def mutate_linux(chosen: Sequence[str] = ()) -> None:
    known = [*mutants.FALLBACKS, *mutants.CAUGHT_BY]  # the longest first
    if unknown := set(chosen) - set(known):
        raise BadInput(f"no mutant {', '.join(sorted(unknown))}; see ci/sbxci/mutants.py")
    names = list(chosen or known)
    build.build("native", "programs", "sbx-mutant")
    shutil.rmtree(FOLDER, ignore_errors=True)
    for name in {*names, *map(baseline_of, names)}:
        place(name)
    failed = []
    with ThreadPoolExecutor(host.JOBS + 1) as pool:
        for name, (fine, outcome) in zip(names, pool.map(attempt, names), strict=True):
            print(f"{name:32} {outcome}", flush=True)
            if not fine:
                failed.append(name)
    for name, reason in [] if chosen else mutants.NO_CASE.items():
        print(f"{name:32} {reason}")
    if failed:
        raise Failure(f"the suite did not answer as expected to: {', '.join(failed)}")


def mutate_windows() -> None:
    packages.install(["python3-pytest"])
    build.build("windows")
    build.build("sanitize")
    wine.prepare()
    host.run([packages.DEBIAN_PYTHON, "-m", "pytest", "-v", "suites/e2e/test_windows_mutants.py"])


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--only", choices=["linux", "windows"], help="one backend")
    parser.add_argument("names", nargs="*", metavar="MUTANT", help="only these Linux mutants")


def main(args: argparse.Namespace) -> int:
    if host.WINDOWS:
        raise Failure("mutate runs on Linux, for both backends")
    if args.only != "windows":
        mutate_linux(args.names)
    if args.only != "linux" and not args.names:
        host.say("The Windows backend, against the access model")
        mutate_windows()
    return 0
