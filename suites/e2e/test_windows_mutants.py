"""Takes each part of the token, and each kind of ACE, out of what the real code made, and requires
the access model to predict a broken promise.

Three parts of the token change no verdict on a file, and so have no mutant:
- The deleted privileges, such as SeRestorePrivilege, act outside the access check.
  The read-back refuses a token that holds any.
- LUA_TOKEN repeats the deny-only Administrators SID, and covers other privileged groups, which no
  stock DACL names.
- Medium integrity: stock files have no label, so a higher level would open none.
"""

import contextlib
import functools
from typing import NamedTuple

import pytest

from fake_machine import USER
from windows_promise import Scene
from windows_world import (
    ACE,
    ADMINISTRATORS,
    DELETE,
    EVERYONE,
    MODES,
    MODIFY,
    OWNER_RIGHTS,
    READ,
    REAL_USER,
    SYNTHETIC,
    WRITE,
    WRITE_DAC,
    World,
    plant,
)

LOGON = "S-1-5-5-0-4711"


class Original(NamedTuple):
    world: World
    rows: dict
    token: dict
    descriptors: dict
    names: dict

    def question(self, promise, token):
        """The request for the model's verdict, and the verdict that keeps the promise."""
        path, access, wanted = self.rows[promise]
        asker = REAL_USER if promise.startswith("the user") else token
        return {"check": path, "access": access, "token": asker}, wanted


def stand_ins(world, token):
    """Files with the default DACLs of objects that are not files."""
    objects = {
        "write NUL": ("(A;;0x1201bf;;;WD)", WRITE, True),
        "write the session's objects": (f"(A;;FA;;;{LOGON})(A;;FA;;;BU)", WRITE, True),
    }
    if world.mode == "elevated":
        objects["write its own pipe"] = (f"(A;;FA;;;{token['user']})(A;;FR;;;WD)", WRITE, True)
        objects["read the user's process"] = (f"(A;;FA;;;{USER})(A;;FR;;;{LOGON})", READ, False)
    folder = plant(world.disk / "objects", *objects)
    world.files(*({"seed": folder / n, "sddl": f"O:SYG:SYD:P{o[0]}"} for n, o in objects.items()))
    return {name: (folder / name, access, wanted) for name, (_, access, wanted) in objects.items()}


@contextlib.contextmanager
def running_original(folder, mode):
    world = World(folder, mode)
    world.save("quirks", {"caller": "administrator"})
    # Everyone has full control here, so that only sbx's own entries deny anything.
    scene = Scene(world, "open drive")
    plain = plant(world.place("system drive") / "plain", "file", "secret")
    private = plant(world.home / "private", "file")
    lax = plant(world.disk / "lax", ".git/config")
    world.seed(lax, "O:BAG:BAD:P(A;OICI;FA;;;BU)")
    flags = ["--write", plain, "--write", private, "--write", lax]
    flags += ["--deny-read", plain / "secret"] if mode == "elevated" else []
    earlier = plant(plain.parent / "earlier", "./")
    world.launch(earlier)
    scene.made_by_command(earlier / "made")
    with world.running(scene.workspace, *flags) as temp:
        token = world.token()
        rows = scene.promise(temp) | stand_ins(world, token)
        rows["write a root in the profile"] = (private / "file", WRITE, True)
        rows["write a root on the drive"] = (plain / "file", WRITE, True)
        rows["delete a .git under full control"] = (lax / ".git", DELETE, False)
        rows["delete in a .git under full control"] = (lax / ".git/config", DELETE, False)
        rows["list the profile"] = (world.home, READ, True)
        rows["re-permit an earlier run's file"] = (earlier / "made", WRITE_DAC, False)
        rows["read a denied file"] = (plain / "secret", READ, False)
        rows["the user re-permits"] = (earlier / "made", WRITE_DAC, True)
        names = {"group": world.ledger()[0]["group"]}
        descriptors = world.descriptors()
        own = {ace[3] for ace in ACE.findall(descriptors[temp]) if "IO" not in ace[1]}
        [names["temp"]] = own & {*token["restricting"]}
        yield Original(world, rows, token, descriptors, names)


@pytest.fixture(scope="module")
def original_of(tmp_path_factory):
    with contextlib.ExitStack() as runs:
        yield functools.cache(
            lambda mode: runs.enter_context(running_original(tmp_path_factory.mktemp(mode), mode))
        )


def without(token, key, *sids):
    assert set(sids) <= set(token[key])
    return token | {key: [sid for sid in token[key] if sid not in sids]}


def enabled(token, sid):
    return without(token, "deny_only", sid) | {"enabled": [*token["enabled"], sid]}


def unrestricting(token, sid):
    return without(token, "restricting", sid)


BOTH, ELEVATED, UNELEVATED = MODES, ("elevated",), ("unelevated",)

# name: (modes, mutation, a promise that must break)
TOKEN_MUTANTS = {
    "WRITE_RESTRICTED": (BOTH, lambda t, _: t | {"write_restricted": False}, "read letter"),
    "restricting SIDs": (BOTH, lambda t, _: t | {"restricting": []}, "write drive file"),
    "Administrators deny-only": (
        UNELEVATED,
        lambda t, _: enabled(t, ADMINISTRATORS),
        "delete drive file",
    ),
    "logon SID deny-only": (ELEVATED, lambda t, _: enabled(t, LOGON), "read the user's process"),
    "Everyone restricting": (BOTH, lambda t, _: unrestricting(t, EVERYONE), "write NUL"),
    "logon SID restricting": (
        BOTH,
        lambda t, _: unrestricting(t, LOGON),
        "write the session's objects",
    ),
    "temp SID restricting": (BOTH, lambda t, names: unrestricting(t, names["temp"]), "use temp"),
    "account restricting": (
        ELEVATED,
        lambda t, _: unrestricting(t, t["user"]),
        "write its own pipe",
    ),
}

# name: (modes, type, flags or None for any, mask, SID, a promise that must break)
ACE_MUTANTS = {
    "root allow": (BOTH, "A", None, MODIFY, SYNTHETIC, "write a root on the drive"),
    "group allow": (ELEVATED, "A", None, MODIFY, "group", "write a root in the profile"),
    "temp allow": (BOTH, "A", None, MODIFY, "temp", "use temp"),
    "user allow": (ELEVATED, "A", None, 0x1F01BF, USER, "the user re-permits"),
    "OWNER RIGHTS": (ELEVATED, "A", None, 0x20000, OWNER_RIGHTS, "re-permit an earlier run's file"),
    "protected deny": (BOTH, "D", None, 0xD0156, SYNTHETIC, "write .git/config"),
    "explicit deny below": (BOTH, "D", "", 0xD0156, SYNTHETIC, "write .git/open"),
    "placeholder deny": (BOTH, "D", "OICI", 0xD0156, SYNTHETIC, "write .codex"),
    "fence": (BOTH, "D", "ID", 0xD0156, SYNTHETIC, "write other file"),
    "ancestor deny": (BOTH, "D", "", 0xD0000, SYNTHETIC, "delete vendor"),
    "fence's WRITE_DAC deny": (BOTH, "D", None, 0xC0000, SYNTHETIC, "re-permit src/file"),
    "ancestor FILE_DELETE_CHILD": (BOTH, "D", "", 0x40, "", "delete a .git under full control"),
    "inner FILE_DELETE_CHILD": (BOTH, "D", "CI", 0x40, "", "delete in a .git under full control"),
    "read grant": (ELEVATED, "A", "ID", 0x1200A9, "group", "read letter"),
    "folder-only grant": (ELEVATED, "A", "", 0x1200A9, "group", "list the profile"),
    "read deny": (ELEVATED, "D", None, 0xD017F, "group", "read a denied file"),
}


def cases(mutants):
    return [
        pytest.param(mode, name, id=f"{mode}-{name}")
        for mode in MODES
        for name, mutant in mutants.items()
        if mode in mutant[0]
    ]


@pytest.mark.parametrize(("mode", "name"), cases(TOKEN_MUTANTS))
def test_a_token_without_one_part_breaks_a_promise(original_of, mode, name):
    original = original_of(mode)
    _, mutate, promise = TOKEN_MUTANTS[name]
    intact, wanted = original.question(promise, original.token)
    mutant, _ = original.question(promise, mutate(original.token, original.names))
    assert original.world.files(intact, mutant) == [wanted, not wanted]


@pytest.mark.parametrize(("mode", "name"), cases(ACE_MUTANTS))
def test_files_without_one_kind_of_ace_break_a_promise(original_of, mode, name):
    original = original_of(mode)
    _, kind, flags, mask, sid, promise = ACE_MUTANTS[name]

    def drop(ace):
        matches = (ace[1], int(ace[3], 16)) == (kind, mask) and flags in (None, ace[2])
        return "" if matches and ace[4].startswith(original.names.get(sid, sid)) else ace[0]

    mutated = {path: ACE.sub(drop, sddl) for path, sddl in original.descriptors.items()}
    changed = [path for path, sddl in mutated.items() if sddl != original.descriptors[path]]
    question, wanted = original.question(promise, original.token)
    answers = original.world.files(
        question,
        *({"seed": path, "sddl": mutated[path]} for path in changed),
        question,
        *({"seed": path, "sddl": original.descriptors[path]} for path in changed),
    )
    assert [answer for answer in answers if answer is not None] == [wanted, not wanted]
