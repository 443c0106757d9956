"""Runs one leg of the CI matrix on this machine, which must be a disposable one or a CI runner.

On Windows it needs an elevated prompt: it creates an account, and sets sbx up and removes it.
On Linux it needs an ordinary user who may use sudo without a password.
"""

import argparse
import os
import shutil
import sys
from pathlib import Path
from typing import BinaryIO

from sbxci import build, host, journal, legs, no_sandbox, package, residue, session, steps, stock
from sbxci.host import BadInput, Failure
from sbxci.journal import Process
from sbxci.legs import ACCOUNTS, Leg
from sbxci.standard_user import StandardUser, sid_of
from sbxci.steps import STANDARD_USER, Step

WORKSPACE = "ci-workspace"
# Visual Studio's vcpkg cannot write in its own folder, and builds in `blds` instead.
BUILD_LOGS = (
    "vcpkg-*.log",
    "vcpkg_installed/vcpkg/issue_body.md",
    "vcpkg_installed/vcpkg/blds/*/*.log",
    "CMakeCache.txt",
    "CMakeFiles/CMake*.log",
    "CMakeFiles/CMakeConfigureLog.yaml",
)


class Machine:
    """Carries out steps. A step's task is the method of that name."""

    def __init__(self, leg: Leg, out: Path, only: list[str]) -> None:
        self.leg, self.out, self.only = leg, out, only
        self.build = host.BUILD / leg.preset
        self.paths: dict[str, Path] = {}
        self.workspace = Path.home() / WORKSPACE

    def command(self, step: Step) -> list[str]:
        words = [word.format_map(self.paths) for word in step.command]
        return words + [f"--only={glob}" for glob in self.only if words[1] == "verify"]

    def start(self, step: Step, stdout: BinaryIO, stderr: BinaryIO) -> Process:
        folder = self.workspace if step.account else host.ROOT
        folder.mkdir(exist_ok=True)
        return journal.start_here(self.command(step), folder, stdout, stderr)

    def perform(self, step: Step) -> None:
        getattr(self, str(step.task))(*([step.account] if step.account else []))

    def find_tools(self) -> None:
        build.prepare(self.leg.preset)

    def keep_build_logs(self) -> None:
        found = {self.build: [path for glob in BUILD_LOGS for path in self.build.glob(glob)]}
        if root := os.environ.get("VCPKG_ROOT"):
            found[Path(root)] = list(Path(root).glob("buildtrees/*/*.log"))
        for folder, paths in found.items():
            for path in paths:
                copy = self.out / self.leg.logs_folder / "build" / path.relative_to(folder)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, copy)

    def package(self) -> None:
        (folder := self.out / self.leg.packages_folder).mkdir(parents=True)
        package.write_checksums(package.pack(self.build, folder), folder / "SHA256SUMS")

    def judge_no_sandbox(self, account: str) -> None:
        no_sandbox.judge(self.out / steps.no_sandbox_report(self.leg, account))


class LinuxMachine(Machine):
    def __init__(self, leg: Leg, out: Path, only: list[str]) -> None:
        super().__init__(leg, out, only)
        self.paths = {"sbx": build.SBX, "launcher": out / leg.logs_folder / "launcher.json"}
        no_sandbox.write_launcher(self.paths["launcher"], "env")

    def command(self, step: Step) -> list[str]:
        # We may not signal root's processes, so they get a limit of their own.
        sudo = ["sudo", "--set-home", "timeout", "--kill-after=5", f"{step.minutes}m"]
        return sudo * (step.account == "admin") + super().command(step)


class WindowsMachine(Machine):
    def __init__(self, leg: Leg, out: Path, only: list[str]) -> None:
        super().__init__(leg, out, only)
        # The standard user may be unable to read the checkout.
        self.installed = Path(os.environ["PROGRAMFILES"]) / "ci-programs"
        self.paths = {
            "sbx": self.installed / "sbx.exe",
            "contracts": self.installed / "sbx-contracts.exe",
            "launcher": self.installed / "launcher.json",
            # Git for Windows has a whoami too.
            "whoami": Path(os.environ["SYSTEMROOT"]) / "System32" / "whoami.exe",
        }
        self.homes = {"admin": Path.home()}
        self.user: StandardUser | None = None
        self.before: residue.Snapshot | None = None

    def start(self, step: Step, stdout: BinaryIO, stderr: BinaryIO) -> Process:
        if step.account != "standard":
            return super().start(step, stdout, stderr)
        if not self.user or "standard" not in self.homes:
            raise Failure(f"the account {STANDARD_USER} has no workspace")
        folder = self.homes["standard"] / WORKSPACE
        return self.user.start(self.command(step), folder, stdout, stderr)

    def install(self) -> None:
        """Whatever was built: `cmake --install` would stop at the first program that was not."""
        self.installed.mkdir(exist_ok=True)
        no_sandbox.write_launcher(self.paths["launcher"], str(self.installed / "pass-on.exe"))
        for program in [*self.build.glob("bin/*.exe"), *self.build.glob("tests/pass-on.exe")]:
            shutil.copyfile(program, self.installed / program.name)

    def uninstall(self) -> None:
        shutil.rmtree(self.installed)

    def make_stock(self) -> None:
        stock.undo_conveniences()

    def create_user(self) -> None:
        self.user = StandardUser()
        self.user.join_users()

    def log_user_on(self) -> None:
        if not self.user:
            raise Failure(f"the account {STANDARD_USER} was not made")
        home = Path(self.user.ask_shell("echo", "%USERPROFILE%"))
        # The user makes it, so as to own it.
        if not (home / WORKSPACE).exists():
            self.user.ask_shell("mkdir", str(home / WORKSPACE))
        self.homes["standard"] = home

    def admit_user(self) -> None:
        session.admit(sid_of(STANDARD_USER))

    def delete_user(self) -> None:
        if self.user:
            self.user.delete()

    def list_machine(self) -> None:
        self.workspace.mkdir(exist_ok=True)
        self.before = residue.take(list(self.homes.values()))

    def find_residue(self) -> None:
        if self.before is None:
            raise Failure("the machine was not listed beforehand")
        if left := residue.left_behind(self.before, residue.take(list(self.homes.values()))):
            raise Failure("\n".join(left))


def clear_earlier_run(leg: Leg, out: Path) -> None:
    """Were this run to stop early, the files of an earlier one must not speak for it."""
    reports = [leg.report_file(account, mode) for account in ACCOUNTS for mode in leg.modes]
    for name in [leg.steps_file, *reports]:
        (out / name).unlink(missing_ok=True)
    for name in (leg.logs_folder, leg.packages_folder):
        shutil.rmtree(out / name, ignore_errors=True)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("leg", metavar="LABEL:PRESET[:stock]", help="such as windows-2025:msvc")
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="for the results")
    parser.add_argument(
        "--only", action="append", default=[], metavar="GLOB", help="verify only matching cases"
    )


def main(args: argparse.Namespace) -> int:
    leg = legs.parse(args.leg)
    if (leg.os == "windows") != host.WINDOWS:
        raise BadInput(f"the preset {leg.preset} does not run on {sys.platform}")
    if host.is_root():
        raise BadInput("run a Linux leg as an ordinary user who may use sudo")
    out = args.out.resolve()
    clear_earlier_run(leg, out)
    (logs := out / leg.logs_folder).mkdir(parents=True, exist_ok=True)
    machine = (WindowsMachine if host.WINDOWS else LinuxMachine)(leg, out, args.only)
    record = journal.run_all(steps.plan(leg), machine, out, logs, out / leg.steps_file)
    if failed := [name for name in steps.required_names(leg) if record.exit_codes[name]]:
        raise Failure(f"failed steps: {'; '.join(failed)}")
    return 0
