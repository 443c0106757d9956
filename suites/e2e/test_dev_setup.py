"""How dev.py installs what is missing, with stand-ins for apt and sudo; and its coverage sums."""

from pathlib import Path

import pytest

from sbxci import coverage, debian_sources, host, packages, verify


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
