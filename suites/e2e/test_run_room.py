"""Where a run's temp and runtime folders lie, and what is left of a run on a full disk."""

import os
import re
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from box import at_both_levels, wait_until

STORE = "grep -o '/sbx-run-temp-[^/]*/[^/]*' /proc/self/mountinfo | head -1"


def with_mounts(root_box, box, mounts, script, *flags):
    """Root prepares a mount namespace, in which the ordinary user runs sbx."""
    as_user = f"setpriv --reuid {box.account.pw_uid} --regid {box.account.pw_gid} --clear-groups"
    start = f'{mounts}; cd {box.workspace}; {as_user} "$@"'
    command = [box.program, "run", *flags, "--", "sh", "-c", script]
    return root_box.host("unshare", "--mount", "sh", "-ec", start, "-", *command, env=box.env)


def test_the_temp_folders_lie_on_the_disk_and_shared_memory_is_bounded(box):
    kinds = box.succeeds('stat -f -c "%T %b" /tmp /var/tmp').splitlines()
    assert kinds == box.host("stat", "-f", "-c", "%T %b", "/var/tmp").stdout.splitlines() * 2
    assert int(box.succeeds("stat -f -c %b /dev/shm")) <= os.sysconf("SC_PHYS_PAGES") // 4 + 1


@pytest.mark.parametrize("options", ["size=1m", "noexec", "ro"])
def test_with_no_fit_disk_they_lie_in_bounded_memory(root_box, ordinary_box, options):
    script = "cp /bin/true /tmp; /tmp/true; head -c 2M /dev/zero > /tmp/a && stat -f -c %b /tmp"
    result = with_mounts(root_box, ordinary_box, f"mount -t tmpfs -o {options} a /var/tmp", script)
    assert (result.returncode, result.stderr) == (0, "")
    assert int(result.stdout) <= os.sysconf("SC_PHYS_PAGES") // 4 + 1


def test_nothing_stays_of_them_however_deep_or_closed(box):
    step = "os.mkdir('n'); os.rename('d', 'n/d'); os.rename('n', 'd')"
    nest = f"import os\nfor _ in range(400): {step}"
    script = f'{STORE}; cd /tmp; mkdir d; python3 -c "{nest}"; chmod 0 d /var/tmp'
    words = ["prlimit", "--nofile=256", box.program, "run", "--", "sh", "-ec", script]
    result = box.host(*words)
    assert (result.returncode, result.stderr) == (0, "")
    assert re.fullmatch(r"/sbx-run-temp-of-user-\d+/\w+\n", result.stdout)
    assert not Path("/var/tmp" + result.stdout.strip()).exists()


def test_unused_ones_go_at_the_next_launch(box):
    store = Path("/var/tmp" + box.succeeds(STORE).strip())
    with box.start("echo ready; read go") as living:
        wait_until(lambda: not store.exists())
        living.communicate("\n")


@pytest.mark.parametrize("folder", ["/tmp", "/var/tmp"])
def test_used_ones_go_with_their_own_run(box, folder):
    store = Path("/var/tmp" + box.succeeds(f"{STORE}; touch {folder}/.a").strip())
    assert store.name and not store.exists()


def test_a_later_run_removes_those_of_a_killed_run_and_not_of_a_living_one(box):
    script = f"echo ready; echo mine > /tmp/a; {STORE}; read go; cat /tmp/a"
    killed, living = box.start(script), box.start(script)
    stores = [Path("/var/tmp" + run.stdout.readline().strip()) for run in (killed, living)]
    if not box.is_root:
        assert "Permission denied" in box.host("cat", stores[1] / "0/a").stderr
    assert box.succeeds("ls -A /var/tmp") == ""
    killed.send_signal(signal.SIGKILL)
    killed.communicate()
    wait_until(lambda: box.succeeds("true") == "" and not stores[0].exists())
    assert living.communicate("go\n") == ("mine\n", "")


def test_no_remote_leads_the_hosts_git_into_them(box):
    script = "git init -q a; git -C a remote add origin"
    box.succeeds(f"{script} /var/tmp/elsewhere; rm -rf a")
    assert box.sh(f"{script} /var/tmp$({STORE})/0/planted").returncode
    assert "planted" not in (box.workspace / "a/.git/config").read_text()


@pytest.mark.slow
@at_both_levels
@pytest.mark.parametrize("has_run_before", [False, True])
def test_on_a_full_disk_the_command_can_delete(root_box, ordinary_box, has_run_before, tmp_path):
    box, image = ordinary_box, tmp_path / "disk"
    subprocess.run(
        ["mkfs.ext4", "-q", "-m0", "-b4096", image, "8M"], check=True, capture_output=True
    )
    box.home, box.workspace = box.outside / "home", box.outside / "project"
    box.env["HOME"] = str(box.home)
    mounts = [f"mount -o loop {image} {box.outside}", f"cd {box.outside}"]
    mounts += ["mkdir -p home project/build tmp", "chmod 1777 tmp", "mount --bind tmp /var/tmp"]
    mounts += ["touch project/build/big", f"chown -R {box.account.pw_uid} home project"]
    if has_run_before:
        assert with_mounts(root_box, box, "; ".join(mounts), "true").returncode == 0
    mounts += [
        "! cat /dev/zero > project/build/big",
        "sync -f .",
        "while mkdir $((n+=1)); do :; done",
    ]
    script = "touch /tmp/a && rm -r build && ls && echo deleted; mkdir .git || echo guarded"
    result = with_mounts(root_box, box, "; ".join(mounts), script)
    assert result.stdout == "deleted\nguarded\n", result.stderr
    assert "sbx: warning" in result.stderr


def test_the_runtime_folder_is_the_runs_own(box):
    env = {"XDG_RUNTIME_DIR": str(box.outside)}
    script = 'cd "$XDG_RUNTIME_DIR"; mkdir tool; stat -c "%a %u" .; ls'
    expected = f"700 {box.host('id', '-u').stdout}tool\n"
    assert [box.succeeds(script, *flags, env=env) for flags in ([], ["--read-only"])] == [
        expected
    ] * 2
    assert os.listdir(box.outside) == []
    box.succeeds(script, "--write", box.outside, env=env)
    assert os.listdir(box.outside) == ["tool"]


def test_an_allowed_socket_keeps_its_name_in_the_runtime_folder(box):
    path = box.mkdir(box.outside / "a") / "b"
    client = "import socket; s = socket.socket(socket.AF_UNIX); s.connect('a/b'); s.send(b'x')"
    with socket.create_server(str(path), family=socket.AF_UNIX) as server:
        path.chmod(0o777)
        script = f'cd "$XDG_RUNTIME_DIR"; touch a/c; python3 -c "{client}"'
        box.succeeds(script, "--allow-socket", path, env={"XDG_RUNTIME_DIR": str(box.outside)})
        with server.accept()[0] as caller:
            assert caller.recv(1) == b"x"


@pytest.mark.parametrize(("flag", "place"), [("--write", "/var/tmp"), ("--temp", "/tmp")])
def test_a_run_that_may_write_var_tmp_does_not_reach_those_of_others(box, flag, place):
    wait = f"echo ready; read store; chmod u+x {place}$store; cat {place}$store/0/a; echo end"
    with (
        box.start(wait, flag, "/var/tmp") as looking,
        box.start(f"echo secret > /tmp/a; echo ready; {STORE}; read go") as other,
    ):
        seen = looking.communicate(other.stdout.readline())[0]
        other.communicate("\n")
    assert seen == "end\n"
