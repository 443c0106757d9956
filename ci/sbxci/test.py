"""Runs the quick stages of the tests, or others. One that fails does not stop the later ones."""

import argparse
import os
import time
from collections.abc import Callable

from sbxci import (
    apparmor,
    build,
    fuzz,
    host,
    kernels,
    mutate,
    packages,
    real_tools,
    windows_python,
    wine,
)
from sbxci.host import BadInput, Failure, Unavailable


def ctest(preset: str) -> None:
    build.build(preset)
    host.run(["ctest", "--preset", preset, "--parallel", str(host.JOBS)])


def unit() -> None:
    ctest(build.native_preset() if host.WINDOWS else "sanitize")


def unit_under_wine() -> None:
    wine.prepare()
    ctest("windows")


def unit_with_ucrt() -> None:
    build.configure("windows-ucrt")
    wine.prepare()
    ctest("windows-ucrt")


def mutants() -> None:
    apparmor.need_no_restriction()
    mutate.mutate_linux()


def end_to_end(marks: str) -> None:
    apparmor.need_no_restriction()
    packages.install(packages.END_TO_END + packages.PACKAGE)
    if marks == "slow":
        packages.install(packages.cpython_tests())
        real_tools.fetch_all()
    for preset in ("native", "sanitize", "windows"):
        build.build(preset)
    build.build("native", "sbx-mutant")
    wine.prepare()
    # A module stays in one process, since its tests may share an expensive fixture. The extra
    # process has work for a core while a test waits.
    spread = ["--numprocesses", str(host.JOBS + 1), "--dist", "loadfile"]
    host.run([packages.DEBIAN_PYTHON, "-m", "pytest", "-q", "--durations=10", "-m", marks, *spread])


QUICK: dict[str, Callable[[], None]] = {"unit": unit}
SLOW: dict[str, Callable[[], None]] = {}
if not host.WINDOWS:
    QUICK |= {
        "wine": unit_under_wine,
        "fuzz": fuzz.short_run,
        "e2e": lambda: end_to_end("not slow"),
    }
    SLOW |= {
        "ucrt": unit_with_ucrt,
        "windows-python": windows_python.run_tests,
        "mutate": mutants,
        "e2e-slow": lambda: end_to_end("slow"),
        "kernels": kernels.test_all,
    }
STAGES = QUICK | SLOW


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("stages", nargs="*", metavar="STAGE", help=f"default: {', '.join(QUICK)}")
    group = parser.add_mutually_exclusive_group()
    group.add_argument("--all", action="store_true", help="the slow stages too")
    group.add_argument("--slow", action="store_true", help=f"only those: {', '.join(SLOW)}")
    parser.add_argument(
        "--without", action="append", default=[], metavar="STAGE", help="leave this one out"
    )


def chosen_stages(args: argparse.Namespace) -> list[str]:
    if unknown := {*args.stages, *args.without} - set(STAGES):
        raise BadInput(f"no stage {', '.join(sorted(unknown))}; there are {', '.join(STAGES)}")
    if args.stages and (args.all or args.slow):
        raise BadInput("name stages, or give --all or --slow, but not both")
    names = args.stages or (STAGES if args.all else SLOW if args.slow else QUICK)
    if not (chosen := [name for name in names if name not in args.without]):
        raise BadInput("that leaves no stage to run")
    return chosen


def main(args: argparse.Namespace) -> int:
    host.give_children_default_signals()
    failed, left_out = [], []
    for name in chosen_stages(args):
        host.say(f"Tests: {name}")
        started = time.monotonic()
        try:
            STAGES[name]()
        except Failure as failure:
            host.say(f"{name}: {failure}")
            # In CI, and for someone who named the stage, not running it is a failure.
            required = args.stages or os.environ.get("CI") == "true"
            if isinstance(failure, Unavailable) and not required:
                left_out.append(f"Left out the stage {name}: {failure}.")
            else:
                failed.append(name)
        host.say(f"{name} took {time.monotonic() - started:.0f} s")
    for line in left_out:
        host.say(line)
    if failed:
        raise Failure(f"failed stages: {', '.join(failed)}")
    return 0
