"""A copy of dev.py on a bare Windows as Wine plays it, to which a test adds tools."""

import json
import os
import shutil
import subprocess

from sbxci import host, vcpkg, windows_python, windows_tools, wine

BUILT = host.BUILD / "windows"
PYTHON = windows_python.FOLDER / "python.exe"
# Wine sets some variables itself, so they are replaced from inside. So are the streams: Python
# refuses a file that Linux opened, and Wine's own processes would keep a pipe open. For that reason
# too, Wine's desktop is started here, and not by a program whose output dev.py waits for.
PRELUDE = """
import ctypes, json, os, sys
ctypes.windll.user32.GetDesktopWindow()
os.environ.update(json.loads(os.environ["WANTED"]))
printed = os.open("printed", os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_BINARY)
for stream in (1, 2):
    os.dup2(printed, stream)
"""
DEV = "import runpy; sys.path.insert(0, 'ci'); runpy.run_path('ci/dev.py', run_name='__main__')"


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


class Checkout:
    def __init__(self, folder):
        self.folder, self.root = folder, folder / "check out é"
        shutil.copytree(host.ROOT / "ci", self.root / "ci")
        for name in ("vcpkg.json", "reports/launcher.schema.json"):
            (self.root / name).parent.mkdir(exist_ok=True)
            shutil.copy(host.ROOT / name, self.root / name)
        self.tools, self.program_files = folder / "tools", folder / "Program Files"
        self.program_files.mkdir()
        self.settings = {"built": windows_path(BUILT), "studios": [], "cmakes": {}}

    def add(self, *names, folder=None):
        (folder or self.tools).mkdir(parents=True, exist_ok=True)
        for name in names:
            shutil.copy(BUILT / "tests/stand-in.exe", (folder or self.tools) / f"{name}.exe")

    def add_cmake(self, version, *generators, folder=None):
        self.add("cmake", "ctest", "cpack", folder=folder)
        self.settings["cmakes"][(folder or self.tools).name] = [version, ["Ninja", *generators]]

    def add_studio(self):
        """Visual Studio 2026, with its own CMake and vcpkg."""
        studio = self.program_files / "Studio é"
        self.add("vswhere", folder=self.program_files / "Microsoft Visual Studio/Installer")
        found = {"installationPath": windows_path(studio), "installationVersion": "18.9.1"}
        self.settings["studios"].append(found)
        self.add_cmake((4, 2), "Visual Studio 18 2026", folder=studio / windows_tools.STUDIO_CMAKE)
        for name in (vcpkg.TOOLCHAIN, "vcpkg-bundle.json"):
            (path := studio / "VC/vcpkg" / name).parent.mkdir(parents=True, exist_ok=True)
            path.touch()
        return studio

    def python(self, code, *words, **variables):
        """Returns the exit code, and all that was printed."""
        (self.folder / "settings.json").write_text(json.dumps(self.settings))
        script = windows_path(host.ROOT / "suites/dev/stand_in.py")
        wanted = {
            "PATH": rf"{windows_path(self.tools)};C:\windows\system32",
            "PROGRAMFILES": windows_path(self.program_files),
            "PROGRAMFILES(X86)": windows_path(self.program_files),
            "XDG_CACHE_HOME": windows_path(self.folder / "cache"),
            "STAND_IN": f'"{windows_path(PYTHON)}" -S "{script}"',
            "STAND_IN_FOLDER": windows_path(self.folder),
        }
        env = {name: os.environ[name] for name in ("PATH", "HOME")} | wine.ENVIRONMENT
        env |= {"WINEPREFIX": str(windows_python.WINE_PREFIX)}
        done = subprocess.run(
            [*wine.WINE, PYTHON, "-c", PRELUDE + code, *words],
            cwd=self.root,
            env=env | {"WANTED": json.dumps(wanted | variables)},
            **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL),
            timeout=1200,
        )
        return done.returncode, (self.root / "printed").read_text("utf-8", "replace")

    def dev(self, *words, **variables):
        return self.python(DEV, *words, **variables)

    def calls(self, tool):
        """The arguments of each call, and last of all its VCPKG_ROOT."""
        calls = map(json.loads, (self.folder / "calls").read_text().splitlines())
        return [words for name, *words in calls if name == tool]
