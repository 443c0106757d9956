"""The command line of dev.py. Each command is a module of this package."""

import argparse
import importlib
import sys

from sbxci import host
from sbxci.host import Failure

# A module has add_arguments(parser) and main(args), which returns the exit code.
COMMANDS = {
    "verify": "install what is missing, build, and run `sbx verify`",
    "build": "build sbx and, on Linux, the Windows programs",
    "test": "build, and run the quick tests or all",
    "lint": "run the formatters and linters",
    "bench": "measure speed and memory",
    "mutate": "take out each protection in turn, and see that it is missed",
    "fuzz": "run the fuzz targets",
    "kernels": "test sbx on Debian's kernels, in a virtual machine",
    "coverage": "measure how much of the Windows-only code runs under Wine",
    "package": "build the packages into build/dist",
    "matrix": "turn reports into an HTML page, Markdown and JUnit XML",
    "record": "verify sbx and its peers in isolation, and rewrite their reports and tables",
    "cases": "rewrite the case list and the peers' tables in docs",
    "legs": "CI: list the legs of the matrix",
    "leg": "CI: run one leg on this machine",
    "gate": "CI: judge the legs' reports against the baselines",
}


def main() -> int:
    # The matrix is made from reports alone, so any system will do for it.
    if sys.platform not in ("linux", "win32") and sys.argv[1:2] != ["matrix"]:
        system = "macOS" if sys.platform == "darwin" else sys.platform
        print(f"sbx builds and runs on Windows and Linux only, not on {system}.", file=sys.stderr)
        return 1
    host.print_any_text()
    parser = argparse.ArgumentParser(description="Sets up, builds, tests and packages sbx.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        module = importlib.import_module(f"sbxci.{name}")
        command = commands.add_parser(name, help=summary, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.main)
    args = parser.parse_args()
    try:
        return int(args.run(args))
    except Failure as failure:
        print(f"dev.py: {failure}", file=sys.stderr)
        return failure.exit_code
    except KeyboardInterrupt:
        return 130
