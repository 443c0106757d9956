"""How a leg runs its steps, with real processes; and how it judges the suite with no sandbox."""

import os
import signal
import threading
import uuid

import pytest

from box import processes_with, wait_until
from sample_reports import report, save
from sbxci import host, journal, leg_record, no_sandbox
from sbxci.steps import Step


class Machine:
    def __init__(self, folder):
        self.folder = folder

    def start(self, step, stdout, stderr):
        return journal.start_here(step.command, self.folder, stdout, stderr)

    def perform(self, step):
        getattr(self, step.task)()

    def refuse(self):
        raise host.Failure("the reason")

    def crash(self):
        raise KeyError("a bug")

    def hang(self):
        threading.Event().wait(5)

    def run(self, *plan):
        saved = self.folder / "record.json"
        journal.run_all(list(plan), self, self.folder, self.folder, saved)
        return leg_record.load(saved).exit_codes

    def log(self, name):
        return next(self.folder.glob(f"*-{name}.log")).read_text(errors="replace")


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


def shell(name, script, minutes=2, **more):
    return Step(name, minutes, ["sh", "-c", script], **more)


def test_no_kind_of_failure_stops_the_later_steps(machine):
    codes = machine.run(
        shell("exits", r"printf 'said \377'; echo warned >&2; exit 3"),
        Step("absent", 1, ["no-such-program"]),
        Step("refuses", 1, task="refuse"),
        Step("crashes", 1, task="crash"),
        Step("hangs", 0.001, task="hang"),
        shell("last", "echo report; echo progress >&2", output="report.txt"),
    )
    assert list(codes.values()) == [3, 127, 1, 1, 124, 0]
    assert machine.log("exits") == "said \ufffdwarned\n"
    assert "no-such-program" in machine.log("absent")
    assert machine.log("refuses") == "the reason\n"
    assert "KeyError: 'a bug'" in machine.log("crashes")
    assert machine.log("last") == "progress\n"
    assert (machine.folder / "report.txt").read_text() == "report\n"


def test_a_step_that_runs_out_of_time_ends_with_its_children(machine):
    mark = uuid.uuid4().hex
    script = f"echo begun; sh -c 'sleep 200; : {mark}' & wait"
    assert machine.run(shell("slow", script, 0.03), shell("next", ":")) == {"slow": 124, "next": 0}
    assert machine.log("slow") == "begun\ntimed out after 0.03 min\n"
    wait_until(lambda: not processes_with(mark))


def test_the_record_is_saved_as_the_leg_goes(machine):
    machine.run(shell("first", "exit 1"), shell("second", "cp record.json seen.json"))
    seen = leg_record.load(machine.folder / "seen.json")
    assert (seen.exit_codes, seen.running) == ({"first": 1}, "second")


@pytest.mark.parametrize("code", [0, 1])
def test_a_second_try_is_made_only_after_a_failure(machine, code):
    codes = machine.run(shell("first", f"exit {code}"), shell("again", ":", if_failed="first"))
    assert ("again" in codes) == bool(code)


def test_after_ctrl_c_only_the_tidying_runs(machine):
    earlier = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    interrupt = shell("interrupted", f"sleep 1; kill -USR1 {os.getpid()}; sleep 200")
    with pytest.raises(KeyboardInterrupt):
        machine.run(interrupt, shell("next", ":"), shell("tidy", ":", tidies=True))
    signal.signal(signal.SIGUSR1, earlier)
    assert leg_record.load(machine.folder / "record.json").exit_codes == {"tidy": 0}


def test_a_record_that_has_only_exit_codes_opens(tmp_path):
    path = save(tmp_path / "a.json", {"schema": "sbx-leg/1", "exit_codes": {"tests": 2}})
    assert leg_record.load(path).exit_codes == {"tests": 2}


@pytest.mark.parametrize("status", ["pass", "error", "known_gap"])
def test_with_no_sandbox_a_blocked_case_must_fail(tmp_path, status):
    no_sandbox.judge(save(tmp_path / "a.json", report({"git.a": "fail", "git.b": "skip"})))
    with pytest.raises(host.Failure, match=f"^git.b: {status}, not fail"):
        no_sandbox.judge(save(tmp_path / "a.json", report({"git.a": "fail", "git.b": status})))


def test_with_no_sandbox_skips_alone_show_nothing(tmp_path):
    with pytest.raises(host.Failure, match="every case was skipped"):
        no_sandbox.judge(save(tmp_path / "a.json", report({"git.a": "skip"})))


@pytest.mark.slow
def test_what_must_work_or_be_clean_is_judged_sound_with_no_sandbox(ordinary_box):
    """test_verify_suite.py does the same for the cases that must be blocked."""
    no_sandbox.write_launcher(launcher := ordinary_box.folder / "launcher.json", "env")
    words = ["--only=usable", "--only=residue", "--launcher", launcher, "--json"]
    done = ordinary_box.sbx("verify", *words)
    no_sandbox.judge(save(ordinary_box.folder / "report.json", done.stdout.encode()))
