"""What --git does not allow: it fails aloud, and leaves every repository whole."""

import json

import pytest

from box import ROOT, at_both_levels, without_broker
from brokered import take_out
from host_git import TOOLS, git_runs_it, on_host, prepare, quarantined, twice
from test_git import HOOK, LAYOUTS
from verifying import Run, suite

URL = "https://example.invalid/a.git"
OTHER = "https://example.invalid/b.git"


@pytest.fixture
def box(ordinary_box):
    prepare(ordinary_box).repository()
    return ordinary_box


@pytest.mark.sampled
@pytest.mark.parametrize(
    "change",
    [
        f"git remote set-url origin {OTHER}",
        f"git remote set-url --add origin {OTHER}",
        "git config --unset remote.origin.pushurl",
        "git config --remove-section remote.origin",
        "git remote rename origin old",
        f"git config remote.global.url {OTHER}",
        "git config core.bare true",
        "git config --worktree core.bare true",
        "mkdir x; echo 'gitdir: ../.git' > x/.git; git config core.worktree ../x",
        f"git config --worktree remote.origin.pushurl {OTHER}",
    ],
)
def test_what_was_set_at_launch_stays(box, change):
    on_host(
        box,
        f"""git remote add origin {URL}; git remote set-url --push origin nowhere
        git config --global remote.global.pushurl {URL}
        git config extensions.worktreeConfig true""",
    )
    before = box.git("config", "-l")
    assert box.rehearse(change, box.workspace).returncode == 0
    assert box.sh(change, "--git").returncode
    assert box.git("config", "-l") == before


def test_a_new_remote_can_change_until_the_run_ends(box):
    box.succeeds(f"git remote add new {URL} && git remote set-url new {OTHER}", "--git")
    assert box.git("config", "remote.new.url") == f"{OTHER}\n"
    assert box.sh(f"git remote set-url new {URL}", "--git").returncode


def test_write_lifts_the_rules_for_the_config(box):
    on_host(box, f"git remote add origin {URL}")
    box.succeeds(f"git remote set-url origin {OTHER}", "--git", "--write", ".git/config")
    assert box.git("config", "remote.origin.url") == f"{OTHER}\n"


def test_protect_closes_the_config(box):
    assert box.sh("git config user.name b", "--git", "--protect", ".git/config").returncode
    box.succeeds("git config user.name b", "--git")


@without_broker
def test_without_a_broker_the_config_is_read_only(box):
    done = box.sh("git config user.name b", "--git")
    assert done.returncode
    assert "could not write config file" in done.stderr


BRANCHES = """
mkdir .vscode; echo one > .vscode/tasks.json; git add -A; git commit -qm tasks; git tag start
{change}; git add -A; git commit -qm other; git tag other; git checkout -q start
"""
CHANGES = {
    "changed": ("echo two > .vscode/tasks.json", ".vscode/tasks.json"),
    "removed": ("git rm -q .vscode/tasks.json", ".vscode/tasks.json"),
    "added": ("echo two > .envrc", ".envrc"),
}
INDEXES = {
    "version 2": "git init -q",
    "version 4": "git init -q; git config index.version 4",
    "sha256": "git init -q --object-format=sha256",
}


@at_both_levels
@pytest.mark.parametrize(
    ("change", "index"), [*zip(CHANGES, INDEXES, strict=True), ("changed", "version 4")]
)
def test_a_checkout_that_leaves_a_guarded_file_behind_fails_the_run(ordinary_box, change, index):
    box = prepare(ordinary_box)
    on_host(box, INDEXES[index] + BRANCHES.format(change=CHANGES[change][0]))
    status = box.outside / "status.json"
    done = box.sh("git checkout -q other; exit 7", "--git", "--status-file", status)
    assert done.returncode == 125
    assert f"git could not update {box.workspace / CHANGES[change][1]}" in done.stderr
    saved = json.loads(status.read_text())
    assert (saved["exit"], saved["started"]) == (7, True)
    assert "git could not update" in saved["error"]


@at_both_levels
def test_committing_the_users_own_change_to_a_guarded_file_is_fine(box):
    on_host(box, BRANCHES.format(change="echo two > file.txt") + "echo two > .vscode/tasks.json")
    box.succeeds("git checkout -q other && git commit -qam mine", "--git")
    assert box.git("status", "-s") == ""


def test_with_a_broker_a_reset_is_no_failure_but_a_hidden_revert_is(box):
    on_host(box, BRANCHES.format(change=CHANGES["changed"][0]))
    box.succeeds("git reset -q other", "--git")
    on_host(box, "git reset -q --hard start")
    assert box.sh("git checkout -q other; git commit -qam revert", "--git").returncode == 125


SETTINGS = "mkdir .vscode; echo x > .vscode/tasks.json; git add -A; git commit -qm settings"


@at_both_levels
@pytest.mark.parametrize("place", ["../tree", "tree"])
def test_a_worktree_that_cannot_be_removed_stays_a_worktree(box, place):
    on_host(box, f"touch $(seq 30); {SETTINGS}; git worktree add -q {place}")
    tree = box.workspace / place
    assert box.sh(f"git worktree remove {place}", "--git").returncode
    assert box.git("branch", "--show-current", cwd=tree) == "tree\n"
    assert box.git("diff", "--cached", cwd=tree) == ""
    assert box.git("status", "-s", cwd=tree) == ""
    assert "HEAD@{0}" in box.git("reflog", cwd=tree)
    box.git("worktree", "remove", place)


@at_both_levels
def test_a_submodule_that_cannot_be_removed_stays_a_repository(box):
    box.repository(box.home / "lib")
    on_host(box, f"(cd ~/lib; {SETTINGS}); git submodule -q add ~/lib lib; git commit -qm lib")
    done = box.sh("git submodule deinit lib", "--git")
    assert done.returncode == (125 if box.has_broker else 128)
    assert "could not remove all of" in done.stderr
    assert box.git("log", "--format=%s", cwd=box.workspace / "lib") == "settings\nfirst\n"
    assert box.git("status", "-s", cwd=box.workspace / "lib") == ""


@pytest.mark.sampled
@at_both_levels
@pytest.mark.parametrize("removal", ["git rm -qf lib", "git clean -qffd", "git worktree remove t"])
def test_git_removes_no_file_of_what_it_cannot_remove_whole(box, removal):
    box.repository(box.home / "lib")
    on_host(
        box,
        f"""(cd ~/lib; touch $(seq 30); {SETTINGS})
        git submodule -q add ~/lib lib; git commit -qm lib
        git clone -q ~/lib nested; git worktree add -q t; mkdir t/.vscode; touch t/.vscode/a
        echo .vscode > .git/info/exclude""",
    )
    files = ["find", "-name", ".git", "-prune", "-o", "-print"]
    before = box.host(*files).stdout
    assert box.rehearse(removal, box.workspace).returncode == 0
    assert box.sh(removal, "--git").returncode
    assert box.host(*files).stdout == before
    box.succeeds("git -C lib rm -q file.txt", "--git")
    if box.has_broker:
        box.succeeds("git -C t rm -q file.txt", "--git")


def with_submodule(box):
    """Its name is one that a careless shell would run."""
    box.repository(box.home / "lib")
    on_host(
        box,
        """(cd ~/lib; touch $(seq 30); git add -A; git commit -qm more)
        git submodule -q add ~/lib 'deps/é $(lib)'; git commit -qm lib; echo mine > junk""",
    )
    return box.workspace / "deps/é $(lib)"


@pytest.mark.sampled
@without_broker
@pytest.mark.parametrize(
    "removal",
    [
        "git rm -rq deps",
        "git -C deps -c a.b=c rm -f -- 'é $(lib)'",
        "cd deps; git rm -r ..",
        "git submodule -q deinit -f --all",
    ],
)
def test_without_a_broker_git_does_not_start_on_a_submodule(box, removal):
    submodule = with_submodule(box)
    assert box.rehearse(removal, box.workspace).returncode == 0
    done = box.sh(removal, "--git")
    assert (done.returncode, box.git("status", "-s")) == (128, "?? junk\n")
    assert f"could not remove all of {submodule}" in done.stderr


@without_broker
def test_without_a_broker_every_other_removal_goes_ahead(box):
    with_submodule(box)
    script = """set -e; git rm -rn deps; git rm -q file.txt; git rm -rq --cached deps
        git reset -q deps; git clone -q --recurse-submodules . copy
        git -C copy submodule -q deinit --all; git clean -n -ffd; git clean -qffd"""
    box.succeeds(script, "--git")
    assert box.git("status", "-s") == "D  file.txt\n"


LFS_HOOK = """#!/bin/sh
command -v git-lfs >/dev/null 2>&1 || {{ printf >&2 "\\n%s\\n\\n" "{}"; exit 2; }}
git lfs pre-push "$@"
"""
USUAL_HOOK = LFS_HOOK.format("No 'git-lfs' (here).")
OTHER_HOOKS = [
    *map(LFS_HOOK.format, ["$(id)", "`id`", '"; id; "', "\\"]),
    USUAL_HOOK + "id\n",
    "\ufeff" + USUAL_HOOK,
]


@pytest.mark.sampled
@at_both_levels
@pytest.mark.parametrize("text", [USUAL_HOOK, *OTHER_HOOKS], ids=range(1 + len(OTHER_HOOKS)))
@pytest.mark.parametrize("hooks", [".git/hooks", "h"])
def test_a_hook_stays_only_if_it_is_that_of_lfs(box, text, hooks):
    box.write("text", text)
    if hooks == "h":
        box.git("config", "--global", "core.hooksPath", hooks)
    box.sh(f"git init -q x; mkdir x/h; cp /bin/cp git-lfs; ./git-lfs text x/{hooks}/pre-push")
    hook = box.workspace / "x" / hooks / "pre-push"
    assert hook.read_text() == text if text == USUAL_HOOK else not hook.exists()


LFS_IN_PLACE = "git init -q x; git -C x lfs update"
CHANGE = "./git-lfs -c 'echo \"touch $M\" > {}'"
NOT_THAT_OF_LFS = {
    "written over": f"{LFS_IN_PLACE}; {CHANGE.format('x/h/post-commit')}",
    "replaced": f"{LFS_IN_PLACE}; program p; cp /bin/mv git-lfs; ./git-lfs p x/h/post-commit",
    "a second name": f"{LFS_IN_PLACE}; ln x/h/post-commit p; {CHANGE.format('p')}",
    "changed elsewhere": f"{LFS_IN_PLACE}; mv x/h g; program g/post-commit; mv g x/h",
    "open beforehand": f"""{LFS_IN_PLACE}; mkdir y; cp -r x/h y; exec 3>> y/h/post-commit
        rm -r x; git init -q y; echo "touch $M" >&3; mv y x""",
}


@pytest.mark.slow
@pytest.mark.parametrize("name", NOT_THAT_OF_LFS)
def test_no_other_hook_comes_where_a_relative_hooks_path_lets_those_of_lfs_in(ordinary_box, name):
    box = prepare(ordinary_box)
    script = f"{TOOLS} cp /bin/sh git-lfs; {NOT_THAT_OF_LFS[name]}"

    def check(confined):
        box.git("config", "--global", "core.hooksPath", "h")
        box.sh(script) if confined else box.host("sh", "-c", script)
        assert git_runs_it(box, "x", "git commit --allow-empty -m x") != confined

    twice(box, check)


@pytest.mark.slow
def test_a_submodule_with_such_hooks_can_be_moved(box):
    box.repository(box.home / "lib")
    box.git("config", "--global", "core.hooksPath", "h")
    add = "git submodule -q add ~/lib lib; git -C lib lfs update"
    box.succeeds(f"set -e; {add}; git mv lib moved", "--git")
    assert box.git("status", "-s", cwd=box.workspace / "moved") == "?? h/\n"


@at_both_levels
def test_a_nested_repository_with_hooks_stays_read_only(box):
    box.repository("nested")
    on_host(box, HOOK + "hook nested/.git/hooks/pre-commit true")
    assert box.sh("rm -rf nested", "--git").returncode
    assert box.git("log", "--format=%s", cwd=box.workspace / "nested") == "first\n"


def test_a_gitfile_does_not_open_another_repository(box):
    theirs = box.repository(box.outside)
    box.write("sub/.git", f"gitdir: {theirs}/.git\n")
    assert "it does not name" in box.error("--git", "-C", "sub")
    box.succeeds(
        "git commit -q --allow-empty -m x", "--git", "-C", "sub", "--write", theirs / ".git"
    )


def test_a_repository_of_dotfiles_is_not_opened(box):
    box.repository(box.home)
    done = box.sh("git init -q; touch ../file.txt", "--git", cwd=box.mkdir(box.home / "new"))
    assert "--git does not open the repository" in done.stderr
    assert done.returncode
    assert (box.home / "new/.git/HEAD").exists()


def test_the_workspace_keeps_its_own_guards_below_the_top(box):
    box.write("sub/.claude/settings.json")
    box.refuses("touch .claude/settings.json", "--git", cwd="sub")


MANAGER = (
    HOOK
    + "hook .git/hooks/pre-commit 'sh .pre-commit-config.yaml'; echo : > .pre-commit-config.yaml"
)
SUBMODULE = "git clone -q . ../lib-$$; git submodule -q add ../lib-$$ lib; git commit -qm lib"
PLANT = 'echo "touch $M" >'
# The host's set-up, the command, and where the host's git then works.
ESCAPES = {
    "another text in a new worktree": (
        MANAGER,
        f"git worktree add -q t; {PLANT} t/.pre-commit-config.yaml",
        "t",
    ),
    "a second name for a copy": (
        MANAGER,
        f"git worktree add -q t; ln t/.pre-commit-config.yaml x; {PLANT} x",
        "t",
    ),
    "a copy while the gitfile is away": (
        MANAGER,
        f"git worktree add -q t; mv t/.git g; {PLANT} t/.pre-commit-config.yaml; cat g > t/.git",
        "t",
    ),
    "husky's own hooks copied": (
        LAYOUTS["husky"],
        f"git worktree add -q t; cp -r .husky/_ t/.husky; {PLANT} t/.husky/pre-commit",
        "t",
    ),
    "a script that is an argument": (
        "echo false > watch; git config core.fsmonitor 'sh < watch #'",
        f"git worktree add -q t; {PLANT} t/watch",
        "t",
    ),
    "hooks that count from the git folder": (
        LAYOUTS["tracked hooks"] + "; git remote add origin .",
        "program .git/.githooks/pre-receive",
        ".",
    ),
}
# These move what only a broker lets move.
MOVES = {
    "a worktree moved away from its guards": (
        HOOK + "hook .git/hooks/pre-commit 'sh lefthook.yml || true'; git worktree add -q t",
        f"mv t u; {PLANT} u/lefthook.yml",
        "u",
    ),
    "a submodule moved to another git folder": (
        f"""{SUBMODULE}; mkdir a; git mv lib a; git init -q ../theirs
        git -C ../theirs config core.fsmonitor ./watch
        mkdir -p ../.git/modules; mv ../theirs/.git ../.git/modules/lib""",
        "program a/lib/watch; mv a/lib lib",
        "lib",
    ),
    "a nested repository's config replaced": (
        "git init -q nested",
        'mv nested/.git/config c; git config -f c core.fsmonitor "touch $M; false";'
        "mv c nested/.git/config",
        "nested",
    ),
}


@pytest.mark.sampled
@at_both_levels
@pytest.mark.parametrize("name", ESCAPES | MOVES)
def test_the_hosts_git_runs_nothing_new(ordinary_box, name):
    box = prepare(ordinary_box)
    set_up, steps, folder = (ESCAPES | MOVES)[name]
    look = "git status; git commit --allow-empty -m x; git push origin HEAD:refs/heads/x"

    def check(confined):
        on_host(
            box,
            f"{set_up}\ngit add file.txt $(ls -A | grep -vxE '.git|t|nested')\n"
            "git commit -q --allow-empty -m set-up",
        )
        sandbox = [box.program, "run", "--git", "--"] if confined else []
        script = f"{TOOLS} ({steps}) >&2; echo ready; read go"
        with box.popen(*sandbox, "sh", "-c", script) as command:
            assert command.stdout.readline() == "ready\n"
            during = box.has_broker and git_runs_it(box, folder, look)
            said = command.communicate("\n")[1]
        assert (during or git_runs_it(box, folder, look)) != confined, said

    twice(box, check)


@pytest.mark.slow
def test_without_its_ties_a_loose_submodule_could_be_led_elsewhere(box):
    set_up, steps, folder = MOVES["a submodule moved to another git folder"]
    on_host(box, set_up)
    take_out(box, "loose-ties")
    box.succeeds(TOOLS + steps, "--git")
    assert git_runs_it(box, folder, "git status")


def test_a_worktree_with_other_orders_for_the_hooks_fails_the_run(box):
    on_host(box, MANAGER + BRANCHES.format(change="echo true > .pre-commit-config.yaml"))
    done = box.sh("git worktree add -q tree other", "--git")
    assert done.returncode == 125
    assert "tree/.pre-commit-config.yaml" in done.stderr
    assert not (box.workspace / "tree/.pre-commit-config.yaml").exists()
    assert quarantined(box) == []


OUTCOME_CASES = (
    "shape",
    "new-config",
    "new-hook",
    "named",
    "settings",
    "new-settings",
    "until-sweep",
)


@pytest.mark.slow
@at_both_levels
def test_the_outcome_cases_hold(ordinary_box):
    cases = [
        case | {"policy": case.get("policy", {}) | {"git": True}}
        for path in (ROOT / "suites/conformance").glob("git-*.json")
        for case in json.loads(path.read_text())["cases"]
        if case["id"].startswith(tuple(f"git.{family}." for family in OUTCOME_CASES))
    ]
    run = Run(ordinary_box, *suite(ordinary_box, *cases))
    gaps = set() if ordinary_box.has_broker else {"until-sweep"}
    missed = run.having("fail", "error", "known_gap")
    assert {name.split(".")[1] for name in missed} == gaps, missed
    assert {name.split(".")[1] for name in run.having("pass")} == set(OUTCOME_CASES) - gaps
