"""Wildcards, {workspace}, and the warnings for a path that looks like a mistake."""

import json
import os
from errno import EACCES

import pytest


@pytest.fixture
def box(ordinary_box):
    return ordinary_box


def denied(box, *flags):
    added = set(box.policy(*flags)["deny_read"]) - set(box.policy()["deny_read"])
    return sorted(os.path.relpath(path, box.workspace) for path in added)


def config(box, text):
    return "--config", box.write(box.home / "c.toml", text)


@pytest.mark.parametrize(
    ("pattern", "paths"),
    [
        ("**/.env", [".env", "a/.env", "a/b/.env", "node_modules/c/.env"]),
        ("*/.env", ["a/.env", "../outside/.env"]),
        ("a/**/*.pem", ["a/.hidden.pem", "a/b/k.pem"]),
        ("**/**/b/**/k*m", ["a/b/k.pem"]),
        ("a/b/*", ["a/b/.env", "a/b/k.pem", "a/b/k.pem.txt"]),
        ("a/**", ["a"]),
        ("{workspace}/*/b", ["a/b"]),
        ("~/../outside/.e*", ["../outside/.env"]),
        ("**/absent", []),
    ],
)
def test_what_a_pattern_matches(box, pattern, paths):
    files = ".env a/.env a/b/.env a/.hidden.pem a/b/k.pem a/b/k.pem.txt node_modules/c/.env a/x.env"
    for path in [*files.split(), "../outside/.env"]:
        box.write(path)
    box.link("link", box.outside)
    box.link("a/loop", "loop")
    assert denied(box, "--deny-read", pattern) == sorted(paths)


def test_a_leading_double_star_counts_from_each_root_in_a_config_too(box):
    for folder in (box.workspace, box.outside, box.home):
        box.write(folder / "a/.env", "secret")
    lock = box.write("a/x.lock", "kept")
    flags = config(box, '[sbx]\ndeny_read = ["**/.env"]\nprotect = ["**/*.lock"]')
    assert denied(box, *flags, "--write", box.outside) == ["../outside/a/.env", "a/.env"]
    assert denied(box, *flags, "--read-only") == ["a/.env"]
    box.refuses("cat a/.env", *flags, error=EACCES)
    box.refuses("echo changed > a/x.lock", *flags)
    box.succeeds("touch a/free", *flags)
    assert lock.read_text() == "kept"


def test_a_file_with_that_very_name_is_no_pattern(box):
    box.write("a*b")
    box.write("axb")
    assert denied(box, "--deny-read", "a*b") == ["a*b"]
    assert "is no pattern here" in box.sh("true", "--deny-read", "a*b").stderr


def test_a_star_in_the_workspaces_own_name_is_no_wildcard(box):
    for folder in ("w*", "wx"):
        box.write(f"{folder}/a.pem")
    assert denied(box, "-C", "w*", "--deny-read", "{workspace}/*.pem") == ["w*/a.pem"]


def test_a_command_cannot_hide_a_match_from_the_next_run(box):
    box.write("a/.env", "secret")
    flags = ["--deny-read", "**/.env"]
    box.succeeds("chmod 0 a", *flags)
    # Not `refuses`: only root could copy that folder for its control.
    script = "chmod 755 a; cat a/.env"
    result = box.sh(script, *flags)
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.endswith("cat: a/.env: Permission denied\n")
    assert box.host("sh", "-c", script).stdout == "secret"


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [("**.pem", "between slashes"), ("*/../a", ".. cannot follow"), ("*/" * 64, "limit of 63")],
)
def test_an_unclear_pattern_is_refused(box, pattern, cause):
    assert cause in box.error("--protect", pattern)


def test_workspace_expands_in_every_path(box):
    box.write("sbx.toml", '[sandbox_workspace_write]\nwritable_roots = ["{workspace}/../outside"]')
    flags = ["-C", box.workspace, "--config", "{workspace}/sbx.toml", "--temp", "{workspace}-temp"]
    for flag in ("protect", "deny-read", "allow-read"):
        box.write(flag)
        flags += [f"--{flag}", "{workspace}/" + flag]
    policy = box.policy(*flags, cwd=box.home)
    assert str(box.outside) in policy["writable_roots"]
    assert policy["temp"] == f"{box.workspace}-temp"
    for key, name in {"protected": "protect", "deny_read": "deny-read"}.items():
        assert str(box.workspace / name) in policy[key]
    assert policy["allow_read"] == [str(box.workspace / "allow-read")]
    answer = box.sbx("explain", "--json", *flags, "{workspace}/protect", cwd=box.home)
    assert json.loads(answer.stdout)["path"] == str(box.workspace / "protect")


@pytest.mark.parametrize(
    ("key", "path", "warning"),
    [
        ("deny_read", "$HOME/x", "no variable"),
        ("protect", "%USERPROFILE%/x", "no variable"),
        ("deny_read", "~root/x", "only before a slash"),
        ("deny_read", ".env", "write {workspace}/.env"),
        ("protect", "*.pem", "write {workspace}/*.pem"),
        ("allow_read", "~/.ssh/*.pub", "only --deny-read and --protect"),
        ("deny_read", "**/*.{pem,key}", "no wildcard but"),
        ("deny_read", "{home}/x", "no placeholder but"),
        ("deny_read", "a\\b", "backslash"),
        ("deny_read", "~/a ", "spaces or quotes"),
        ("deny_read", "~/not-yet", None),
        ("deny_read", "{workspace}/not-yet", None),
        ("deny_read", "**/not-yet", None),
        ("deny_read", "{workspace}/$there", None),
    ],
)
def test_a_rule_that_names_nothing_and_looks_like_a_mistake(box, key, path, warning):
    for name in (".env", "a.pem", "$there"):
        box.write(name)
    said = box.sbx("run", "--dry-run", *config(box, f"[sbx]\n{key} = ['{path}']")).stderr
    if warning:
        assert f"{path} ({box.home}/c.toml:2) names nothing" in said
        assert warning in said
    else:
        assert said == ""


def test_an_allowance_that_a_denial_overrides_gets_a_warning(box):
    result = box.sh("true", "--deny-read", box.outside, "--allow-read", box.outside / "a")
    assert "(--allow-read) stays unreadable" in result.stderr


@pytest.mark.parametrize(
    ("pattern", "script"),
    [("*.pem", "touch '*.pem'"), ("**/*.pem", "mkdir '**'; touch '**/*.pem'")],
)
def test_a_command_cannot_turn_a_pattern_into_a_plain_name(box, pattern, script):
    box.write("key.pem", "secret")
    box.sh(script, "--deny-read", pattern)
    box.refuses("cat key.pem", "--deny-read", pattern, error=EACCES)
