"""Builds every target and runs every test. A stage that fails does not stop the later ones."""

import argparse
from collections.abc import Callable

from sbxci import build, fuzz, host, mutate, packages, wine
from sbxci.host import BadInput, Failure


def ctest(preset: str) -> None:
    build.build(preset)
    host.run(["ctest", "--preset", preset, "--parallel", str(host.JOBS)])


def unit() -> None:
    ctest(build.native_preset() if host.WINDOWS else "sanitize")


def unit_under_wine() -> None:
    wine.prepare()
    ctest("windows")


def end_to_end() -> None:
    packages.install(packages.END_TO_END + packages.PACKAGE)
    for preset in ("native", "sanitize", "windows"):
        build.build(preset)
    wine.prepare()
    host.run([packages.DEBIAN_PYTHON, "-m", "pytest", "-q"])


STAGES: dict[str, Callable[[], None]] = (
    {"unit": unit}
    if host.WINDOWS
    else {
        "unit": unit,
        "wine": unit_under_wine,
        "fuzz": fuzz.short_run,
        "mutate": mutate.mutate_linux,
        "e2e": end_to_end,
    }
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("stages", nargs="*", metavar="STAGE", help=f"any of: {', '.join(STAGES)}")


def main(args: argparse.Namespace) -> int:
    if unknown := set(args.stages) - set(STAGES):
        raise BadInput(f"no stage {', '.join(sorted(unknown))}; there are {', '.join(STAGES)}")
    failed = []
    for name in args.stages or STAGES:
        host.say(f"Tests: {name}")
        try:
            STAGES[name]()
        except Failure as failure:
            host.say(str(failure))
            failed.append(name)
    if failed:
        raise Failure(f"failed stages: {', '.join(failed)}")
    return 0
