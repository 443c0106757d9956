"""Random file calls have the same results, and leave the same trees, in sbx as outside it.

SBX_SEEDS=FIRST:COUNT tries other seeds in the slow test.
"""

import itertools
import json
import os
import tempfile
from pathlib import Path

import pytest

from box import remove
from brokered import ABIS, PYTHON, abi_number, use_abi

# The broker has more to do in /tmp if the workspace is below it.
PLACES = ["root", "root in /tmp", "/tmp above the root", "/tmp"]
MANY = tuple(map(int, os.environ.get("SBX_SEEDS", "100:8").split(":")))


@pytest.fixture
def folders(box, place):
    """The workspace, and where the calls are made."""
    temp = box.own(Path(tempfile.mkdtemp(dir="/tmp")))
    workspace = box.mkdir(temp / "w") if place in PLACES[1:3] else box.workspace
    yield workspace, workspace / "trees" if place.startswith("root") else Path(f"{temp}-trees")
    remove(temp)


def first_differences(outside, sandboxed):
    for seed, log in outside.items():
        for step, (expected, seen) in enumerate(itertools.zip_longest(log, sandboxed[seed])):
            if expected != seen:
                yield f"seed {seed}, step {step}:\n  outside {expected}\n  in sbx  {seen}"
                break


def compare(box, inside, folders, abi, seeds):
    workspace, trees = folders
    use_abi(box, abi)
    command = [PYTHON, "-B", inside / "random_calls.py", trees, *map(str, seeds)]
    command += ["without-openat2"] if abi_number(abi) < 3 else []
    logs = []
    for launcher in ([], [box.program, "run", "--"]):
        result = box.host(*launcher, *command, cwd=workspace)
        if trees.exists():
            remove(trees)
        assert result.returncode == 0, result.stderr
        logs.append(json.loads(result.stdout))
    results = [result for log in logs[0].values() for _, result in log]
    assert all(each in results for each in (0, "ENOENT", "EEXIST", "ENOTDIR", "EISDIR", "EFAULT"))
    differences = list(first_differences(*logs))
    assert not differences, "\n".join(differences)


@pytest.mark.parametrize(
    ("box", "place", "abi"),
    [("ordinary", "root", "newest"), ("root", "/tmp above the root", "abi-2")],
    indirect=["box"],
)
def test_a_few_seeds(box, inside, folders, abi):
    compare(box, inside, folders, abi, (1, 4))


@pytest.mark.slow
@pytest.mark.parametrize("abi", ABIS)
@pytest.mark.parametrize("place", PLACES)
def test_many_seeds(box, inside, folders, place, abi):
    first, count = MANY
    row = PLACES.index(place) * len(ABIS) + ABIS.index(abi)
    compare(box, inside, folders, abi, (first + row * count, count))
