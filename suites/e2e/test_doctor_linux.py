"""`sbx doctor` on this machine, with real faults."""

import json
import os
import shutil
import signal
import socket

import pytest

from box import wait_until, without_broker
from doctor_facts import LINUX


def diagnose(box, *words, **options):
    result = box.sbx("doctor", "--json", *words, **options)
    checks = {check["id"]: check for check in json.loads(result.stdout)["checks"]}
    assert result.returncode == any(check["status"] == "fail" for check in checks.values())
    return checks


def troubled(checks):
    return {name: check["status"] for name, check in checks.items() if check["status"] != "ok"}


def listing(box):
    return sorted(box.folder.rglob("*"))


def with_another_run(box, script):
    """The doctor starts its own path again. Here it is a deleted file, and that name a script."""
    programs = box.own(shutil.copytree(box.program.parent, box.folder / "bin"))
    box.write(programs / "sbx (deleted)", f"#!/bin/sh\n{script}\n", 0o755)
    start = f'exec 9< {programs}/sbx; rm {programs}/sbx; exec /proc/self/fd/9 "$@"'
    box.program = box.write(box.folder / "start", f"#!/bin/sh\n{start}\n", 0o755)


@pytest.mark.parametrize(
    "flags", [[], ["--read-only"], ["--network"], ["--temp", "../outside"], ["--temp", "../new"]]
)
def test_a_healthy_machine_is_ok_and_stays_as_it_was(box, flags):
    before = listing(box)
    assert troubled(diagnose(box, *flags)) == {}
    assert listing(box) == before


def test_the_made_up_facts_have_the_real_shape(ordinary_box):
    def shape(value):
        if isinstance(value, dict):
            return {name: shape(inner) for name, inner in value.items()}
        return [shape(value[0])] if isinstance(value, list) and value else None

    assert shape(json.loads(ordinary_box.sbx("doctor", "--json").stdout)["facts"]) == shape(LINUX)


def test_the_launch_is_real(ordinary_box):
    def effects(*flags):
        probes = json.loads(ordinary_box.sbx("doctor", "--json", *flags).stdout)["facts"]["probes"]
        assert probes.pop("proxy") == []
        return {name for name, probe in probes.items() if probe.get("effect")}, probes["outside"]

    happened, outside = effects()
    assert (happened, outside["result"], outside["saw_decoy"]) == ({"workspace"}, "EROFS", True)
    assert effects("--network", "--read-only")[0] == {"connect"}


def test_a_sandbox_that_confines_nothing_fails(ordinary_box):
    box = ordinary_box
    with_another_run(
        box, 'echo \'{"started": true}\' > "$4"; shift 5; export TMPDIR="$PWD"; exec "$@"'
    )
    checks = diagnose(box)
    assert troubled(checks) == {"launch.confined": "fail", "network.block": "fail"}
    said = [problem["summary"] for problem in checks["launch.confined"]["problems"]]
    assert said == [f"the sandbox {did} a file outside its roots" for did in ("changed", "deleted")]


@pytest.mark.parametrize(
    ("flag", "words"), [("--allow-host", "does not allow"), ("--deny-host", "(HTTP 403)")]
)
def test_a_proxy_that_goes_by_another_list_fails(ordinary_box, flag, words):
    box = ordinary_box
    with_another_run(box, f"shift; exec {box.program} run {flag} '127.0.0.1:*' \"$@\"")
    checks = diagnose(box, "--allow-host", "a.invalid")
    assert troubled(checks) == {"network.proxy": "fail"}
    assert words in checks["network.proxy"]["summary"]


def test_a_config_error_is_named_and_the_rest_goes_on(ordinary_box):
    config = ordinary_box.write(
        ordinary_box.home / ".config/sbx/config.toml", "\n[sbx]\nprotec = []\n"
    )
    checks = diagnose(ordinary_box)
    assert checks["config.valid"]["status"] == "fail"
    assert f"{config.name}:3" in checks["config.valid"]["summary"]
    assert [checks[name]["status"] for name in ("launch.start", "linux.namespaces")] == [
        "skip",
        "ok",
    ]


def test_a_refused_root_fails_the_check_that_run_names(ordinary_box):
    assert "sbx doctor workspace.roots" in ordinary_box.error("--write", "~")
    assert troubled(diagnose(ordinary_box, "--write", "~", "workspace.roots")) == {
        "workspace.roots": "fail"
    }


def test_inside_sbx_the_doctor_and_a_run_say_so(box):
    for words, code in (("doctor linux", 1), ("run -- true", 125)):
        assert box.sbx(*words.split()).returncode == 0
        result = box.sh(f"{box.program} {words}")
        assert "already inside sbx" in result.stdout + result.stderr
        assert "sysctl" not in result.stdout + result.stderr
        assert result.returncode == code


def test_a_container_that_covers_parts_of_proc(root_box):
    script = 'mount -t tmpfs none /proc/fs && exec setpriv --bounding-set=-sys_admin "$@"'
    words = ["unshare", "--mount", "sh", "-c", script, "-", root_box.program, "doctor", "linux"]
    result = root_box.host(*words, env={"container": "podman"})
    assert "cannot mount the sandbox's own /proc" in result.stdout, result.stderr
    assert "systempaths=unconfined" in result.stdout


def test_user_namespaces_are_switched_off(ordinary_box):
    box = ordinary_box
    # The limit belongs to a user namespace of the test's own.
    script = 'echo 0 > /proc/sys/user/max_user_namespaces && exec setpriv --bounding-set=-all "$@"'
    words = ["unshare", "-Ur", "sh", "-c", script, "-", box.program, "doctor", "linux"]
    result = box.host(*words, env={"container": "podman"})
    assert "sudo sysctl -w user.max_user_namespaces=" in result.stdout, result.stderr
    assert "linux.container: this" in result.stdout
    assert result.returncode == 1


@without_broker
def test_without_a_broker_the_doctor_says_why_and_finds_a_sandbox_that_works(ordinary_box):
    checks = diagnose(ordinary_box)
    assert "holds the one seccomp listener" in checks["linux.broker"]["summary"]
    # An older kernel earns a warning about Landlock too.
    assert troubled(checks) | {"linux.landlock": "warn"} == dict.fromkeys(
        ("linux.broker", "linux.landlock"), "warn"
    )


@without_broker
def test_fix_removes_leftover_placeholders_and_nothing_else(box):
    with box.start("echo ready; read line") as running:
        assert troubled(diagnose(box, "--fix", "workspace")) == {}
        assert (box.workspace / ".git").is_dir()
        running.kill()
    box.write(".codex/mine")
    wait_until(lambda: ".git" in box.sbx("doctor", "--fix", "workspace").stdout)
    assert not (box.workspace / ".git").exists()
    assert (box.workspace / ".codex/mine").exists()
    assert "Nothing of sbx's own" in box.sbx("doctor", "--fix", "workspace").stdout


@without_broker
def test_a_leftover_placeholder_is_reported(ordinary_box):
    box = ordinary_box
    with box.start("echo ready; read line") as running:
        marker = (box.workspace / ".git/.gitignore").read_text()
        running.communicate("\n")
    for box.has_broker in (False, True):
        box.write(".agents/.gitignore", marker)
        assert ".agents" in diagnose(box)["workspace.placeholders"]["summary"]


def test_hard_links_count_only_if_they_lead_out(ordinary_box):
    box = ordinary_box
    os.link(box.write("inner"), box.mkdir("sub") / "inner")
    os.link(box.write(box.outside / "object"), box.mkdir(".git") / "object")
    assert troubled(diagnose(box)) == {}
    for target in (box.write(box.outside / "file"), box.write(".git/config")):
        os.link(target, box.workspace / "it's $(here)")
        check = diagnose(box)["workspace.hardlinks"]
        assert "it's $(here) has another name" in check["summary"]
        # The box may lie in the account's real home, which the doctor shows as ~.
        fix = check["fix"].splitlines()[1]
        assert box.host("sh", "-c", fix, env={"HOME": os.path.expanduser("~")}).returncode == 0
        assert troubled(diagnose(box)) == {}
        (box.workspace / "it's $(here)").unlink()


def test_a_hidden_folder_on_path_is_reported(ordinary_box):
    tools = ordinary_box.mkdir(ordinary_box.home / ".docker/bin")
    env = {"PATH": f"{ordinary_box.env['PATH']}:{tools}"}
    assert "--allow-read ~/.docker" in diagnose(ordinary_box, env=env)["program.runnable"]["fix"]


def test_a_workspace_that_the_user_cannot_write(ordinary_box):
    ordinary_box.workspace.chmod(0o555)
    assert troubled(diagnose(ordinary_box)) == {"workspace.roots": "warn", "launch.write": "fail"}


def test_missing_probes_are_a_failure(ordinary_box):
    ordinary_box.program = shutil.copy(ordinary_box.program, ordinary_box.outside)
    assert "sbx-probe" in diagnose(ordinary_box)["launch.start"]["summary"]


def test_json_names_no_user_host_home_or_secret(ordinary_box):
    box = ordinary_box
    host = socket.gethostname()
    secrets = {"USER": "Zoë-Quill", "API_TOKEN": "hunter2"}
    missing = [box.home / "gone", box.outside / "Zoë-Quill", box.outside / host]
    flags = [word for path in missing for word in ("--write", path)]
    assert str(box.home) in box.sbx("doctor", *flags, env=secrets).stdout
    document = json.loads(box.sbx("doctor", "--json", *flags, env=secrets).stdout)
    text = json.dumps(document, ensure_ascii=False)
    assert [word for word in (str(box.home), "Quill", "hunter2", f"/{host}") if word in text] == []
    assert all(word in text for word in ("~/gone", "outside/<user>", "outside/<host>"))

    saved = box.write(box.outside / "saved.json", text)
    assert json.loads(box.sbx("doctor", "--json", "--facts", saved).stdout) == document


def test_an_interrupted_doctor_leaves_nothing(ordinary_box):
    box = ordinary_box
    gate = box.folder / "gate"
    with_another_run(box, f"touch {gate}; while [ -e {gate} ]; do sleep 0.01; done")
    before = [path for path in listing(box) if path != box.folder / "bin/sbx"]
    with box.popen(box.program, "doctor") as process:
        wait_until(gate.exists)
        process.send_signal(signal.SIGINT)
        gate.unlink()
        assert "interrupted" in process.communicate()[1]
    assert listing(box) == before


def test_the_machine_is_judged_in_a_folder_that_cannot_be_a_workspace(box):
    checks = diagnose(box, cwd=box.home)
    assert checks["workspace.roots"]["status"] == "fail"
    assert checks["linux.namespaces"]["status"] == checks["linux.container"]["status"] == "ok"
