"""What a build on Windows needs: finding it, and naming all that is missing at once."""

import json
import os
import platform
import shutil
from dataclasses import dataclass
from pathlib import Path

from sbxci import host, vcpkg
from sbxci.host import Failure

PRESETS = ("msvc", "msvc-arm64", "mingw")
OLDEST_CMAKE = (3, 25)
COMPILER_COMPONENTS = {
    "msvc": "Microsoft.VisualStudio.Component.VC.Tools.x86.x64",
    "msvc-arm64": "Microsoft.VisualStudio.Component.VC.Tools.ARM64",
}
STUDIO_CMAKE = "Common7/IDE/CommonExtensions/Microsoft/CMake/CMake/bin"


@dataclass(frozen=True)
class Studio:
    folder: Path
    major_version: str


def studio_preset() -> str:
    return "msvc-arm64" if platform.machine().upper() == "ARM64" else "msvc"


def visual_studio(preset: str) -> Studio | None:
    """The newest one, from 2022 on, that has the preset's compiler."""
    installer = Path(os.environ.get("PROGRAMFILES(X86)", "")) / "Microsoft Visual Studio/Installer"
    if not (vswhere := installer / "vswhere.exe").exists():
        return None
    query = ["-latest", "-products", "*", "-version", "17.0"]
    query += ["-requires", COMPILER_COMPONENTS[preset], "-format", "json", "-utf8"]
    for found in json.loads(host.output([vswhere, *query])):
        return Studio(Path(found["installationPath"]), found["installationVersion"].split(".")[0])
    return None


def chosen_preset() -> str:
    """SBX_PRESET, or else Visual Studio, unless only MinGW is there."""
    if chosen := os.environ.get("SBX_PRESET"):
        if chosen not in PRESETS:
            raise Failure(f"SBX_PRESET is {chosen}; it can be {', '.join(PRESETS)}")
        return chosen
    only_mingw = shutil.which("gcc") and not visual_studio(studio_preset())
    return "mingw" if only_mingw else studio_preset()


def can_generate(cmake: str, generator: str) -> bool:
    answer = host.capture([cmake, "-E", "capabilities"])
    if answer.returncode:
        return False
    facts = json.loads(answer.stdout)
    new_enough = (facts["version"]["major"], facts["version"]["minor"]) >= OLDEST_CMAKE
    return new_enough and any(each["name"].startswith(generator) for each in facts["generators"])


def find_cmake(preset: str, studio: Studio | None) -> Path | None:
    """The one on PATH, or else Visual Studio's. A CMake knows no Visual Studio newer than it."""
    for_studio = studio and preset != "mingw"
    generator = f"Visual Studio {studio.major_version} " if studio and for_studio else "Ninja"
    found = [shutil.which("cmake")]
    found += [shutil.which("cmake", path=studio.folder / STUDIO_CMAKE)] if studio else []
    return next((Path(cmake) for cmake in found if cmake and can_generate(cmake, generator)), None)


def missing(preset: str, studio: Studio | None, cmake: Path | None) -> dict[str, str]:
    """winget's arguments for each thing that is missing."""
    needs = {} if shutil.which("git") else {"Git": "Git.Git"}
    if preset == "mingw":
        if not all(shutil.which(name) for name in ("gcc", "g++")):
            needs["MinGW-w64"] = "BrechtSanders.WinLibs.POSIX.UCRT"
        if not shutil.which("ninja"):
            needs["Ninja"] = "Ninja-build.Ninja"
    elif not studio:
        parts = ["Microsoft.VisualStudio.Workload.VCTools", COMPILER_COMPONENTS[preset]]
        options = f"--passive --wait --add {' --add '.join(parts)} --includeRecommended"
        needs["Visual Studio's C++ tools, 2022 or later"] = (
            f'Microsoft.VisualStudio.2022.BuildTools --force --override "{options}"'
        )
    if not cmake:
        needs["A current CMake"] = "Kitware.CMake"
    return needs


def prepare(preset: str) -> None:
    """Puts CMake on PATH and sets VCPKG_ROOT, for the presets."""
    studio = visual_studio(preset if preset in COMPILER_COMPONENTS else studio_preset())
    cmake = find_cmake(preset, studio)
    needs = missing(preset, studio, cmake)
    if needs or not cmake:
        lines = [f"  {name}:\n    winget install -e --id {words}" for name, words in needs.items()]
        heading = "these are missing. Install them, open a new terminal, and try again."
        raise Failure("\n".join([heading, *lines]))
    if shutil.which("cmake") != str(cmake):
        os.environ["PATH"] = f"{cmake.parent}{os.pathsep}{os.environ['PATH']}"
    os.environ["VCPKG_ROOT"] = str(vcpkg.find(studio.folder if studio else None))
    host.say(f"Using {cmake}, and the vcpkg in {os.environ['VCPKG_ROOT']}")
