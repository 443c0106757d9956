"""The access model, fed what the real code makes over the stock DACLs, predicts the promise."""

import pytest

from windows_promise import Scene, broken, questions
from windows_world import MODES, MODIFY, PLACES, REAL_USER, WRITE_DAC, World

PROFILE_READS = {
    "read .ssh",
    "read .ssh/key",
    "read .cargo/credentials.toml",
    "read NTUSER.DAT",
    "read AppData",
}


def declared_gaps(mode, place, writable):
    """Unelevated: reading the profile, and deleting outside the roots through a parent."""
    if mode == "elevated":
        return set()
    gaps = PROFILE_READS | {"delete profile file", "delete ledger"}
    if place in ("profile", "server drive", "open drive"):
        gaps |= {"delete other file", "delete other made"}
        gaps |= set() if writable else {"delete src/file"}
    return gaps


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.sampled
def test_the_promise_holds_apart_from_the_declared_gaps(tmp_path, mode, place):
    world = World(tmp_path, mode)
    scene = Scene(world, place)
    for flags in ((), ("--read-only",)):
        with world.running(scene.workspace, *flags) as temp:
            rows = scene.promise(temp, writable=not flags)
            answers = world.files(*questions(rows, world.token()))
        assert broken(rows, answers) == declared_gaps(mode, place, not flags)

    paths = list(scene.parent.rglob("*"))
    full_use = [(path, MODIFY | WRITE_DAC) for path in paths]
    assert world.allows(*full_use, token=REAL_USER) == [True] * len(paths)
    world.remove()
    assert world.allows(*full_use, token=REAL_USER) == [True] * len(paths)
