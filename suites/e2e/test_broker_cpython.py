"""CPython's own tests end the same in sbx as outside it, but where the manual says otherwise."""

from xml.etree import ElementTree

import pytest

from box import ROOT
from brokered import PYTHON, use_abi

pytestmark = pytest.mark.slow

MODULES = ["os", "posix", "shutil", "tempfile", "pty", "socket", "pathlib", "fcntl", "tarfile"]
# These families ignore network namespaces.
NEVER_RUN = ["*VSOCK*", "*QIPCRTR*"]
# Each test that passes only outside, and what it says in sbx.
DIFFER_FOR_ROOT = {
    "test_initgroups": "Operation not permitted",
    "test_setgroups": "Operation not permitted",
    "test_copyxattr": "extended attribute support",
    "test_copyxattr_symlinks": "extended attribute support",
    "test_copy2_xattr": "extended attribute support",
}
DIFFER_FOR_OTHERS = {"test_chown_without_permission": "Invalid argument"}


def outcomes(box, launcher, modules, **options):
    temp = box.mkdir("temp")
    report = box.workspace / "report.xml"
    report.unlink(missing_ok=True)
    words = ["env", f"TMPDIR={temp}", PYTHON, "-B", "-m", "test", "--junit-xml", report]
    words += ["--timeout=500", *(f"--ignore={pattern}" for pattern in NEVER_RUN)]
    result = box.host(*launcher, *words, *(f"test_{name}" for name in modules), input="", **options)
    assert report.exists(), result.stdout + result.stderr
    found = {}
    for case in ElementTree.parse(report).iter("testcase"):
        ends = [each for each in case if each.tag in ("skipped", "failure", "error")]
        name = case.get("name").removeprefix("test.")
        found[name] = (ends[0].tag, ends[0].text or "") if ends else ("passed", "")
    return found


def outcomes_with_only_loopback(box, modules):
    words = ["bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
    words += ["--perms", "1777", "--tmpfs", "/tmp", "--tmpfs", "/run"]
    words += ["--bind", box.workspace, box.workspace]
    words += ["--unshare-net", "--unshare-uts", "--unshare-ipc", "--unshare-pid"]
    if not box.account:
        return outcomes(box, words, modules)
    # Root makes the namespaces, since a user namespace would hide what sbx's own one changes.
    words += ["setpriv", f"--reuid={box.account.pw_uid}", f"--regid={box.account.pw_gid}"]
    return outcomes(box, [*words, "--clear-groups"], modules, user=0, group=0)


@pytest.mark.parametrize(
    ("box", "abi", "modules"),
    [("ordinary", "newest", MODULES), ("root", "abi-2", MODULES[:6])],
    ids=["ordinary", "root"],
    indirect=["box"],
)
def test_each_difference_is_accounted_for(box, abi, modules):
    use_abi(box, abi)
    outside = outcomes_with_only_loopback(box, modules)
    inside = outcomes(box, [box.program, "run", "--"], modules)
    passed = {name for name, (outcome, _) in outside.items() if outcome == "passed"}
    assert {name.split(".")[0] for name in passed} == {f"test_{name}" for name in modules}
    assert inside.keys() == outside.keys()
    known = DIFFER_FOR_ROOT if box.is_root else DIFFER_FOR_OTHERS
    differing = {name: inside[name] for name in inside if inside[name][0] != outside[name][0]}
    assert set(differing) == {name for name in passed if last_part(name) in known}, differing
    for name, (_, words) in differing.items():
        assert known[last_part(name)] in words


def test_the_manual_names_each_of_them():
    page = (ROOT / "docs/compatibility.md").read_text()
    assert [name for name in DIFFER_FOR_ROOT | DIFFER_FOR_OTHERS if f"`{name}`" not in page] == []


def last_part(name):
    return name.rpartition(".")[2]
