"""Times commands side by side. They take turns, since a machine's speed drifts."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from sbxci import host
from sbxci.host import Failure


def seconds(command: host.Command, folder: Path, env: Mapping[str, str]) -> float:
    null = subprocess.DEVNULL
    started = time.perf_counter()
    code = subprocess.call(command, cwd=folder, env=env, stdin=null, stdout=null, stderr=null)
    elapsed = time.perf_counter() - started
    if code:
        raise Failure(f"`{host.shown(command)}` exited {code} in {folder}")
    return elapsed


def medians(
    rounds: int,
    env: Mapping[str, str],
    prepare: Callable[[], object] = lambda: None,
    /,
    **contenders: tuple[Path, host.Command],
) -> dict[str, float]:
    """Milliseconds for each (folder, command), after one round to warm up.

    `prepare` runs before each command, and is not timed.
    """
    times: dict[str, list[float]] = {name: [] for name in contenders}
    os.sync()
    for turn in range(rounds + 1):
        for name in sorted(contenders, reverse=turn % 2 == 1):
            folder, command = contenders[name]
            prepare()
            times[name].append(1000 * seconds(command, folder, env))
    return {name: statistics.median(samples[1:]) for name, samples in times.items()}
