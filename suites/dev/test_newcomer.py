"""dev.py on a Windows that has few tools or none. Wine runs it, and stand-ins play the tools."""

import pytest

from sbxci import vcpkg
from windows_checkout import Checkout, windows_path


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path)


def winget_ids(printed):
    return [line.split()[4] for line in printed.splitlines() if "winget install -e --id" in line]


@pytest.mark.parametrize(
    ("preset", "compiler"),
    [
        ("", ["Microsoft.VisualStudio.2022.BuildTools"]),
        ("mingw", ["BrechtSanders.WinLibs.POSIX.UCRT", "Ninja-build.Ninja"]),
    ],
)
def test_all_that_is_missing_is_named_at_once(checkout, preset, compiler):
    code, printed = checkout.dev("verify", SBX_PRESET=preset)
    assert code == 1
    assert winget_ids(printed) == ["Git.Git", *compiler, "Kitware.CMake"], printed


def test_what_is_there_is_not_asked_for_unless_it_is_too_old(checkout):
    checkout.add("git", "gcc", "g++")
    checkout.add_cmake((3, 24))
    assert winget_ids(checkout.dev("build")[1]) == ["Ninja-build.Ninja", "Kitware.CMake"]


def test_visual_studio_brings_its_own_vcpkg_and_a_cmake_that_knows_it(checkout):
    checkout.add("git", "gcc")
    checkout.add_cmake((3, 31), "Visual Studio 17 2022")
    studio = checkout.add_studio()
    code, printed = checkout.dev("build")
    assert code == 0, printed
    assert f"Using {windows_path(studio)}" in printed
    assert ["--preset", "msvc", windows_path(studio / "VC/vcpkg")] in checkout.calls("cmake")
    assert printed.splitlines()[-1] == windows_path(checkout.root / "build/msvc/bin/sbx.exe")


def test_with_mingw_alone_the_pinned_vcpkg_is_fetched_and_verify_runs(checkout):
    checkout.add("git", "gcc", "g++", "ninja")
    checkout.add_cmake((3, 25))
    code, printed = checkout.dev("verify", "--only", "write.outside.append")
    [fetch] = [words for words in checkout.calls("git") if "fetch" in words]
    assert fetch[-3:-1] == [vcpkg.REPOSITORY, vcpkg.BASELINE]
    pinned = windows_path(checkout.folder / f"cache/sbx-dev/vcpkg-{vcpkg.BASELINE[:10]}")
    assert ["--preset", "mingw", pinned] in checkout.calls("cmake")
    # Wine enforces nothing, so sbx refuses the launch.
    assert code == 1
    assert '"unelevated"' in (checkout.root / "build/report.json").read_text(), printed
