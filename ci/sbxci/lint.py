"""Runs clang-format, clang-tidy (on the Windows sources too), ruff, mypy and actionlint."""

import argparse
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from sbxci import build, host, packages
from sbxci.host import BadInput, Failure

# A source is checked as the first of these compiles it.
TIDY_PRESETS = ("sanitize", "windows", "fuzz")


def project_files(chosen: list[Path]) -> list[Path]:
    """The files that git does not ignore, under the chosen paths if there are any."""
    if absent := [str(path) for path in chosen if not path.exists()]:
        raise BadInput(f"no such file: {', '.join(absent)}")
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--"]
    names = host.output([*listing, *(path.resolve() for path in chosen)]).split("\0")
    return sorted({Path(name) for name in names if (host.ROOT / name).is_file()})


def passes(command: host.Command) -> bool:
    result = host.capture(command)
    if result.returncode:
        print(result.stdout + result.stderr, end="", flush=True)
    return result.returncode == 0


def clang_format(files: list[Path], fix: bool) -> bool:
    return passes(["clang-format", *(["-i"] if fix else ["--dry-run", "--Werror"]), *files])


def clang_tidy(files: list[Path], fix: bool) -> bool:
    left = {host.ROOT / file for file in files}
    commands: list[host.Command] = []
    for preset in TIDY_PRESETS:
        if not left:
            break
        folder = build.configure(preset)
        entries = json.loads((folder / "compile_commands.json").read_text())
        compiled = left & {Path(entry["file"]).resolve() for entry in entries}
        commands += [["clang-tidy", "--quiet", "-p", folder, file] for file in sorted(compiled)]
        left -= compiled
    for file in sorted(left):
        print(f"{file}: no preset compiles this file")
    with ThreadPoolExecutor(host.JOBS) as pool:
        return all(list(pool.map(passes, commands))) and not left


def ruff(files: list[Path], fix: bool) -> bool:
    program = packages.conda_tool("ruff")
    checked = passes([program, "check", *(["--fix"] if fix else []), *files])
    return passes([program, "format", *([] if fix else ["--diff"]), *files]) and checked


def mypy(files: list[Path], fix: bool) -> bool:
    return passes([packages.DEBIAN_PYTHON, "-m", "mypy", *files])


def actionlint(files: list[Path], fix: bool) -> bool:
    return passes([packages.conda_tool("actionlint"), *files])


# Each linter, the folder that it covers, and its suffixes.
LINTERS = [
    (clang_format, "", (".c", ".cpp", ".h")),
    (ruff, "", (".py",)),
    (mypy, "ci", (".py",)),
    (actionlint, ".github/workflows", (".yml",)),
    (clang_tidy, "", (".c", ".cpp")),
]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help="default: everything")
    parser.add_argument(
        "--fix", action="store_true", help="let clang-format and ruff rewrite files"
    )


def main(args: argparse.Namespace) -> int:
    packages.install(packages.LINT)
    everything = project_files(args.paths)
    failed = []
    for linter, folder, suffixes in LINTERS:
        name = linter.__name__.replace("_", "-")
        files = [f for f in everything if f.suffix in suffixes and f.is_relative_to(folder)]
        if files:
            host.say(f"{name}: {len(files)} files")
            if not linter(files, args.fix):
                failed.append(name)
    if failed:
        raise Failure(f"findings from {', '.join(failed)}")
    return 0
