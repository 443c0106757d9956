"""Builds every target and runs the tests. A stage that fails does not stop the later ones."""

import argparse
import os
import time
from collections.abc import Callable

from sbxci import apparmor, build, fuzz, host, kernels, mutate, packages, windows_python, wine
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


def end_to_end() -> None:
    apparmor.need_no_restriction()
    packages.install(packages.END_TO_END + packages.PACKAGE)
    for preset in ("native", "sanitize", "windows"):
        build.build(preset)
    wine.prepare()
    # A module stays in one process, since its tests may share an expensive fixture.
    spread = ["--numprocesses", str(host.JOBS), "--dist", "loadfile"]
    host.run([packages.DEBIAN_PYTHON, "-m", "pytest", "-q", "--durations=10", *spread])


STAGES: dict[str, Callable[[], None]] = (
    {"unit": unit}
    if host.WINDOWS
    else {
        "unit": unit,
        "wine": unit_under_wine,
        "ucrt": unit_with_ucrt,
        "windows-python": windows_python.run_tests,
        "fuzz": fuzz.short_run,
        "mutate": mutants,
        "e2e": end_to_end,
        "kernels": kernels.test_all,
    }
)
ONLY_IF_NAMED = {"kernels"}  # too slow for every run


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "stages",
        nargs="*",
        metavar="STAGE",
        help=f"any of: {', '.join(STAGES)}; default: all but kernels",
    )


def main(args: argparse.Namespace) -> int:
    if unknown := set(args.stages) - set(STAGES):
        raise BadInput(f"no stage {', '.join(sorted(unknown))}; there are {', '.join(STAGES)}")
    host.give_children_default_signals()
    failed, left_out = [], []
    for name in args.stages or [name for name in STAGES if name not in ONLY_IF_NAMED]:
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
