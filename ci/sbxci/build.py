"""Builds build/native/bin/sbx and, on Linux, build/windows/bin/sbx.exe."""

import argparse
import os
import platform
import shutil
import sys
from pathlib import Path

from sbxci import cross, host, packages
from sbxci.host import Failure

SBX = host.BUILD / "native" / "bin" / ("sbx.exe" if host.WINDOWS else "sbx")
WINDOWS_PRESETS = ("msvc", "msvc-arm64", "mingw")
LINUX_PACKAGES = {
    "native": packages.NATIVE,
    "sanitize": packages.NATIVE + packages.UNIT,
    "fuzz": packages.NATIVE + packages.FUZZ,
}


def on_arm() -> bool:
    return platform.machine().upper() == "ARM64"


def visual_studio() -> Path | None:
    installer = Path(os.environ.get("PROGRAMFILES(X86)", "")) / "Microsoft Visual Studio/Installer"
    if not (vswhere := installer / "vswhere.exe").exists():
        return None
    query = [
        "-latest",
        "-products",
        "*",
        "-requires",
        "Microsoft.VisualStudio.Component.VC.Tools.*",
    ]
    path = host.output([vswhere, *query, "-utf8", "-property", "installationPath"]).strip()
    return Path(path) if path else None


def native_preset() -> str:
    """On Windows: SBX_PRESET, or else Visual Studio, or else MinGW."""
    if not host.WINDOWS:
        return "native"
    if chosen := os.environ.get("SBX_PRESET"):
        if chosen not in WINDOWS_PRESETS:
            raise Failure(f"SBX_PRESET is {chosen}; it can be {', '.join(WINDOWS_PRESETS)}")
        return chosen
    if visual_studio():
        return "msvc-arm64" if on_arm() else "msvc"
    if shutil.which("gcc"):
        return "mingw"
    raise Failure("no compiler: install Visual Studio's C++ workload, or put MinGW-w64 on PATH")


def find_windows_tools() -> None:
    """Sets VCPKG_ROOT for the presets, and adds Visual Studio's CMake to PATH."""
    roots = [os.environ.get("VCPKG_ROOT"), os.environ.get("VCPKG_INSTALLATION_ROOT")]
    if vcpkg := shutil.which("vcpkg"):
        roots.append(str(Path(vcpkg).parent))
    if studio := visual_studio():
        cmake = studio / "Common7/IDE/CommonExtensions/Microsoft/CMake/CMake/bin"
        os.environ["PATH"] += os.pathsep + str(cmake)
    for root in roots:
        if root and (Path(root) / "ports").is_dir():
            os.environ["VCPKG_ROOT"] = root
            return
    raise Failure("no vcpkg: clone github.com/microsoft/vcpkg, and set VCPKG_ROOT to the clone")


def configure(preset: str) -> Path:
    """Installs what a preset needs, configures it, and returns its build folder."""
    if host.WINDOWS:
        find_windows_tools()
    elif preset in LINUX_PACKAGES:
        packages.install(LINUX_PACKAGES[preset])
    else:
        cross.prepare()
    host.output(["cmake", "--preset", preset])
    return host.BUILD / ("native" if host.WINDOWS else preset)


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
    print(build(native_preset(), "programs") / "bin" / SBX.name)
    if not host.WINDOWS and not args.native:
        print(build("windows", "programs") / "bin" / "sbx.exe")
    return 0
