"""Fedora, Arch and their kin, where dev.py installs nothing but names what is missing."""

import platform
from dataclasses import dataclass

from sbxci import host
from sbxci.host import Failure, Unavailable


@dataclass(frozen=True)
class Distribution:
    query: list[str]  # exits 0 if the package after it is installed
    install: str
    packages: dict[str, str]  # by Debian's name; none, one or several


SAME_NAME = {name: name for name in ("bubblewrap", "clang", "cmake", "file", "gcc", "git")}
FEDORA = {
    "dpkg-dev": "",
    "g++": "gcc-c++",
    "libc6-dev": "glibc-devel",
    "libclang-rt-dev": "compiler-rt",
    "libcmocka-dev": "libcmocka-devel libasan libubsan",  # Debian's gcc brings the sanitizers
    "libc-ares-dev": "c-ares-devel",
    "libjansson-dev": "jansson-devel",
    "libuv1-dev": "libuv-devel",
    "libseccomp-dev": "libseccomp-devel",
    "libtomlplusplus-dev": "tomlplusplus-devel",
    "ninja-build": "ninja-build",
    "python3-jinja2": "python3-jinja2",
}
ARCH = {
    "dpkg-dev": "",
    "g++": "gcc",
    "libc6-dev": "glibc",
    "libclang-rt-dev": "compiler-rt",
    "libcmocka-dev": "cmocka",
    "libc-ares-dev": "c-ares",
    "libjansson-dev": "jansson",
    "libuv1-dev": "libuv",
    "libseccomp-dev": "libseccomp",
    "libtomlplusplus-dev": "tomlplusplus",
    "ninja-build": "ninja",
    "python3-jinja2": "python-jinja",
}
BY_ID = {
    "fedora": Distribution(["rpm", "--query", "--whatprovides"], "dnf install", SAME_NAME | FEDORA),
    "arch": Distribution(["pacman", "--deptest"], "pacman -S --needed", SAME_NAME | ARCH),
}


def of_this_machine() -> Distribution | None:
    try:
        release = platform.freedesktop_os_release()
    except OSError:
        return None
    ids = [release["ID"], *release.get("ID_LIKE", "").split()]
    return next((BY_ID[each] for each in ids if each in BY_ID), None)


def require(distribution: Distribution, debian_names: list[str]) -> None:
    if unknown := sorted(set(debian_names) - set(distribution.packages)):
        raise Unavailable(f"it needs Debian or Ubuntu, for {' '.join(unknown)}")
    names = {name for each in debian_names for name in distribution.packages[each].split()}
    if missing := [n for n in sorted(names) if host.capture([*distribution.query, n]).returncode]:
        sudo = "" if host.is_root() else "sudo "
        raise Failure(
            f"packages are missing. Run: {sudo}{distribution.install} {' '.join(missing)}"
        )
