"""What each job needs from Debian, and installing what is missing."""

import importlib.util
import os
import shutil
import sys
from pathlib import Path

from sbxci import host, other_distributions
from sbxci.host import Failure, Unavailable

NATIVE = [
    "cmake",
    "g++",
    "gcc",
    "libc-ares-dev",
    "libc6-dev",
    "libjansson-dev",
    "libseccomp-dev",
    "libtomlplusplus-dev",
    "libuv1-dev",
    "ninja-build",
]
CROSS = ["g++-mingw-w64-x86-64-win32", "gcc-mingw-w64-x86-64-win32", "xz-utils"]
WINE = ["wine", "wine64"]
UNIT = ["libcmocka-dev"]
FUZZ = ["clang", "libclang-rt-dev"]
LINT = ["clang-format", "clang-tidy", "mypy", "python3-jinja2", "python3-typeshed"]
PACKAGE = ["dpkg-dev", "file"]
PYTEST = ["python3-pytest", "python3-pytest-xdist"]
END_TO_END = [
    *PYTEST,
    "bubblewrap",
    "cargo",
    "chromium",
    "chromium-driver",
    "curl",
    "e2fsprogs",
    "git",
    "git-lfs",
    "iproute2",
    "make",
    "man-db",
    "nodejs",
    "npm",
    "ntfs-3g",
    "openssl",
    "procps",
    "python3-jinja2",
    "python3-jsonschema",
    "python3-markdown-it",
    "python3-pip",
    "python3-samba",
    "python3-selenium",
    "python3-venv",
    "python3-yaml",
    "strace",
]
REAL_TOOLS = [
    "ccache",
    "default-jdk-headless",
    "dropbear-bin",
    "gh",
    "maven",
    "openssh-client",
    "socat",
]

# People often have these from their makers, and Debian's package would conflict with that one.
PROGRAM_SUFFICES = {"cargo": "cargo", "nodejs": "node", "npm": "npm"}

DEBIAN_PYTHON = Path("/usr/bin/python3")


def cpython_tests() -> list[str]:
    """The package has Python's version in its name, so Python must be installed first."""
    return [f"lib{DEBIAN_PYTHON.resolve().name}-testsuite"]


def missing(packages: list[str]) -> list[str]:
    listing = host.capture(["dpkg-query", "-W", "-f=${Package} ${db:Status-Status}\n", *packages])
    installed = {
        line.split()[0] for line in listing.stdout.splitlines() if line.endswith(" installed")
    }
    on_path = {name for name, program in PROGRAM_SUFFICES.items() if shutil.which(program)}
    return sorted(set(packages) - installed - on_path)


def install(packages: list[str]) -> None:
    """On an unknown system it does nothing: the build then names what it cannot find."""
    if distribution := other_distributions.of_this_machine():
        other_distributions.require(distribution, packages)
        return
    if not shutil.which("apt-get") or not (wanted := missing(packages)):
        return
    names = " ".join(wanted)
    if not host.is_root() and not shutil.which("sudo"):
        raise Failure(f"packages are missing, and so is sudo. As root: apt-get install {names}")
    sudo = [] if host.is_root() else ["sudo"]
    host.say(f"Installing with {' '.join([*sudo, 'apt-get'])}: {names}")
    apt = [
        *sudo,
        "env",
        "DEBIAN_FRONTEND=noninteractive",
        "apt-get",
        "-o",
        "DPkg::Lock::Timeout=300",
    ]
    # One unreachable repository fails the update; the install says whether that matters.
    host.status([*apt, "-qq", "update"])
    host.output([*apt, "install", "-y", "--no-install-recommends", *wanted])


def need_python_modules(*modules: str) -> None:
    """Makes modules importable, by starting dev.py again under Debian's Python if need be."""
    if all(importlib.util.find_spec(module) for module in modules):
        return
    if not shutil.which("apt-get") or Path(sys.executable) == DEBIAN_PYTHON:
        install([f"python3-{module}" for module in modules])
        importlib.invalidate_caches()
        if not all(importlib.util.find_spec(module) for module in modules):
            raise Failure(f"Python modules are missing. Run: pip install {' '.join(modules)}")
        return
    install(["python3"])
    os.execv(DEBIAN_PYTHON, [str(DEBIAN_PYTHON), *sys.argv])


def conda_tool(name: str) -> Path:
    """A program that Debian 12 lacks: the one on PATH, or else conda-forge's."""
    if found := shutil.which(name):
        return Path(found)
    prefix = host.CACHE / "tools"
    program = prefix / "bin" / name
    if not program.exists():
        if not shutil.which("micromamba"):
            raise Failure(
                f"{name} is not on PATH, and Debian 12 does not package it. "
                f"Install {name}, or install micromamba and this command will fetch it."
            )
        host.say(f"Installing with micromamba, into {prefix}: {name}")
        verb = "install" if (prefix / "conda-meta").exists() else "create"
        host.output(["micromamba", verb, "-y", "-p", prefix, "-c", "conda-forge", name])
    return program


def conda_environment(name: str, package: str, platform: str | None = None) -> Path:
    """A folder of the cache with one of conda-forge's packages in it."""
    prefix = host.CACHE / name
    stamp = prefix / "made-for"
    if stamp.exists() and stamp.read_text() == package:
        return prefix
    if not shutil.which("micromamba"):
        raise Unavailable(f"it needs micromamba on PATH, to fetch {package} from conda-forge")
    host.say(f"Installing with micromamba, into {prefix}: {package}")
    shutil.rmtree(prefix, ignore_errors=True)
    flags = ["--platform", platform] if platform else []
    host.output(["micromamba", "create", "-y", "-p", prefix, "-c", "conda-forge", *flags, package])
    stamp.write_text(package)
    return prefix
