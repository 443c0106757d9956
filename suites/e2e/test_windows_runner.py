"""The elevated mode's runner, logon and live network check, under Wine with suites/fake_win32."""

import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from fake_machine import USER, host_path
from windows_launch import LOGON, PATIENCE, PRIVATE_FOLDERS, Launcher, new_machine

READ_CONTROL = 0x20000


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    return new_machine(tmp_path_factory.mktemp("elevated"), "elevated")


@pytest.fixture
def launcher(machine):
    return Launcher(machine, "elevated")


@pytest.fixture
def alone(tmp_path):
    return Launcher(new_machine(tmp_path, "elevated"), "elevated")


def test_offline_and_online_use_two_accounts_and_only_one_is_checked(launcher):
    assert launcher.run("mark").returncode == 0
    connects = launcher.log("connects")
    assert launcher.run("mark", flags=["--network"]).returncode == 0
    assert launcher.log("connects") == connects
    offline, online = launcher.log()
    assert len({USER, offline["user"], online["user"]}) == 3
    for token in (offline, online):
        assert token["user"] in token["restricting"] and token["deny_only"] == [LOGON]
        assert USER not in token["enabled"]
        assert token["named_objects"] & 0xF == 0xF
    control, check = (c for c in connects if not c["ipv6"])
    assert (control["user"], control["blocked"]) == (USER, False)
    assert (check["user"], check["restricted"], check["blocked"]) == (offline["user"], True, True)
    assert control["port"] == check["port"]


def test_the_runner_is_closed_to_the_command_before_it_runs(launcher):
    assert launcher.run("mark", env={"CALLERS": "1"}).returncode == 0
    [runner], [command] = launcher.log("runners"), launcher.log()
    assert runner["suspended"] and command["creator"] == runner["id"]
    assert sorted(e.split("=")[0] for e in runner["env"]) == ["PATH", "SystemDrive", "SystemRoot"]
    reach = {name: rights & ~READ_CONTROL for name, rights in command["creator_reach"].items()}
    assert reach == dict.fromkeys(["process", "thread", "token", "new_objects", "desktop"], 0)
    assert runner["own_reach"]["desktop"] == 0xF01FF


def test_the_users_execution_policy_reaches_powershell(alone):
    name, key = "PSEXECUTIONPOLICYPREFERENCE", "HKCU\\Software\\Microsoft\\PowerShell\\1\\ShellIds"
    assert name not in alone.describe()["env"]
    values = {f"{key}\\Microsoft.PowerShell": {"ExecutionPolicy": "RemoteSigned"}}
    alone.machine.save("registry", alone.machine.load("registry") | values)
    assert alone.describe()["env"][name] == "RemoteSigned"
    assert alone.describe(env={name: "AllSigned"})["env"][name] == "AllSigned"


def test_a_second_launch_leaves_the_session_as_it_is(launcher):
    assert launcher.run("mark").returncode == 0
    launcher.machine.reset()
    assert launcher.run("mark").returncode == 0
    assert not [call for _, call in launcher.machine.changes() if "ObjectSecurity" in call]


@pytest.mark.parametrize(
    "quirk, phrases",
    [
        ({"ignores": "filters"}, ["offline account reached 127.0.0.1:47", "network.block"]),
        ({"ignores": "error code"}, ["no filter refused", "10061"]),
        ({"runner": "no sockets"}, ["proves nothing", "10013", "network.block"]),
        (
            {"ignores": "Process"},
            ["DACL of the runner's process failed: it admits S-1-5-21-", "found D:(A;"],
        ),
        ({"ignores": "Thread"}, ["read-back of the DACL of the runner's thread"]),
        ({"runner": "no service"}, ["Secondary Logon", "1058"]),
        (
            {"runner": "dies at start"},
            ["0xC0000005", "runner.start", "[stage: loading the runner]"],
        ),
        (
            {"runner": "dies at launch"},
            ["ended early", "0xC0000005", "[stage: creating the command]"],
        ),
    ],
    ids=lambda value: "".join(value.values()) if isinstance(value, dict) else "",
)
def test_the_command_does_not_start(launcher, quirk, phrases):
    launcher.quirks(**quirk)
    launcher.assert_refused(*phrases)


def test_a_block_of_ipv4_alone_is_not_enough(launcher):
    assert launcher.run("exit", "0").returncode == 0
    if not any(connect["ipv6"] for connect in launcher.log("connects")):
        pytest.skip("this host has no IPv6 loopback")
    launcher.quirks(ignores="IPv6 filters")
    launcher.assert_refused("offline account reached [::1]")


def test_a_runner_that_dies_takes_the_tree_along(launcher):
    with launcher.running("spawn", "stay") as sbx:
        launcher.act_on("end", launcher.log("runners")[0]["id"], "0xC0000409")
        errors = sbx.communicate(timeout=PATIENCE)[1]
    assert sbx.returncode == 125 and "0xC0000409" in errors
    assert launcher.status()["started"]


@pytest.mark.slow
def test_a_runner_that_hangs_is_ended(launcher, alone, tmp_path_factory):
    """At three stages, side by side, since each takes sbx's whole patience."""
    loading = Launcher(new_machine(tmp_path_factory.mktemp("loading"), "elevated"), "elevated")
    loading.quirks(runner="hangs at start")
    alone.quirks(runner="hangs at launch")
    with ThreadPoolExecutor() as pool, launcher.running("wait") as sbx:
        phrases = ("no answer", "never opened its pipe", "[stage: loading the runner]")
        refusal = pool.submit(loading.assert_refused, *phrases)
        launcher.act_on("freeze", launcher.log("runners")[0]["id"])
        sbx.stdin.write("A")
        sbx.stdin.flush()
        alone.assert_refused("no answer for 20 seconds", "[stage: creating the command]")
        errors = sbx.communicate(timeout=PATIENCE)[1]
        refusal.result()
    assert sbx.returncode == 125
    assert "no answer" in errors and "[stage: ending the runner]" in errors


def test_ctrl_c_reaches_the_command_which_decides(launcher):
    with launcher.running("survive") as sbx:
        sbx.send_signal(signal.SIGINT)
        assert sbx.communicate(timeout=PATIENCE)[0] == "interrupted\n"
    assert sbx.returncode == 42


def test_a_private_folder_in_temp_is_removed(launcher):
    done = launcher.run("private")
    assert (done.returncode, done.stderr) == (0, "")
    [temp] = (e[5:] for e in launcher.log()[0]["env"] if e.startswith("TEMP="))
    assert not host_path(temp).exists()
    # Wine would delete it whatever its DACL.
    assert ("sbx-runner.exe", "set a file's descriptor") in launcher.machine.changes()


def test_removal_gives_back_private_folders_and_the_session(alone):
    with alone.machine.switched(PRIVATE_FOLDERS):
        assert alone.run("private", alone.workspace).returncode == 0
    private = alone.workspace / "private"
    assert USER not in alone.machine.descriptors(alone.workspace)[private].split("D:")[1]
    assert alone.machine.load("session")
    done = alone.machine.sbx("setup", "--remove")
    assert done.returncode == 0, done.stdout + done.stderr
    assert USER in alone.machine.descriptors(alone.workspace)[private].split("D:")[1]
    assert not alone.machine.load("session")


def test_a_refused_password_is_tried_once_by_all_runs(alone):
    users = alone.machine.load("users")
    for user in users.values():
        user["password"] = "changed behind sbx's back"
    alone.machine.save("users", users)
    words = ["run", "--", "cmd", "/c", "exit"]
    runs = [alone.machine.start("sbx", *words, cwd=alone.workspace) for _ in range(3)]
    errors = [run.communicate(timeout=PATIENCE)[1] for run in runs]
    assert [run.returncode for run in runs] == [125] * 3
    assert sum("1326" in text for text in errors) >= 1
    alone.assert_refused("sbx setup")
    assert sum("Logon" in call for _, call in alone.machine.calls()) == 1


def test_the_runner_explains_itself_when_started_by_hand(machine):
    done = machine.run("sbx-runner")
    assert done.returncode == 125 and "sbx run" in done.stderr
