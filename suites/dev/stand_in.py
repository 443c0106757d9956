"""Plays vswhere, CMake and git for dev.py, under the Windows Python. It logs each call."""

import json
import os
import shutil
import sys
from pathlib import Path

FOLDER = Path(os.environ["STAND_IN_FOLDER"])
SETTINGS = json.loads((FOLDER / "settings.json").read_text())
TOOL, WORDS = Path(sys.argv[1]), sys.argv[2:]


def after(flag):
    return WORDS[WORDS.index(flag) + 1]


def vswhere():
    print(json.dumps(SETTINGS["studios"] if after("-requires").endswith("x86.x64") else []))


def cmake():
    if WORDS[0] == "-E":
        (major, minor), generators = SETTINGS["cmakes"][TOOL.parent.name]
        names = [{"name": name} for name in generators]
        print(json.dumps({"version": {"major": major, "minor": minor}, "generators": names}))
        return
    build = Path("build", after("--preset"))
    if WORDS[0] == "--preset":
        port = build / "vcpkg_installed/vcpkg/blds/jansson"
        port.mkdir(parents=True, exist_ok=True)
        (port / "config-out.log").write_text("of vcpkg")
    elif "--target" not in WORDS:
        sys.exit("a test does not compile")
    elif after("--target") == "programs":
        shutil.copytree(Path(SETTINGS["built"], "bin"), build / "bin", dirs_exist_ok=True)
    else:
        (build / "tests").mkdir(exist_ok=True)
        shutil.copy(Path(SETTINGS["built"], "tests", f"{after('--target')}.exe"), build / "tests")


def git():
    if WORDS[0] == "init":
        Path(WORDS[-1]).mkdir(parents=True)


def cpack():
    Path(after("-B"), "sbx.zip").write_text("a package")


with (FOLDER / "calls").open("a") as log:
    print(json.dumps([TOOL.stem, *WORDS, os.environ.get("VCPKG_ROOT")]), file=log)
{"vswhere": vswhere, "cmake": cmake, "git": git, "cpack": cpack}.get(TOOL.stem, lambda: None)()
