"""What is there at launch, and makes the host's tools run something, is read-only."""

import errno
import os

import pytest

from box import ROOT, also_slow_without_broker, at_both_levels, without_broker
from host_git import TOOLS, git_runs_it, on_host, prepare, quarantined, twice

LINES = (ROOT / "src/policy/defaults/guarded.txt").read_text().splitlines()
NAMES = [line for line in LINES if line and line[0] not in "#["]
SUBMODULE = "git clone -q . ../lib.$$; git submodule -q add ../lib.$$ lib; git commit -qm lib; "
# What the host has set up, sbx's flags, the command's script, and where the host then runs git.
SHAPES = {
    "a script after its interpreter": (
        "mkdir t; : > t/w; git config core.fsmonitor 'sh -e t/w'",
        [],
        "program t/w",
        ".",
    ),
    "a program with a blank in its name": (
        ": > 'a b'; git config core.fsmonitor '\"./a b\" x'",
        [],
        "program 'a b'",
        ".",
    ),
    "a program under the top's name": (
        ": > w; git config core.fsmonitor '\"$(git rev-parse --show-toplevel)\"/w'",
        [],
        "program w",
        ".",
    ),
    "a program in the user's config": (
        ": > w; git config --global core.fsmonitor $PWD/w; git init -q ../other",
        [],
        "program w",
        "../other",
    ),
    "husky in a subfolder": (
        "mkdir -p web/.husky/_; git config core.hooksPath web/.husky/_; cd web/.husky;"
        "printf '#!/bin/sh\\nsh web/.husky/pre-commit' > _/pre-commit; chmod +x _/*",
        [],
        "program web/.husky/pre-commit",
        ".",
    ),
    "a dangling hook": ("ln -s ../../h .git/hooks/pre-commit", [], "program h", "."),
    "an absent include": (
        "git config include.path ../more",
        [],
        'printf \'[core]\\nfsmonitor="touch %s"\' "$M" > more',
        ".",
    ),
    "hooks under --write .git": ("", ["--write", ".git"], "program .git/hooks/pre-commit", "."),
    "config under --write .git": ("", ["--write", ".git"], "monitor", "."),
    "commondir under --write .git": (
        "",
        ["--write", ".git"],
        "cp -r .git c; rm c/HEAD; program c/hooks/pre-commit; echo ../c > .git/commondir",
        ".",
    ),
    "a submodule's config under --write .git": (
        SUBMODULE,
        ["--write", ".git"],
        "monitor -C lib",
        ".",
    ),
    "a submodule's hooks under --write .git": (
        SUBMODULE,
        ["--write", ".git"],
        "program .git/modules/lib/hooks/pre-commit",
        "lib",
    ),
}


@pytest.fixture
def box(box):
    return prepare(box)


@also_slow_without_broker
@pytest.mark.parametrize("shape", SHAPES)
def test_the_hosts_git_runs_nothing_new(box, shape):
    before, flags, script, folder = SHAPES[shape]

    def check(confined):
        on_host(box, before)
        if confined:
            assert box.sh(f"echo started; {TOOLS}{script}", *flags).stdout == "started\n"
        else:
            on_host(box, script)
        assert git_runs_it(box, folder) != confined

    twice(box, check)


@at_both_levels
def test_every_name_is_read_only_at_each_top_and_nowhere_else(box):
    box.repository("nested")
    for top in (".", "nested", "node_modules/x"):
        for name in NAMES:
            box.write(f"{top}/{name}")
    script = f"for n in {' '.join(NAMES)}; do for t in . nested node_modules/x; do "
    written = box.succeeds(script + "(echo x >> $t/$n) 2>/dev/null && echo $t; done; done; true")
    assert written.split() == ["node_modules/x"] * len(NAMES)
    assert quarantined(box) == []


@without_broker
def test_no_placeholder_stands_for_a_tools_settings(box):
    assert box.succeeds("ls -A").split() == [".agents", ".codex", ".git"]


@at_both_levels
def test_links_in_a_guarded_folder_are_followed_from_folder_to_folder(box):
    box.link(".claude/deep/skills", "../../shared")
    box.link("shared/a/hook", "../../scripts/hook")
    box.link("shared/loop", "../.claude")
    box.link("shared/later", "../later")
    box.write("scripts/hook")
    box.refuses("echo x > shared/a/new")
    box.refuses("echo x > scripts/hook")
    box.succeeds("echo x > scripts/other")
    if box.has_broker:
        box.refuses("echo x > later", error=errno.EACCES)
    else:
        box.succeeds("echo x > later")
        assert quarantined(box) == ["later.sbx-quarantined"]
    assert not (box.workspace / "later").exists()


def test_an_agents_worktree_is_a_workspace_and_its_links_guard_nothing(box):
    box.git("worktree", "add", "-q", ".claude/worktrees/a", cwd=box.repository())
    box.link(".claude/worktrees/a/node_modules", box.mkdir("node_modules"))
    box.succeeds("touch node_modules/x")
    box.succeeds("touch x", "-C", ".claude/worktrees/a")


def test_an_empty_submodule_folder_is_read_only(box):
    box.repository()
    on_host(box, SUBMODULE + "git submodule -q deinit lib")
    box.refuses("touch lib/x")
    box.succeeds("touch lib/x", "--write", "lib")


@at_both_levels
def test_a_bare_repository_is_read_only_and_naming_it_opens_all_but_what_steers_git(box):
    box.git("clone", "-q", "--bare", ".", "mirror", cwd=box.repository())
    box.refuses("git -C mirror branch a")
    box.succeeds("git -C mirror branch a", "--write", "mirror")
    box.refuses("touch mirror/hooks/x", "--write", "mirror")
    box.refuses("touch x", "-C", "mirror/hooks")


@at_both_levels
def test_the_config_and_the_hooks_can_be_named_too(box):
    box.repository()
    flags = ["--write", ".git", "--write", ".git/config", "--write", ".git/hooks"]
    box.succeeds(TOOLS + "monitor && program .git/hooks/pre-commit", *flags)
    assert quarantined(box) == []


def test_one_ordinary_file_can_be_named(box):
    log, pipe = box.write(box.outside / "log", ""), box.outside / "pipe"
    box.succeeds(f"echo x >> {log}", "--write", log)
    box.refuses(f"touch {box.outside}/other", "--write", log)
    assert log.read_text() == "x\n"
    os.mkfifo(pipe)
    assert "is no folder or regular file" in box.error("--write", pipe)


def test_a_gitfile_with_a_long_path_costs_no_more_than_its_length(box):
    box.write("a/.git", "gitdir: " + "a/" * 3000)
    limited = ["prlimit", "--cpu=20", f"--as={1 << 30}"]
    assert box.host(*limited, box.program, "run", "--dry-run").returncode == 0


@pytest.mark.parametrize("top", ["odd", ".", ".."])
def test_a_repository_whose_config_is_past_the_limits_is_read_only(box, top):
    box.workspace = box.mkdir("project")
    box.mkdir("odd")
    box.repository(top)
    with (box.workspace / top / ".git/config").open("a") as config:
        for number in range(300):
            box.write(f"{top}/.git/{number}", "")
            config.write(f"[include]\npath = {number}\n")
    assert "more than the limit of 256 files" in box.refuses("touch odd/x").stderr
    (box.succeeds if top == "odd" else box.refuses)("touch y")


@at_both_levels
def test_the_users_own_exec_lines_survive_a_run(box):
    box.repository()
    box.host("git", "rebase", "--root", "-x", "false", "-x", "echo mine")
    box.succeeds("git commit -q --amend -m other", "--write", ".git")
    assert quarantined(box) == []
    box.succeeds("echo 'x echo theirs' >> .git/rebase-merge/git-rebase-todo", "--write", ".git")
    assert box.git("rebase", "--continue") == "mine\n"


@pytest.mark.parametrize("source", [".git/hooks", ".vscode", ".", "../outside/.git/hooks"])
def test_a_second_mount_is_no_way_in(root_box, source):
    box = root_box
    box.git("worktree", "add", "-q", box.workspace / "linked", cwd=box.repository(box.outside))
    box.repository()
    box.mkdir("alias")
    box.mkdir(".vscode")
    target = "alias/.vscode/x" if source == "." else "alias/x"
    mounted = ["unshare", "--mount", "sh", "-c", f'mount --bind {source} alias && exec "$@"', "-"]
    result = box.host(*mounted, box.program, "run", "--", "touch", target)
    assert "Read-only file system" in result.stderr
    assert box.host(*mounted, "touch", target).returncode == 0


@at_both_levels
def test_an_absent_include_breaks_git_on_neither_side_and_leaves_nothing(box):
    box.git("config", "include.path", "../more", cwd=box.repository())
    first = box.start("git status > /dev/null && echo ready; read go")
    second = box.start("echo ready; read go; echo x > more")
    box.git("status")
    first.communicate("go\n")
    assert (
        os.strerror(errno.EACCES if box.has_broker else errno.EROFS)
        in second.communicate("go\n")[1]
    )
    assert sorted(os.listdir(box.workspace)) == [".git", "file.txt"]


@without_broker
def test_what_the_user_writes_in_a_file_placeholder_stays(box):
    box.git("config", "include.path", "../more", cwd=box.repository())
    process = box.start("echo ready; read go")
    with (box.workspace / "more").open("a") as more:
        more.write("[user]\nname = mine\n")
    process.communicate("go\n")
    assert box.git("config", "-f", "more", "user.name") == "mine\n"


@at_both_levels
def test_a_file_that_git_checks_out_over_a_marker_stays(box):
    box.repository()
    on_host(box, "git checkout -qb other; mkdir .agents; : > .agents/.gitignore")
    on_host(box, "git add .; git commit -qm x; git checkout -q -")
    process = box.start("echo ready; read go")
    box.git("checkout", "-q", "other")
    process.communicate("go\n")
    assert box.git("status", "--porcelain") == ""


def test_templates_that_a_variable_names_are_read_only(box):
    box.refuses("touch t/x", env={"GIT_TEMPLATE_DIR": str(box.mkdir("t"))})
    box.succeeds("touch t/x")


@at_both_levels
def test_the_hooks_of_a_git_folder_that_is_not_whole_are_the_users_too(box):
    box.write(".git/hooks/pre-commit")
    box.refuses("echo x > .git/hooks/pre-commit", "--write", ".git")
    assert quarantined(box) == []
