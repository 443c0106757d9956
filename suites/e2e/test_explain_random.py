"""`sbx explain` against what happens under `sbx run`, on seeded random trees and policies."""

import collections
import json
import os
import random
import stat
import tempfile
from pathlib import Path

import pytest

from box import Box, remove, slow_as_root

ATTEMPTS = (Path(__file__).parent / "explain_attempts.py").read_text()
NAMES = ["a", "b", "c", "d e", "a", "b", ".git", ".codex", ".agents"]
DEVICES = [Path("/dev", name) for name in ("null", "zero", "full", "urandom", "loop-control", "no")]
PATHS_PER_TREE = 6
TREES_PER_TEST = 125
WITNESS = "witness"  # no flag hides it alone


def grow_tree(rng, box):
    """Returns the folders, and all paths."""
    folders = [box.workspace, box.workspace, box.outside, box.mkdir(box.home / ".ssh")]
    paths = list(folders)
    for _ in range(rng.randint(6, 18)):
        path = rng.choice(folders) / rng.choice(NAMES)
        kind = rng.random()
        if os.path.lexists(path):
            continue
        if kind < 0.45:
            folders.append(box.mkdir(path))
        elif kind < 0.5 and os.geteuid() == 0:
            os.mknod(path, stat.S_IFCHR | 0o666, os.stat("/dev/null").st_rdev)
            box.own(path)
        elif kind < 0.55:
            box.link(path, rng.choice(DEVICES))
        elif kind < 0.78:
            box.write(path, mode=rng.choice([0o644] * 6 + [0o444, 0o200]))
        else:
            target = rng.choice(paths) / rng.choice(["", "", "", "absent"])
            box.link(path, rng.choice([target, os.path.relpath(target, path.parent)]))
        paths.append(path)
    for folder in folders:
        if folder.is_relative_to(box.home):
            box.write(folder / WITNESS)
    if rng.random() < 0.15:
        rng.choice(folders).chmod(0o555)
    return folders, paths


def choose_flags(rng, folders, paths):
    flags = [flag for flag in ("--read-only", "--new-project") if rng.random() < 0.08]
    for flag, choices, most in [
        ("--write", folders + paths, 3),
        ("--protect", paths, 2),
        ("--deny-read", paths[2:], 1),
        ("--allow-read", folders[3:4], 1),
        ("--temp", folders[2:], 1),
    ]:
        for _ in range(rng.randint(0, most) if most > 1 else rng.random() < 0.25):
            path = rng.choice(choices) / ("absent" if rng.random() < 0.1 else "")
            flags += [flag, str(path)]
            if flag == "--allow-read" and path.name == "absent":  # all else there is hidden
                flags += [flag, str(path.with_name(WITNESS))]
    return flags


def anchor(path):
    while not os.path.lexists(path):
        path = os.path.dirname(path)
    status = os.lstat(path)
    return path, [status.st_dev, status.st_ino]


def as_held(folder):
    """A folder that sbx holds is one of its own, with the host's very entries in it."""
    witness = os.path.join(folder, WITNESS)
    if not os.path.exists(witness):
        return None
    return {"listing": sorted(os.listdir(folder)), "witness": anchor(witness)}


def question(path):
    target = os.path.realpath(path)
    entry = os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
    return {
        "path": path,
        "held": as_held(target),
        "target": target,
        "exists": os.path.lexists(target),
        "target_anchor": anchor(target),
        "entry_anchor": anchor(entry),
    }


def compare(seed, box, seen):
    """False if sbx refuses the policy."""
    rng = random.Random(seed)
    folders, paths = grow_tree(rng, box)
    flags = choose_flags(rng, folders, paths)
    tails = ["", "", "", "", "new", "absent", "new/deeper", "a", ".git", "../a"]
    asked = [str(rng.choice(paths) / rng.choice(tails)) for _ in range(PATHS_PER_TREE)]
    asked.append(str(rng.choice(DEVICES)))
    questions = json.dumps([question(path) for path in asked])
    explained = [box.sbx("explain", "--json", *flags, path) for path in asked]
    ran = box.sbx("run", *flags, "--", "/usr/bin/python3", "-ISc", ATTEMPTS, input=questions)
    if ran.returncode == 125:
        assert {result.returncode for result in explained} == {2}, (seed, flags, ran.stderr)
        return False
    assert ran.returncode == 0, (seed, ran.stderr)
    for path, result, outcome in zip(asked, explained, json.loads(ran.stdout), strict=True):
        for action, happened in outcome.items():
            said = json.loads(result.stdout)[action]
            assert said["allowed"] == happened, f"seed {seed}: {action} {path} with {flags}: {said}"
            seen[action, happened] += 1
    return True


@pytest.fixture(params=["plain", pytest.param("under-tmp", marks=pytest.mark.slow)])
def parent(request, box):
    if request.param == "plain":
        yield box.folder
        return
    folder = Path(tempfile.mkdtemp(prefix="sbx-tests-", dir="/tmp")).resolve()
    folder.chmod(0o755)
    yield folder
    remove(folder)


@pytest.mark.parametrize(
    "has_broker", [True, pytest.param(False, marks=pytest.mark.slow)], ids=["broker", "no_broker"]
)
@slow_as_root
def test_explain_agrees_with_run(request, box, parent):
    seen = collections.Counter()
    account = box.account and box.account.pw_name
    compared = 0
    for number in range(4 * TREES_PER_TEST):
        folder = parent / str(number)
        folder.mkdir()
        tree = Box(folder, box.program, account, box.has_broker)
        compared += compare(f"{request.node.name}{number}", tree, seen)
        if compared == TREES_PER_TEST:
            break
    assert compared == TREES_PER_TEST
    assert len(seen) == 6
    assert min(seen.values()) > 50, seen
