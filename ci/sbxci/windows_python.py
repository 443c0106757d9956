"""Runs suites/dev: the Windows half of dev.py, with a Windows Python under Wine."""

import shutil

from sbxci import build, host, packages, wine

PACKAGE = "python=3.10"  # the oldest that dev.py accepts
FOLDER = host.CACHE / "windows-python"
# A leg changes the registry and Program Files, so it keeps out of the shared prefix.
WINE_PREFIX = host.CACHE / "wine-for-legs"


def run_tests() -> None:
    packages.conda_environment(FOLDER.name, PACKAGE, "win-64")
    # micromamba puts pip in lib/, as on Linux, and Wine could take that for Python's own Lib/.
    shutil.rmtree(FOLDER / "lib", ignore_errors=True)
    packages.install(packages.PYTEST)
    build.build("windows", "programs", "pass-on", "stand-in")
    wine.prepare(WINE_PREFIX)
    spread = ["--numprocesses", "2", "--dist", "loadfile"]
    host.run([packages.DEBIAN_PYTHON, "-m", "pytest", "-q", *spread, "suites/dev"])
