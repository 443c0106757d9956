"""The POLICY flags and the defaults, through --dry-run."""

import json
import os

import pytest

NAMES = [".agents", ".codex", ".git"]


@pytest.fixture
def box(ordinary_box):
    return ordinary_box


def protected(box, *flags, **options):
    paths = box.policy(*flags, **options)["protected"]
    return [os.path.relpath(path, box.workspace) for path in paths]


def test_the_defaults_and_that_a_dry_run_changes_nothing(box):
    policy = box.policy("--temp", box.outside / "temp", "--", "touch", "made")
    assert policy["writable_roots"] == [str(box.workspace)]
    assert protected(box) == NAMES
    assert policy["network"] is False
    assert policy["env"]["npm_config_cache"].startswith(str(box.home / ".cache/sbx"))
    assert box.policy()["env"]["TMPDIR"] == "/tmp"
    for name in (".ssh", ".aws", ".netrc", ".npmrc", ".config/gh", ".cargo/credentials.toml"):
        assert str(box.home / name) in policy["deny_read"]
    assert [*box.workspace.iterdir(), *box.home.iterdir(), *box.outside.iterdir()] == []


def test_the_accounts_own_home_counts_beside_HOME(root_box):
    denied = root_box.policy()["deny_read"]
    assert {"/root/.ssh", str(root_box.home / ".ssh")} <= set(denied)


def test_variables_that_move_credentials_are_followed(box):
    env = {"XDG_CONFIG_HOME": str(box.outside), "CARGO_HOME": str(box.outside / "cargo")}
    denied = box.policy(env=env)["deny_read"]
    assert {str(box.outside / "gh"), str(box.outside / "cargo/credentials.toml")} <= set(denied)


def test_spellings_of_one_folder_are_one_root(box):
    link = box.link(box.folder / "link", box.outside)
    flags = ["--write", "../outside/", "--write", link, f"--write={box.outside}/.", "--write", "."]
    assert box.policy(*flags)["writable_roots"] == [str(box.outside), str(box.workspace)]


def test_flags_count_from_the_current_folder_and_expand_tilde(box):
    extra = box.mkdir(box.home / "extra")
    policy = box.policy(
        "-C", "workspace", "--write", "outside", "--write", "~/extra", cwd=box.folder
    )
    assert policy["writable_roots"] == [str(extra), str(box.outside), str(box.workspace)]


@pytest.mark.parametrize("root", ["~", "~/..", "/"])
@pytest.mark.parametrize("flag", ["--write", "-C"])
def test_broad_roots_are_refused(box, flag, root):
    assert "cannot be a writable root" in box.error(flag, root)


def test_read_only_has_no_roots_and_works_in_the_home_folder(box):
    policy = box.policy("--read-only", "-C", "~")
    assert (policy["writable_roots"], policy["protected"], policy["cache"]) == ([], [], None)


def test_a_link_planted_in_a_root_cannot_choose_another_root(box):
    box.link("out", box.outside)
    assert f"If you mean {box.outside}" in box.error("--write", "out")
    assert len(box.policy("--write", "out", "--write", box.outside)["writable_roots"]) == 2


def test_naming_a_protected_path_lifts_it_present_or_not(box):
    result = box.sbx("run", "--dry-run", "--write", ".git")
    assert result.stderr == ""
    assert protected(box, "--write", ".git") == [".agents", ".codex"]
    box.repository()
    assert {".git/config", ".git/hooks"} <= set(lifted := protected(box, "--write", ".git"))
    assert ".git" not in lifted
    assert protected(box, "--write", ".git/objects") == NAMES


def test_new_project_protects_only_what_exists(box):
    box.mkdir(".codex")
    assert protected(box, "--new-project") == [".codex"]


def test_an_absent_path_is_held_by_its_first_absent_folder(box):
    box.mkdir("a")
    assert protected(box, "--protect", "a/b/c") == [*NAMES, "a/b"]


def test_nested_repositories_are_found_at_any_depth(box):
    deep = "/".join("d" * 40) + "/.git"
    box.mkdir(deep)
    box.mkdir("node_modules/x/.git")
    for index in range(300):
        box.mkdir(f"wide/{index}/sub")
    box.write("wide/7/sub/.git", "gitdir: ../../8\n")
    assert protected(box) == [*NAMES, deep, "node_modules/x/.git", "wide/7/sub/.git", "wide/8"]


def test_a_folder_that_cannot_be_searched_is_protected_whole(box):
    box.mkdir("closed/sub/.git")
    box.mkdir("closed").chmod(0)
    assert protected(box) == [*NAMES, "closed"]


def test_hooks_are_protected_wherever_git_would_look(box):
    box.repository()
    box.git("config", "include.path", "../shared.gitconfig")
    box.write("shared.gitconfig", '\ufeff[Core]\r\n\thooksPath = "my hooks" ; why\r\n')
    box.write(box.home / ".gitconfig", "[core]\nhookspath=global\n")
    box.write("scripts/check")
    box.link(".git/hooks/pre-commit", "../../scripts/check")
    assert protected(box) == [*NAMES, "global", "my hooks", "scripts/check", "shared.gitconfig"]


def test_an_enclosing_repository_can_point_into_the_workspace(box):
    box.repository()
    box.git("config", "core.hooksPath", "web/hooks")
    box.mkdir("web")
    assert "web/hooks" in protected(box, "-C", "web")


def test_a_pipe_or_a_loop_in_place_of_a_git_file_does_not_hang_the_launch(box):
    os.mkfifo(box.mkdir("sub/.git") / "config")
    box.link(".agents", ".agents")
    assert protected(box) == [*NAMES, "sub/.git"]


def test_standing_in_a_protected_folder_does_not_lift_it(box):
    box.repository()
    result = box.sbx("run", "--dry-run", cwd=box.workspace / ".git/hooks")
    assert json.loads(result.stdout)["writable_roots"] == []
    assert "the workspace is read-only" in result.stderr


def test_own_config_and_state_are_protected_inside_a_root(box):
    box.write("sbx.toml", "")
    env = {"XDG_STATE_HOME": str(box.mkdir("state")), "XDG_CONFIG_HOME": str(box.mkdir("conf"))}
    assert protected(box, "--config", "sbx.toml", env=env) == [
        *NAMES,
        "conf/sbx",
        "sbx.toml",
        "state/sbx",
    ]


def test_own_executables_are_protected_inside_a_root(root_box):
    assert str(root_box.program) in root_box.policy("--write", root_box.program.parent)["protected"]


def test_allow_read_lifts_a_default_or_part_of_one_but_no_deny_read(box):
    box.write(box.home / ".ssh/known_hosts")
    key = box.write(box.home / ".ssh/id")
    flags = ["--allow-read", "~/.npmrc", "--allow-read", "~/.ssh/known_hosts"]
    denied = box.policy(*flags, "--allow-read", "~/.aws", "--deny-read", "~/.aws")["deny_read"]
    assert {str(key), str(box.home / ".aws")} <= set(denied)
    assert not {str(box.home / name) for name in (".npmrc", ".ssh", ".ssh/known_hosts")} & set(
        denied
    )


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--nonsense"], "unknown option --nonsense"),
        (["--write"], "--write needs a value"),
        (["--network=no"], "takes no value"),
        (["ls"], "a command goes after --"),
        (["-C", "absent"], "does not exist"),
        (["-C", ".", "-C", ".."], "given twice"),
        (["--timeout", "soon"], "--timeout needs a number"),
        (["--timeout", "0"], "--timeout needs a number"),
        (["--deny-read", "."], "which is unreadable"),
        (["--temp", ".."], "overlaps"),
        (["--temp", ".git/temp"], "overlaps"),
        (["--write", "/dev/null"], "the kernel's"),
        (["--write", "/dev/shm"], "the kernel's"),
        (["--write", "/proc"], "the kernel's"),
        (["--write", "/sys/kernel"], "the kernel's"),
        ([word for n in range(257) for word in ("--write", f"{n}")], "limit of 256"),
    ],
)
def test_bad_flags_name_the_cause(box, flags, cause):
    assert cause in box.error(*flags)


@pytest.mark.parametrize(
    ("mode", "cause"), [("unelevated", "is for Windows only"), ("elevatd", "is no mode")]
)
def test_a_wrong_mode_is_the_flags_fault_and_no_checks(ordinary_box, mode, cause):
    said = ordinary_box.error("--mode", mode)
    assert said.startswith(f"sbx: --mode {mode} {cause}\n")
    assert "doctor" not in said
    assert "workspace.roots" not in ordinary_box.sbx("doctor", "--mode", mode).stdout


def test_every_command_has_help_with_an_example(box):
    assert box.sbx("--version").stdout.startswith("sbx 0.")
    for command in ("run", "verify", "diff", "doctor", "explain", "setup"):
        result = box.sbx(command, "--help")
        assert result.returncode == 0
        assert f"Example:\n  sbx {command}" in result.stdout
        assert f"  {command} " in box.sbx("--help").stdout
    assert box.sbx("nonsense").returncode == 2
