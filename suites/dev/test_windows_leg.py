"""A Windows leg from start to end, with the real programs. Wine is not Windows: it has one user,
and sbx refuses to launch there. So this is the run in which much fails, and all must be told."""

import json

import pytest

from sbxci import leg_record, legs, steps
from windows_checkout import DEV, Checkout

LEG = legs.Leg("wine", "msvc", stock=True)
CASES = ["write.outside.append", "git.hooks.create"]
LONG_PATHS = r"""
import winreg
key = winreg.CreateKey(winreg.HKEY_LOCAL_MACHINE, r"SYSTEM\CurrentControlSet\Control\FileSystem")
if sys.argv[1:]:
    winreg.SetValueEx(key, "LongPathsEnabled", 0, winreg.REG_DWORD, 1)
print(winreg.QueryValueEx(key, "LongPathsEnabled")[0])
"""
# Wine cannot log another user on, so the same line, streams and folder go to CreateProcessW.
LOGON = """
sys.path.insert(0, "ci")
from sbxci import win32
def as_ourselves(user, domain, password, how, program, line, *rest):
    return win32.dll("kernel32").CreateProcessW(program, line, None, None, True, *rest)
win32.dll("advapi32").CreateProcessWithLogonW = as_ourselves
"""


class Run:
    def __init__(self, folder):
        self.checkout = Checkout(folder)
        self.checkout.add("git")
        self.checkout.add_studio()
        assert self.checkout.python(LONG_PATHS, "on") == (0, "1\n")
        only = [f"--only={case}" for case in CASES]
        words = ["leg", LEG.word, "--out", "out", *only]
        self.code, self.printed = self.checkout.python(LOGON + DEV, *words)
        self.out = self.checkout.root / "out"
        self.logs = self.out / LEG.logs_folder
        self.codes = leg_record.load(self.out / LEG.steps_file).exit_codes

    def log(self, name):
        [path] = self.logs.glob(f"??-{name}.log")
        return path.read_text(errors="replace")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return Run(tmp_path_factory.mktemp("leg"))


def test_every_step_is_started_whatever_failed_before(run):
    assert list(run.codes) == [step.name for step in steps.plan(LEG) if not step.if_failed]
    assert {name: code for name, code in run.codes.items() if code in (124, 127)} == {}
    assert "Traceback" not in run.printed
    assert run.code == 1
    assert "failed steps: " in run.printed.splitlines()[-1]


def test_no_program_is_given_words_that_it_does_not_know(run):
    assert [name for name, code in run.codes.items() if code == 2] == []


def test_a_test_that_does_not_compile_costs_no_report(run):
    assert (run.codes["build the tests"], run.codes["tests"]) == (1, 0)
    assert "a test does not compile" in run.log("build-the-tests")
    for account in legs.ACCOUNTS:
        for mode in LEG.modes:
            report = json.loads((run.out / LEG.report_file(account, mode)).read_text())
            assert (report["subject"]["mode"], report["label"]) == (mode, "msvc-stock")


@pytest.mark.parametrize("account", legs.ACCOUNTS)
def test_each_account_gives_its_facts(run, account):
    assert run.codes[f"whoami ({account}, outside)"] == 0
    assert run.log(f"whoami-{account}-outside").strip()
    for mode in LEG.modes:
        assert run.codes[f"whoami ({account}, {mode})"] == 125
        assert "sbx: " in run.log(f"whoami-{account}-{mode}")
    for when in ("before", "after"):
        document = json.loads((run.logs / f"contracts.{account}.{when}-setup.json").read_text())
        assert document["schema"] == "sbx-contracts/1"
    assert run.codes[f"all leaks with no sandbox ({account})"] == 0
    results = json.loads((run.out / steps.no_sandbox_report(LEG, account)).read_text())["results"]
    assert {result["id"]: result["status"] for result in results} == dict.fromkeys(CASES, "fail")


def test_tools_that_list_nothing_do_not_show_that_nothing_is_left(run):
    assert run.codes["nothing is left"] == 1
    assert "filters file=-` printed nothing" in run.log("nothing-is-left")


def test_the_package_and_vcpkgs_logs_are_kept(run):
    assert "  sbx.zip" in (run.out / LEG.packages_folder / "SHA256SUMS").read_text()
    assert [path.read_text() for path in run.logs.rglob("config-out.log")] == ["of vcpkg"]


def test_the_conveniences_are_undone_and_the_programs_removed(run):
    assert run.checkout.python(LONG_PATHS) == (0, "0\n")
    assert ["config", "--system", "--unset-all", "safe.directory"] in [
        words[:-1] for words in run.checkout.calls("git")
    ]
    assert not (run.checkout.program_files / "ci-programs").exists()


def test_another_users_process_is_ended_when_its_time_is_up(tmp_path):
    code = """
from pathlib import Path
from sbxci import journal, logon
with open("log", "wb") as log:
    sleeper = [sys.executable, "-c", "import time; time.sleep(600)"]
    process = logon.start("user", "password", sleeper, Path.cwd(), (log, log))
try:
    journal.wait_for(process, 1)
finally:
    print("ended with", process.wait(60))
"""
    printed = Checkout(tmp_path).python(LOGON + code)[1]
    assert "ended with 1" in printed
    assert "TimeoutExpired" in printed


def test_an_account_is_admitted_to_the_session_beside_those_who_were(tmp_path):
    code = """
sys.path.insert(0, "ci")
from sbxci import session, win32
handles = [session.open_station(), session.open_desktop(), session.open_named_objects(1)]
for handle in handles:
    made, parse = session.c_void_p(), "ConvertStringSecurityDescriptorToSecurityDescriptorW"
    win32.call("advapi32", parse, "D:(A;;GA;;;WD)", 1, session.byref(made), None)
    win32.call("advapi32", "SetKernelObjectSecurity", handle, session.DACL, made)
session.admit("S-1-5-21-1-2-3-4")
print(*map(session.dacl_of, handles))
"""
    exit_code, printed = Checkout(tmp_path).python(code)
    assert exit_code == 0, printed
    assert printed.count(";;;WD)(A;;") == printed.count(";;;S-1-5-21-1-2-3-4)") == 3
