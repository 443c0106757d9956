"""Set-up, launch and removal where Windows answers otherwise than the fake does by default."""

import signal

import pytest

from fake_machine import FakeMachine
from windows_launch import LOGON, PATIENCE, PRIVATE_FOLDERS, Launcher, new_machine

OWN_LOGON = "S-1-5-5-0-90210"
READ_CONTROL = 0x20000
DESKTOP_WRITING = 0xD00BE

REARRANGED = "Windows adds to a DACL and reorders it"
CREATORS_DACL = "a child's token gets its creator's default DACL"
NO_SOCKET = "a restricted thread cannot make a socket"
OWN_LOGON_ONLY = "a logon has its own logon SID"
ANOTHERS_SESSION = "the session is another user's"
FIXED_STATION = "the window station cannot be changed"
CLOSED_CONSOLE = "a console admits by its creator's default DACL"
USER_WRITES = "the user can only write to the desktop"
LOGON_WRITES = "the logon can only write to the desktop"

# The answer, and the logon SIDs that a runner then has.
ELEVATED = {
    OWN_LOGON_ONLY: [OWN_LOGON],
    "a logon has its own logon SID and the caller's": [OWN_LOGON, LOGON],
    "the logon service's job allows no breakaway": [LOGON],
    "a runner cannot join a second job": [LOGON],
    NO_SOCKET: [LOGON],
    REARRANGED: [LOGON],
    CREATORS_DACL: [LOGON],
}


def set_up(machine):
    done = machine.sbx("setup")
    assert done.returncode == 0, done.stderr
    return Launcher(machine, "elevated")


def remove(machine):
    done = machine.sbx("setup", "--remove")
    assert done.returncode == 0, done.stdout + done.stderr
    assert not machine.load("users") and not machine.load("session")


@pytest.mark.parametrize("answer", ELEVATED)
@pytest.mark.sampled
def test_elevated_runs_start_and_are_confined(tmp_path, answer):
    with FakeMachine(tmp_path).switched(answer, PRIVATE_FOLDERS) as machine:
        launcher = set_up(machine)
        with launcher.running("wait") as first:
            done = launcher.run("private", launcher.workspace)
            assert (done.returncode, done.stderr) == (0, "")
            assert first.communicate("\0", timeout=PATIENCE) == ("", "")
        logged_on, descended = launcher.log("runners")
        assert descended["parent"] == logged_on["id"]
        for command in launcher.log():
            assert command["deny_only"] == ELEVATED[answer]
            assert {LOGON, *ELEVATED[answer]} <= set(command["restricting"])
            assert not any(rights & ~READ_CONTROL for rights in command["creator_reach"].values())
            assert command["named_objects"] & 0xF == 0xF
            assert not command["users_desktop"] & DESKTOP_WRITING
        checks = [c for c in launcher.log("connects") if c["user"] == logged_on["user"]]
        assert checks and all(check["blocked"] for check in checks)
        assert {check["restricted"] for check in checks} == {answer != NO_SOCKET}
        remove(machine)


@pytest.mark.parametrize(
    "answer", [REARRANGED, CREATORS_DACL, "the user's desktop is closed to the user", USER_WRITES]
)
@pytest.mark.sampled
def test_an_unelevated_run_starts_and_is_confined(tmp_path, answer):
    with FakeMachine(tmp_path).switched(answer) as machine:
        launcher = Launcher(machine, "unelevated")
        done = launcher.run("mark")
        assert (done.returncode, done.stderr) == (0, "")
        [command] = launcher.log()
        assert command["write_restricted"] and not command["users_desktop"] & DESKTOP_WRITING
        remove(machine)


@pytest.mark.parametrize(
    "answer, phrases",
    [
        (ANOTHERS_SESSION, ["BaseNamedObjects", "cannot make named objects"]),
        (FIXED_STATION, ["the window station", "0xC0000142"]),
    ],
    ids=["named objects", "window station"],
)
@pytest.mark.sampled
def test_a_session_entry_that_is_refused_is_a_warning(tmp_path, answer, phrases):
    with FakeMachine(tmp_path).switched(answer) as machine:
        launcher = set_up(machine)
        done = launcher.run("exit", "7")
        assert done.returncode == 7 and done.stderr.count("warning") == 1, done.stderr
        assert all(phrase in done.stderr for phrase in [*phrases, "ERROR_ACCESS_DENIED"])
        assert launcher.log()[0]["deny_only"] == [LOGON]
        remove(machine)


def test_the_check_under_the_runners_own_token_can_fail(tmp_path):
    launcher = Launcher(new_machine(tmp_path, "elevated"), "elevated")
    launcher.quirks(ignores="filters")
    with launcher.machine.switched(NO_SOCKET):
        launcher.assert_refused("offline account reached", "[stage: checking the network]")


def test_a_process_that_does_not_load_is_explained(tmp_path):
    launcher = Launcher(new_machine(tmp_path, "elevated"), "elevated")
    station = f"has D:(A;;0xf037f;;;{LOGON})"
    done = launcher.run("exit", "0xC0000142")
    assert launcher.status()["exit"] == 0xC0000142
    assert "probably did not load" in done.stderr and station in done.stderr

    launcher.quirks(runner="loses the window station")
    with launcher.machine.switched(OWN_LOGON_ONLY):
        launcher.assert_refused(
            "0xC0000142, STATUS_DLL_INIT_FAILED",
            f"with the logon SID {OWN_LOGON}",
            "the private desktop has D:(D;;",
            station,
            "[stage: loading the runner]",
        )


@pytest.mark.parametrize(
    "answers", [[LOGON_WRITES], [LOGON_WRITES, "a restricted thread opens no desktop"]]
)
def test_a_desktop_that_stays_open_to_the_command_stops_the_launch(tmp_path, answers):
    with FakeMachine(tmp_path).switched(*answers) as machine:
        Launcher(machine, "unelevated").assert_refused("the user's desktop", "ERROR_ACCESS_DENIED")


def test_an_unelevated_run_starts_where_sbx_has_no_console(tmp_path):
    launcher = Launcher(FakeMachine(tmp_path), "unelevated")
    launcher.quirks(caller="without a console")
    done = launcher.run("copy", stdin="through")
    assert (done.returncode, done.stdout, done.stderr) == (0, "through", "through")
    assert not launcher.log()[0]["detached"]


def test_a_command_that_the_runners_console_refuses_starts_without_one(tmp_path):
    launcher = Launcher(new_machine(tmp_path, "elevated"), "elevated")
    with launcher.machine.switched(CLOSED_CONSOLE):
        done = launcher.run("copy", stdin="through")
        assert (done.returncode, done.stdout, done.stderr) == (0, "through", "through")
        *trials, command = launcher.log()
        assert command["detached"]
        assert trials and all(trial["restricting"] == command["restricting"] for trial in trials)
        with launcher.running("survive") as sbx:
            sbx.send_signal(signal.SIGINT)
            sbx.communicate(timeout=PATIENCE)
        assert launcher.status()["exit"] == 0xC000013A


def test_a_command_keeps_a_console_that_it_can_only_inherit(tmp_path):
    launcher = Launcher(new_machine(tmp_path, "elevated"), "elevated")
    with launcher.machine.switched("a command cannot open its console by name"):
        done = launcher.run("exit", "7")
    assert (done.returncode, done.stderr) == (7, "")
    assert [start["detached"] for start in launcher.log()] == [False, False]
