"""Elevated runs that overlap. The fake ends a program that logs on beside a live command."""

import contextlib
import json

import pytest

from fake_machine import windows_path
from fault_sweep import NAMED_STEP
from windows_launch import PATIENCE, Launcher, new_machine

READ_CONTROL = 0x20000


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    return new_machine(tmp_path_factory.mktemp("overlap"), "elevated")


@pytest.fixture
def launcher(machine):
    return Launcher(machine, "elevated")


def notes(launcher):
    return list(launcher.machine.state.glob("runner-*"))


def parents(launcher):
    """For each runner, the position of the runner that it came from, or None after a logon."""
    runners = launcher.log("runners")
    ids = [runner["id"] for runner in runners]
    return [ids.index(runner["parent"]) if "parent" in runner else None for runner in runners]


def finish(sbx):
    errors = sbx.communicate("A", timeout=PATIENCE)[1]
    assert (sbx.returncode, errors) == (ord("A"), "")


def kill(sbx):
    sbx.kill()
    sbx.wait()


def succeed(launcher, **options):
    done = launcher.run("exit", "0", **options)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("token_dacl", ["its own", "creator's token DACL"])
@pytest.mark.sampled
def test_a_second_runner_is_born_closed_with_no_logon(launcher, token_dacl):
    with launcher.running("wait") as first:
        launcher.machine.reset()
        launcher.quirks(runner_child=token_dacl)
        succeed(launcher, env={"CALLERS": "1"})
        assert not [call for _, call in launcher.machine.calls() if "Logon" in call]
        finish(first)
    assert parents(launcher) == [None, 0] and not notes(launcher)
    (elder, runner), (_, command) = launcher.log("runners"), launcher.log()
    assert runner["suspended"] and (runner["user"], runner["env"]) == (elder["user"], elder["env"])
    assert not any(rights & ~READ_CONTROL for rights in command["creator_reach"].values())


@pytest.mark.parametrize("end", [finish, kill])
@pytest.mark.sampled
def test_the_second_run_outlives_the_first_and_serves_a_third(launcher, end):
    with launcher.running("wait") as first, launcher.running("wait") as second:
        end(first)
        succeed(launcher)
        finish(second)
    succeed(launcher)
    assert parents(launcher) == [None, 0, 1, None] and not notes(launcher)


def test_the_note_of_a_killed_run_stops_counting(launcher):
    with launcher.running("spawn", "stay") as first:
        kill(first)
        first.stdout.read()
    assert len(notes(launcher)) == 1
    succeed(launcher)
    assert parents(launcher) == [None, None] and not notes(launcher)


@pytest.mark.parametrize("mode", ["unelevated", "elevated"])
def test_no_command_can_keep_a_runs_job_alive(launcher, mode):
    other = Launcher(launcher.machine, mode)
    with launcher.running("wait") as first:
        [note] = notes(launcher)
        job = f"Global\\sbx-{note.name}-command"
        assert launcher.machine.run("command", "opens-job", job).returncode == 1
        done = other.run("opens-job", job)
        assert done.returncode == 0, done.stderr
        finish(first)


def test_the_other_account_logs_on(launcher):
    with launcher.running("wait") as first:
        succeed(launcher, flags=["--network"])
        finish(first)
    assert parents(launcher) == [None, None]


def test_a_run_with_another_state_folder_finds_the_first(launcher, tmp_path):
    other = Launcher(launcher.machine, "elevated")
    with launcher.running("wait") as first:
        succeed(other, env={"SBX_STATE_FOLDER": windows_path(tmp_path / "state")})
        finish(first)
    assert parents(launcher) == [None, 0]


def test_removal_leaves_no_note_wherever_the_state_folder_is(tmp_path):
    launcher = Launcher(new_machine(tmp_path, "elevated"), "elevated")
    elsewhere = {"SBX_STATE_FOLDER": windows_path(tmp_path / "elsewhere")}
    succeed(launcher, env=elsewhere)
    (launcher.machine.state / "runner-of-a-killed-run").touch()
    done = launcher.machine.sbx("setup", "--remove", env=elsewhere)
    assert done.returncode == 0, done.stdout + done.stderr
    assert not launcher.machine.state.exists()


def test_runs_that_start_together_share_one_logon(launcher):
    succeed(launcher)
    launcher.machine.save("launches", {})
    with contextlib.ExitStack() as stack:
        words = launcher.words("wait")
        runs = [
            stack.enter_context(launcher.machine.start("sbx", *words, cwd=launcher.workspace))
            for _ in range(4)
        ]
        assert [run.stdout.readline() for run in runs] == ["ready\n"] * 4
        for run in runs:
            finish(run)
    assert parents(launcher).count(None) == 1


def test_a_parent_that_ends_meanwhile_is_waited_out(launcher):
    with launcher.running("wait") as first:
        launcher.quirks(runner_child="parent ends")
        succeed(launcher)
        assert first.wait(PATIENCE) == 125
    assert parents(launcher) == [None, None]


@pytest.mark.slow
def test_a_runner_that_reads_back_wrong_starts_no_command(launcher):
    faults = {
        "creator's token": "the new runner runs as",
        "open process": "DACL of the runner's process",
        "open thread": "DACL of the runner's thread",
        "open default DACL": "default DACL of the runner's token",
        "token open to all": "runner's token failed: it admits S-1-1-0",
        "token open to its owner": "runner's token failed: it admits S-1-5-21-",
        "stays in the job": "it is in another run's",
    }
    with launcher.running("wait") as first:
        for fault, phrase in faults.items():
            launcher.quirks(runner_child=fault)
            launcher.assert_refused(phrase, "runner.start")
        finish(first)


def move_to_another_session(launcher):
    [runner] = launcher.log("runners")
    for record in launcher.machine.folder.glob(f"process-{runner['id']}-*"):
        document = json.loads(record.read_text())
        document["token"]["session"] = 7
        record.write_text(json.dumps(document))


def reuse_the_process_id(launcher):
    [note] = notes(launcher)
    document = json.loads(note.read_text())
    note.write_text(json.dumps({**document, "created": document["created"] - 1}))


def damage_the_note(launcher):
    [note] = notes(launcher)
    note.write_text("")


@pytest.mark.parametrize(
    "change, phrase",
    [
        (move_to_another_session, "its runner is in session 7"),
        (reuse_the_process_id, "its runner has ended"),
        (damage_the_note, "is not an sbx-runner-note/1 document"),
    ],
    ids=["session", "id", "note"],
)
@pytest.mark.sampled
def test_a_live_command_with_no_runner_to_serve_is_a_refusal(launcher, change, phrase):
    with launcher.running("wait") as first:
        change(launcher)
        launcher.assert_refused("cannot start safely beside another run of SbxOffline", phrase)
        finish(first)
    assert parents(launcher) == [None]


@pytest.mark.slow
def test_no_call_that_fails_leads_to_a_logon(launcher):
    """Each call from the first look at the other run to the new runner's first own call."""
    with launcher.running("wait") as first:
        launcher.machine.reset()
        succeed(launcher)
        calls = launcher.machine.calls()
        start = calls.index(("sbx.exe", "OpenJobObjectW"))
        stop = [program for program, _ in calls].index("sbx-runner.exe")
        assert ("sbx.exe", "CreateProcessW") in calls[start:stop]
        for index in range(start, stop):
            launcher.machine.reset(f"fail {index + 1}")
            done = launcher.run("exit", "0")
            seen = launcher.machine.calls()
            assert seen[index] == calls[index]
            if done.returncode != 0:
                assert done.returncode == 125 and NAMED_STEP.search(done.stderr), done.stderr
            assert not [call for _, call in seen if "Logon" in call]
        launcher.machine.reset()
        finish(first)
