"""CPython's own tests end the same in sbx as outside it, but where the manual says otherwise."""

import json

import pytest

from box import ROOT
from brokered import PYTHON, use_abi

pytestmark = pytest.mark.slow

MODULES = ["os", "posix", "shutil", "tempfile", "pty", "socket", "pathlib", "fcntl", "tarfile"]
# Each test that passes only outside, and what it says in sbx.
DIFFER_FOR_ROOT = {
    "PosixGroupsTester.test_initgroups": "Operation not permitted",
    "test_setgroups": "Operation not permitted",
    "test_sethostname": "should be run as root",
    "test_copyxattr": "extended attribute support",
    "test_copyxattr_symlinks": "extended attribute support",
    "test_copy2_xattr": "extended attribute support",
}
DIFFER_FOR_OTHERS = {"test_chown_without_permission": "Invalid argument"}


def outcomes(box, launcher, command, **options):
    report = box.workspace / "report.json"
    report.unlink(missing_ok=True)
    words = [*launcher, "env", f"TMPDIR={box.mkdir('temp')}", *command]
    result = box.host(*words, input="", **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return json.loads(report.read_text())


def outcomes_with_only_loopback(box, command):
    words = ["bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
    words += ["--perms", "1777", "--tmpfs", "/tmp", "--tmpfs", "/run"]
    words += ["--bind", box.workspace, box.workspace]
    words += ["--unshare-net", "--unshare-uts", "--unshare-ipc", "--unshare-pid"]
    if not box.account:
        return outcomes(box, words, command)
    # Root makes the namespaces, since a user namespace would hide what sbx's own one changes.
    words += ["setpriv", f"--reuid={box.account.pw_uid}", f"--regid={box.account.pw_gid}"]
    return outcomes(box, [*words, "--clear-groups"], command, user=0, group=0)


@pytest.mark.parametrize(
    ("box", "abi", "modules"),
    [("ordinary", "newest", MODULES), ("root", "abi-2", MODULES[:6])],
    ids=["ordinary", "root"],
    indirect=["box"],
)
def test_each_difference_is_accounted_for(box, inside, abi, modules):
    use_abi(box, abi)
    names = [f"test_{name}" for name in modules]
    command = [PYTHON, "-B", inside / "cpython_tests.py", "report.json", *names]
    outside = outcomes_with_only_loopback(box, command)
    sandboxed = outcomes(box, [box.program, "run", "--"], command)
    passed = {name for name, (outcome, _) in outside.items() if outcome == "passed"}
    assert all(any(f"test.{name}." in each for each in passed) for name in names)
    assert sandboxed.keys() == outside.keys()
    known = DIFFER_FOR_ROOT if box.is_root else DIFFER_FOR_OTHERS
    differing = {name: end for name, end in sandboxed.items() if end[0] != outside[name][0]}
    expected = {name: known[key] for name in passed for key in known if name.endswith(f".{key}")}
    assert differing.keys() == expected.keys(), differing
    for name, (_, words) in differing.items():
        assert expected[name] in words


def test_the_manual_names_each_of_them():
    page = (ROOT / "docs/compatibility.md").read_text()
    assert [name for name in DIFFER_FOR_ROOT | DIFFER_FOR_OTHERS if f"`{name}`" not in page] == []
