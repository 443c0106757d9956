"""How dev.py installs what is missing, with stand-ins for apt and sudo; and its coverage sums."""

import platform
import subprocess
import sys
from pathlib import Path

import pytest

from sbxci import coverage, cross, debian_sources, host, packages, stock, vcpkg, verify


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Puts a shell script on an otherwise empty PATH."""
    monkeypatch.setenv("PATH", str(tmp_path))

    def add(name, script):
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
        return tmp_path / name

    return add


@pytest.fixture
def calls(tmp_path, program):
    log = tmp_path / "log"
    log.touch()
    program("dpkg-query", "echo 'gcc installed'; echo 'cmake not-installed'; exit 1")
    for name in ("apt-get", "env", "sudo"):
        program(name, f'echo {name} "$@" >> "{log}"')
    return lambda: log.read_text().splitlines()


@pytest.mark.parametrize(("root", "first_word"), [(True, "env"), (False, "sudo")])
def test_only_what_is_missing_is_installed(calls, program, monkeypatch, capfd, root, first_word):
    monkeypatch.setattr(host, "is_root", lambda: root)
    program("node", "")
    packages.install(["gcc", "cmake", "nodejs", "wine"])
    assert calls()[-1].startswith(first_word)
    assert calls()[-1].endswith("--no-install-recommends cmake wine")
    assert "apt-get: cmake wine" in capfd.readouterr().err


def test_apt_is_not_started_when_nothing_is_missing(calls):
    packages.install(["gcc"])
    assert calls() == []


def test_without_sudo_the_message_has_the_command(calls, tmp_path, monkeypatch):
    monkeypatch.setattr(host, "is_root", lambda: False)
    (tmp_path / "sudo").unlink()
    with pytest.raises(host.Failure, match="As root: apt-get install cmake"):
        packages.install(["gcc", "cmake"])


@pytest.fixture
def os_release(tmp_path, monkeypatch):
    monkeypatch.setattr(platform, "_os_release_candidates", [tmp_path / "os-release"])
    monkeypatch.setattr(platform, "_os_release_cache", None)
    return (tmp_path / "os-release").write_text


@pytest.mark.parametrize(
    ("release", "query", "line"),
    [
        ("ID=fedora", "rpm", "sudo dnf install gcc-c++ jansson-devel ninja-build"),
        ("ID=arch", "pacman", "sudo pacman -S --needed jansson ninja"),
        ('ID=cachyos\nID_LIKE="other arch"', "pacman", "sudo pacman -S --needed jansson ninja"),
    ],
)
def test_fedora_and_arch_get_the_line_for_what_is_missing(
    release, query, line, os_release, calls, program, monkeypatch
):
    os_release(release)
    monkeypatch.setattr(host, "is_root", lambda: False)
    program(query, 'case "$*" in *jansson* | *ninja* | *c++) exit 1;; esac')
    with pytest.raises(host.Failure) as failure:
        packages.install(packages.NATIVE)
    assert str(failure.value) == f"packages are missing. Run: {line}"
    program(query, "")
    packages.install(packages.NATIVE + packages.UNIT + packages.FUZZ + packages.PACKAGE)
    with pytest.raises(host.Unavailable, match="needs Debian or Ubuntu, for g..-mingw"):
        cross.prepare()
    assert calls() == []


def test_a_linter_that_cannot_be_had_is_an_error(program, tmp_path, monkeypatch):
    monkeypatch.setattr(host, "CACHE", tmp_path)
    with pytest.raises(host.Failure, match="ruff is not on PATH"):
        packages.conda_tool("ruff")
    assert program("ruff", "") == packages.conda_tool("ruff")


def test_both_formats_of_apt_sources_get_their_twin():
    assert (
        debian_sources.as_source_list("deb URL a main\n# deb B\n")
        == "deb-src URL a main\n# deb B\n"
    )
    assert debian_sources.as_source_list("Types: deb\nURIs: deb\n") == "Types: deb-src\nURIs: deb\n"


def test_without_a_set_up_windows_verifies_the_unelevated_mode_and_says_so(program, capfd):
    assert verify.mode_flags(program("sbx", 'test "$*" = "setup --check"')) == []
    assert capfd.readouterr().err == ""
    assert verify.mode_flags(program("sbx", "exit 1")) == ["--mode", "unelevated"]
    assert "verifies the unelevated mode" in capfd.readouterr().err


def test_coverage_counts_each_windows_line_once():
    def document(name, *counts):
        lines = [{"line_number": n, "count": count} for n, count in enumerate(counts, 1)]
        files = [{"file": f"../{name}", "lines": lines}]
        return {"current_working_directory": str(host.BUILD), "files": files}

    ours = "src/base/windows/a.c"
    others = [document("src/base/a.c", 1), document("suites/unit/windows/a.c", 1)]
    merged = coverage.windows_lines([document(ours, 3, 0, 0), document(ours, 0, 1, 0), *others])
    assert merged == {Path(ours): {1: True, 2: True, 3: False}}


@pytest.mark.parametrize(
    ("pretence", "sentence"),
    [
        ("sys.platform = 'darwin'", "runs on Windows and Linux only, not on macOS."),
        ("sys.version_info = (3, 9, 18)", "needs Python 3.10 or later, and this is "),
    ],
)
def test_where_it_cannot_work_it_stops_with_one_sentence(pretence, sentence):
    start = f"import runpy, sys; {pretence}; runpy.run_path('dev.py', run_name='__main__')"
    words = [sys.executable, "-c", start, "legs"]
    done = subprocess.run(words, cwd=host.ROOT / "ci", capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "")
    [line] = done.stderr.splitlines()
    assert sentence in line


def test_the_ucrt_build_takes_no_other_versions_than_vcpkg_does(tmp_path):
    assert sorted(vcpkg.VERSIONS) == sorted(vcpkg.MANIFEST["dependencies"])
    for name, version in cross.UCRT_VERSIONS.items():
        (tmp_path / f"{name}_{version}+ds.orig.tar.xz").touch()
    cross.require_pinned_versions(tmp_path)
    next(tmp_path.glob("cmocka_*")).rename(tmp_path / "cmocka_9.0.orig.tar.xz")
    with pytest.raises(host.Failure, match=f"has cmocka 9.0, not {vcpkg.VERSIONS['cmocka']}. "):
        cross.require_pinned_versions(tmp_path)


@pytest.fixture
def git(tmp_path, monkeypatch):
    """The real one, with settings of the test's own."""
    for scope in ("SYSTEM", "GLOBAL"):
        monkeypatch.setenv(f"GIT_CONFIG_{scope}", str(tmp_path / scope))
    who = ["-c", "user.name=a", "-c", "user.email=a@example.invalid"]
    return lambda *words, cwd=tmp_path: host.output(["git", *who, *words], cwd=cwd).strip()


def test_a_vcpkg_from_before_the_baseline_gives_way_to_the_pinned_one(
    git, tmp_path, monkeypatch, capfd
):
    upstream, commits = tmp_path / "upstream", []
    (upstream / vcpkg.TOOLCHAIN).parent.mkdir(parents=True)
    git("init", upstream)
    for age in ("old", "pinned", "new"):
        (upstream / vcpkg.TOOLCHAIN).write_text(age)
        git("add", ".", cwd=upstream)
        git("commit", "-m", age, cwd=upstream)
        commits.append(git("rev-parse", "HEAD", cwd=upstream))
    git("clone", upstream, own := tmp_path / "own")
    monkeypatch.setattr(vcpkg, "REPOSITORY", upstream.as_uri())
    monkeypatch.setattr(vcpkg, "BASELINE", commits[1])
    monkeypatch.setattr(vcpkg.shutil, "which", lambda name: None)
    monkeypatch.setattr(host, "CACHE", tmp_path / "cache")
    monkeypatch.setenv("VCPKG_ROOT", str(own))
    monkeypatch.delenv("VCPKG_INSTALLATION_ROOT", raising=False)
    assert vcpkg.find(None) == own

    git("checkout", commits[0], cwd=own)
    fetched = vcpkg.find(None)
    assert (fetched / vcpkg.TOOLCHAIN).read_text() == "pinned"
    assert f"Not using {own}" in capfd.readouterr().err
    upstream.rename(tmp_path / "gone")
    assert vcpkg.find(None) == fetched


def test_the_stock_leg_makes_git_distrust_other_owners_again(git, tmp_path):
    git("config", "--system", "--add", "safe.directory", "*")
    git("config", "--global", "core.longpaths", "true")
    git("config", "--global", "user.name", "kept")
    stock.undo_git_settings()
    assert git("config", "--system", "--list") == ""
    assert git("config", "--global", "--list") == "user.name=kept"
    (tmp_path / "included").write_text("[safe]\ndirectory = *\n")
    git("config", "--global", "include.path", tmp_path / "included")
    with pytest.raises(host.Failure, match="still has safe.directory"):
        stock.undo_git_settings()
