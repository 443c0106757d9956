"""Protected names that are absent at launch: placeholders, or the broker's refusal."""

import errno
import os
import random

import pytest

from box import at_both_levels, processes_with, wait_until, without_broker

HOLD = "echo ready; read go; "
NAMES = [".agents", ".codex", ".git"]
TRY_ALL = (
    f"for n in {' '.join(NAMES)}; do case $(mkdir -p $n/x 2>&1) in "
    '*"Read-only file system" | *"$REFUSAL") ;; *) echo $n;; esac; done; echo end'
)
slow_with_broker = pytest.mark.parametrize(
    "has_broker", [pytest.param(True, marks=pytest.mark.slow), False]
)


@pytest.fixture
def box(box):
    box.env["REFUSAL"] = "Permission denied" if box.has_broker else "Read-only file system"
    return box


def kill(process, word):
    process.kill()
    process.communicate()
    wait_until(lambda: not processes_with(word))


@at_both_levels
def test_an_empty_folder_is_empty_afterwards_even_if_sbx_was_killed(box):
    assert box.rehearse(TRY_ALL, box.workspace).stdout.split() == [*NAMES, "end"]
    assert box.succeeds(TRY_ALL) == "end\n"
    assert os.listdir(box.workspace) == []
    kill(box.start(f"{HOLD} : {box.folder}"), str(box.folder))
    assert sorted(os.listdir(box.workspace)) == ([] if box.has_broker else NAMES)
    box.succeeds("true")
    assert os.listdir(box.workspace) == []


@without_broker
def test_a_new_project_finds_an_empty_folder_after_a_killed_run(box):
    kill(box.start(f"{HOLD} : {box.folder}"), str(box.folder))
    assert box.succeeds("ls -A", "--new-project") == ""


@without_broker
def test_a_run_killed_before_its_marker_leaves_nothing_after_the_next(box):
    box.mkdir(".codex").chmod(0o1755)
    box.succeeds("true")
    assert os.listdir(box.workspace) == []


@at_both_levels
def test_the_users_own_empty_folder_stays(box):
    box.mkdir(".codex")
    box.write(".agents/.gitignore", "*\n")
    box.succeeds("true")
    assert sorted(os.listdir(box.workspace)) == [".agents", ".codex"]
    assert os.listdir(box.workspace / ".agents") == [".gitignore"]


@at_both_levels
def test_git_on_the_host_neither_sees_nor_cleans_them(box):
    box.repository()
    process = box.start(HOLD + TRY_ALL)
    assert box.git("status", "--porcelain") == ""
    box.git("clean", "-fd")
    assert process.communicate("go\n")[0] == "end\n"


@without_broker
def test_what_the_user_puts_in_one_is_kept(box):
    process = box.start(HOLD)
    box.write(".agents/skills/notes")
    process.communicate("go\n")
    assert os.listdir(box.workspace) == [".agents"]
    assert os.listdir(box.workspace / ".agents") == ["skills"]


@at_both_levels
def test_the_first_run_to_end_leaves_them_to_the_second(box):
    first = box.start(HOLD, "--protect", "a/b")
    second = box.start(HOLD + "mkdir a/b && echo wrote;" + TRY_ALL, "--protect", "a/b")
    first.communicate("go\n")
    assert second.communicate("go\n")[0] == "end\n"
    assert os.listdir(box.workspace) == []


@at_both_levels
def test_none_is_made_under_read_only(box):
    assert box.succeeds("ls -A", "--read-only") == ""


@without_broker
def test_a_root_that_cannot_take_one_is_read_only(ordinary_box):
    ordinary_box.workspace.chmod(0o555)
    result = ordinary_box.refuses("chmod 755 . && mkdir .git")
    assert result.stderr.count("is read-only, since no placeholder can be made") == 1


@slow_with_broker
def test_64_launches_with_random_kills(box):
    chance = random.Random(64)
    script = f"{TRY_ALL}; read go; {TRY_ALL}; : {box.folder}"
    running, survivors = [], 0

    def finish(process):
        assert process.communicate("go\n") == ("end\nend\n", "")

    for _ in range(64):
        running.append(box.popen(box.program, "run", "--quiet", "--", "sh", "-c", script))
    for _ in range(64):
        victim = running.pop(chance.randrange(len(running)))
        victim.kill()
        victim.communicate()
        if running and chance.random() < 0.7:
            finish(running.pop(chance.randrange(len(running))))
            survivors += 1
        running.append(box.popen(box.program, "run", "--quiet", "--", "sh", "-c", script))
    for process in running:
        finish(process)
    assert survivors > 20
    wait_until(lambda: not processes_with(str(box.folder)))
    box.succeeds("true")
    assert os.listdir(box.workspace) == []


@slow_with_broker
def test_short_runs_that_make_and_remove_them_at_once_never_lapse(box):
    loop = f"for i in $(seq 40); do {box.program} run --quiet -- sh -c '{TRY_ALL}'; done"
    loops = [box.popen("sh", "-c", loop) for _ in range(3)]
    assert [process.communicate() for process in loops] == [("end\n" * 40, "")] * 3
    assert os.listdir(box.workspace) == []


@pytest.mark.parametrize("first_has_broker", [True, False])
def test_runs_with_and_without_a_broker_can_overlap(box, first_has_broker):
    runs = []
    for box.has_broker in (first_has_broker, not first_has_broker):
        runs.append(box.start(f"{HOLD} mkdir -p .git/x .codex/x; ls -d .git/x .codex/x"))
    assert [run.communicate("go\n")[0] for run in runs] == ["", ""]
    assert os.listdir(box.workspace) == []


def test_a_run_with_a_broker_clears_away_what_a_killed_run_without_one_left(box):
    box.has_broker = False
    kill(box.start(f"{HOLD} : {box.folder}"), str(box.folder))
    assert sorted(os.listdir(box.workspace)) == NAMES
    box.has_broker = True
    assert box.succeeds("ls -A") == ""


def test_with_a_broker_a_root_that_could_take_none_keeps_its_names_guarded(ordinary_box):
    ordinary_box.workspace.chmod(0o555)
    ordinary_box.refuses("chmod 755 . && mkdir a .git", error=errno.EACCES)
    assert os.listdir(ordinary_box.workspace) == ["a"]
