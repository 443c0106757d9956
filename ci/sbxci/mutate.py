"""Takes out each protection in turn, and requires the suite or the access model to notice."""

import argparse
import ctypes
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from sbxci import build, host, mutants, packages, wine
from sbxci.host import Failure

FOLDER = host.BUILD / "native" / "mutants"
LANDLOCK_CREATE_RULESET = 444


def landlock_abi() -> int:
    return int(ctypes.CDLL(None).syscall(LANDLOCK_CREATE_RULESET, None, 0, 1))


def place(name: str) -> Path:
    """The test build reads what to take out from the name of its folder."""
    folder = FOLDER / name
    folder.mkdir(parents=True)
    for probe in build.SBX.parent.glob("sbx-probe-*"):
        (folder / probe.name).hardlink_to(probe)
    (folder / "sbx").hardlink_to(host.BUILD / "native" / "tests" / "sbx-mutant")
    return folder / "sbx"


def statuses(sbx: Path, globs: list[str]) -> dict[str, str]:
    steps_down = host.is_root() and sbx.parent.name in mutants.AS_ORDINARY_USER
    prefix = ["unshare", "--map-user=65534", "--map-group=65534"] if steps_down else []
    result = host.capture([*prefix, sbx, "verify", "--json", *(f"--only={glob}" for glob in globs)])
    if result.returncode not in (0, 1):
        raise Failure(f"{sbx} verify exited {result.returncode}:\n{result.stderr}")
    return {case["id"]: case["status"] for case in json.loads(result.stdout)["results"]}


def try_mutant(name: str, globs: list[str], intact: Path) -> tuple[bool, str]:
    before = statuses(intact, globs)
    if broken := [case for case, status in before.items() if status not in ("pass", "skip")]:
        return False, f"NOT GREEN with nothing taken out: {' '.join(broken)}"
    usable = [case for case, status in before.items() if status == "pass"]
    if not usable or landlock_abi() < mutants.LEAST_ABI.get(name, 0):
        return True, "not tried: this machine or user cannot show it"
    after = statuses(place(name), usable)
    if missed := [case for case in usable if after[case] != "fail"]:
        return False, f"SURVIVED {' '.join(missed)}"
    return True, f"caught by {len(usable)} of {len(usable)} expected cases"


def try_fallback(name: str, cost: set[str]) -> tuple[bool, str]:
    found = statuses(place(name), [])
    red = {case for case, status in found.items() if status in ("fail", "error")}
    if unexpected := red | {case for case in cost if found[case] != "known_gap"}:
        return False, f"UNEXPECTED {' '.join(sorted(unexpected))}"
    return True, f"{list(found.values()).count('pass')} pass; it costs {' '.join(sorted(cost))}"


def mutate_linux() -> None:
    build.build("native", "programs", "sbx-mutant")
    shutil.rmtree(FOLDER, ignore_errors=True)
    intact = place("nothing")

    def attempt(name: str) -> tuple[bool, str]:
        if name in mutants.FALLBACKS:
            return try_fallback(name, mutants.FALLBACKS[name])
        return try_mutant(name, mutants.CAUGHT_BY[name], intact)

    failed = []
    names = [*mutants.FALLBACKS, *mutants.CAUGHT_BY]  # the longest first
    with ThreadPoolExecutor(host.JOBS + 1) as pool:
        for name, (fine, outcome) in zip(names, pool.map(attempt, names), strict=True):
            print(f"{name:30} {outcome}", flush=True)
            if not fine:
                failed.append(name)
    for name, reason in mutants.NO_CASE.items():
        print(f"{name:30} {reason}")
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


def main(args: argparse.Namespace) -> int:
    if host.WINDOWS:
        raise Failure("mutate runs on Linux, for both backends")
    if args.only != "windows":
        mutate_linux()
    if args.only != "linux":
        host.say("The Windows backend, against the access model")
        mutate_windows()
    return 0
