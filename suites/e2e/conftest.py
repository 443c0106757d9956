"""Fixtures that run the real Linux binaries, as root and as an ordinary user."""

import collections
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from box import ROOT, Box, remove
from own_network import OwnNetwork
from registries import Registries
from sbxci import host, real_tools
from tool_user import ToolUser

host.give_children_default_signals()

ORDINARY = "nobody" if os.geteuid() == 0 else None
SAMPLE_STEP = 5


@pytest.hookimpl(tryfirst=True)  # before -m selects
def pytest_collection_modifyitems(items):
    later_rows = collections.Counter()
    for item in reversed(items):
        if item.get_closest_marker("sampled"):
            if later_rows[item.function] % SAMPLE_STEP:
                item.add_marker(pytest.mark.slow)
            later_rows[item.function] += 1
    # The long modules, which use Wine, go first, so that no core idles at the end.
    items.sort(key=lambda item: "windows" not in item.path.name)


@pytest.fixture(scope="session")
def scratch():
    """Open to every user, and not in a temp folder, whose contents the sandbox would hide."""
    parent = Path("/var/cache") if ORDINARY else Path.home() / ".cache"
    parent.mkdir(exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix="sbx-tests-", dir=parent)).resolve()
    folder.chmod(0o755)
    yield folder
    remove(folder)


@pytest.fixture(scope="session")
def programs(scratch):
    """A copy of the build, since the checkout may be closed to the ordinary user."""
    folder = Path(shutil.copytree(ROOT / "build/native/bin", scratch / "bin"))
    shutil.copy(ROOT / "build/native/tests/without-broker", folder)
    return folder


@pytest.fixture(autouse=True)
def has_broker():
    """The marks `without_broker` and `at_both_levels` override it."""
    return True


@pytest.fixture(scope="session")
def inside(scratch):
    """Likewise, of the programs that tests run in the sandbox."""
    return Path(shutil.copytree(ROOT / "suites/e2e/inside", scratch / "inside"))


@pytest.fixture(scope="session")
def real_tool(scratch):
    """Likewise: real_tool("go") is the bin folder of one of ci/sbxci/real_tools.py."""

    def bin_folder(name):
        assert real_tools.is_fetched(name), f"`dev.py test e2e-slow` fetches {name}"
        source, copy = real_tools.folder(name), scratch / f"tool-{name}"
        if not copy.exists():
            links = ["--link"] if source.stat().st_dev == scratch.stat().st_dev else []
            subprocess.run(["cp", "-a", *links, source, copy], check=True)
        return copy / "bin"

    return bin_folder


def make_box(scratch, programs, account, has_broker):
    folder = Path(tempfile.mkdtemp(dir=scratch))
    folder.chmod(0o755)
    yield Box(folder, programs / "sbx", account, has_broker)
    remove(folder)


@pytest.fixture
def ordinary_box(scratch, programs, has_broker):
    yield from make_box(scratch, programs, ORDINARY, has_broker)


@pytest.fixture
def root_box(scratch, programs, has_broker):
    if not ORDINARY:
        pytest.skip("needs root")
    yield from make_box(scratch, programs, None, has_broker)


@pytest.fixture(params=["root", "ordinary"])
def box(request, has_broker):
    return request.getfixturevalue(f"{request.param}_box")


@pytest.fixture
def user(box, real_tool):
    with Registries() as registries:
        yield ToolUser(box, registries, real_tool)


@pytest.fixture
def network(box):
    with OwnNetwork(box) as own:
        yield own
