"""Tries one command at every point of failure: each faked call fails, and each change is the last.

To keep that cheap, a machine is put back only after a point that changed it, and recovery is tried
once for each distinct series of changes, since the same changes leave the same machine.
"""

import os
import re
import shutil
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor

from fake_machine import EXIT_ENDED
from setup_machine import SetupMachine

# Words that name the step, then the failed call's code: Win32's, an HRESULT or Winsock's.
NAMED_STEP = re.compile(r"\w{4,}.*: .*\b(1450|0x800705aa|10055)\b", re.IGNORECASE)
POINTS_WORTH_A_WORKER = 20


def quick_folder():
    """In memory, since the ledger is flushed at each change, if the runner can start from there."""
    usable = os.path.isdir("/dev/shm") and not os.statvfs("/dev/shm").f_flag & os.ST_NOEXEC
    return tempfile.TemporaryDirectory(dir="/dev/shm" if usable else None)


def clear(folder, pattern="*"):
    for path in folder.glob(pattern):
        (shutil.rmtree if path.is_dir() else os.unlink)(path)


class Snapshot:
    """Puts a machine back with one process. What was deleted comes back under a new file ID."""

    def __init__(self, machine):
        self.parts, self.descriptors = machine.parts(), machine.descriptors()
        self.contents = {path: path.read_bytes() for path in self.descriptors if path.is_file()}

    def restore(self, machine):
        for part, document in self.parts.items():
            machine.save(part, document)
        for path in sorted(self.descriptors):
            path.write_bytes(self.contents[path]) if path in self.contents else path.mkdir(
                exist_ok=True
            )
        clear(machine.folder / "files")
        machine.files(*({"seed": path, "sddl": sddl} for path, sddl in self.descriptors.items()))


class Scenario:
    failure = 1  # the exit code
    kinds = ("fail", "end")
    last_call = None  # if set, no call after its first use is made to fail

    def prepare(self, machine):
        """Once for each machine."""

    def restore(self, machine):
        """From any state to the one in which the command starts."""

    def act(self, machine):
        raise NotImplementedError

    def judge(self, machine, done):
        """At every point. Returns whether the command claims to have done its work."""
        raise NotImplementedError

    def recover(self, machine):
        raise NotImplementedError


class Worker:
    def __init__(self, scenario, folder):
        self.scenario = scenario
        self.machine = SetupMachine(folder)
        self.is_changed = True
        scenario.prepare(self.machine)

    def act(self, fault):
        if self.is_changed:
            self.scenario.restore(self.machine)
        # Wine reads a whole folder to find that a name is not in it.
        clear(self.machine.folder, "process-*")
        self.machine.reset(fault)
        done = self.scenario.act(self.machine)
        calls, changes = self.machine.calls(), self.machine.changes()
        self.is_changed = bool(changes)
        self.machine.reset()
        return done, calls, changes

    def attempt(self, fault, is_new):
        done, calls, changes = self.act(fault)
        kind, number = fault.split()
        output = done.stdout + done.stderr
        assert len(calls if kind == "fail" else changes) >= int(number), "the point was not reached"
        assert "fake_win32:" not in output, output
        if not self.scenario.judge(self.machine, done):
            ended = kind == "end" and done.returncode == EXIT_ENDED
            assert ended or done.returncode == self.scenario.failure, f"{done.returncode}: {output}"
            assert ended or (NAMED_STEP.search(output) if kind == "fail" else done.stderr), output
        if changes and is_new((done.returncode, *changes)):
            self.scenario.recover(self.machine)


def sweep(scenario_type, folder, is_chosen):
    """Tries the points whose index is chosen. Returns the number of all points, and a line for
    each that went wrong."""
    workers = [Worker(scenario_type(), folder / "0")]
    clean, calls, changes = workers[0].act(None)
    assert workers[0].scenario.judge(workers[0].machine, clean), clean.stdout + clean.stderr
    if scenario_type.last_call:
        calls = calls[: [call for _, call in calls].index(scenario_type.last_call) + 1]
    logs = {"fail": calls, "end": changes}
    points = [
        (f"{kind} {n}", entry)
        for kind in scenario_type.kinds
        for n, entry in enumerate(logs[kind], 1)
    ]
    chosen = [point for index, point in enumerate(points) if is_chosen(index)]
    assert chosen
    count = min(4, len(os.sched_getaffinity(0)), 1 + len(chosen) // POINTS_WORTH_A_WORKER)
    workers += [Worker(scenario_type(), folder / str(index)) for index in range(1, count)]
    seen, lock = set(), threading.Lock()

    def is_new(outcome):
        with lock:
            new = outcome not in seen
            seen.add(outcome)
        return new

    def work(index):
        problems = []
        for fault, (program, call) in chosen[index::count]:
            try:
                workers[index].attempt(fault, is_new)
            except AssertionError as problem:
                problems.append(f"{fault} ({program}, {call}): {problem}")
                workers[index] = Worker(scenario_type(), folder / fault)
        return problems

    with ThreadPoolExecutor(count) as pool:
        return len(points), [line for lines in pool.map(work, range(count)) for line in lines]
