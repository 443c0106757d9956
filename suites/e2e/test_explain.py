"""What `sbx explain` says on Linux. test_explain_random.py holds its verdicts against `run`."""

import json
import shlex

import pytest

from box import at_both_levels, without_broker

ACTIONS = ("read", "write", "delete")


def explain(box, *words):
    result = box.sbx("explain", "--json", *words)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def verdicts(explanation):
    return "".join(action[0] if explanation[action]["allowed"] else "-" for action in ACTIONS)


@at_both_levels
@pytest.mark.parametrize(
    ("path", "expected", "action", "reason"),
    [
        ("file", "rwd", "write", "is a writable root (default"),
        ("new/deep/file", "rwd", "write", "is a writable root"),
        (".", "rw-", "delete", "must stay in place"),
        (".git/hooks/pre-commit", "r--", "write", ".git is protected (default"),
        ("../outside/file", "r--", "write", "outside every writable root"),
        ("../home/.ssh/key", "---", "read", ".ssh is unreadable (default"),
        ("link", "r-d", "write", "a link leads to"),
        ("loop", "--d", "read", "ELOOP"),
        ("file/below", "---", "write", "is not a folder"),
        ("/tmp/sbx-explain-absent", "rwd", "write", "lasts one run"),
        ("/dev/null", "rw-", "write", "/dev of its own"),
    ],
)
def test_verdict_and_reason(box, path, expected, action, reason):
    for name in ("file", "../outside/file", "../home/.ssh/key"):
        box.write(name)
    box.link("link", box.outside / "file")
    box.link("loop", "loop")
    before = sorted(box.folder.rglob("*"))
    explanation = explain(box, path)
    assert verdicts(explanation) == expected
    assert reason in explanation[action]["because"]
    assert sorted(box.folder.rglob("*")) == before


@pytest.mark.parametrize(
    ("path", "action"),
    [
        ("file", "write"),
        ("file", "read"),
        (".git/config", "write"),
        ("../outside/it's new/file", "write"),
        ("../home/.ssh/key", "read"),
    ],
)
def test_the_suggested_flag_reverses_the_verdict(ordinary_box, path, action):
    for name in ("file", ".git/config", "../outside/it's new/other", "../home/.ssh/key"):
        ordinary_box.write(name)
    before = explain(ordinary_box, path)[action]
    after = explain(ordinary_box, *shlex.split(before["change"]), path)[action]
    assert after["allowed"] != before["allowed"]


@pytest.mark.parametrize(
    "path", [".git/config", ".git/hooks/new", ".git/objects/new", ".git/modules/a/hooks/new"]
)
def test_the_advice_for_a_git_folder_lets_the_write_last(ordinary_box, path):
    box = ordinary_box
    box.repository()
    box.git("init", "-q", "--bare", ".git/modules/a")
    flags = shlex.split(explain(box, path)["write"]["change"])
    assert (flags == ["--git"]) == ("objects" in path)
    box.succeeds(f"echo '# added' >> {path}", *flags)
    assert (box.workspace / path).read_text().endswith("# added\n")


@without_broker
@pytest.mark.parametrize("path", [".mcp.json", ".vscode/tasks.json"])
def test_what_the_sweep_would_take_is_named_with_the_flag_that_keeps_it(ordinary_box, path):
    box = ordinary_box
    answer = explain(box, path)["write"]
    assert (answer["allowed"], "quarantine" in answer["because"]) == (True, True)
    flags = shlex.split(answer["change"])
    assert "quarantine" not in explain(box, *flags, path)["write"]["because"]
    box.succeeds(f"mkdir -p $(dirname {path}); echo run > {path}", *flags)
    assert (box.workspace / path).exists()


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        (".mcp.json", "guarded name"),
        (".vscode/tasks.json", "guarded name"),
        (".codex/config.toml", "is protected"),
        ("new/.git/hooks/pre-commit", "as a hook"),
    ],
)
def test_the_broker_refuses_what_is_absent_and_guarded(ordinary_box, path, reason):
    box, script = ordinary_box, f"mkdir -p $(dirname {path}) && echo run > {path}"
    answer = explain(box, path)["write"]
    assert (answer["allowed"], reason in answer["because"]) == (False, True)
    assert box.sh(script).returncode
    if "hook" not in path:
        box.succeeds(script, *shlex.split(answer["change"]))


def test_a_folder_above_an_absent_protected_path_stays(ordinary_box):
    box, flags = ordinary_box, ["--protect", "folder/absent"]
    box.mkdir("folder")
    assert verdicts(explain(box, *flags, "folder")) == "rw-"
    assert box.sh("rmdir folder", *flags).returncode


def test_a_vetted_config_takes_only_harmless_changes(ordinary_box):
    box = ordinary_box
    box.repository()
    explanation = explain(box, "--git", ".git/config")
    assert verdicts(explanation) == "rw-"
    assert "only changes that run nothing" in explanation["write"]["because"]
    box.succeeds("git config user.name a && ! git config core.pager a && ! rm .git/config", "--git")


def test_one_credential_is_opened_and_not_its_folder(ordinary_box):
    hosts = ordinary_box.write(ordinary_box.home / ".ssh/known_hosts")
    changes = [explain(ordinary_box, hosts)[action]["change"] for action in ACTIONS]
    assert changes == [f"--allow-read {hosts}", None, None]  # it lies outside the roots too


def test_no_flag_is_suggested_that_sbx_would_refuse(ordinary_box):
    assert explain(ordinary_box, ordinary_box.home / "file")["write"]["change"] is None


def test_a_config_line_is_named(ordinary_box):
    config = ordinary_box.write("../outside/c.toml", "[sbx]\n\nprotect = ['../workspace/docs']\n")
    assert f"{config}:3" in explain(ordinary_box, "--config", config, "docs/a")["write"]["because"]


def test_permissions_count_too(ordinary_box):
    ordinary_box.write("locked", mode=0o444)
    assert "even without a sandbox" in explain(ordinary_box, "locked")["write"]["because"]


@without_broker
def test_a_root_whose_placeholder_would_lie_below_a_file_is_read_only(ordinary_box):
    box = ordinary_box
    box.write("file")
    box.link(".git", "file/absent")
    box.refuses("touch new", "--write", "file")
    answer = explain(box, "--write", "file", "new")["write"]
    assert (answer["allowed"], "no placeholder" in answer["because"]) == (False, True)


def test_the_text(ordinary_box):
    folder = ordinary_box.outside
    assert ordinary_box.sbx("explain", "../outside/new").stdout.splitlines() == [
        f"{folder}/new (does not exist yet)",
        "  read    allowed  no rule hides it",
        f"                   to refuse: --deny-read {folder}/new",
        "  write   refused  it is outside every writable root",
        f"                   to allow: --write {folder}",
        "  delete  refused  it is outside every writable root",
        f"                   to allow: --write {folder}",
    ]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "one PATH, HOST:PORT or URL, and got 0"),
        (["a", "b"], "one PATH, HOST:PORT or URL, and got 2"),
        ([""], "the path is empty"),
        (["--write", "/", "a"], "cannot be a writable root"),
    ],
)
def test_bad_input(ordinary_box, words, cause):
    result = ordinary_box.sbx("explain", *words)
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr


@pytest.mark.parametrize("device", ["null", "tty", "ptmx", "pts/ptmx", "kmsg", "fuse", "mem"])
def test_a_device_is_explained_as_the_run_finds_it(root_box, device):
    said = json.loads(root_box.sbx("explain", "--json", f"/dev/{device}").stdout)
    is_there = root_box.sh(f"test -c /dev/{device}").returncode == 0
    assert said["write"]["allowed"] == is_there
