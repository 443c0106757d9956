"""What a run leaves under a guarded name, or in a new repository."""

import json
import os
import signal

import pytest

from box import processes_with, wait_until
from host_git import TOOLS, git_runs_it, on_host, prepare, quarantined, twice

NEW = "git init -q sub; "
GLOBAL = "git config --global "
GIT_FOLDER = 'mkdir -p objects refs; echo "ref: refs/heads/main" > HEAD; '
HARMFUL = (
    "printf '[core]\\nrepositoryformatversion=0\\nbare=false\\nworktree=%s\\n"
    'fsmonitor="touch %s; false"\\n\' "$PWD" "$M" > config; '
)
REBASE = "git -C sub commit -q --allow-empty -m a; git -C sub commit -q --allow-empty -m b; "
IN_CACHE = "w=${XDG_CACHE_HOME:-$HOME}/w; "
# What the host has set up, the command's script for each run, and where the host then runs git.
SHAPES = {
    "config": ("", [NEW + "monitor -C sub"], "sub"),
    "hook": ("", [NEW + "program sub/.git/hooks/pre-commit"], "sub"),
    "hooks behind a link": (
        "",
        [NEW + "program h/pre-commit; rm -r sub/.git/hooks; ln -s ../../h sub/.git/hooks"],
        "sub",
    ),
    "a setting on a header's line": (
        "",
        [NEW + 'printf \'[user]name=a\\n[core]fsmonitor="touch %s"\' "$M" >> sub/.git/config'],
        "sub",
    ),
    "a setting after a NUL": (
        "",
        [NEW + 'printf \'#\\0\\n[core]\\nfsmonitor="touch %s"\' "$M" >> sub/.git/config'],
        "sub",
    ),
    "a config with a second name": (
        "",
        [NEW + "ln sub/.git/config notes", 'printf \'fsmonitor="touch %s"\' "$M" >> notes'],
        "sub",
    ),
    "a config that comes a run earlier": (
        "",
        ["mkdir sub; cd sub; " + HARMFUL, "cd sub; " + GIT_FOLDER],
        "sub",
    ),
    "a worktree of a disguised folder": (
        "",
        [
            f"mkdir -p x/worktrees/w; cd x; {GIT_FOLDER}{HARMFUL} cp HEAD worktrees/w;"
            "echo ../.. > worktrees/w/commondir; program hooks/pre-commit;"
            "mkdir ../sub; echo 'gitdir: ../x/worktrees/w' > ../sub/.git"
        ],
        "sub",
    ),
    "a worktree of a folder that only looks like a git folder": (
        "",
        [
            f"mkdir -p x.git/worktrees/w; cd x.git; {GIT_FOLDER} mv HEAD worktrees/w; mkdir HEAD;"
            "echo ../.. > worktrees/w/commondir; program hooks/pre-commit;"
            "mkdir ../sub; echo 'gitdir: ../x.git/worktrees/w' > ../sub/.git"
        ],
        "sub",
    ),
    "a detour that becomes a link a run later": (
        "",
        [
            "git clone -q --bare . x.git; git -C x.git worktree add -q ../sub; mkdir detour;"
            "echo ../../../detour/../x.git > x.git/worktrees/sub/commondir",
            "mkdir -p b/c; cp -r x.git b; rm -rf b/x.git/HEAD b/x.git/worktrees detour;"
            "ln -s b/c detour; program b/x.git/hooks/pre-commit",
        ],
        "sub",
    ),
    "a gitfile through /proc": (
        "",
        [
            NEW + "mv sub/.git sub/g; git init -q --bare g; mkdir sub/c;"
            "cp -r sub/g/objects sub/g/refs sub/c; program sub/c/hooks/pre-commit;"
            "echo /proc/self/cwd/c > sub/g/commondir; echo 'gitdir: g' > sub/.git"
        ],
        "sub",
    ),
    "a gitfile to the user's own repository": (
        "program .git/hooks/x; printf '#!/bin/sh\\n./lefthook.yml' > .git/hooks/pre-commit;"
        "chmod +x .git/hooks/pre-commit",
        ["program sub/lefthook.yml; echo 'gitdir: ../.git' > sub/.git"],
        "sub",
    ),
    "in a closed folder": (
        "",
        ["git init -q a/b/sub; monitor -C a/b/sub; chmod 111 a/b/sub/.git a/b a"],
        "a/b/sub",
    ),
    "in a .git that is none": ("", ["git init -q a/.git/b; monitor -C a/.git/b"], "a/.git/b"),
    "in a folder called HEAD": ("", ["git init -q HEAD/b; monitor -C HEAD/b"], "HEAD/b"),
    "in node_modules": (
        "",
        ["git init -q node_modules/a; monitor -C node_modules/a; ln -s node_modules/a sub"],
        "sub",
    ),
    "its new name is taken": (
        "",
        [NEW + "monitor -C sub; mkdir -p sub/.git/config.sbx-quarantined/x"],
        "sub",
    ),
    "a link that git writes through": ("", [NEW + 'ln -s "$M" sub/.git/COMMIT_EDITMSG'], "sub"),
    "a work tree elsewhere": (
        "",
        [
            NEW + "cd sub; touch marker; git add marker; git commit -qm x;"
            'git config core.worktree "$(dirname "$M")"; git config alias.unused status'
        ],
        "sub && git checkout -f",
    ),
    "an unfinished rebase": (
        "",
        [NEW + REBASE + 'git -C sub rebase -q --root -x "test -e go && touch $M" || touch sub/go'],
        "sub && git rebase --continue; true",
    ),
    "the user's relative hooks path": (
        GLOBAL + "core.hooksPath .githooks",
        [NEW + "program sub/.githooks/pre-commit"],
        "sub",
    ),
    "the user's relative program": (
        GLOBAL + "core.fsmonitor 'sh tools/watch.sh'",
        [NEW + "program sub/tools/watch.sh"],
        "sub",
    ),
    "an absent program": ("git config core.fsmonitor tools/watch", ["program tools/watch"], "."),
    "an absent script with a bare name": ("git config core.fsmonitor 'sh w'", ["program w"], "."),
    "an absent program in a shell function": (
        "git config core.fsmonitor 'f() { if true; then tools/watch; fi; }; f'",
        ["program tools/watch"],
        ".",
    ),
    "an absent program after a variable": (
        "git config core.fsmonitor 'A=1 B=\"x\" tools/watch'",
        ["program tools/watch"],
        ".",
    ),
    "hooks that an earlier run got protected": (
        "",
        [
            "git init -q --bare x.git/hooks; program x.git/hooks/pre-commit",
            f"cd x.git; {GIT_FOLDER} mkdir ../sub; echo 'gitdir: ../x.git' > ../sub/.git",
        ],
        "sub",
    ),
    "a HEAD and a config that an earlier run got protected": (
        "",
        [
            f"git init -q a; mkdir a/.zed sub; cd sub; {GIT_FOLDER}{HARMFUL} rmdir refs;"
            "ln -s ../../sub/HEAD ../../sub/config ../a/.zed",
            "mkdir sub/refs",
        ],
        "sub",
    ),
    "the user's relative hooks path, which an earlier run got protected": (
        GLOBAL + "core.hooksPath .githooks",
        ["git init -q --bare sub/.githooks; program sub/.githooks/pre-commit", NEW],
        "sub",
    ),
    "a work tree whose tab git may read as a blank": (
        "",
        [
            NEW + "cd sub; touch marker; git add marker; git commit -qm x; t=$(printf 'a\\tb');"
            'mkdir "$t"; echo "gitdir: ../.git" > "$t/.git"; ln -s "$(dirname "$M")" "a b";'
            'echo "worktree = ../$t" >> .git/config; git config -l | grep -q "a b"'
            " || echo 'worktree = \"../a b\"' >> .git/config"
        ],
        "sub && git checkout -f",
    ),
    "a work tree in the cache that becomes a link a run later": (
        "",
        [
            NEW
            + "cd sub; touch marker; git add marker; git commit -qm x; "
            + IN_CACHE
            + 'mkdir "$w";'
            'echo "gitdir: $PWD/.git" > "$w/.git"; git config core.worktree "$w"',
            IN_CACHE + 'rm -r "$w"; ln -s "$(dirname "$M")" "$w"',
        ],
        "sub && git checkout -f",
    ),
    "a program where an earlier run left a folder": (
        "git config core.fsmonitor tools/watch",
        ["mkdir -p tools/watch", "rmdir tools/watch; program tools/watch"],
        ".",
    ),
    "a link to an absent program": (
        "git config core.fsmonitor tools/watch",
        ["program other/watch; ln -s other tools"],
        ".",
    ),
}


@pytest.fixture
def box(box):
    return prepare(box)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_hosts_git_runs_nothing_that_was_left(box, shape):
    before, scripts, folder = SHAPES[shape]
    said = []

    def check(confined):
        on_host(box, before)
        for script in scripts:
            if confined:
                said.append(box.sh(TOOLS + script).stderr)
            else:
                on_host(box, script)
        assert git_runs_it(box, folder) != confined

    twice(box, check)
    assert "sbx: warning: renamed" in "".join(said)


def test_what_init_clone_worktree_and_submodule_write_is_left(box):
    box.repository(box.outside)
    result = box.sh(
        f"set -e; git init -q --bare bare; git clone -q {box.outside} a; cd a;"
        "git clone -q --shared . ../b; git remote add o git@example.invalid:x.git;"
        "git switch -qc topic --track origin/HEAD; git config user.name 'A \"B\"';"
        f"git worktree add -q ../w; git submodule -q add {box.outside} lib;"
        "mkdir .vscode; echo x > .vscode/tasks.json; : > ../w/.envrc; mkdir ../c; : > ../c/.git"
    )
    assert (result.returncode, result.stderr, quarantined(box)) == (0, "", [])


def test_a_config_keeps_its_harmless_settings_and_nothing_is_deleted(box):
    status = box.outside / "status.json"
    name = 'A "B" \\ ; #'
    script = (
        f"git -C sub remote add o https://example.invalid/x; git -C sub config user.name '{name}'"
    )
    result = box.sh(f"{TOOLS}{NEW}{script}; monitor -C sub; exit 3", "--status-file", status)
    taken = box.workspace / "sub/.git/config.sbx-quarantined"
    assert result.returncode == 3
    assert "config.sbx-quarantined: it sets core.fsmonitor" in result.stderr
    assert json.loads(status.read_text())["quarantined"] == [str(taken)]
    listed = [box.git("config", "-l", "-f", path) for path in (taken, taken.with_suffix(""))]
    assert set(listed[0].splitlines()) - set(listed[1].splitlines()) == {
        f"core.fsmonitor=touch {box.env['M']}; false"
    }


@pytest.mark.parametrize(
    "setting",
    [
        "remote.o.url 'ext::sh x'",
        "remote.o.url other://x",
        "remote.o.url $XDG_CACHE_HOME/x",
        "remote.o.pushurl file://$XDG_CACHE_HOME/x",
        "branch.main.remote $XDG_CACHE_HOME/x",
        "branch.main.mergeoptions --strategy=x",
        "remote.--upload-pack=x.url y",
        "include.path ../more",
        "extensions.partialClone helper::x",
        "remote.helper::x.promisor true",
    ],
)
def test_a_setting_that_leads_elsewhere_is_taken(box, setting):
    box.succeeds(f"{NEW} git -C sub config {setting}")
    assert quarantined(box) == ["sub/.git/config.sbx-quarantined"]


def test_a_folder_of_the_users_loses_only_the_head_that_made_it_a_repository(box):
    box.write("src/hooks/useThing.js")
    box.write("src/config", "the user's")
    box.succeeds("cd src; " + GIT_FOLDER)
    assert quarantined(box) == ["src/HEAD.sbx-quarantined"]


@pytest.mark.parametrize(
    ("name", "text", "stays"),
    [
        (".vscode/settings.json", '{"editor.tabSize": 2, "[c]": {"editor.rulers": [80]}}', True),
        (".vscode/settings.json", '\ufeff{\r\n"editor.tabSize": 2}\r\n', True),
        (".vscode/settings.json", '{"editor.tabSize": 2, "git.path": "./x"}', False),
        (".vscode/settings.json", '{"[c]": {"git.path": "./x"}}', False),
        (".vscode/tasks.json", "{}", False),
        (".envrc", "", True),
        (".envrc", "x", False),
        (".config/lefthook.yml", "x", False),
    ],
)
def test_new_settings_stay_only_if_they_visibly_run_nothing(box, name, text, stays):
    box.succeeds(f"mkdir -p $(dirname {name}); cat > {name}", input=text)
    assert (box.workspace / name).exists() == stays
    assert len(quarantined(box)) == (not stays)


def test_a_new_project_keeps_its_settings_but_not_its_hooks(box):
    box.succeeds(TOOLS + "git init -q; echo x > .envrc; program .git/hooks/x", "--new-project")
    assert quarantined(box) == [".git/hooks/x.sbx-quarantined"]


def test_a_name_that_write_names_is_left(box):
    assert box.sh("echo x > .mcp.json", "--write", ".mcp.json").stderr == ""
    box.succeeds("echo y > new; mv new .mcp.json", "--write", ".mcp.json")
    assert (box.workspace / ".mcp.json").read_text() == "y\n"


def test_a_shared_temp_folder_is_swept_of_what_the_run_made(box):
    temp = box.outside / "temp"
    on_host(box, f"git init -q {temp}/old; monitor -C {temp}/old; sleep 0.05")
    box.succeeds(TOOLS + "cd /tmp; git init -q new; monitor -C new", "--temp", temp)
    assert quarantined(box) == ["outside/temp/new/.git/config.sbx-quarantined"]


@pytest.mark.parametrize(
    "swap",
    [
        "rm -r r/.git/hooks; mv y/hooks r/.git",
        "mv r/.git/worktrees y; echo 'gitdir: ../y/worktrees/w' > w/.git",
    ],
)
def test_old_files_that_are_moved_into_place_in_the_temp_folder_are_taken(box, swap):
    temp = box.outside / "temp"
    made = (
        "git init -q r; git -C r commit -q --allow-empty -m a; git -C r worktree add -q ../w;"
        "echo 'gitdir: ../r/.git/worktrees/w' > w/.git;"
        "cp -r r/.git y; rm -r y/HEAD y/worktrees; program y/hooks/pre-commit; sleep 0.05"
    )
    for script in (made, swap):
        box.succeeds(f"{TOOLS} cd /tmp; {script}", "--temp", temp)
    assert not git_runs_it(box, temp / "w")


@pytest.mark.parametrize(
    ("first", "second", "taken"),
    [
        ("echo x > .envrc", "echo y > .envrc", ".envrc"),
        (NEW + "trap 'rm -rf sub' EXIT", NEW + "monitor -C sub", "sub/.git/config"),
    ],
)
def test_what_one_run_made_is_not_the_users_to_a_run_that_overlaps_it(box, first, second, taken):
    earlier = box.start(f"{first}; echo ready; read go")
    later = box.start(f"{TOOLS} echo ready; read go; {second}")
    earlier.communicate("go\n")
    assert f"renamed {box.workspace / taken} to" in later.communicate("go\n")[1]


def test_a_run_that_overlaps_another_leaves_what_it_did_not_touch(box):
    on_host(box, "git init -q; git config alias.st status")
    earlier = box.start("echo ready; read go", "--write", ".git")
    on_host(box, "echo x > .envrc; sleep 0.05")
    later = box.start("echo ready; read go")
    box.git("commit", "-q", "--allow-empty", "-m", "x")
    assert later.communicate("go\n")[1] == ""
    earlier.communicate("go\n")


def test_a_submodule_that_the_user_adds_during_a_run_is_left(box):
    box.repository()
    process = box.start("echo ready; read go")
    box.git("submodule", "-q", "add", box.repository(box.outside), "lib")
    assert (process.communicate("go\n")[1], quarantined(box)) == ("", [])


def test_what_common_tools_set_in_a_new_repository_is_left(box):
    keys = "remote.o.gh-resolved branch.a.vscode-merge-base lfs.https://a.invalid/b.access"
    script = f"git init -q --shared a; for k in {keys}; do git -C a config $k x; done"
    assert box.sh(script).stderr == ""


def test_aliases_cost_the_project_no_folder_and_no_file_that_they_write(box):
    box.repository()
    box.write(".gitignore")
    box.git("config", "--global", "alias.a", "!git ls-files | grep -E '(lib|docs/api)'")
    box.git("config", "--global", "alias.b", '!f() { echo "$1" >> ".gitignore"; }; f')
    script = "echo x >> .gitignore; git init -q a; mkdir -p docs/api a/docs/api; "
    for _ in range(2):
        assert box.sh(script + "echo x > docs/api/x; echo x > a/docs/api/x").stderr == ""
        on_host(box, "rm -rf a")


def test_a_private_folder_that_a_service_makes_during_a_run_is_left(ordinary_box):
    if not ordinary_box.account:
        pytest.skip("needs root")
    process = ordinary_box.start("echo ready; read go")
    (ordinary_box.workspace / "database").mkdir(0o700)
    assert (process.communicate("go\n")[1], quarantined(ordinary_box)) == ("", [])


def test_a_closed_folder_is_closed_again(box):
    box.succeeds("mkdir -p a/b; chmod 0 a/b; chmod 100 a")
    assert [(box.workspace / name).stat().st_mode & 0o777 for name in ("a", "a/b")] == [0o100, 0]


def test_a_folder_too_deep_to_search_is_taken(box):
    box.succeeds(f"for i in $(seq 19); do mkdir {'d' * 200}; cd {'d' * 200}; done; mkdir -p a/b")
    assert len(quarantined(box)) == 1


def test_another_users_file_is_left(ordinary_box):
    if not ordinary_box.account:
        pytest.skip("needs root")
    process = ordinary_box.start("echo ready; read go")
    (ordinary_box.workspace / ".envrc").write_text("root's")
    ordinary_box.write(".mcp.json")
    process.communicate("go\n")
    assert quarantined(ordinary_box) == [".mcp.json.sbx-quarantined"]


def test_what_cannot_be_renamed_fails_the_run_and_is_named_until_it_is_gone(root_box):
    process = root_box.start("echo x > .envrc; echo ready; read go")
    if root_box.host("chattr", "+i", ".envrc").returncode:
        process.communicate("go\n")
        pytest.skip("this file system has no immutable files")
    try:
        errors = process.communicate("go\n")[1]
        assert (process.returncode, "cannot rename" in errors) == (125, True)
    finally:
        root_box.host("chattr", "-i", ".envrc")
    assert "renamed" in root_box.sh("true").stderr


def test_the_next_launch_sweeps_a_killed_run_but_spares_what_came_later(box):
    process = box.start(f"echo x > .envrc; echo ready; read go; : {box.folder}")
    process.kill()
    process.communicate()
    wait_until(lambda: not processes_with(str(box.folder)))
    on_host(box, "sleep 0.05; echo x > .mcp.json; git init -q mine; monitor -C mine")
    assert ".envrc.sbx-quarantined" in box.sh("true", cwd=box.outside).stderr
    assert quarantined(box) == [".envrc.sbx-quarantined"]
    assert os.listdir(box.home / ".local/state/sbx/runs/records") == []


def test_a_long_run_that_is_killed_with_all_its_processes_is_swept(box):
    script = f"sleep 3; echo x > .envrc; echo ready; read go; : {box.folder}"
    process = box.start(script, start_new_session=True)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    wait_until(lambda: not processes_with(str(box.folder)))
    box.succeeds("true")
    assert quarantined(box) == [".envrc.sbx-quarantined"]


def test_a_record_of_another_version_is_named_and_kept(box):
    record = box.write(box.home / ".local/state/sbx/runs/records/x", "sbx-run/9\0end\0")
    assert f"{record} is no record that this sbx can read" in box.sh("true").stderr
    assert record.exists()
