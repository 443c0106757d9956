"""For the tests that compare what a program sees with the broker and without sbx."""

import shutil

from box import ROOT
from sbxci import mutate

PYTHON = "/usr/bin/python3"
# The older ones through the test build. On them the broker also makes truncate and connect.
ABIS = ["newest", "abi-6", "abi-2"]


def take_out(box, mutant):
    """From now on the box has the test build, as in ci/sbxci/mutants.py. None changes nothing."""
    if mutant:
        folder = box.mkdir(box.folder / mutant)
        box.program = shutil.copy(ROOT / "build/native/tests/sbx-mutant", folder / "sbx")


def use_abi(box, abi):
    take_out(box, None if abi == "newest" else abi)


def abi_number(abi):
    newest = mutate.landlock_abi()
    return newest if abi == "newest" else min(newest, int(abi.removeprefix("abi-")))
