"""Builds sbx for this machine and, on Linux, build/windows/bin/sbx.exe too."""

import argparse
import functools
import sys
from pathlib import Path

from sbxci import cross, host, packages, windows_tools

SBX = host.BUILD / "native" / "bin" / "sbx"  # on Linux
LINUX_PACKAGES = {
    "native": packages.NATIVE,
    "sanitize": packages.NATIVE + packages.UNIT,
    "fuzz": packages.NATIVE + packages.FUZZ,
}


def native_preset() -> str:
    return windows_tools.chosen_preset() if host.WINDOWS else "native"


def sbx_in(folder: Path) -> Path:
    return folder / "bin" / ("sbx.exe" if host.WINDOWS else "sbx")


def prepare(preset: str) -> None:
    """Installs or finds what a preset needs."""
    if host.WINDOWS:
        windows_tools.prepare(preset)
    elif preset in LINUX_PACKAGES:
        packages.install(LINUX_PACKAGES[preset])
    elif preset == "windows-ucrt":
        cross.prepare_ucrt()
    else:
        cross.prepare()


@functools.cache
def configure(preset: str) -> Path:
    """Prepares and configures a preset, once in a run, and returns its build folder."""
    prepare(preset)
    # On Windows this step builds the libraries, which takes minutes.
    (host.run if host.WINDOWS else host.output)(["cmake", "--preset", preset])
    return host.BUILD / preset


def build(preset: str, *targets: str) -> Path:
    """Builds the targets, or all of them, and returns the build folder."""
    folder = configure(preset)
    host.say(f"Building {folder.relative_to(host.ROOT)}")
    chosen = ["--target", *targets] if targets else []
    # On a terminal the progress takes one line; in a log it would take hundreds.
    start = host.run if sys.stdout.isatty() else host.output
    start(["cmake", "--build", "--preset", preset, "--parallel", str(host.JOBS), *chosen])
    return folder


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--native", action="store_true", help="leave out the cross-build")


def main(args: argparse.Namespace) -> int:
    print(sbx_in(build(native_preset(), "programs")))
    if not host.WINDOWS and not args.native:
        print(build("windows", "programs") / "bin" / "sbx.exe")
    return 0
