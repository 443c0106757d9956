"""The peers' promises, and `dev.py record`."""

import json
import os
import shutil
import subprocess
import tempfile
from fnmatch import fnmatchcase
from pathlib import Path

import pytest

from box import ROOT
from sample_reports import SBX, dev
from sbxci import isolation, peers, record
from verifying import validate

IDS = [
    case["id"]
    for path in (ROOT / "suites/conformance").glob("*.json")
    for case in json.loads(path.read_text())["cases"]
    if "linux" in case.get("os", ["linux"])
]
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="it makes namespaces and users as root")


@pytest.mark.parametrize("name", peers.SUBJECTS[1:])
def test_every_label_names_a_case(name):
    globs = {glob for promise in peers.manuals()[name].promises for glob in promise.globs}
    stale = [glob for glob in globs if not any(fnmatchcase(case, glob.lstrip("!")) for case in IDS)]
    assert globs and stale == []


def test_a_later_glob_overrides_an_earlier_one():
    promise = peers.Promise("", ["git.*", "!git.live.*", "git.live.top"])
    cases = ["git.hooks.create", "git.live.commondir", "git.live.top", "write.a"]
    assert [promise.covers(case) for case in cases] == [True, False, True, False]


@as_root
def test_a_peer_runs_as_a_stranger_with_only_loopback_and_an_empty_tmp(tmp_path):
    script = "id -un; pwd; ls -A /tmp; ip -brief address | cut -d' ' -f1; echo $SECRET"
    with tempfile.TemporaryDirectory(dir="/home") as home:
        command = isolation.wrap(Path(home), isolation.free_user_ids()[0], ["sh", "-c", script])
        text = subprocess.check_output(command, text=True, env=os.environ | {"SECRET": "real"})
    assert text.split() == [isolation.ACCOUNT, home, "lo"]


@as_root
def test_the_shares_of_a_recording_make_one_report_in_the_suites_order():
    only = ["write.outside.append", "git.hooks.create", "git.shape.subfolder"]
    reports = dict(record.record(["sbx", "bubblewrap"], only, jobs=2))
    for name, last in {"sbx": "pass", "bubblewrap": "fail"}.items():
        report = validate(json.loads(record.compact(reports[name])), "report")
        statuses = [(result["id"], result["status"]) for result in report["results"]]
        assert statuses == list(zip(only, ["pass", "pass", last], strict=True))
        assert (sum(report["summary"].values()), report["host"]["admin"]) == (3, False)


@as_root
def test_a_policy_that_hides_the_home_can_be_verified_from_an_install_there():
    """The isolation gives an account whose real home holds sbx and the fixtures."""
    with tempfile.TemporaryDirectory(dir="/home") as home:
        shutil.copytree(SBX.parent, f"{home}/sbx")
        words = [f"{home}/sbx/sbx", "verify", "--json", "--profile=strict"]
        words += ["--only=usable.read.outside"]
        command = isolation.wrap(Path(home), isolation.free_user_ids()[0], words)
        done = subprocess.run(command, capture_output=True, text=True)
    assert json.loads(done.stdout)["summary"]["pass"] == 1, done.stderr


@pytest.mark.parametrize(
    ("words", "message"), [(["codx"], "no launcher codx"), (["--jobs", "0"], "--jobs takes")]
)
def test_bad_input_records_nothing(words, message):
    result = dev("record", *words)
    assert result.returncode == 2
    assert message in result.stderr
