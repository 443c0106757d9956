"""What both Windows modes do for a command, under Wine with suites/fake_win32."""

import shutil
import signal
import subprocess

import pytest

from fake_machine import ERROR_SHARING_VIOLATION, PROGRAMS, USER, host_path, windows_path
from windows_launch import (
    ADMINISTRATORS,
    COMMAND,
    EVERYONE,
    LOGON,
    PATIENCE,
    Launcher,
    new_machine,
)

MAX_PATH = 260
PROCESS_ALL = 0x1FFFFF
PROCESS_WRITE = 0xD0BEA


@pytest.fixture(scope="module")
def machines(tmp_path_factory):
    made = {}

    def machine(mode):
        if mode not in made:
            made[mode] = new_machine(tmp_path_factory.mktemp(mode), mode)
        return made[mode]

    return machine


@pytest.fixture(params=["unelevated", "elevated"])
def either(request, machines):
    return Launcher(machines(request.param), request.param)


@pytest.fixture
def unelevated(machines):
    return Launcher(machines("unelevated"), "unelevated")


def test_the_command_runs_under_the_planned_token_and_job(either):
    done = either.run("mark")
    assert done.returncode == 0, done.stderr
    assert (either.workspace / "started").exists()
    [token] = either.log()
    assert token["write_restricted"] and token["limited_user"] and token["suspended"]
    assert token["privileges"] == ["SeChangeNotifyPrivilege"]
    assert {EVERYONE, LOGON} < set(token["restricting"])
    assert not {USER, "S-1-5-4", "S-1-5-11", "S-1-5-32-545"} & set(token["restricting"])
    assert token["own_reach"]["process"] == token["own_reach"]["new_objects"] == PROCESS_ALL
    assert token["own_reach"]["token"] == token["own_reach"]["desktop"] == 0xF01FF
    assert not token["creator_reach"]["process"] & PROCESS_WRITE
    assert either.log("jobs") == [{"limits": 0x2400, "ui": 0xFF}]
    assert not list(either.machine.folder.glob("desktop-*"))


@pytest.mark.slow
def test_the_job_gets_the_trees_limits_or_the_command_does_not_start(either):
    flags = ["--max-processes", "9", "--max-memory", "5G"]
    assert either.run("describe", flags=flags).returncode == 0
    assert either.log("tree_limits") == [{"limits": 0x2608, "processes": 9, "memory": 5 << 30}]
    either.quirks(ignores="tree_limits")
    either.assert_refused("--max-processes and --max-memory cannot be enforced", flags=flags)


def test_an_administrator_is_cut_down(unelevated):
    unelevated.quirks(caller="administrator")
    assert unelevated.run("mark").returncode == 0
    [token] = unelevated.log()
    assert token["deny_only"] == [ADMINISTRATORS]
    assert (token["user"], token["owner"], token["integrity"]) == (USER, USER, 0x2000)


@pytest.mark.parametrize(
    "ignored, message",
    [
        ("restricting", "no restricting SIDs"),
        ("deny_only", f"{ADMINISTRATORS} is not deny-only"),
        ("privileges", "privileges"),
        ("write_restricted", f"restricted for reading too; found the user {USER}"),
        ("integrity", "integrity level is 0x3000"),
        ("owner", f"would belong to {ADMINISTRATORS}"),
        ("default_dacl", "default DACL of the restricted token"),
        ("Token", "DACL of the restricted token"),
    ],
)
def test_a_machine_that_lies_about_tokens_is_left_untouched(tmp_path, ignored, message):
    launcher = Launcher(new_machine(tmp_path, "unelevated"), "unelevated")
    launcher.quirks(caller="administrator", ignores=ignored)
    before = sorted(launcher.machine.disk.rglob("*"))
    launcher.assert_refused(
        "read-back", message, "token.restricted", "[stage: checking the machine]"
    )
    assert sorted(launcher.machine.disk.rglob("*")) == before
    assert {call for _, call in launcher.machine.changes()} <= {"MoveFileExW"}  # the status file


@pytest.mark.parametrize(
    "ignored, message",
    [("Desktop", "private desktop"), ("ui_limits", "job"), ("token", "restricted token")],
)
def test_a_later_read_back_stops_the_launch(either, ignored, message):
    either.quirks(ignores=ignored)
    either.assert_refused("read-back", message)


def test_a_token_without_a_logon_sid_is_refused(unelevated):
    unelevated.quirks(caller="service")
    unelevated.assert_refused("no logon SID")


def test_a_job_that_will_not_nest_is_named(either):
    either.quirks(caller="in a job with UI limits")
    either.assert_refused("job with UI limits", "token.restricted")


def folder_of_length(launcher, length):
    """Wine cannot name an open file whose path is more than a little past the limit."""
    folder = launcher.workspace / ("d" * (length - len(windows_path(launcher.workspace)) - 1))
    folder.mkdir()
    return folder


def test_a_program_at_a_long_path_starts(either):
    program = folder_of_length(either, MAX_PATH - len("/command.exe")) / "command.exe"
    shutil.copy(COMMAND, program)
    done = either.run("exit", "7", program=program)
    assert done.returncode == 7, done.stderr


def test_a_workspace_too_long_to_start_in_is_named(either):
    flags = ["--read-only", "--cwd", folder_of_length(either, MAX_PATH - 1)]
    either.assert_refused("258 characters", "workspace.roots", flags=flags)


def test_words_folder_and_environment_arrive(either):
    words = ["a b", "", 'say "x"', "tail\\", "한글", "%PATH%"]
    (either.workspace / "vendor/sub/.git").mkdir(parents=True)
    env = {"KEPT": "é=1", "SECRET_X": "1", "GIT_CONFIG_COUNT": "1"}
    seen = either.describe(*words, env=env, flags=["--unset-env", "SECRET_*"])
    assert seen["words"] == words
    assert seen["folder"] == windows_path(either.workspace)
    assert seen["env"]["KEPT"] == "é=1" and "SECRET_X" not in seen["env"]
    assert len([e for e in seen["entries"] if e.upper().startswith("PATH=")]) == 1
    assert seen["has_temp"] and seen["env"]["TEMP"] == seen["env"]["TMP"]
    assert not host_path(seen["env"]["TEMP"]).exists()
    count = int(seen["env"]["GIT_CONFIG_COUNT"])
    safe = {seen["env"][f"GIT_CONFIG_VALUE_{i}"] for i in range(1, count)}
    assert safe == {f"Z:{either.workspace}", f"Z:{either.workspace}/vendor/sub"}
    assert ("ALL_PROXY" in seen["env"]) == (either.mode == "unelevated")


def test_the_advisory_block_stops_ssh_and_lifts_with_the_network(unelevated):
    done = unelevated.run("-V", program="ssh")
    assert done.returncode == 1 and "the network is off" in done.stderr
    [stub] = unelevated.machine.disk.rglob("scp.cmd")
    stub.write_bytes(b"\0" * 20)
    assert "the network is off" in unelevated.run(program="scp").stderr
    env = unelevated.describe(flags=["--network"])["env"]
    assert "GIT_SSH_COMMAND" not in env and "denybin" not in env["PATH"]


def test_a_dry_run_shows_the_variables_and_changes_nothing(tmp_path):
    launcher = Launcher(new_machine(tmp_path, "unelevated"), "unelevated")
    before = sorted(launcher.machine.disk.rglob("*"))
    done = launcher.run("mark", flags=["--dry-run"])
    assert "http://127.0.0.1:9" in done.stdout and "denybin" in done.stdout
    assert sorted(launcher.machine.disk.rglob("*")) == before


def test_streams_carry_any_bytes(either):
    data = bytes(range(256)) * 2000 + b"\r\n\x1a\n"
    done = either.run("copy", stdin=data, encoding=None, errors=None)
    assert done.returncode == 0 and done.stdout == data and done.stderr == data


@pytest.mark.parametrize("code", [259, 0xC0000005])
def test_all_bits_of_the_exit_code_are_kept(either, code):
    assert either.run("exit", str(code)).returncode == code & 0xFF
    assert either.status()["exit"] == code and either.status()["started"]


def test_no_other_handle_is_inherited(unelevated):
    def lend(*words):
        line = subprocess.list2cmdline(windows_path(w) if hasattr(w, "parts") else w for w in words)
        return unelevated.machine.run("command", "lend", line, cwd=unelevated.workspace).returncode

    assert lend(COMMAND, "holds", "@") == 1
    assert lend(PROGRAMS / "sbx.exe", *unelevated.words("holds", "@")) == 0
    assert len(unelevated.log()) == 1


def test_a_command_cannot_hold_the_locks_of_the_runs(unelevated):
    assert unelevated.run("mark").returncode == 0
    [locks] = unelevated.machine.disk.rglob("runs.lock")
    [token] = unelevated.log()
    questions = ({"check": locks, "access": right, "token": token} for right in (0x1, 0x2, 0x20))
    assert unelevated.machine.files(*questions) == [False] * 3
    # Wine ignores that DACL, as if an older sbx had made the file.
    assert unelevated.machine.run("command", "read-error", locks).returncode == 0
    assert unelevated.run("read-error", locks).returncode == ERROR_SHARING_VIOLATION


def test_lookup_failures_give_126_and_127(unelevated):
    aliases = unelevated.machine.local_app_data / "Microsoft/WindowsApps"
    aliases.mkdir(parents=True)
    (aliases / "pwsh.exe").write_bytes(b"")
    for program, code, phrase in [
        ("no-such-program", 127, "cannot find the command no-such-program"),
        (unelevated.workspace, 126, "is not a program"),
        ("pwsh", 126, "Microsoft Store"),
        (aliases / "pwsh.exe", 126, "Microsoft Store"),
    ]:
        done = unelevated.run(program=program, env={"WINEPATH": windows_path(aliases)})
        assert (done.returncode, phrase in done.stderr) == (code, True), done.stderr
    assert not unelevated.log()


def test_a_file_that_windows_cannot_load_gives_126(either):
    (either.workspace / "text.exe").write_text("not a program")
    done = either.run(program=".\\text.exe")
    assert done.returncode == 126 and "text.exe" in done.stderr


# In the next three, a grandchild holds the output open for as long as it lives.


def test_the_tree_ends_with_the_command(either):
    done = either.run("spawn")
    assert (done.returncode, done.stdout) == (0, "ready\n")


def test_a_timeout_ends_the_tree(either):
    assert either.run("spawn", "stay", flags=["--timeout", "1"]).returncode == 124
    assert either.status()["timed_out"]


def test_the_tree_ends_when_sbx_is_killed(either):
    with either.running("spawn", "stay") as sbx:
        sbx.kill()
        assert sbx.communicate(timeout=PATIENCE)[0] == ""


def test_sbx_outlasts_ctrl_c(unelevated):
    with unelevated.running("wait") as sbx:
        sbx.send_signal(signal.SIGINT)
        with pytest.raises(subprocess.TimeoutExpired):
            sbx.wait(0.5)
        sbx.communicate("A", timeout=PATIENCE)
        assert sbx.returncode == ord("A")


def test_removal_ends_a_run_and_takes_the_launch_files(tmp_path):
    launcher = Launcher(new_machine(tmp_path, "unelevated"), "unelevated")
    with launcher.running("spawn", "stay") as sbx:
        removal = launcher.machine.sbx("setup", "--remove")
        assert "ended the command" in sbx.communicate(timeout=PATIENCE)[1]
    assert (sbx.returncode, removal.returncode) == (125, 0), removal.stderr
    assert not [p for p in launcher.machine.disk.rglob("*") if p.name in ("runs.lock", "denybin")]
