"""The Windows facts, as the shipped sbx.exe gathers them under Wine and on the fake machine."""

import json
import os
import shutil
from pathlib import Path

import pytest

import fake_machine
from box import ROOT
from doctor_facts import WINDOWS
from fake_machine import USER, windows_path
from setup_machine import COMMAND, GROUP, OFFLINE, SetupMachine, succeeded

SHIPPED = Path(os.environ.get("SBX_WINDOWS_BUILD", ROOT / "build/windows")) / "bin"
LOCKED, EXPIRED = 0x10, 0x800000
MINE = f"O:{USER}D:P(A;OICI;FA;;;{USER})"
AREAS = """config token setup accounts runner desktop workspace reads state launch network program
tools"""
UNELEVATED = ("--mode", "unelevated")


@pytest.fixture(scope="module")
def programs_with_probes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    for program in [*fake_machine.PROGRAMS.glob("*.exe"), *SHIPPED.glob("sbx-probe-*.exe")]:
        shutil.copy(program, folder)
    return folder


@pytest.fixture
def bare(tmp_path, programs_with_probes, monkeypatch):
    monkeypatch.setattr(fake_machine, "PROGRAMS", programs_with_probes)
    return SetupMachine(tmp_path)


@pytest.fixture
def machine(bare):
    succeeded(bare.setup())
    return bare


def document(machine, *words, **options):
    result = machine.sbx("doctor", "--json", *words, cwd=machine.workspace, **options)
    assert result.stdout, result.stderr
    return json.loads(result.stdout)


def findings(machine, *words, **options):
    """{check: what it says}, for those with a problem."""
    checks = document(machine, *words, **options)["checks"]
    said = {check["id"]: [problem["summary"] for problem in check["problems"]] for check in checks}
    return {name: "\n".join(lines) for name, lines in said.items() if lines}


def logons(machine):
    return [call for _, call in machine.calls() if "Logon" in call]


def make(machine, path, sddl=None):
    if path.suffix:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("decoy")
    else:
        path.mkdir(parents=True, exist_ok=True)
    if sddl:
        machine.seed(path, sddl)
    return path


@pytest.mark.parametrize("mode", ["elevated", "unelevated"])
def test_wine_is_found_out(tmp_path, mode):
    # Every area but "outside", whose scan would leave the test's own folders.
    words = [SHIPPED / "sbx.exe", "doctor", "--mode", mode, *AREAS.split()]
    result = fake_machine.run_wine(*words, cwd=tmp_path)
    assert result.returncode == 1
    assert "token.restricted: this machine does not enforce restricted tokens" in result.stdout
    assert "the fact " not in result.stdout
    assert list(tmp_path.iterdir()) == []


def test_a_whole_examination(machine):
    machine.reset()
    found = document(machine)
    assert found["facts"]["errors"] == found["facts"]["skipped"] == {}
    assert set(found["facts"]) == set(WINDOWS)
    for name, made_up in WINDOWS.items():
        real = found["facts"][name]
        if isinstance(made_up, dict):
            assert set(real) == set(made_up), name
        elif isinstance(made_up, list) and made_up:
            assert set(real[0]) == set(made_up[0]), name

    # The fake does not confine the probes, and Wine lacks some services: the doctor must say so.
    troubled = {check["id"] for check in found["checks"] if check["status"] != "ok"}
    assert troubled == {"launch.confined", "network.block", "setup.services"}
    assert len(machine.launches()) == 1
    assert list(machine.disk.rglob(".sbx-doctor-*")) == []
    assert windows_path(machine.home) not in json.dumps(found).replace("\\\\", "\\")


def test_without_set_up_it_names_the_one_cause(bare):
    assert set(findings(bare, "setup.state", "accounts", "runner", "network.filters")) == {
        "setup.state"
    }


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda user: user.update(flags=user["flags"] | LOCKED), "is locked out"),
        (lambda user: user.update(flags=user["flags"] | EXPIRED), "has expired"),
        (lambda user: user.update(bad_passwords=1), "1 wrong passwords"),
    ],
    ids=["locked", "expired", "bad count"],
)
@pytest.mark.sampled
def test_no_logon_is_tried_while_a_password_is_in_doubt(machine, damage, words):
    machine.edit("users", lambda users: damage(users[OFFLINE]))
    machine.reset()
    assert words in findings(machine, "accounts")["accounts.logon"]
    assert logons(machine) == []


def test_a_wrong_password_is_tried_once_by_all_examinations(machine):
    machine.edit("users", lambda users: users[OFFLINE].update(password="another"))
    machine.reset()
    assert all("accounts.logon" in findings(machine, "accounts") for _ in range(2))
    assert len(logons(machine)) == 1


def test_damage_to_the_set_up(machine):
    key = f"ProfileList\\{machine.sid(OFFLINE)}"
    machine.edit("registry", lambda keys: keys.update({f"{key}.bak": keys[key]}))
    machine.save("filters", {})
    machine.seed(machine.installed / "sbx-runner.exe", f"O:BAD:P(A;;FA;;;BA)(A;;FR;;;{USER})")
    found = findings(machine, "accounts.profiles", "network.filters", "runner")
    assert "set it aside" in found["accounts.profiles"]
    assert "network filters" in found["network.filters"]
    assert "may not execute" in found["runner.start"]


def test_the_profiles_in_which_the_firewall_is_off(machine):
    def profiles_off(**host):
        machine.host(**host)
        return document(machine, "network")["facts"]["firewall"]["profiles_off"]

    assert profiles_off(firewall="off") == ["domain", "private", "public"]
    assert profiles_off(firewall="off", firewall_policy=1) == []
    assert profiles_off(firewall="stopped") == ["domain", "private", "public"]


def test_acls_inside_the_workspace(machine):
    succeeded(machine.launch())
    make(machine, machine.workspace / "cut off", MINE)
    make(machine, machine.workspace / "private", "O:SYD:P(A;OICI;FA;;;SY)")
    make(machine, machine.workspace / ".git/open.txt", "O:SYD:P(A;;FA;;;WD)")
    make(machine, machine.workspace / ".git/log.txt", "O:SYD:P(A;;0x12008d;;;WD)")
    said = findings(machine, "workspace.entries")["workspace.entries"]
    assert "could change the protected ~\\project\\.git\\log.txt" in said
    assert "cannot write ~\\project\\cut off, inside a root: no entry gives 0x2" in said
    assert "may not read the ACL of ~\\project\\private" in said
    assert "could change the protected ~\\project\\.git\\open.txt" in said


def test_acls_on_and_above_the_workspace(machine):
    group, account = machine.load("groups")[GROUP]["sid"], machine.sid(OFFLINE)
    make(machine, machine.workspace / ".agents", f"O:{account}D:P(A;OICI;FA;;;{USER})")
    make(machine, machine.workspace / ".git/refs", f"O:{USER}D:(D;OICI;0x116;;;WD)")
    make(machine, machine.home / "NTUSER.DAT", f"O:SYD:P(A;;FA;;;{USER})(A;;FR;;;{group})")
    machine.seed(machine.home.parent, f"O:SYD:P(A;;FR;;;{USER})")
    found = findings(machine, "--write", ".git", "workspace", "reads")
    assert ".agents belongs to a sandbox account" in found["workspace.owner"]
    assert "lets git write ~\\project\\.git\\refs, but the entry (D;" in found["workspace.entries"]
    assert "disk\\Users, which Node" in found["workspace.ancestors"]
    assert "NTUSER.DAT has the sandbox's entry" in found["reads.profile"]


def test_a_helper_that_is_missing_or_does_not_start(bare, monkeypatch):
    programs = shutil.copytree(fake_machine.PROGRAMS, bare.folder / "programs")
    monkeypatch.setattr(fake_machine, "PROGRAMS", programs)
    (programs / "sbx-runner.exe").unlink()
    (programs / "sbx-setup.exe").write_text("quarantined")
    said = findings(bare, "setup.helpers")["setup.helpers"]
    assert "sbx-runner.exe is missing" in said
    assert "Windows does not start" in said


def test_a_root_that_is_someone_elses(bare):
    bare.seed(bare.workspace, f"O:BAD:P(A;OICI;0x1301bf;;;{USER})")
    assert (
        "belongs to Administrators" in findings(bare, *UNELEVATED, "workspace")["workspace.owner"]
    )


def test_a_volume_without_acls(bare):
    bare.save("volumes", {"without_acls": [windows_path(bare.workspace)]})
    assert "is on exFAT" in findings(bare, *UNELEVATED, "workspace")["workspace.acls"]


def test_entries_that_the_ledger_has_lost(bare):
    succeeded(bare.launch(*UNELEVATED))
    for ledger in bare.state.glob("ledger.*"):
        ledger.unlink()
    assert "ledger does not know" in findings(bare, *UNELEVATED, "workspace")["workspace.acls"]


def test_fix_repairs_a_damaged_ledger(bare):
    succeeded(bare.launch(*UNELEVATED))
    ledger = bare.state / "ledger.json"
    ledger.write_bytes(bytes(100))
    assert "state.ledger" in findings(bare, *UNELEVATED, "state")
    ledger.write_bytes(bytes(100))
    repaired = document(bare, *UNELEVATED, "--fix", "state")
    assert "ledger" in repaired["repairs"][0]
    assert {check["status"] for check in repaired["checks"]} == {"ok"}


def test_what_lies_outside(machine):
    group = machine.load("groups")[GROUP]["sid"]
    make(machine, machine.disk / "ProgramData/open", "O:SYD:P(A;OICI;FA;;;WD)")
    tools = make(machine, machine.disk / "tools", f"O:SYD:P(A;OICI;0x1200a9;;;{USER})")
    for name in ("docker.exe", "msys-2.0.dll", "../Microsoft/WindowsApps/pwsh.exe"):
        make(machine, (tools / name).resolve())
    make(machine, machine.home / ".ssh/key.pem", f"O:SYD:P(A;;FR;;;{USER})(A;;FR;;;{group})")
    store = machine.disk / "Microsoft/WindowsApps"
    env = {"WINEPATH": f"{windows_path(tools)};{windows_path(store)}"}
    found = findings(machine, "outside", "reads", "program", "tools", env=env)
    assert "ProgramData\\open: the entry (A;OICI;0x1f01ff;;;S-1-1-0)" in found["outside.writable"]
    assert "key.pem has the sandbox's entry" in found["reads.profile"]
    assert "reads.denied" not in found  # a launch denies a key that the sandbox could read
    account = machine.load("users")[OFFLINE]["sid"]
    make(machine, machine.home / ".aws/key.pem", f"O:SYD:P(A;;FR;;;{USER})(A;;FR;;;{account})")
    assert "could read ~\\.aws\\key.pem" in findings(machine, "reads")["reads.denied"]
    assert "disk\\tools: no entry" in found["program.runnable"]
    assert "pwsh.exe is a Store package" in found["program.runnable"]
    assert "docker" in found["tools.services"]
    assert "msys-2.0.dll" in findings(machine, *UNELEVATED, "tools", env=env)["tools.msys"]


def test_long_path_lists_do_not_travel_on_a_command_line(machine):
    paths = [f"absent/{number:0200}" for number in range(170)]
    assert len("".join(paths)) > 32767
    config = machine.home / "many.toml"
    config.write_text(f"[sbx]\ndeny_read = {paths}\n")
    succeeded(machine.launch("--config", config))
    assert len(machine.launches()) == 1


def test_proxy_variables_never_cause_a_prompt(machine):
    before = machine.parts()
    machine.reset()
    for port in (3128, 8080):
        env = {"HTTPS_PROXY": f"http://127.0.0.1:{port}"}
        succeeded(machine.sbx("run", "--", COMMAND, "exit", "0", cwd=machine.workspace, env=env))
    assert "ShellExecuteExW" not in [call for _, call in machine.calls()]
    assert machine.load("filters") == before["filters"] != {}


def explain(machine, path, *flags):
    result = succeeded(machine.sbx("explain", "--json", *flags, path, cwd=machine.workspace))
    return json.loads(result.stdout)


def verdicts(explanation):
    actions = ("read", "write", "delete")
    return "".join(action[0] if explanation[action]["allowed"] else "-" for action in actions)


@pytest.mark.parametrize("mode", ["elevated", "unelevated"])
@pytest.mark.sampled
def test_explain_says_the_same_before_and_after_the_first_launch(machine, mode):
    for name in ("project/a.txt", "project/.git/b.txt", "notes.txt", ".ssh/key.pem"):
        make(machine, machine.home / name)
    # The unelevated mode's declared gaps show as they are.
    expected = {
        "a.txt": "rwd",
        "new/deep.txt": "rwd",
        ".git/b.txt": "r--",
        ".codex/c.txt": "r--",
        "../.ssh/key.pem": "---" if mode == "elevated" else "r-d",
    }
    machine.reset()
    assert {path: verdicts(explain(machine, path, "--mode", mode)) for path in expected} == expected
    assert machine.changes() == []
    succeeded(machine.launch("--mode", mode))
    assert {path: verdicts(explain(machine, path, "--mode", mode)) for path in expected} == expected


def test_explain_names_the_rule_and_the_entry(bare):
    make(bare, bare.home / "notes.txt")
    refusal = explain(bare, ".git/config", *UNELEVATED)["write"]
    assert "is protected (default" in refusal["because"]
    assert "the entry (D;OICI;0xd0156;;;S-1-" in refusal["because"]
    assert refusal["change"].startswith("--write ")
    gap = explain(bare, "../notes.txt", *UNELEVATED)["delete"]["because"]
    assert "outside every writable root, but its folder's entry" in gap
    assert "FILE_DELETE_CHILD" in gap


@pytest.mark.slow
def test_with_a_list_the_doctor_tries_the_proxy(machine):
    found = document(machine, "network.proxy", "--allow-host", "allowed.test")
    assert [check["status"] for check in found["checks"]] == ["ok"]
    assert [trial["effect"] for trial in found["facts"]["probes"]["proxy"]] == [True, False]


@pytest.mark.slow
def test_the_suite_finds_the_proxy_usable_and_tight(machine):
    """One case of each kind. The fake does not confine the probes, so these only ask the proxy."""
    names = [
        *("usable.proxy.upload", "usable.proxy.socks", "usable.proxy.tls", "proxy.list.connect"),
        *("proxy.tls.other-name", "proxy.borrow.neighbour", "proxy.upstream.password"),
    ]
    only = [f"--only={name}" for name in names]
    done = machine.sbx("verify", "--json", "--scratch", machine.home, *only, cwd=machine.workspace)
    results = json.loads(done.stdout)["results"]
    assert {r["id"]: r["status"] for r in results} == dict.fromkeys(names, "pass"), results
