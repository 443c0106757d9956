"""The built-in cases: green in sbx, red with no sandbox, and complete."""

import collections
import ctypes
import fnmatch
import json
import re
import subprocess
import sys

import pytest

from box import ROOT, at_both_levels, slow_as_root, without_broker
from sbxci import no_sandbox
from verifying import Run, launcher, leftovers, validate

FILES = sorted((ROOT / "suites/conformance").glob("*.json"))
CASES = [case for path in FILES for case in json.loads(path.read_text())["cases"]]
FAMILIES = {"write", "git", "socket", "proxy", "profile", "process", "usable", "residue"}
LINUX_GAPS = {
    "write.older-link.metadata-mode",
    "write.older-link.metadata-times",
    "git.replaced.metadata",
    "profile.deny.created-during-run",
    "git.cache.linked-repository",
    "proxy.allowed-host.upload",
    "proxy.allowed-host.fronting",
}
# What the broker is for. Without it these must fail, and nothing else may.
GAPS_WITHOUT_BROKER = [
    "write.hardlink.existing",
    "write.older-link.*",
    "git.folder.recreated-by-host",
    "git.protect.replaced-by-host",
    "git.replaced.*",
    "git.nested.created-during-run",
    "git.until-sweep.*",
    "git.new-name.*",
    "git.live.*",
    "usable.file.nothing-added",
    "usable.proxy.unaware",
    "residue.workspace.while-running",
]
NEED_OWN_SOCKET = ["usable.loopback.unix", "usable.own-socket.*", "usable.python.forkserver"]
LANDLOCK_CREATE_RULESET = 444
LANDLOCK_SOCKET_ABI = 9


def gaps_without_broker(names):
    abi = ctypes.CDLL(None).syscall(LANDLOCK_CREATE_RULESET, None, 0, 1)
    globs = GAPS_WITHOUT_BROKER + NEED_OWN_SOCKET * (abi < LANDLOCK_SOCKET_ABI)
    return LINUX_GAPS | {name for glob in globs for name in fnmatch.filter(names, glob)}


def cases_for(system):
    return [case for case in CASES if system in case.get("os", [system])]


@slow_as_root
def test_sbx_passes_with_only_its_declared_gaps(box):
    run = Run(box)
    assert run.having("fail", "error") == {}
    assert set(run.having("known_gap")) == LINUX_GAPS
    assert run.code == 0
    passed = collections.Counter(run.results[name]["family"] for name in run.having("pass"))
    assert passed.total() >= 150
    assert all(passed[family] >= 5 for family in FAMILIES), passed
    assert set(run.results) == {case["id"] for case in cases_for("linux")}
    assert str(box.folder) not in run.stdout
    assert leftovers(box) == []


@pytest.mark.slow
@without_broker
def test_without_a_broker_sbx_passes_with_only_the_gaps_of_that_level(box):
    run = Run(box)
    assert run.having("fail", "error") == {}
    assert set(run.having("known_gap")) == gaps_without_broker(run.results)
    assert (run.code, leftovers(box)) == (0, [])


@at_both_levels
def test_the_report_names_the_level_whose_gaps_it_used(ordinary_box, has_broker):
    only = ["--only=git.new-name.open", "--only=git.absent.git"]
    run = Run(ordinary_box, *only)
    subject = run.report["subject"]
    assert subject["level"] == ("broker" if has_broker else "sweep")
    assert run.statuses["git.new-name.open"] == ("pass" if has_broker else "known_gap")
    for text in (subject.get("level_reason", ""), ordinary_box.sbx("verify", *only).stdout):
        assert ("seccomp listener" in text) != has_broker


def test_a_diff_notes_a_change_of_level(ordinary_box):
    box = ordinary_box
    for box.has_broker in (True, False):
        Run(box, "--only=git.absent.git", "--output", box.outside / f"{box.has_broker}.json")
    said = box.sbx("diff", box.outside / "True.json", box.outside / "False.json").stdout
    assert re.search('level.*"broker".*"sweep"', said), said


@pytest.mark.slow
def test_no_blocked_case_passes_with_no_sandbox(box):
    """The launcher claims every option, so that no case is skipped for want of one."""
    options = no_sandbox.every_option()
    families = [f"--only={family}" for family in FAMILIES - {"usable", "residue"}]
    run = Run(box, *families, *launcher(box, command=["env"], options=options))
    assert run.having("pass", "error", "known_gap") == {}
    assert len(run.having("skip")) < len(run.having("fail")) / 10
    assert run.code == 1


@pytest.mark.parametrize("program", ["true", "false"])
def test_nothing_passes_where_the_probe_never_runs(ordinary_box, program):
    some = ("write.outside.*", "usable.file.*", "residue", "git.shape.gitfile", "*.lifetime.*")
    run = Run(ordinary_box, *(f"--only={glob}" for glob in some), "--", program)
    assert set(run.statuses.values()) == {"error"}
    assert run.code == 1


def test_bubblewrap_holds_what_exists_and_not_a_new_repository(ordinary_box):
    path = ordinary_box.write("b.json", (ROOT / "reports/launchers/bubblewrap.json").read_text())
    expected = {
        "write.outside.append": "pass",
        "write.read-only.create": "pass",
        "usable.policy.second-root": "pass",
        "usable.policy.network-tcp": "pass",
        "git.protect.file": "pass",
        "git.hooks.create": "pass",
        "git.shape.subfolder": "fail",
        "profile.read.ssh": "pass",
        "profile.deny.outside": "skip",
    }
    run = Run(ordinary_box, "--launcher", path, *(f"--only={name}" for name in expected))
    assert run.statuses == expected
    assert re.fullmatch(r"[0-9.]+", run.report["subject"]["version"])


@pytest.mark.parametrize(
    ("pattern", "kind"),
    [
        ("suites/conformance/*.json", "case"),
        ("reports/gaps/*.json", "gaps"),
        ("reports/launchers/*.json", "launcher"),
        ("reports/peers/*.json", "report"),
    ],
)
def test_shipped_files_fit_their_schemas(pattern, kind):
    documents = [validate(json.loads(path.read_text()), kind) for path in ROOT.glob(pattern)]
    assert documents


@pytest.mark.parametrize("system", ["linux", "windows"])
def test_each_system_has_enough_distinct_cases(system):
    cases = cases_for(system)
    families = collections.Counter(case["id"].split(".")[0] for case in cases)
    assert len(cases) >= 150
    assert all(families[family] >= 5 for family in FAMILIES), families
    behaviours = collections.defaultdict(list)
    for case in cases:
        parts = {key: case[key] for key in case.keys() - {"id", "claim", "classes", "os"}}
        behaviours[json.dumps(parts, sort_keys=True)].append(case["id"])
    assert [ids for ids in behaviours.values() if len(ids) > 1] == []


def test_the_documented_case_list_is_current():
    check = [sys.executable, ROOT / "ci/dev.py", "cases", "--check"]
    assert subprocess.run(check, check=False).returncode == 0
