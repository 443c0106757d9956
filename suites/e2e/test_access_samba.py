"""The access model against Samba's, over what both implement.

Samba has no restricted or deny-only SIDs, no labels and no generic mapping; test_access_check.c
covers those.
"""

import collections
import random
import struct
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest

samba = pytest.importorskip("samba")
from samba import ndr  # noqa: E402
from samba.dcerpc import security  # noqa: E402
from samba.security import access_check  # noqa: E402

DRIVER = Path(__file__).parents[2] / "build/sanitize/tests/access_driver"
CASES = 100_000

ALLOW, DENY = 0, 1
WRITE_OWNER, SYSTEM_SECURITY, MAXIMUM_ALLOWED = 0x80000, 0x1000000, 0x2000000
SECURITY_PRIVILEGE, TAKE_OWNERSHIP_PRIVILEGE = 1, 2
RIGHTS = [0x1, 0x2, 0x4, 0x20, 0x40, 0x100, 0x10000, 0x20000, 0x40000, WRITE_OWNER, 0x100000]
STOCK_MASKS = [0x1F01FF, 0x1301BF, 0x1200A9, 0xD0156, 0]
OWNER_RIGHTS = "S-1-3-4"
USER = "S-1-5-21-1-2-3-1001"
SIDS = [USER, "S-1-5-21-1-2-3-1002", "S-1-1-0", "S-1-5-11", "S-1-5-32-544", "S-1-5-32-545"]
SAMBA_SIDS = {text: security.dom_sid(text) for text in [*SIDS, OWNER_RIGHTS]}
SID_BYTES = {text: ndr.ndr_pack(sid) for text, sid in SAMBA_SIDS.items()}


class Case(NamedTuple):
    dacl: list | None
    desired: int
    owner: str = SIDS[1]
    token: tuple = (USER,)
    privileges: int = 0
    dacl_present: bool = True

    def descriptor(self):
        owner, dacl = SID_BYTES[self.owner], b""
        if self.dacl is not None:
            entries = b"".join(
                struct.pack("<BBHI", kind, flags, 8 + len(SID_BYTES[sid]), mask) + SID_BYTES[sid]
                for kind, flags, mask, sid in self.dacl
            )
            dacl = struct.pack("<HHI", 2, 8 + len(entries), len(self.dacl)) + entries
        control = 0x8004 if self.dacl_present else 0x8000
        offset = 20 + len(owner) if dacl else 0
        return struct.pack("<HHIIII", 1, control, 20, 0, 0, offset) + owner + dacl


def ask_model(cases):
    lines = "".join(
        f"{case.descriptor().hex()} {case.desired:x} {case.privileges:x} {' '.join(case.token)}\n"
        for case in cases
    )
    done = subprocess.run([DRIVER], input=lines, capture_output=True, text=True, check=True)
    return done.stdout.split()


def ask_samba(case):
    token = security.token()
    token.sids = [SAMBA_SIDS[sid] for sid in case.token]
    token.num_sids = len(case.token)
    if case.privileges & SECURITY_PRIVILEGE:
        token.set_privilege(security.SEC_PRIV_SECURITY)
    if case.privileges & TAKE_OWNERSHIP_PRIVILEGE:
        token.set_privilege(security.SEC_PRIV_TAKE_OWNERSHIP)
    descriptor = ndr.ndr_unpack(security.descriptor, case.descriptor())
    try:
        return f"{access_check(descriptor, token, case.desired):x}"
    except samba.NTSTATUSError:
        return "denied"


def random_mask(rng, most):
    return sum(rng.sample(RIGHTS, rng.randint(1, most)))


def random_case(rng):
    dacl = [
        (
            rng.choice([ALLOW, ALLOW, DENY]),
            rng.choice([0, 0, 0x3, 0x10, 0x13, 0x7, 0xB]),
            rng.choice(STOCK_MASKS) if rng.random() < 0.3 else random_mask(rng, 8),
            rng.choice(list(SAMBA_SIDS)),
        )
        for _ in range(rng.randint(0, 8))
    ]
    desired = random_mask(rng, 3)
    if rng.random() < 0.02:
        dacl = None
    else:
        other = [MAXIMUM_ALLOWED, MAXIMUM_ALLOWED | desired, SYSTEM_SECURITY | desired]
        desired = rng.choice(other) if rng.random() < 0.3 else desired
    token = tuple(rng.sample(SIDS, rng.randint(1, 5)))
    return Case(dacl, desired, rng.choice(SIDS), token, rng.choice([0, 0, 0, 1, 2, 3]))


def test_the_model_agrees_with_samba_on_random_cases():
    rng = random.Random(1)
    cases = [random_case(rng) for _ in range(CASES)]
    seen = collections.Counter()
    for case, answer in zip(cases, ask_model(cases), strict=True):
        expected = ask_samba(case)
        # Success with no right at all is the last of the differences below.
        assert answer == ("denied" if expected == "0" else expected), case
        seen[answer == "denied"] += 1
    assert min(seen[True], seen[False]) > CASES / 4


# (case, the model's answer, Samba's)
DIFFERENCES = {
    # SECURITY_DESCRIPTOR_CONTROL: without SE_DACL_PRESENT, the descriptor "allows full access to
    # everyone".
    "absent DACL": (Case(None, 0x2, dacl_present=False), "2", "denied"),
    # "Null DACLs and Empty DACLs": a null DACL grants full access to any user that requests it.
    "most of a NULL DACL": (Case(None, MAXIMUM_ALLOWED), "1f01ff", "0"),
    # "SACL Access Right": the system grants it only if SE_SECURITY_NAME is enabled in the token.
    "SACL under a NULL DACL": (Case(None, SYSTEM_SECURITY), "denied", "1000000"),
    # "Null DACLs and Empty DACLs": an empty DACL grants no access. Samba calls that a success.
    "most of an empty DACL": (Case([], MAXIMUM_ALLOWED), "denied", "0"),
}


@pytest.mark.parametrize("name", DIFFERENCES)
def test_deliberate_difference(name):
    case, ours, theirs = DIFFERENCES[name]
    assert (ask_model([case]), ask_samba(case)) == ([ours], theirs)
