"""Runs steps one after another, each with a time limit and a log, whatever the others did."""

import contextlib
import os
import re
import signal
import subprocess
import threading
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO, Protocol

from sbxci import host
from sbxci.host import Failure
from sbxci.leg_record import Record
from sbxci.steps import Step

# The codes that timeout(1) and a shell use.
TIMED_OUT, NOT_STARTED = 124, 127


class Process(Protocol):
    pid: int

    def wait(self, timeout: float) -> int: ...
    def kill(self) -> None: ...


class Machine(Protocol):
    def start(self, step: Step, stdout: BinaryIO, stderr: BinaryIO) -> Process: ...
    def perform(self, step: Step) -> None: ...


def start_here(command: host.Command, folder: Path, stdout: BinaryIO, stderr: BinaryIO) -> Process:
    null = subprocess.DEVNULL
    return subprocess.Popen(
        command, cwd=folder, stdin=null, stdout=stdout, stderr=stderr, start_new_session=True
    )


def end_tree(process: Process) -> None:
    with contextlib.suppress(OSError, subprocess.TimeoutExpired):
        if host.WINDOWS:
            # A job would be surer, but sbx would then not run as it does for a user.
            taskkill = ["taskkill", "/f", "/t", "/pid", str(process.pid)]
            subprocess.run(taskkill, capture_output=True, timeout=60)
        else:
            os.killpg(process.pid, signal.SIGKILL)
    with contextlib.suppress(OSError, subprocess.TimeoutExpired):
        process.kill()
        process.wait(10)


def wait_for(process: Process, seconds: float) -> int:
    try:
        return process.wait(seconds)
    except (subprocess.TimeoutExpired, KeyboardInterrupt):
        end_tree(process)
        raise


def call_within(task: Callable[[], None], seconds: float) -> None:
    """A task that hangs cannot be ended, so it is left behind."""
    raised: list[Exception] = []

    def call() -> None:
        try:
            task()
        except Exception as error:
            raised.append(error)

    thread = threading.Thread(target=call, daemon=True)
    thread.start()
    thread.join(seconds)
    if thread.is_alive():
        raise subprocess.TimeoutExpired("task", seconds)
    if raised:
        raise raised[0]


def attempt(step: Step, machine: Machine, log: Path, out: Path) -> tuple[int, str]:
    """Returns the exit code, and what went wrong if the step could not say so itself."""
    try:
        if step.task:
            call_within(lambda: machine.perform(step), 60 * step.minutes)
            return 0, ""
        # Files, because a pipe would stay open for as long as any background process lives.
        with contextlib.ExitStack() as files:
            stderr = files.enter_context(log.open("wb"))
            stdout = files.enter_context((out / step.output).open("wb")) if step.output else stderr
            process = machine.start(step, stdout, stderr)
        return wait_for(process, 60 * step.minutes), ""
    except subprocess.TimeoutExpired:
        return TIMED_OUT, f"timed out after {step.minutes:g} min\n"
    except (Failure, OSError) as error:
        return (1, f"{error}\n") if step.task else (NOT_STARTED, f"cannot start: {error}\n")
    except Exception:
        return 1, traceback.format_exc()


def run_all(plan: list[Step], machine: Machine, out: Path, logs: Path, saved: Path) -> Record:
    record = Record()

    def run(number: int, step: Step) -> None:
        host.say(f"{step.name}: {' '.join(step.command)}" if step.command else step.name)
        record.running = step.name
        record.save(saved)
        log = logs / f"{number:02}-{re.sub('[^a-z]+', '-', step.name.lower()).strip('-')}.log"
        started = time.monotonic()
        code, problem = attempt(step, machine, log, out)
        record.exit_codes[step.name] = code
        record.seconds[step.name] = round(time.monotonic() - started)
        record.running = None
        record.save(saved)
        with log.open("ab") as file:
            file.write(problem.encode(errors="backslashreplace"))
        print(log.read_text(encoding="utf-8", errors="replace"), end="", flush=True)
        host.say(f"{step.name}: exited {code} after {record.seconds[step.name]} s")

    try:
        for number, step in enumerate(plan, 1):
            if not step.if_failed or record.exit_codes[step.if_failed]:
                run(number, step)
    finally:
        for number, step in enumerate(plan, 1):
            if step.tidies and step.name not in record.exit_codes:
                run(number, step)
    return record
