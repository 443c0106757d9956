"""What a run leaves under a guarded name, or in a new repository, where there is no broker."""

import json
import os
import signal

import pytest

from box import processes_with, wait_until, without_broker
from host_git import TOOLS, git_runs_it, on_host, prepare, quarantined, twice
from repository_shapes import EVERYDAY_WORK, GIT_FOLDER, LEADING_ELSEWHERE, NEW, SHAPES, SWAPS

pytestmark = without_broker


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
    result = box.sh(EVERYDAY_WORK, env={"ORIGIN": str(box.outside)})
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


@pytest.mark.parametrize("setting", LEADING_ELSEWHERE)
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


@pytest.mark.parametrize(("made", "swap"), SWAPS, ids=["hooks", "worktrees"])
def test_old_files_that_are_moved_into_place_in_the_temp_folder_are_taken(box, made, swap):
    temp = box.outside / "temp"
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
