"""Runs one leg of the CI matrix on this machine, which must be a disposable one or a CI runner.

On Windows it needs an elevated prompt: it creates an account, and sets sbx up and removes it.
On Linux it needs an ordinary user who may use sudo.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from sbxci import build, host, legs, residue, standard_user, steps
from sbxci.host import BadInput, Failure
from sbxci.legs import Leg
from sbxci.steps import Step

ACCESS_MODEL_TEST = "^windows_test_access_real$"
WORKSPACE = "ci-workspace"


def announce(step: Step, out: Path) -> Path | None:
    """Returns the file for the step's stdout."""
    host.say(f"{step.name}: {host.shown(['sbx', *step.arguments])}")
    return out / step.report if step.report else None


def run_here(command: host.Command, folder: Path, stdout: Path | None) -> int:
    if not stdout:
        return host.status(command, cwd=folder)
    with stdout.open("wb") as file:
        return subprocess.run(command, cwd=folder, stdout=file).returncode


def run_on_linux(leg: Leg, out: Path) -> dict[str, int]:
    if host.is_root():
        raise BadInput("run a Linux leg as an ordinary user who may use sudo")
    build.build(leg.preset, "programs")
    with tempfile.TemporaryDirectory(dir=Path.home()) as workspace:

        def run(step: Step) -> int:
            sudo = ["sudo", "--set-home"] if step.account == "admin" else []
            command = [*sudo, str(build.SBX), *step.arguments]
            return run_here(command, Path(workspace), announce(step, out))

        return steps.run_all(leg, run)


def run_sandbox_on_windows(leg: Leg, sbx: Path, out: Path) -> dict[str, int]:
    homes = {"admin": Path.home(), "standard": Path.home().parent / steps.STANDARD_USER}
    (homes["admin"] / WORKSPACE).mkdir(exist_ok=True)
    with standard_user.created() as user:

        def run(step: Step) -> int:
            folder, stdout = homes[step.account] / WORKSPACE, announce(step, out)
            if step.account == "standard":
                return user.run(sbx, step.arguments, folder, stdout)
            return run_here([sbx, *step.arguments], folder, stdout)

        before = residue.take(list(homes.values()))
        codes = steps.run_all(leg, run)
        left = residue.left_behind(before, residue.take(list(homes.values())))
    for line in left:
        host.say(f"left behind: {line}")
    return codes | {"nothing is left": 1 if left else 0}


def run_on_windows(leg: Leg, out: Path) -> dict[str, int]:
    os.environ["SBX_PRESET"] = leg.preset
    folder = build.build(leg.preset)
    ctest = ["ctest", "--preset", leg.preset]
    codes = {
        "tests": host.status([*ctest, "--exclude-regex", ACCESS_MODEL_TEST]),
        "access model": host.status([*ctest, "--verbose", "--tests-regex", ACCESS_MODEL_TEST]),
    }
    # The standard user may be unable to read the checkout.
    installed = Path(os.environ["PROGRAMFILES"]) / "ci-programs"
    host.run(["cmake", "--install", folder, "--config", "Release", "--prefix", installed])
    try:
        return codes | run_sandbox_on_windows(leg, installed / "sbx.exe", out)
    finally:
        shutil.rmtree(installed, ignore_errors=True)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("leg", metavar="LABEL:PRESET", help="such as windows-2025:msvc")
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="for the reports")


def main(args: argparse.Namespace) -> int:
    leg = legs.parse(args.leg)
    if (leg.os == "windows") != host.WINDOWS:
        raise BadInput(f"the preset {leg.preset} does not run on {sys.platform}")
    out = args.out.resolve()
    out.mkdir(parents=True, exist_ok=True)
    # Were this run to stop early, the record of an earlier one must not speak for it.
    (out / leg.steps_file).unlink(missing_ok=True)
    codes = run_on_windows(leg, out) if host.WINDOWS else run_on_linux(leg, out)
    steps.save(codes, out / leg.steps_file)
    if failed := [name for name, code in codes.items() if code]:
        raise Failure(f"failed steps: {'; '.join(failed)}")
    return 0
